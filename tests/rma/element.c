#include "element.h"

#include <float.h>
#include <wchar.h>

#define LONG_DOUBLE_PART LONG_DOUBLE, sizeof(long double)
/* clang-format off */
#define ELEMENT(name, family, ...) {#name, WEFT_BASIC_##name, family, __VA_ARGS__}
#define SCALAR(name, family, ...) ELEMENT(name, family, {__VA_ARGS__}, {0})
#define TWICE(name, family, ...) ELEMENT(name, family, {__VA_ARGS__}, {__VA_ARGS__})
#define WITH_INT(name, ...) ELEMENT(name, PAIR, {__VA_ARGS__}, {SIGNED, 4})
/* clang-format on */

const struct element elements[] = {
    SCALAR(BYTE, BITS, UNSIGNED, 1),
    SCALAR(CHAR, TEXT, SIGNED, 1),
    SCALAR(WCHAR, TEXT, SIGNED, sizeof(wchar_t)),
    SCALAR(BOOL, LOGICAL, UNSIGNED, 1),
    SCALAR(INT8, INTEGER, SIGNED, 1),
    SCALAR(INT16, INTEGER, SIGNED, 2),
    SCALAR(INT32, INTEGER, SIGNED, 4),
    SCALAR(INT64, INTEGER, SIGNED, 8),
    SCALAR(INT128, INTEGER, SIGNED, 16),
    SCALAR(UINT8, INTEGER, UNSIGNED, 1),
    SCALAR(UINT16, INTEGER, UNSIGNED, 2),
    SCALAR(UINT32, INTEGER, UNSIGNED, 4),
    SCALAR(UINT64, INTEGER, UNSIGNED, 8),
    SCALAR(FLOAT16, REAL, IEEE, 2),
    SCALAR(FLOAT, REAL, IEEE, 4),
    SCALAR(DOUBLE, REAL, IEEE, 8),
    SCALAR(LONG_DOUBLE, REAL, LONG_DOUBLE_PART),
    SCALAR(FLOAT128, REAL, IEEE, 16),
    TWICE(FLOAT_COMPLEX, COMPLEX, IEEE, 4),
    TWICE(DOUBLE_COMPLEX, COMPLEX, IEEE, 8),
    TWICE(LONG_DOUBLE_COMPLEX, COMPLEX, LONG_DOUBLE_PART),
    TWICE(FLOAT128_COMPLEX, COMPLEX, IEEE, 16),
    SCALAR(LOGICAL1, LOGICAL, UNSIGNED, 1),
    SCALAR(LOGICAL2, LOGICAL, UNSIGNED, 2),
    SCALAR(LOGICAL4, LOGICAL, UNSIGNED, 4),
    SCALAR(LOGICAL8, LOGICAL, UNSIGNED, 8),
    WITH_INT(FLOAT_INT, IEEE, 4),
    WITH_INT(DOUBLE_INT, IEEE, 8),
    WITH_INT(LONG_INT, SIGNED, sizeof(long)),
    WITH_INT(2INT, SIGNED, 4),
    WITH_INT(SHORT_INT, SIGNED, 2),
    WITH_INT(LONG_DOUBLE_INT, LONG_DOUBLE_PART),
    TWICE(2FLOAT, PAIR, IEEE, 4),
    TWICE(2DOUBLE, PAIR, IEEE, 8),
};
const int element_count = COUNT(elements);

const char *const op_names[] = {"replace", "no_op", "sum",  "prod", "min",  "max",    "land",
                                "lor",     "lxor",  "band", "bor",  "bxor", "minloc", "maxloc"};

/* Also where the second part starts. */
static int widest_part(const struct element *element)
{
    return element->first.size > element->second.size ? element->first.size : element->second.size;
}

int64_t element_extent(const struct element *element)
{
    return element->second.size ? 2 * widest_part(element) : element->first.size;
}

bool element_takes(const struct element *element, enum weft_op op)
{
    const enum family family = element->family;

    if (op >= WEFT_OP_MINLOC)
        return family == PAIR;
    if (op >= WEFT_OP_BAND)
        return family == INTEGER || family == BITS;
    if (op >= WEFT_OP_LAND)
        return family == INTEGER || family == LOGICAL;
    if (op >= WEFT_OP_MIN)
        return family == INTEGER || family == REAL;
    if (op >= WEFT_OP_SUM)
        return family == INTEGER || family == REAL || family == COMPLEX;
    return true;
}

/* Never zero, whose sign would matter in a product. */
static __int128 small(uint64_t *random, int64_t most)
{
    const int64_t magnitude = 1 + random_below(random, most);

    return random_below(random, 2) ? magnitude : -magnitude;
}

struct value element_random(const struct element *element, uint64_t *random)
{
    const int unused = 128 - 8 * element->first.size;
    struct value value = {0};
    unsigned __int128 bits;

    if (element->family >= REAL) { /* pairs often tie */
        value.first = small(random, element->family == PAIR ? 2 : 30);
        value.second = small(random, 30);
    } else if (element->family == LOGICAL) {
        value.first = random_below(random, 2);
    } else if (random_below(random, 4)) {
        fill(&bits, sizeof bits, random_next(random));
        value.first =
            element->first.format == SIGNED ? (__int128)bits >> unused : (__int128)(bits >> unused);
    }
    return value;
}

static __int128 reduce_scalar(enum weft_op op, __int128 a, __int128 b)
{
    switch (op) {
    case WEFT_OP_SUM:
        return (__int128)((unsigned __int128)a + (unsigned __int128)b);
    case WEFT_OP_PROD:
        return (__int128)((unsigned __int128)a * (unsigned __int128)b);
    case WEFT_OP_MIN:
        return a < b ? a : b;
    case WEFT_OP_MAX:
        return a > b ? a : b;
    case WEFT_OP_LAND:
        return a && b;
    case WEFT_OP_LOR:
        return a || b;
    case WEFT_OP_LXOR:
        return !a != !b;
    case WEFT_OP_BAND:
        return a & b;
    case WEFT_OP_BOR:
        return a | b;
    default:
        return a ^ b;
    }
}

struct value element_reduce(enum family family, enum weft_op op, struct value target,
                            struct value origin)
{
    const struct value a = target, b = origin;

    if (op == WEFT_OP_REPLACE || op == WEFT_OP_NO_OP)
        return op == WEFT_OP_REPLACE ? b : a;
    if (family == PAIR && a.first == b.first)
        return a.second < b.second ? a : b;
    if (family == PAIR)
        return (a.first < b.first) == (op == WEFT_OP_MINLOC) ? a : b;
    if (family == COMPLEX && op == WEFT_OP_PROD)
        return (struct value){a.first * b.first - a.second * b.second,
                              a.first * b.second + a.second * b.first};
    return (struct value){reduce_scalar(op, a.first, b.first),
                          reduce_scalar(op, a.second, b.second)};
}

/* The bits of a small whole number in the IEEE format of `size` bytes. */
static unsigned __int128 ieee_bits(int64_t whole, int size)
{
    const int exponent_bits = size == 2 ? 5 : size == 4 ? 8 : size == 8 ? 11 : 15;
    const int fraction_bits = 8 * size - 1 - exponent_bits;

    if (!whole)
        return 0;
    const int power = 63 - __builtin_clzll((uint64_t)llabs(whole));
    const unsigned __int128 sign = whole < 0, exponent = power + (1 << (exponent_bits - 1)) - 1;
    const unsigned __int128 fraction = llabs(whole) - (INT64_C(1) << power);
    return sign << (8 * size - 1) | exponent << fraction_bits | fraction << (fraction_bits - power);
}

static void store_part(struct part part, __int128 whole, char *place)
{
    const long double wide = (long double)(int64_t)whole;
    const unsigned __int128 bits =
        part.format == IEEE ? ieee_bits((int64_t)whole, part.size) : (unsigned __int128)whole;
    const int skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 16 - part.size : 0;

    memcpy(place, part.format == LONG_DOUBLE ? (const char *)&wide : (const char *)&bits + skipped,
           (size_t)part.size);
}

void element_store(const struct element *element, struct value value, char *place)
{
    store_part(element->first, value.first, place);
    store_part(element->second, value.second, place + widest_part(element));
    element_tidy(element, place);
}

void element_tidy(const struct element *element, char *place)
{
    const size_t used = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double);

    if (element->first.format == LONG_DOUBLE)
        memset(place + used, 0, sizeof(long double) - used);
    if (element->second.format == LONG_DOUBLE)
        memset(place + widest_part(element) + used, 0, sizeof(long double) - used);
}
