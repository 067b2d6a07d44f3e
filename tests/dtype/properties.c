/* Random types against the model, split at random bytes, between guard pages. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "exercise.h"
#include "model.h"

enum { STREAM_BUDGET = 40000, MEMORY_BUDGET = 200000 };

/* Some items of a model in memory, with a copy that the model's own moves are applied to. */
struct side {
    struct model model;
    struct wf_view view;
    struct guarded memory;
    char *expected;
    int64_t bytes, low;
    bool overlaps;
};

static struct side side_new(struct model model)
{
    int64_t most = wf_min(STREAM_BUDGET / wf_max(1, model.size),
                          MEMORY_BUDGET / wf_max(1, llabs(model_extent(&model))));
    int64_t count = one_in(4) ? 1 : between(1, wf_max(2, one_in(2) ? wf_min(most, 20) : most));
    struct side side = {.model = model, .bytes = count * model.size};
    struct wf_span span;
    int64_t high;

    model_span(&model, count, &side.low, &high);
    assert_ok(wf_type_span(model.type, count, &span));
    assert_int_equal(span.bytes, side.bytes);
    assert_int_equal(span.low, side.low);
    assert_int_equal(span.high, high);
    side.memory = guarded_new(high - side.low);
    side.view = (struct wf_view){wf_at(side.memory.bytes, -side.low), count, model.type};
    side.expected = calloc(1, side.memory.length + 1);
    assert_non_null(side.expected);
    for (int64_t i = 0; i < side.bytes && !side.overlaps; i++)
        side.overlaps = side.expected[model_place(&model, i) - side.low]++;
    memcpy(side.expected, side.memory.bytes, side.memory.length);
    return side;
}

static void side_free(struct side *side)
{
    model_free(&side->model);
    guarded_free(&side->memory);
    free(side->expected);
}

static char *expected_at(const struct side *side, int64_t position)
{
    return &side->expected[model_place(&side->model, position) - side->low];
}

/* MPI leaves the result open where a target's elements overlap. */
static void assert_as_expected(const struct side *side)
{
    if (!side->overlaps && memcmp(side->memory.bytes, side->expected, side->memory.length) != 0)
        fail_msg("memory differs from the model's");
}

/* The length of a next piece: all that is left, or a random number of units. */
static int64_t piece(int64_t left, int64_t unit)
{
    return one_in(3) ? left : between(1, wf_min(left / unit, one_in(3) ? 70 : left)) * unit;
}

static int compare_places(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

static void assert_no_wider_hole(int64_t widest, const struct model *model)
{
    int64_t *places = calloc((size_t)model->size + 1, sizeof *places);

    assert_non_null(places);
    for (int64_t i = 0; i < model->size; i++)
        places[i] = model->places[i];
    qsort(places, (size_t)model->size, sizeof *places, compare_places);
    for (int64_t i = 1; i < model->size; i++)
        assert_true(places[i] - places[i - 1] - 1 <= widest);
    free(places);
}

/* The bounds may be more than the least that hold. Runs that only touch may count as small. */
static void assert_texture(const struct wf_texture *texture, const struct model *model)
{
    int64_t highest = INT64_MIN, large = 0, run = 0;

    for (int64_t i = 0; i < model->size; i++) {
        highest = wf_max(highest, model->places[i]);
        assert_true(highest - model->places[i] <= texture->backtrack);
        run = i && model->places[i] == model->places[i - 1] + 1 ? run + 1 : 1;
        large += run == WF_LARGE_BLOCK ? run : run > WF_LARGE_BLOCK;
    }
    assert_in_range(texture->large_bytes, texture->large_blocks * WF_LARGE_BLOCK, large);
    assert_no_wider_hole(texture->widest_hole, model);
}

static void assert_facts(const weft_type *type, const struct model *model)
{
    const struct wf_type_facts *facts = wf_facts(type);
    int64_t low, high, runs = 0;

    model_span(model, 1, &low, &high);
    for (int64_t i = 0; i < model->size; i++)
        runs += i == 0 || model->places[i] != model->places[i - 1] + 1;
    assert_int_equal(facts->size, model->size);
    assert_int_equal(facts->extent, model_extent(model));
    assert_int_equal(facts->true_lb, low);
    assert_int_equal(facts->true_ub, high);
    assert_int_equal(facts->basic, model->basic);
    assert_in_range(facts->blocks, runs, model->size);
    assert_int_equal(facts->contiguous, runs <= 1);
    assert_int_equal(facts->dense, runs == 0 || (runs == 1 && facts->extent == facts->size));
    assert_int_equal(facts->flat_size, facts->dense && low == 0 ? model->size : 0);
    assert_texture(&facts->texture, model);
}

static void assert_lowers(const weft_type *type, const struct model *model, int64_t count)
{
    int64_t position = between(0, count * model->size);
    size_t entries;

    do {
        struct iovec list[16];
        int64_t start = position, at = position, most = one_in(2) ? INT64_MAX : between(1, 900);
        size_t room = entries = (size_t)between(1, WF_COUNT(list));

        assert_ok(weft_lower(NULL, count, type, &position, most, list, &entries));
        for (size_t i = 0; i < entries; i++) {
            intptr_t offset = (intptr_t)list[i].iov_base;

            assert_true(list[i].iov_len > 0);
            assert_true(i == 0 || offset != model_place(model, at - 1) + 1);
            for (size_t k = 0; k < list[i].iov_len; k++) {
                if (offset++ != model_place(model, at++))
                    fail_msg("an iovec has the wrong place");
            }
        }
        assert_int_equal(at, position);
        assert_in_range(at - start, 0, most);
        assert_true(entries == room || at - start == most || at == count * model->size);
    } while (entries > 0);
}

static void facts_lowering_and_wire_match(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(1500); round++) {
        const struct wf_wire *wire, *again;
        struct model model;
        weft_type *decoded;
        int64_t lb, extent;

        seed_round(round);
        model = model_random(WF_BASIC_MIXED);
        assert_facts(model.type, &model);
        assert_ok(weft_type_extent(model.type, &lb, &extent));
        assert_int_equal(lb, model.lb);
        assert_lowers(model.type, &model, between(0, 3));
        assert_ok(wf_type_wire(model.type, &wire));
        assert_ok(wf_type_from_wire(wire->bytes, wire->length, &decoded));
        assert_ok(wf_type_wire(decoded, &again));
        assert_int_equal(again->hash, wire->hash);
        weft_type_free(model.type);
        model.type = decoded;
        assert_facts(decoded, &model);
        assert_lowers(decoded, &model, between(1, 3));
        model_free(&model);
    }
}

static void pack_and_unpack_match(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(1000); round++) {
        struct side side;

        seed_round(round);
        side = side_new(model_random(one_in(2) ? WF_BASIC_MIXED : (unsigned)between(4, 8)));
        for (int64_t at = 0, bytes; at < side.bytes; at += bytes) {
            struct guarded packed = guarded_new(bytes = piece(side.bytes - at, 1));

            assert_ok(weft_pack(side.view.base, side.view.count, side.view.type, at, packed.bytes,
                                bytes));
            for (int64_t i = 0; i < bytes; i++) {
                if (packed.bytes[i] != *expected_at(&side, at + i))
                    fail_msg("a packed byte differs from the model's");
            }
            guarded_free(&packed);
        }
        for (int64_t at = 0, bytes; at < side.bytes; at += bytes) {
            struct guarded packed = guarded_new(bytes = piece(side.bytes - at, 1));

            assert_ok(weft_unpack(side.view.base, side.view.count, side.view.type, at, packed.bytes,
                                  bytes));
            for (int64_t i = 0; i < bytes; i++)
                *expected_at(&side, at + i) = packed.bytes[i];
            assert_as_expected(&side);
            guarded_free(&packed);
        }
        side_free(&side);
    }
}

static void combine_in_model(const struct side *to, const struct side *from, int64_t at,
                             int64_t bytes, int64_t unit, wf_reduce_fn *reduce)
{
    for (int64_t element = at; element < at + bytes; element += unit) {
        char a[WF_ELEMENT_MAX], b[WF_ELEMENT_MAX];

        for (int64_t i = 0; i < unit; i++) {
            a[i] = *expected_at(to, element + i);
            b[i] = *expected_at(from, element + i);
        }
        reduce(a, b, unit);
        for (int64_t i = 0; i < unit; i++)
            *expected_at(to, element + i) = a[i];
    }
}

static void reduce_through_packed(const struct side *to, const struct side *from, int64_t at,
                                  int64_t bytes, enum weft_op op)
{
    struct guarded packed = guarded_new(bytes);

    wf_pack(&from->view, at, packed.bytes, bytes);
    wf_reduce_packed(&to->view, at, packed.bytes, bytes, op);
    guarded_free(&packed);
}

/*
 * The second side is the same type or an equal one built apart (0), that with a larger extent (1)
 * or larger holes (2), or unrelated.
 */
static void two_sides(int round, unsigned basic, struct side *to, struct side *from)
{
    int64_t kinship = between(0, 4);
    struct model first, second;

    seed_round(round);
    first = model_random(basic);
    if (kinship < 3)
        seed_round(round);
    second = model_spread(basic, kinship == 2);
    if (kinship == 1) {
        weft_type *narrow = second.type;

        second.ub += between(1, 9);
        assert_ok(weft_type_resized(narrow, second.lb, model_extent(&second), &second.type));
        assert_ok(weft_type_commit(second.type));
        weft_type_free(narrow);
    }
    if (kinship == 0 && one_in(2)) {
        weft_type_free(second.type);
        second.type = weft_type_retain(first.type);
    }
    *to = side_new(first);
    *from = side_new(second);
}

static void check_moves(int round, unsigned basic, enum weft_op op)
{
    int64_t unit = op == WEFT_OP_REPLACE ? 1 : wf_facts(weft_basic_types[basic])->size, total;
    struct side to, from;

    two_sides(round, basic, &to, &from);
    total = wf_min(to.bytes, from.bytes);
    for (int64_t at = 0, bytes; at < total; at += bytes) {
        bytes = piece(total - at, unit);
        if (one_in(4))
            reduce_through_packed(&to, &from, at, bytes, op);
        else if (op == WEFT_OP_REPLACE && one_in(2))
            wf_copy(&to.view, &from.view, at, bytes);
        else
            wf_reduce(&to.view, &from.view, at, bytes, op);
        combine_in_model(&to, &from, at, bytes, unit, wf_reducer(op, basic));
        assert_as_expected(&to);
    }
    assert_memory_equal(from.memory.bytes, from.expected, from.memory.length);
    side_free(&to);
    side_free(&from);
}

static void copies_match(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(1000); round++) {
        seed_round(round);
        check_moves(round, one_in(3) ? WF_BASIC_MIXED : (unsigned)between(4, 8), WEFT_OP_REPLACE);
    }
}

/* Blocks of `length` words, which a hole of `hole` words follows. */
static weft_type *rows_of(int64_t rows, int64_t length, int64_t hole)
{
    weft_type *type, *sized;

    assert_ok(
        weft_type_vector(rows, length, length + hole, weft_basic_types[WEFT_BASIC_INT32], &type));
    assert_ok(weft_type_resized(type, 0, 4 * (rows * (length + hole) + 1), &sized));
    assert_ok(weft_type_commit(sized));
    weft_type_free(type);
    return sized;
}

/* A type keeps what it has in common with a few others, whose memory later types then reuse. */
static void common_items_are_not_confused(void **state)
{
    enum { WORDS = 1 << 15, ROOM = 8 * WORDS };
    static int32_t source[ROOM], target[ROOM], expected[ROOM], packed[WORDS];
    static const int64_t lengths[] = {1, 2, 3, 5, 8, 12, 20, 50, 75, 300};

    (void)state;
    for (int i = 0; i < ROOM; i++)
        source[i] = i;
    for (int round = 0; round < rounds(40); round++) {
        seed_round(round);
        weft_type *to = rows_of(one_in(2) ? 3 : 90, lengths[between(0, 9)], 2);

        for (int partner = 0; partner < 6; partner++) {
            weft_type *from = rows_of(one_in(2) ? 2 : 60, lengths[between(0, 9)], between(1, 3));

            for (int use = 0; use < 4; use++) {
                const struct wf_view a = {(char *)target,
                                          one_in(2) ? 1 : 4 * WORDS / wf_facts(to)->size, to};
                const struct wf_view b = {(char *)source,
                                          one_in(2) ? 1 : 4 * WORDS / wf_facts(from)->size, from};
                const int64_t total =
                    wf_min(a.count * wf_facts(to)->size, b.count * wf_facts(from)->size);
                const int64_t at = one_in(2) ? 0 : 4 * between(0, total / 4 - 1);
                const int64_t bytes = piece(total - at, 4);
                const enum weft_op op = one_in(2) ? WEFT_OP_REPLACE : WEFT_OP_BXOR;

                wf_pack(&b, at, packed, bytes);
                wf_reduce_packed(&(struct wf_view){(char *)expected, a.count, to}, at, packed,
                                 bytes, op);
                wf_reduce(&a, &b, at, bytes, op);
                assert_true(memcmp(target, expected, sizeof target) == 0);
            }
            weft_type_free(from);
        }
        weft_type_free(to);
    }
}

/* Random bytes make NaNs, whose bits after arithmetic depend on the order of the operands. */
static void reductions_match(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(1000); round++) {
        unsigned basic;
        enum weft_op op;

        seed_round(round);
        do {
            basic = (unsigned)between(0, WF_BASIC_COUNT - 1);
            op = (enum weft_op)between(WEFT_OP_SUM, WEFT_OP_MAXLOC);
        } while (!wf_op_applies(op, basic) || (op <= WEFT_OP_PROD && !wf_basic_swappable(basic)));
        check_moves(round, basic, op);
    }
}

static __attribute__((format(printf, 1, 2))) void exercise_text(const char *format, ...)
{
    va_list arguments;
    weft_type *type;
    char text[100];

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    type = parsed(text);
    exercise(type);
    weft_type_free(type);
}

/* Each class of length, and each sequence of up to four moves, has loops of its own. */
static void every_unrolled_loop_matches(void **state)
{
    (void)state;
    for (int length = 1; length <= 200; length++) {
        exercise_text("resized(0, 211, %d * byte)", length);
        exercise_text("hvector(3, 1, 1500, hvector(7, %d, 211, byte))", length);
        exercise_text("hindexed_block(%d, [0, 700, 300, 1200, 950], byte)", length);
    }
    for (int sizes = 0; sizes < 5 * 5 * 6 * 6; sizes++) {
        int a = 16 >> sizes % 5, b = 16 >> sizes / 5 % 5, c = 16 >> sizes / 25 % 6,
            d = 16 >> sizes / 150;

        exercise_text("hindexed([%d, %d, %d, %d], [0, 70, 141, 213], byte)", a, b, c, d);
    }
}

/* A matrix with `lines` of `bytes` each, whose stride often crowds the cache's sets. */
static struct guarded matrix_new(int64_t lines, int64_t bytes, int64_t *stride, char **first)
{
    const int64_t pitch = one_in(4) ? bytes + between(0, 64) : (bytes / 512 + between(1, 3)) * 512;
    struct guarded memory = guarded_new((lines - 1) * pitch + bytes);

    *stride = one_in(4) ? -pitch : pitch;
    *first = memory.bytes + (*stride < 0 ? (lines - 1) * pitch : 0);
    return memory;
}

/* The order of the tiles depends on the strides, and the size of the first on the addresses. */
static void transpositions_match(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(150); round++) {
        seed_round(round);
        const int64_t unit = one_in(3) ? between(1, 32) : 4 << between(0, 2);
        const int64_t rows = between(2, one_in(4) ? 600 : 100);
        const int64_t columns = between(16, rows <= 100 && one_in(3) ? 600 : 100);
        const enum weft_op op = one_in(2) ? WEFT_OP_REPLACE : WEFT_OP_BXOR;
        int64_t from_stride, to_stride;
        char *source, *target;
        struct guarded from = matrix_new(rows, columns * unit, &from_stride, &source);
        struct guarded to = matrix_new(columns, rows * unit, &to_stride, &target);
        struct guarded expected = guarded_new((int64_t)to.length);
        weft_type *types[2];

        for (int side = 0; side < 2; side++) {
            char text[100];

            snprintf(text, sizeof text, "hvector(%d, 1, %d, hvector(%d, %d, %d, byte))", (int)rows,
                     (int)(side ? unit : from_stride), (int)columns, (int)unit,
                     (int)(side ? to_stride : unit));
            types[side] = parsed(text);
        }
        memcpy(expected.bytes, to.bytes, to.length);
        for (int64_t i = 0; i < rows * columns * unit; i++) {
            const int64_t row = i / unit / columns, column = i / unit % columns;
            char *byte =
                &expected.bytes[target - to.bytes + column * to_stride + row * unit + i % unit];

            *byte = (char)((op == WEFT_OP_BXOR ? *byte : 0) ^
                           source[row * from_stride + column * unit + i % unit]);
        }
        wf_reduce(&(struct wf_view){target, 1, types[1]}, &(struct wf_view){source, 1, types[0]}, 0,
                  rows * columns * unit, op);
        assert_true(memcmp(to.bytes, expected.bytes, to.length) == 0);
        weft_type_free(types[0]);
        weft_type_free(types[1]);
        guarded_free(&from);
        guarded_free(&to);
        guarded_free(&expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(facts_lowering_and_wire_match),
        cmocka_unit_test(pack_and_unpack_match),
        cmocka_unit_test(copies_match),
        cmocka_unit_test(common_items_are_not_confused),
        cmocka_unit_test(reductions_match),
        cmocka_unit_test(every_unrolled_loop_matches),
        cmocka_unit_test(transpositions_match),
    };

    return run_each_variant(tests, WF_COUNT(tests));
}
