/* Constructors: known answers, canonical forms, refusals, and descriptions that must stay small. */
#include <stdlib.h>
#include <string.h>

#include "dtype/layout.h"
#include "support.h"

#define assert_refused(call, code, words)                                                          \
    do {                                                                                           \
        assert_int_equal(call, code);                                                              \
        assert_non_null(strstr(weft_last_error(), words));                                         \
    } while (0)

static void bounds_follow_the_standard(void **state)
{
    static const struct {
        const char *text;
        int64_t size, lb, extent, true_lb, true_extent;
    } known[] = {
        {"struct(double @ 0, char @ 8)", 9, 0, 16, 0, 9},
        {"vector(2, 3, 4, struct(double, char))", 54, 0, 112, 0, 105},
        {"vector(3, 1, -2, struct(double, char))", 27, -64, 80, -64, 73},
        {"indexed([3, 1], [4, 0], struct(double, char))", 36, 0, 112, 0, 105},
        {"hvector(2, 1, 5, int)", 8, 0, 12, 0, 9},
        {"2 * resized(-3, 9, int)", 8, -3, 18, 0, 13},
        {"3 * resized(0, -8, int)", 12, -16, 8, -16, 20},
        {"struct(resized(0, 8, int) @ 0, double @ 16)", 12, 0, 8, 0, 24},
        {"struct(char @ 1, 0 * double @ 64)", 1, 1, 1, 1, 1},
        {"4 * resized(2, 6, 0 * int)", 0, 2, 24, 0, 0},
        {"0 * resized(2, 6, int)", 0, 0, 0, 0, 0},
        {"subarray([4, 5], [2, 0], [1, 5], int)", 0, 0, 80, 0, 0},
        {"darray(2, [3], [block(2)], [3], int)", 0, 0, 12, 0, 0},
        {"darray(1, [7], [cyclic(2)], [2], short)", 6, 0, 14, 4, 10},
        {"short_int", 6, 0, 8, 0, 8},
        {"double_int", 12, 0, 16, 0, 12},
    };

    (void)state;
    for (size_t i = 0; i < WF_COUNT(known); i++) {
        weft_type *type = parsed(known[i].text);
        int64_t got[5];

        assert_ok(weft_type_size(type, &got[0]));
        assert_ok(weft_type_extent(type, &got[1], &got[2]));
        assert_ok(weft_type_true_extent(type, &got[3], &got[4]));
        assert_memory_equal(got,
                            LIST(known[i].size, known[i].lb, known[i].extent, known[i].true_lb,
                                 known[i].true_extent),
                            sizeof got);
        weft_type_free(type);
    }
}

static void equal_maps_reach_one_form(void **state)
{
    static const char *const groups[][6] = {
        {"4 x (8 B) every 20", "vector(4, 2, 5, int)", "4 * resized(0, 20, 2 * int)",
         "indexed([1, 1, 2, 0, 2, 2], [0, 1, 5, 99, 10, 15], int)",
         "subarray([4, 5], [4, 2], [0, 0], int)",
         "struct(vector(2, 2, 5, int), vector(2, 2, 5, int) @ 40)"},
        {"2 x (3 x (4 B) every 8) every 40 at 4", "subarray([2, 5, 2], [2, 3, 1], [0, 0, 1], int)",
         "hindexed_block(1, [4, 12, 20, 44, 52, 60], int)",
         "subarray([2, 5, 2], [1, 3, 2], [1, 0, 0], fortran, int)"},
        {"3 x ({ 1 B at 0, 2 B at 2 }) every 8", "3 * resized(0, 8, struct(char, short))",
         "hindexed([1, 2, 1, 2, 1, 2], [0, 2, 8, 10, 16, 18], byte)"},
        {"24 B", "vector(3, 2, 2, int)", "struct(double, 2 * int, dup(double))"},
    };

    (void)state;
    for (size_t g = 0; g < WF_COUNT(groups); g++) {
        for (size_t i = 1; i < WF_COUNT(*groups) && groups[g][i]; i++) {
            weft_type *type = parsed(groups[g][i]);
            char text[80];

            wf_type_describe(type, text, sizeof text);
            assert_string_equal(text, groups[g][0]);
            wf_type_describe(type, text, 4);
            assert_int_equal(strlen(text), 3);
            weft_type_free(type);
        }
    }
}

static void elements_survive(void **state)
{
    static const struct {
        const char *text;
        unsigned basic, element_size;
    } known[] = {
        {"subarray([4], [2], [1], double_int)", WEFT_BASIC_DOUBLE_INT, 12},
        {"struct(short_int, 3 * short_int)", WEFT_BASIC_SHORT_INT, 6},
        {"struct(double, 0 * int)", WEFT_BASIC_DOUBLE, 8},
        {"struct(double, int)", WF_BASIC_MIXED, 1},
        {"0 * int", WF_BASIC_NONE, 1},
    };

    (void)state;
    for (size_t i = 0; i < WF_COUNT(known); i++) {
        weft_type *type = parsed(known[i].text);

        assert_int_equal(wf_facts(type)->basic, known[i].basic);
        assert_int_equal(wf_facts(type)->element_size, known[i].element_size);
        weft_type_free(type);
    }
}

static void wrong_arguments_are_refused(void **state)
{
    const enum weft_distribution block[] = {WEFT_DISTRIBUTE_BLOCK};
    weft_type *type = NULL;

    (void)state;
    assert_refused(weft_type_contiguous(-1, WEFT_INT, &type), WEFT_ERR_COUNT, "negative");
    assert_refused(weft_type_contiguous(1, NULL, &type), WEFT_ERR_TYPE, "null");
    assert_refused(weft_type_contiguous(1, WEFT_INT, NULL), WEFT_ERR_ARG, "null");
    assert_refused(weft_type_vector(1, -1, 1, WEFT_INT, &type), WEFT_ERR_COUNT, "block length");
    assert_refused(weft_type_indexed(2, LIST(1, -1), LIST(0, 2), WEFT_INT, &type), WEFT_ERR_COUNT,
                   "block 1");
    assert_refused(weft_type_indexed(1, NULL, LIST(0), WEFT_INT, &type), WEFT_ERR_ARG, "null");
    assert_refused(weft_type_indexed_block(0, 1, NULL, NULL, &type), WEFT_ERR_TYPE, "null");
    assert_refused(weft_type_struct(1, LIST(1), LIST(0), (weft_type *[]){NULL}, &type),
                   WEFT_ERR_TYPE, "block 0");
    assert_refused(weft_type_subarray(1, LIST(4), LIST(3), LIST(2), WEFT_ORDER_C, WEFT_INT, &type),
                   WEFT_ERR_ARG, "do not fit");
    assert_refused(weft_type_subarray(0, LIST(4), LIST(3), LIST(0), WEFT_ORDER_C, WEFT_INT, &type),
                   WEFT_ERR_ARG, "dimensions");
    assert_refused(weft_type_subarray(65, LIST(4), LIST(3), LIST(0), WEFT_ORDER_C, WEFT_INT, &type),
                   WEFT_ERR_LIMIT, "64");
    assert_refused(weft_type_darray(2, 0, 1, LIST(9), block, LIST(4), (int[]){2}, WEFT_ORDER_C,
                                    WEFT_INT, &type),
                   WEFT_ERR_ARG, "do not cover");
    assert_refused(weft_type_darray(3, 0, 1, LIST(9), block, LIST(5), (int[]){2}, WEFT_ORDER_C,
                                    WEFT_INT, &type),
                   WEFT_ERR_ARG, "grid");
    assert_refused(weft_type_commit(NULL), WEFT_ERR_TYPE, "null");
    assert_refused(weft_type_size(WEFT_INT, NULL), WEFT_ERR_ARG, "null");
    assert_null(type);
}

static void overflow_is_refused(void **state)
{
    static const char *const texts[] = {
        "2305843009213693952 * int",
        "vector(2, 1, 4611686018427387904, int)",
        "hvector(3, 1, 4611686018427387904, byte)",
        "hvector(4611686018427387904, 1, 0, int)",
        "indexed([1], [4611686018427387904], int)",
        "hindexed([1], [9223372036854775805], int)",
        "hindexed([1, 1], [-9223372036854775807, 9], int)",
        "resized(1, 9223372036854775807, int)",
        "2 * resized(0, 4611686018427387904, 0 * int)",
        "subarray([4g, 4g], [1, 1], [0, 0], int)",
        "darray(0, [4g, 4g], [cyclic(3), cyclic(3)], [2, 2], int)",
    };

    (void)state;
    for (size_t i = 0; i < WF_COUNT(texts); i++) {
        weft_type *type = NULL;

        assert_refused(weft_type_parse(texts[i], &type), WEFT_ERR_COUNT, "overflow");
        assert_null(type);
    }
}

static void wrong_transfers_change_nothing(void **state)
{
    char data[8] = "abcdefg", packed[8] = "-------";
    weft_type *type, *copy;

    (void)state;
    assert_ok(weft_type_vector(2, 1, 2, WEFT_CHAR, &type));
    assert_ok(weft_type_dup(type, &copy));
    assert_refused(weft_pack(data, 1, copy, 0, packed, 2), WEFT_ERR_TYPE, "not committed");
    weft_type_free(copy);
    assert_ok(weft_type_commit(type));
    assert_ok(weft_type_dup(type, &copy));
    weft_type_free(type);
    assert_refused(weft_pack(data, 1, NULL, 0, packed, 2), WEFT_ERR_TYPE, "null");
    assert_refused(weft_pack(data, -1, copy, 0, packed, 0), WEFT_ERR_COUNT, "negative");
    assert_refused(weft_pack(data, INT64_MAX, copy, 0, packed, 1), WEFT_ERR_COUNT, "overflow");
    assert_refused(weft_pack(data, 1, copy, 1, packed, 2), WEFT_ERR_ARG, "pass the end");
    assert_refused(weft_pack(data, 1, copy, -1, packed, 1), WEFT_ERR_ARG, "outside");
    assert_refused(weft_pack(NULL, 1, copy, 0, packed, 1), WEFT_ERR_BUFFER, "null");
    assert_refused(weft_unpack(data, 1, copy, 0, NULL, 1), WEFT_ERR_BUFFER, "null");
    assert_refused(weft_unpack(data, 1, copy, 0, packed, -1), WEFT_ERR_ARG, "negative");
    assert_refused(weft_lower(data, 1, copy, NULL, 1, NULL, NULL), WEFT_ERR_ARG, "null");
    assert_string_equal(data, "abcdefg");
    assert_string_equal(packed, "-------");
    assert_ok(weft_pack(NULL, 0, copy, 0, NULL, 0));
    assert_ok(weft_pack(data, 2, copy, 0, packed, 4));
    assert_string_equal(packed, "acdf---");
    weft_type_free(copy);
}

static void absolute_addresses_work(void **state)
{
    static int far = 7;
    int near = 9, packed[2];
    weft_type *type;

    (void)state;
    assert_ok(
        weft_type_hindexed_block(2, 1, LIST((intptr_t)&near, (intptr_t)&far), WEFT_INT, &type));
    assert_ok(weft_type_commit(type));
    assert_ok(weft_pack(NULL, 1, type, 0, packed, sizeof packed));
    assert_int_equal(packed[0], 9);
    assert_int_equal(packed[1], 7);
    weft_type_free(type);
}

/* Checks the place of a type's last byte, in it and in its copy from the wire, and frees it. */
static void assert_ends_at(weft_type *type, int64_t offset, size_t wire_max)
{
    const struct wf_wire *wire;
    weft_type *both[2] = {type};

    assert_ok(weft_type_commit(type));
    assert_ok(wf_type_wire(type, &wire));
    assert_in_range(wire->length, 1, wire_max);
    assert_ok(wf_type_from_wire(wire->bytes, wire->length, &both[1]));
    for (int i = 0; i < 2; i++) {
        int64_t position = wf_facts(both[i])->size - 1;
        struct iovec last;
        size_t entries = 1;
        char text[200];

        assert_ok(weft_lower(NULL, 1, both[i], &position, 1, &last, &entries));
        assert_int_equal((intptr_t)last.iov_base, offset);
        wf_type_describe(both[i], text, sizeof text);
        weft_type_free(both[i]);
    }
}

/* Replaces *type by a struct of `copies` of it and then a byte, with gaps that differ. */
static int enlarge(weft_type **type, int copies, int64_t gap)
{
    int64_t extent = wf_facts(*type)->extent;
    weft_type *old = *type;
    int status =
        weft_type_struct(3, LIST(1, copies - 1, 1), LIST(0, extent + 1, copies * extent + 2 + gap),
                         (weft_type *[]){old, old, WEFT_BYTE}, type);

    if (!status)
        weft_type_free(old);
    return status;
}

static void size_follows_the_description(void **state)
{
    weft_type *type = WEFT_BYTE;

    (void)state;
    assert_ends_at(parsed("vector(1000000000000, 1, 3, double)"), INT64_C(23999999999983), 32);
    for (int level = 0; level < 55; level++)
        assert_ok(enlarge(&type, 2, level));
    assert_ends_at(type, wf_facts(type)->true_ub - 1, 8000);
    type = WEFT_BYTE;
    for (int level = 0; level < 2000; level++)
        assert_ok(enlarge(&type, 1, level % 7));
    assert_ends_at(type, wf_facts(type)->true_ub - 1, 20000);
}

static void a_million_blocks_work(void **state)
{
    weft_type *type = parsed("random(1m, 1..3, 1..9, short)");

    (void)state;
    assert_int_equal(wf_facts(type)->blocks, 1 << 20);
    assert_ends_at(type, wf_facts(type)->true_ub - 1, 3 << 20);
}

/* More loops than one shape holds. */
static void deep_loops_pack_in_order(void **state)
{
    enum { LEVELS = 11, SIZE = 1 << LEVELS };
    static char data[177147], packed[SIZE];
    weft_type *type = WEFT_BYTE;

    (void)state;
    fill_random(data, sizeof data);
    for (int64_t level = 0, stride = 2; level < LEVELS; level++, stride *= 3) {
        weft_type *old = type;

        assert_ok(weft_type_hvector(2, 1, stride, old, &type));
        weft_type_free(old);
    }
    assert_ok(weft_type_commit(type));
    assert_ok(weft_pack(data, 1, type, 0, packed, 777));
    assert_ok(weft_pack(data, 1, type, 777, packed + 777, SIZE - 777));
    for (int i = 0; i < SIZE; i++) {
        int offset = 0;

        for (int bit = 0, stride = 2; bit < LEVELS; bit++, stride *= 3)
            offset += (i >> bit & 1) * stride;
        assert_int_equal(packed[i], data[offset]);
    }
    assert_ends_at(type, sizeof data - 1, 100);
}

static void nesting_has_a_limit(void **state)
{
    weft_type *type = WEFT_BYTE;
    int status = WEFT_OK;

    (void)state;
    for (int level = 0; level < 10000 && !status; level++)
        status = enlarge(&type, 1, level % 7);
    assert_refused(status, WEFT_ERR_LIMIT, "100 deep");
    assert_ends_at(type, wf_facts(type)->true_ub - 1, 40000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_follow_the_standard),
        cmocka_unit_test(equal_maps_reach_one_form),
        cmocka_unit_test(elements_survive),
        cmocka_unit_test(wrong_arguments_are_refused),
        cmocka_unit_test(overflow_is_refused),
        cmocka_unit_test(wrong_transfers_change_nothing),
        cmocka_unit_test(absolute_addresses_work),
        cmocka_unit_test(size_follows_the_description),
        cmocka_unit_test(a_million_blocks_work),
        cmocka_unit_test(deep_loops_pack_in_order),
        cmocka_unit_test(nesting_has_a_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
