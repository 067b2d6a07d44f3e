/* Every operation on every element, against arithmetic written out here, at any alignment. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "support.h"

#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
__extension__ typedef __float128 quad;
#endif
__extension__ typedef unsigned __int128 uint128;

/* How a number, or a member of a complex number or pair, is stored. */
enum format { UNSIGNED, SIGNED, HALF, FLOAT, DOUBLE, EXTENDED, QUAD };
enum family { INTEGER, LOGICAL, REAL, COMPLEX, PAIR };

static const struct element {
    enum family family;
    enum format format, index;
} elements[WF_BASIC_COUNT] = {
    [WEFT_BASIC_BYTE] = {INTEGER, UNSIGNED, 0},
    [WEFT_BASIC_CHAR] = {INTEGER, CHAR_MIN < 0 ? SIGNED : UNSIGNED, 0},
    [WEFT_BASIC_WCHAR] = {INTEGER, SIGNED, 0},
    [WEFT_BASIC_BOOL] = {LOGICAL, UNSIGNED, 0},
    [WEFT_BASIC_INT8... WEFT_BASIC_INT128] = {INTEGER, SIGNED, 0},
    [WEFT_BASIC_UINT8... WEFT_BASIC_UINT64] = {INTEGER, UNSIGNED, 0},
    [WEFT_BASIC_FLOAT16] = {REAL, HALF, 0},
    [WEFT_BASIC_FLOAT] = {REAL, FLOAT, 0},
    [WEFT_BASIC_DOUBLE] = {REAL, DOUBLE, 0},
    [WEFT_BASIC_LONG_DOUBLE] = {REAL, EXTENDED, 0},
    [WEFT_BASIC_FLOAT128] = {REAL, QUAD, 0},
    [WEFT_BASIC_FLOAT_COMPLEX] = {COMPLEX, FLOAT, 0},
    [WEFT_BASIC_DOUBLE_COMPLEX] = {COMPLEX, DOUBLE, 0},
    [WEFT_BASIC_LONG_DOUBLE_COMPLEX] = {COMPLEX, EXTENDED, 0},
    [WEFT_BASIC_FLOAT128_COMPLEX] = {COMPLEX, QUAD, 0},
    [WEFT_BASIC_LOGICAL1... WEFT_BASIC_LOGICAL8] = {LOGICAL, UNSIGNED, 0},
    [WEFT_BASIC_FLOAT_INT] = {PAIR, FLOAT, SIGNED},
    [WEFT_BASIC_DOUBLE_INT] = {PAIR, DOUBLE, SIGNED},
    [WEFT_BASIC_LONG_INT... WEFT_BASIC_SHORT_INT] = {PAIR, SIGNED, SIGNED},
    [WEFT_BASIC_LONG_DOUBLE_INT] = {PAIR, EXTENDED, SIGNED},
    [WEFT_BASIC_2FLOAT] = {PAIR, FLOAT, FLOAT},
    [WEFT_BASIC_2DOUBLE] = {PAIR, DOUBLE, DOUBLE},
};

static bool applies(enum weft_op op, enum family family)
{
    if (op == WEFT_OP_MINLOC || op == WEFT_OP_MAXLOC)
        return family == PAIR;
    if (op >= WEFT_OP_LAND)
        return family == INTEGER || (family == LOGICAL && op <= WEFT_OP_LXOR);
    return family == INTEGER || family == REAL || (family == COMPLEX && op <= WEFT_OP_PROD);
}

static double half_value(unsigned bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double value = exponent == 31 ? (fraction ? NAN : INFINITY)
                                  : ldexp(exponent ? 1024 + fraction : 2 * fraction, exponent - 25);

    return bits & 0x8000 ? -value : value;
}

/* The nearest half, by search. A tie goes to the even one, and 0x7c00 stands for 2 to the 16th. */
static uint16_t half_bits(double value)
{
    unsigned below = 0;
    double size = fabs(value), middle;

    for (unsigned bit = 0x4000; bit; bit >>= 1)
        below |= (below | bit) < 0x7c00 && half_value(below | bit) <= size ? bit : 0;
    middle = (half_value(below) + (below == 0x7bff ? 65536 : half_value(below + 1))) / 2;
    below += size > middle || (size == middle && below % 2);
    return (uint16_t)(below | (signbit(value) ? 0x8000 : 0));
}

/* Stores a small whole number, and leaves a long double's padding as it is. Little-endian. */
static void store(char *at, enum format format, int64_t size, double value)
{
    union {
        int64_t whole;
        uint16_t half;
        float single;
        double twice;
        long double extended;
        quad wide;
    } number = {.whole = (int64_t)value};

    if (format == HALF)
        number.half = half_bits(value);
    else if (format == FLOAT)
        number.single = (float)value;
    else if (format == DOUBLE)
        number.twice = value;
    else if (format == EXTENDED)
        number.extended = value;
    else if (format == QUAD)
        number.wide = value;
    memcpy(at, &number, format == EXTENDED && LDBL_MANT_DIG == 64 ? 10 : (size_t)size);
}

static void make_integers(const struct element *element, enum weft_op op, int64_t size,
                          char *const at[3])
{
    uint128 a = 0, b = 0, sign = element->format == SIGNED ? (uint128)1 << (8 * size - 1) : 0,
            result;

    /* Zeros, and values whose only set bits are high ones. */
    for (int side = 0; side < 2; side++)
        memset(at[side], 0, one_in(3) ? (size_t)(size - one_in(3)) : 0);
    memcpy(&a, at[0], (size_t)size);
    memcpy(&b, at[1], (size_t)size);
    result = (uint128[]){
        [WEFT_OP_SUM] = a + b,
        [WEFT_OP_PROD] = a * b,
        [WEFT_OP_MIN] = (a ^ sign) < (b ^ sign) ? a : b,
        [WEFT_OP_MAX] = (a ^ sign) > (b ^ sign) ? a : b,
        [WEFT_OP_LAND] = a && b,
        [WEFT_OP_LOR] = a || b,
        [WEFT_OP_LXOR] = !a != !b,
        [WEFT_OP_BAND] = a & b,
        [WEFT_OP_BOR] = a | b,
        [WEFT_OP_BXOR] = a ^ b,
    }[op];
    memcpy(at[2], &result, (size_t)size);
}

/* Writes a target, a source and their result. Small whole numbers are exact in every format. */
static void make_element(const struct element *element, enum weft_op op, int64_t size,
                         char *const at[3])
{
    double first[3] = {(double)between(-3, 3), (double)between(-3, 3)};
    double second[3] = {(double)between(-9, 9), (double)between(-9, 9)};
    double a = first[0], b = first[1];
    bool pair = element->family == PAIR, least = op == WEFT_OP_MIN || op == WEFT_OP_MINLOC;
    int64_t rest = element->family == REAL ? 0 : pair && element->index == SIGNED ? 4 : size / 2;

    if (element->family == INTEGER || element->family == LOGICAL) {
        make_integers(element, op, size, at);
        return;
    }
    if (op == WEFT_OP_SUM) {
        first[2] = a + b;
        second[2] = second[0] + second[1];
    } else if (op == WEFT_OP_PROD) {
        first[2] = rest ? a * b - second[0] * second[1] : a * b;
        second[2] = a * second[1] + second[0] * b;
    } else {
        first[2] = least ? fmin(a, b) : fmax(a, b);
        second[2] = a == b ? fmin(second[0], second[1]) : second[first[2] == b];
    }
    for (int i = 0; i < 3; i++) {
        store(at[i], element->format, size - rest, first[i]);
        if (rest)
            store(at[i] + size - rest, pair ? element->index : element->format, rest, second[i]);
    }
}

enum { COUNT_MAX = 700 };

/* With `layout` null, through the plain reducer; otherwise into `count` elements of that layout. */
static void check(unsigned basic, enum weft_op op, int64_t count, weft_type *layout)
{
    static char expected[COUNT_MAX * WF_ELEMENT_MAX];
    int64_t size = wf_facts(weft_basic_types[basic])->size, bytes = count * size,
            skew = between(0, 9);
    struct guarded to = guarded_new(bytes + skew), from = guarded_new(bytes);
    char *target = to.bytes + (one_in(2) ? skew : 0);

    memcpy(expected, target, (size_t)bytes);
    for (int64_t i = 0; i < bytes; i += size)
        make_element(&elements[basic], op, size,
                     (char *[]){target + i, from.bytes + i, expected + i});
    if (layout) {
        struct guarded laid = guarded_new(wf_facts(layout)->true_ub);
        struct wf_view view = {laid.bytes, 1, layout};

        assert_ok(weft_type_commit(layout));
        wf_unpack(&view, 0, target, bytes);
        wf_reduce_packed(&view, 0, from.bytes, bytes, op);
        wf_pack(&view, 0, target, bytes);
        guarded_free(&laid);
        weft_type_free(layout);
    } else {
        wf_reducer(op, basic)(target, from.bytes, bytes);
    }
    if (memcmp(target, expected, (size_t)bytes) != 0)
        fail_msg("%s is wrong on %d of %s", wf_op_name(op), (int)count, wf_basic_name(basic));
    guarded_free(&to);
    guarded_free(&from);
}

static void check_shapes(unsigned basic, enum weft_op op)
{
    weft_type *element = weft_basic_types[basic], *layout;

    check(basic, op, 0, NULL);
    check(basic, op, 1, NULL);
    check(basic, op, between(2, 130), NULL);
    check(basic, op, between(520, COUNT_MAX), NULL);
    for (int64_t length = 1; length <= (op == WEFT_OP_SUM ? 17 : 2); length++) {
        assert_ok(weft_type_vector(5, length, length + 1, element, &layout));
        check(basic, op, 5 * length, layout);
        assert_ok(weft_type_indexed_block(3, length, LIST(50, 0, 20), element, &layout));
        check(basic, op, 3 * length, layout);
    }
}

static void every_pair_is_right(void **state)
{
    (void)state;
    seed_round(0);
    for (unsigned basic = 0; basic < WF_BASIC_COUNT; basic++) {
        enum family family = elements[basic].family;

        assert_int_equal(wf_basic_swappable(basic), family == INTEGER || family == LOGICAL);
        for (enum weft_op op = WEFT_OP_SUM; op <= WEFT_OP_MAXLOC; op++) {
            assert_int_equal(wf_op_applies(op, basic), applies(op, family));
            if (applies(op, family))
                check_shapes(basic, op);
        }
    }
}

static void replace_and_no_op_take_anything(void **state)
{
    char text[] = "abc";

    (void)state;
    wf_reducer(WEFT_OP_NO_OP, WF_BASIC_MIXED)(text, "xyz", 3);
    wf_reducer(WEFT_OP_REPLACE, WF_BASIC_MIXED)(text, "xyz", 2);
    assert_string_equal(text, "xyc");
    assert_false(wf_op_applies(WEFT_OP_SUM, WF_BASIC_MIXED));
    assert_true(wf_op_applies(WEFT_OP_SUM, WF_BASIC_NONE));
    assert_false(wf_op_applies((enum weft_op)WF_OP_COUNT, WEFT_BASIC_INT32));
}

/* Every half once, with a random partner: subnormals, ties, overflow and NaNs. */
static void halves_round_to_nearest_even(void **state)
{
    (void)state;
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        enum weft_op op = one_in(2) ? WEFT_OP_SUM : WEFT_OP_PROD;
        uint16_t to = (uint16_t)bits, from = (uint16_t)between(0, UINT16_MAX);
        double exact = op == WEFT_OP_SUM ? half_value(to) + half_value(from)
                                         : half_value(to) * half_value(from);

        wf_reducer(op, WEFT_BASIC_FLOAT16)(&to, &from, sizeof to);
        if (isnan(exact))
            assert_true(isnan(half_value(to)));
        else
            assert_int_equal(to, half_bits(exact));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_is_right),
        cmocka_unit_test(replace_and_no_op_take_anything),
        cmocka_unit_test(halves_round_to_nearest_even),
    };

    return run_each_variant(tests, WF_COUNT(tests));
}
