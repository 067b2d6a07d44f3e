/* Builds a mover around one inline function that combines a run. The includer defines TARGET. */
#include <string.h>

#include "dtype/kernels/list_loop.h"

/* A run of LONG_RUN bytes is worth aligning. A longer one prefetches RUN_AHEAD bytes ahead. */
enum { LONG_RUN = 512, RUN_AHEAD = 1024 };

#define UNROLL_TWICE _Pragma("GCC unroll 2")

/* Each of these four macros runs a loop, and then returns from the function that uses it. */
#define RETURN_ROWS(combine, length)                                                               \
    do {                                                                                           \
        UNROLL_TWICE                                                                               \
        for (int64_t i = 0; i < count; i++)                                                        \
            combine(wf_at(to, (i * to_stride)), wf_at(from, (i * from_stride)), length);           \
        return;                                                                                    \
    } while (0)

#define RETURN_BOX(combine, length)                                                                \
    do {                                                                                           \
        for (; count > 0;                                                                          \
             count--, to = wf_at(to, outer.to_stride), from = wf_at(from, outer.from_stride)) {    \
            for (int64_t i = 0; i < inner.count; i++)                                              \
                combine(wf_at(to, (i * inner.to_stride)), wf_at(from, (i * inner.from_stride)),    \
                        length);                                                                   \
        }                                                                                          \
        return;                                                                                    \
    } while (0)

#define RETURN_INDEXED(combine, length)                                                            \
    do {                                                                                           \
        for (int64_t i = first; i < end; i++)                                                      \
            combine(wf_at(to, to_offsets[i]), wf_at(from, from_offsets[i]), length);               \
        return;                                                                                    \
    } while (0)

/* A packed source is the common one, and its offsets need no room in the cache. */
#define RETURN_FROM_PACKED(combine, length)                                                        \
    do {                                                                                           \
        EACH_ENTRY(to_offsets[i], (i * (length)), combine(t, f, length), length, to, to_offsets);  \
        return;                                                                                    \
    } while (0)

#define TRY_ELEMENTS(n, RETURN, combine, unit, most)                                               \
    if ((n) <= (most) && length == (n) * (unit))                                                   \
    RETURN(combine, (n) * (unit))

#define TRY_SHORT_BLOCKS(...)                                                                      \
    TRY_ELEMENTS(1, __VA_ARGS__);                                                                  \
    TRY_ELEMENTS(2, __VA_ARGS__);                                                                  \
    TRY_ELEMENTS(3, __VA_ARGS__);                                                                  \
    TRY_ELEMENTS(4, __VA_ARGS__);                                                                  \
    TRY_ELEMENTS(5, __VA_ARGS__);                                                                  \
    TRY_ELEMENTS(6, __VA_ARGS__);                                                                  \
    TRY_ELEMENTS(8, __VA_ARGS__);                                                                  \
    TRY_ELEMENTS(16, __VA_ARGS__)

/*
 * Needs name##_combine(to, from, bytes) and name##_run(). Common blocks of up to `short_blocks`
 * elements of `unit` bytes get loops of their own, in which the length is a constant.
 */
#define DEFINE_LOOPS(name, unit, short_blocks)                                                     \
    static TARGET void name##_rows(char *to, int64_t to_stride, const char *from,                  \
                                   int64_t from_stride, int64_t count, int64_t length)             \
    {                                                                                              \
        TRY_SHORT_BLOCKS(RETURN_ROWS, name##_combine, unit, short_blocks);                         \
        if (length < LONG_RUN)                                                                     \
            RETURN_ROWS(name##_combine, length);                                                   \
        RETURN_ROWS(name##_run, length);                                                           \
    }                                                                                              \
                                                                                                   \
    static TARGET void name##_box(char *to, const char *from, const struct wf_level *levels,       \
                                  int64_t count)                                                   \
    {                                                                                              \
        struct wf_level inner = levels[0], outer = levels[1];                                      \
        int64_t length = inner.size;                                                               \
                                                                                                   \
        TRY_SHORT_BLOCKS(RETURN_BOX, name##_combine, unit, short_blocks);                          \
        RETURN_BOX(name##_run, length);                                                            \
    }                                                                                              \
                                                                                                   \
    static TARGET void name##_list(char *to, const char *from, const struct wf_entries *entries,   \
                                   int64_t first, int64_t end)                                     \
    {                                                                                              \
        const int64_t *to_offsets = entries->to, *from_offsets = entries->from;                    \
        const int64_t *starts = entries->starts;                                                   \
        int64_t length = entries->length;                                                          \
                                                                                                   \
        if ((short_blocks) > 1 && from_offsets == starts) {                                        \
            TRY_SHORT_BLOCKS(RETURN_FROM_PACKED, name##_combine, unit, short_blocks);              \
        }                                                                                          \
        TRY_SHORT_BLOCKS(RETURN_INDEXED, name##_combine, unit, short_blocks);                      \
        RETURN_INDEXED(name##_combine, length ? length : starts[i + 1] - starts[i]);               \
    }

#define MOVER(name)                                                                                \
    {                                                                                              \
        name##_run, name##_rows, name##_box, name##_list                                           \
    }

/*
 * These operations work on scalars and vectors alike, although a true comparison gives 1 for a
 * scalar and all ones for a vector. PICK(condition, a, b) is the conditional operator.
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

/*
 * These fill a wf_mover_table. Signed and unsigned integers share all kernels but minimum and
 * maximum.
 */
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
