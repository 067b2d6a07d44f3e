/* Which atomics a profile takes, and their arithmetic. */
#include "strict.h"

#include <string.h>

#define INTEGER_TYPES(X)                                                                           \
    X(FI_INT8, int8_t)                                                                             \
    X(FI_UINT8, uint8_t)                                                                           \
    X(FI_INT16, int16_t)                                                                           \
    X(FI_UINT16, uint16_t)                                                                         \
    X(FI_INT32, int32_t)                                                                           \
    X(FI_UINT32, uint32_t)                                                                         \
    X(FI_INT64, int64_t)                                                                           \
    X(FI_UINT64, uint64_t)
#define REAL_TYPES(X) X(FI_FLOAT, float) X(FI_DOUBLE, double) X(FI_LONG_DOUBLE, long double)
#define COMPLEX_TYPES(X)                                                                           \
    X(FI_FLOAT_COMPLEX, float _Complex)                                                            \
    X(FI_DOUBLE_COMPLEX, double _Complex)                                                          \
    X(FI_LONG_DOUBLE_COMPLEX, long double _Complex)

#define ORDERED_CASES                                                                              \
    case FI_MIN:                                                                                   \
        a = b < a ? b : a;                                                                         \
        break;                                                                                     \
    case FI_MAX:                                                                                   \
        a = b > a ? b : a;                                                                         \
        break;

#define BIT_CASES                                                                                  \
    case FI_BOR:                                                                                   \
        a |= b;                                                                                    \
        break;                                                                                     \
    case FI_BAND:                                                                                  \
        a &= b;                                                                                    \
        break;                                                                                     \
    case FI_BXOR:                                                                                  \
        a ^= b;                                                                                    \
        break;

/* Sums and products are made in `wide`, so that integers wrap. More cases may follow. */
#define COMBINER(datatype, type, wide, ...)                                                        \
    static void combine_##datatype(enum fi_op op, char *target, const char *operand)               \
    {                                                                                              \
        type a, b;                                                                                 \
                                                                                                   \
        memcpy(&a, target, sizeof a);                                                              \
        memcpy(&b, operand, sizeof b);                                                             \
        switch (op) {                                                                              \
        case FI_SUM:                                                                               \
            a = (type)((wide)a + (wide)b);                                                         \
            break;                                                                                 \
        case FI_PROD:                                                                              \
            a = (type)((wide)a * (wide)b);                                                         \
            break;                                                                                 \
        case FI_LOR:                                                                               \
            a = (type)(a != 0 || b != 0);                                                          \
            break;                                                                                 \
        case FI_LAND:                                                                              \
            a = (type)(a != 0 && b != 0);                                                          \
            break;                                                                                 \
        case FI_LXOR:                                                                              \
            a = (type)((a != 0) != (b != 0));                                                      \
            break;                                                                                 \
        default:                                                                                   \
            a = b;                                                                                 \
            break;                                                                                 \
            __VA_ARGS__                                                                            \
        }                                                                                          \
        memcpy(target, &a, sizeof a);                                                              \
    }

#define INTEGER_COMBINER(datatype, type) COMBINER(datatype, type, uint64_t, ORDERED_CASES BIT_CASES)
#define REAL_COMBINER(datatype, type) COMBINER(datatype, type, type, ORDERED_CASES)
#define COMPLEX_COMBINER(datatype, type) COMBINER(datatype, type, type, )
#define ROW(datatype, type) [datatype] = {sizeof(type), combine_##datatype},

INTEGER_TYPES(INTEGER_COMBINER)
REAL_TYPES(REAL_COMBINER)
COMPLEX_TYPES(COMPLEX_COMBINER)

static const struct {
    size_t size;
    void (*combine)(enum fi_op op, char *target, const char *operand);
} types[] = {INTEGER_TYPES(ROW) REAL_TYPES(ROW) COMPLEX_TYPES(ROW)};

size_t atomic_size(enum fi_datatype datatype)
{
    return (size_t)datatype < WF_COUNT(types) ? types[datatype].size : 1;
}

int atomic_limit(const struct fi_info *info, enum verb verb, enum fi_datatype datatype,
                 enum fi_op op, size_t *count)
{
    size_t bytes = options.profile->atomic_bytes / (verb == COMPARE ? 2 : 1);

    if (!(info->caps & FI_ATOMIC) || (size_t)datatype >= WF_COUNT(types) ||
        !(options.profile->atomic_types(op) >> datatype & 1) ||
        (verb == COMPARE) != (op == FI_CSWAP) || (verb == ATOMIC && op == FI_ATOMIC_READ))
        return -FI_EOPNOTSUPP;
    if (bytes > options.max_msg_size)
        bytes = options.max_msg_size;
    *count = bytes ? bytes / types[datatype].size : 1;
    return 0;
}

void atomic_apply(const struct header *request, char *target)
{
    const char *operands = (const char *)(request + 1);
    size_t size = types[request->datatype].size;

    if (request->op == FI_ATOMIC_READ)
        return;
    for (size_t at = 0; at < request->length; at += size)
        if (request->op != FI_CSWAP ||
            memcmp(target + at, operands + request->length + at, size) == 0)
            types[request->datatype].combine(request->op, target + at, operands + at);
}
