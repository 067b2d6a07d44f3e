/*
 * The reductions that vectorise. The including file defines TARGET (a function attribute), WIDTH
 * (bytes in a vector) and TABLE (the name of the result).
 */
#include <limits.h>

#include "dtype/kernels/reduce_loops.h"

#define PICK_VECTOR(condition, a, b)                                                               \
    (((condition) & (__typeof__(condition))(a)) | (~(condition) & (__typeof__(condition))(b)))

#define VECTOR_STEP(Type, OP, width)                                                               \
    do {                                                                                           \
        typedef Type Vector __attribute__((vector_size(width), aligned(1), may_alias));            \
        Vector a = *(Vector *)to, b = *(const Vector *)from;                                       \
                                                                                                   \
        *(Vector *)to = (Vector)OP(a, b, PICK_VECTOR);                                             \
        to += (width), from += (width), bytes -= (width);                                          \
    } while (0)

/*
 * Scalars are computed in the type `Wide`, so that short unsigned ones are not promoted to int,
 * whose overflow is undefined.
 */
#define DEFINE_MOVER(name, Type, Wide, OP, short_blocks)                                           \
    WF_INLINE TARGET void name##_combine(char *to, const char *from, int64_t bytes)                \
    {                                                                                              \
        typedef Type Scalar __attribute__((aligned(1), may_alias));                                \
                                                                                                   \
        while (bytes >= WIDTH)                                                                     \
            VECTOR_STEP(Type, OP, WIDTH);                                                          \
        if (WIDTH > 32 && bytes >= 32)                                                             \
            VECTOR_STEP(Type, OP, WIDTH > 32 ? 32 : 16);                                           \
        if (WIDTH > 16 && bytes >= 16)                                                             \
            VECTOR_STEP(Type, OP, 16);                                                             \
        for (size_t i = 0; i < ((size_t)bytes % 16) / sizeof(Type); i++) {                         \
            Wide a = ((Scalar *)to)[i], b = ((const Scalar *)from)[i];                             \
                                                                                                   \
            ((Scalar *)to)[i] = (Type)OP(a, b, PICK_SCALAR);                                       \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    /* A long run first reaches a vector boundary of the target, if whole elements get there. */   \
    static WF_NOINLINE TARGET void name##_run(void *target, const void *source, int64_t bytes)     \
    {                                                                                              \
        char *to = target;                                                                         \
        const char *from = source;                                                                 \
                                                                                                   \
        if (bytes >= LONG_RUN) {                                                                   \
            int64_t head = (int64_t)(-(uintptr_t)to % WIDTH / sizeof(Type) * sizeof(Type));        \
                                                                                                   \
            name##_combine(to, from, head);                                                        \
            to += head, from += head, bytes -= head;                                               \
            while (bytes >= 2 * RUN_AHEAD) {                                                       \
                __builtin_prefetch(to + RUN_AHEAD);                                                \
                __builtin_prefetch(from + RUN_AHEAD);                                              \
                _Pragma("GCC unroll 4") for (int i = 0; i < WF_CACHE_LINE; i += WIDTH)             \
                    VECTOR_STEP(Type, OP, WIDTH);                                                  \
            }                                                                                      \
            while (bytes >= 2 * WIDTH) {                                                           \
                VECTOR_STEP(Type, OP, WIDTH);                                                      \
                VECTOR_STEP(Type, OP, WIDTH);                                                      \
            }                                                                                      \
        }                                                                                          \
        name##_combine(to, from, bytes);                                                           \
    }                                                                                              \
    DEFINE_LOOPS(name, (int64_t)sizeof(Type), short_blocks)

#define DEFINE(name, Type, Wide, OP) DEFINE_MOVER(name, Type, Wide, OP, 1)

#define DEFINE_ORDER(suffix, Type)                                                                 \
    DEFINE(min_##suffix, Type, Type, OP_MIN)                                                       \
    DEFINE(max_##suffix, Type, Type, OP_MAX)

/* Most accumulates are sums, so only they get the extra loops. */
#define DEFINE_NUMBER(suffix, Type, Wide)                                                          \
    DEFINE_MOVER(sum_##suffix, Type, Wide, OP_SUM, sizeof(Type) >= 4 ? 16 : 1)                     \
    DEFINE(prod_##suffix, Type, Wide, OP_PROD)                                                     \
    DEFINE_ORDER(suffix, Type)

#define DEFINE_INTEGER(bits)                                                                       \
    DEFINE_NUMBER(u##bits, uint##bits##_t, uint64_t)                                               \
    DEFINE_ORDER(i##bits, int##bits##_t)                                                           \
    DEFINE(land_u##bits, uint##bits##_t, uint64_t, OP_LAND)                                        \
    DEFINE(lor_u##bits, uint##bits##_t, uint64_t, OP_LOR)                                          \
    DEFINE(lxor_u##bits, uint##bits##_t, uint64_t, OP_LXOR)                                        \
    DEFINE(band_u##bits, uint##bits##_t, uint64_t, OP_BAND)                                        \
    DEFINE(bor_u##bits, uint##bits##_t, uint64_t, OP_BOR)                                          \
    DEFINE(bxor_u##bits, uint##bits##_t, uint64_t, OP_BXOR)

DEFINE_INTEGER(8)
DEFINE_INTEGER(16)
DEFINE_INTEGER(32)
DEFINE_INTEGER(64)
DEFINE_NUMBER(float, float, float)
DEFINE_NUMBER(double, double, double)

_Static_assert(sizeof(bool) == 1 && sizeof(wchar_t) == 4, "the table below assumes these sizes");

const wf_mover_table TABLE = {
    [WEFT_BASIC_BYTE] = {INTEGER_MOVERS(u8, u8)},
#if CHAR_MIN < 0
    [WEFT_BASIC_CHAR] = {INTEGER_MOVERS(u8, i8)},
#else
    [WEFT_BASIC_CHAR] = {INTEGER_MOVERS(u8, u8)},
#endif
    [WEFT_BASIC_WCHAR] = {INTEGER_MOVERS(u32, i32)},
    [WEFT_BASIC_BOOL] = {LOGICAL_MOVERS(u8)},
    [WEFT_BASIC_INT8] = {INTEGER_MOVERS(u8, i8)},
    [WEFT_BASIC_INT16] = {INTEGER_MOVERS(u16, i16)},
    [WEFT_BASIC_INT32] = {INTEGER_MOVERS(u32, i32)},
    [WEFT_BASIC_INT64] = {INTEGER_MOVERS(u64, i64)},
    [WEFT_BASIC_UINT8] = {INTEGER_MOVERS(u8, u8)},
    [WEFT_BASIC_UINT16] = {INTEGER_MOVERS(u16, u16)},
    [WEFT_BASIC_UINT32] = {INTEGER_MOVERS(u32, u32)},
    [WEFT_BASIC_UINT64] = {INTEGER_MOVERS(u64, u64)},
    [WEFT_BASIC_FLOAT] = {NUMBER_MOVERS(float, float)},
    [WEFT_BASIC_DOUBLE] = {NUMBER_MOVERS(double, double)},
    [WEFT_BASIC_FLOAT_COMPLEX] = {[WEFT_OP_SUM] = MOVER(sum_float)},
    [WEFT_BASIC_DOUBLE_COMPLEX] = {[WEFT_OP_SUM] = MOVER(sum_double)},
    [WEFT_BASIC_LOGICAL1] = {LOGICAL_MOVERS(u8)},
    [WEFT_BASIC_LOGICAL2] = {LOGICAL_MOVERS(u16)},
    [WEFT_BASIC_LOGICAL4] = {LOGICAL_MOVERS(u32)},
    [WEFT_BASIC_LOGICAL8] = {LOGICAL_MOVERS(u64)},
};
