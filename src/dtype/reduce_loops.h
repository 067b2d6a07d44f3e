/* Builds a mover around one inline function that combines a run. The includer defines TARGET. */
#include <string.h>

#include "dtype/kernels.h"

/*
 * Needs name##_combine(to, from, bytes) and name##_run(). Blocks of up to `short_blocks` (1 to 16)
 * elements of `unit` bytes get loops of their own, in which the length is a constant.
 */
#define DEFINE_LOOPS(name, unit, short_blocks)                                                     \
    static TARGET void name##_rows(char *to, int64_t to_stride, const char *from,                  \
                                   int64_t from_stride, int64_t count, int64_t length)             \
    {                                                                                              \
        BY_ELEMENTS(EACH_ROW, name, unit, short_blocks)                                            \
        else if (length < LONG_RUN)                                                                \
            EACH_ROW(name##_combine, length) else EACH_ROW(name##_run, length)                     \
    }                                                                                              \
                                                                                                   \
    static TARGET void name##_list(char *to, const char *from, const struct wf_list *list,         \
                                   int64_t first, int64_t end, enum wf_sides sides)                \
    {                                                                                              \
        const int64_t *offsets = list->offsets, *starts = list->starts;                            \
        const int64_t *to_offsets = sides & WF_TO_LAID ? offsets : starts;                         \
        const int64_t *from_offsets = sides & WF_FROM_LAID ? offsets : starts;                     \
        int64_t length = sides == WF_TO_LAID ? list->length : 0;                                   \
                                                                                                   \
        BY_ELEMENTS(EACH_INDEX, name, unit, short_blocks)                                          \
        else EACH_ENTRY(name##_combine)                                                            \
    }

#define IF_ELEMENTS(n, EACH, name, unit, most)                                                     \
    if ((n) <= (most) && length == (n) * (unit))                                                   \
    EACH(name##_combine, (n) * (unit))
#define BY_ELEMENTS(...)                                                                                                 \
    IF_ELEMENTS(1, __VA_ARGS__)                                                                                          \
    else IF_ELEMENTS(2, __VA_ARGS__) else IF_ELEMENTS(3, __VA_ARGS__) else IF_ELEMENTS(4, __VA_ARGS__) else IF_ELEMENTS( \
        5,                                                                                                               \
        __VA_ARGS__) else IF_ELEMENTS(6,                                                                                 \
                                      __VA_ARGS__) else IF_ELEMENTS(8,                                                   \
                                                                    __VA_ARGS__) else IF_ELEMENTS(16,                    \
                                                                                                  __VA_ARGS__)

#define EACH_ROW(combine, length)                                                                  \
    {                                                                                              \
        _Pragma("GCC unroll 2") for (; count > 0; count--, to = wf_at(to, to_stride),              \
                                                  from = wf_at(from, from_stride))                 \
            combine(to, from, length);                                                             \
    }

#define EACH_INDEX(combine, length)                                                                \
    {                                                                                              \
        for (int64_t i = first; i < end; i++)                                                      \
            combine(wf_at(to, offsets[i]), wf_at(from, i *(length)), length);                      \
    }

#define EACH_ENTRY(combine)                                                                        \
    {                                                                                              \
        for (int64_t i = first; i < end; i++)                                                      \
            combine(wf_at(to, to_offsets[i]), wf_at(from, from_offsets[i]),                        \
                    starts[i + 1] - starts[i]);                                                    \
    }

#define MOVER(name)                                                                                \
    {                                                                                              \
        name##_run, name##_rows, name##_list                                                       \
    }

enum { LONG_RUN = 512 };

/*
 * The operations, on scalars and on vectors alike: a comparison gives 1 on the first and all ones
 * on the second. PICK(condition, a, b) is the conditional operator.
 */
#define OP_SUM(a, b, PICK) ((a) + (b))
#define OP_PROD(a, b, PICK) ((a) * (b))
#define OP_MIN(a, b, PICK) PICK((b) < (a), b, a)
#define OP_MAX(a, b, PICK) PICK((b) > (a), b, a)
#define OP_LAND(a, b, PICK) (((a) != 0) & ((b) != 0) & 1)
#define OP_LOR(a, b, PICK) ((((a) | (b)) != 0) & 1)
#define OP_LXOR(a, b, PICK) ((((a) != 0) ^ ((b) != 0)) & 1)
#define OP_BAND(a, b, PICK) ((a) & (b))
#define OP_BOR(a, b, PICK) ((a) | (b))
#define OP_BXOR(a, b, PICK) ((a) ^ (b))

#define PICK_SCALAR(condition, a, b) ((condition) ? (a) : (b))

/* Entries of a wf_mover_table. Signed and unsigned integers differ only in their order. */
#define LOGICAL_MOVERS(u)                                                                          \
    [WEFT_OP_LAND] = MOVER(land_##u), [WEFT_OP_LOR] = MOVER(lor_##u),                              \
    [WEFT_OP_LXOR] = MOVER(lxor_##u)
#define NUMBER_MOVERS(arithmetic, order)                                                           \
    [WEFT_OP_SUM] = MOVER(sum_##arithmetic), [WEFT_OP_PROD] = MOVER(prod_##arithmetic),            \
    [WEFT_OP_MIN] = MOVER(min_##order), [WEFT_OP_MAX] = MOVER(max_##order)
#define INTEGER_MOVERS(u, order)                                                                   \
    NUMBER_MOVERS(u, order),                                                                       \
        LOGICAL_MOVERS(u), [WEFT_OP_BAND] = MOVER(band_##u), [WEFT_OP_BOR] = MOVER(bor_##u),       \
                           [WEFT_OP_BXOR] = MOVER(bxor_##u)
