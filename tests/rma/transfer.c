/* Put and get between every pair of layouts. Holes and neighbours must keep their bytes. */
#include "shape.h"

#include <inttypes.h>

/* Every layout comes in whole units, so that any two can hold the same bytes. */
enum { UNIT = 24, GUARD = 64 };

static struct shape plain(int64_t units)
{
    return shape_times(units * UNIT, shape_basic(WEFT_BYTE));
}

static struct shape byte_after_a_hole(void)
{
    return shape_hindexed(1, (int64_t[]){1}, (int64_t[]){1}, shape_basic(WEFT_BYTE));
}

static struct shape shifted(int64_t units)
{
    return shape_times(units * UNIT, byte_after_a_hole());
}

static struct shape coarse(int64_t units)
{
    return shape_hvector(3, units, units * 8 + 13, shape_basic(WEFT_DOUBLE));
}

static struct shape rows(int64_t units)
{
    return shape_plane((int64_t[]){14, units + 5}, (int64_t[]){12, units}, (int64_t[]){1, 3},
                       shape_basic(WEFT_SHORT));
}

static struct shape structs(int64_t units)
{
    struct shape members[] = {shape_basic(WEFT_DOUBLE), shape_basic(WEFT_INT)};

    return shape_times(2 * units,
                       shape_resized(0, 16, shape_struct(2, (int64_t[]){0, 8}, members)));
}

static struct shape odd_bytes(int64_t units)
{
    return shape_times(units * UNIT, shape_resized(0, 2, byte_after_a_hole()));
}

static struct shape odd_stride(int64_t units)
{
    return shape_times(3 * units, shape_hvector(2, 1, 5, shape_basic(WEFT_INT)));
}

static struct shape negative_stride(int64_t units)
{
    return shape_vector(units, 3, -5, shape_basic(WEFT_DOUBLE));
}

static struct shape negative_extent(int64_t units)
{
    return shape_times(3 * units, shape_resized(-8, -24, shape_basic(WEFT_DOUBLE)));
}

static struct shape transposed(int64_t units)
{
    return shape_times(units,
                       shape_resized(0, 8, shape_vector(3, 1, units, shape_basic(WEFT_DOUBLE))));
}

static struct shape with_empty_parts(int64_t units)
{
    struct shape members[3];

    for (int i = 0; i < 3; i++)
        members[i] = shape_hvector(i, 1, 5, shape_basic(WEFT_INT));
    return shape_times(2 * units,
                       shape_resized(-20, 31, shape_struct(3, (int64_t[]){7, -20, -11}, members)));
}

/* One block a unit, from the top down: a description that grows with the data. */
static struct shape irregular(int64_t units)
{
    int64_t *lengths = allocate(16 * units), *displacements = lengths + units, end = 0;
    uint64_t random = 1;

    for (int64_t i = 0; i < units; i++) {
        lengths[i] = i % 2           ? 2 * UNIT - lengths[i - 1]
                     : i + 1 < units ? random_below(&random, 2 * UNIT)
                                     : UNIT;
        displacements[i] = end -= lengths[i] + random_below(&random, 9);
    }
    struct shape shape = shape_hindexed(units, lengths, displacements, shape_basic(WEFT_BYTE));
    free(lengths);
    return shape;
}

/* clang-format off */
#define LAYOUT(build, most) {#build, build, most}
/* clang-format on */

static const struct layout {
    const char *name;
    struct shape (*build)(int64_t units);
    int64_t most; /* units in a large transfer */
} layouts[] = {
    LAYOUT(plain, 50021),
    LAYOUT(coarse, 50021),
    LAYOUT(structs, 12007),
    LAYOUT(shifted, 12007),
    LAYOUT(rows, 50021),
    LAYOUT(odd_bytes, 307),
    LAYOUT(odd_stride, 1009),
    LAYOUT(negative_stride, 3001),
    LAYOUT(negative_extent, 1009),
    LAYOUT(transposed, 1009),
    LAYOUT(with_empty_parts, 1009),
    LAYOUT(irregular, 6007),
};

/* Puts to the rank `step` ahead and gets the data back, with the target at `offset`. */
static void round_trip(const struct window *window, int step, const struct shape *origin,
                       const struct shape *target, int64_t offset, int64_t bytes)
{
    const int to = (me + step) % ranks, from = (me + ranks - step) % ranks;
    const int64_t span = shape_span(origin) + 2 * GUARD;
    const int64_t disp = byte_at(window, to, offset - target->low);
    char *data = allocate(origin->bytes), *want = allocate(bytes > span ? bytes : span);
    char *out = allocate(span), *back = allocate(span);

    fill(window->base, bytes, 1);
    fill(out, span, 2);
    fill(back, span, 3);
    fill(data, origin->bytes, 10 + (uint64_t)me);
    shape_scatter(origin, out + GUARD, data);
    OK(weft_win_fence(window->win, 0));
    OK(weft_put(window->win, shape_buffer(origin, out + GUARD), origin->count, origin->type, to,
                disp, target->count, target->type));
    OK(weft_win_fence(window->win, 0));
    OK(weft_get(window->win, shape_buffer(origin, back + GUARD), origin->count, origin->type, to,
                disp, target->count, target->type));
    OK(weft_win_fence(window->win, 0));

    fill(want, bytes, 1);
    fill(data, origin->bytes, 10 + (uint64_t)from);
    shape_scatter(target, want + offset, data);
    SAME(window->base, want, bytes);
    fill(want, span, 3);
    fill(data, origin->bytes, 10 + (uint64_t)me);
    shape_scatter(origin, want + GUARD, data);
    SAME(back, want, span);
    free(data);
    free(want);
    free(out);
    free(back);
}

static void try_pair(const struct window *window, int step, int from, int to, int64_t units)
{
    note("%s to %s, %" PRId64 " bytes", layouts[from].name, layouts[to].name, units * UNIT);
    struct shape origin = layouts[from].build(units), target = layouts[to].build(units);

    round_trip(window, step, &origin, &target, GUARD + 1, shape_span(&target) + 2 * GUARD);
    shape_free(&origin);
    shape_free(&target);
}

static void small_pairs(void)
{
    struct window window = window_open(64 * KIB, NULL);

    for (int from = 0; from < COUNT(layouts); from++)
        for (int to = 0; to < COUNT(layouts); to++)
            if ((from + to) % (scaled(100) < 100 ? 5 : 1) == 0)
                try_pair(&window, 1, from, to, (from + to + (int)flavor) % 2 ? 1 : 47);
    window_close(&window);
}

/* Long enough that chunks end inside elements. Each layout meets one of the first three. */
static void large_pairs(void)
{
    struct window window = window_open(scaled(2 * MIB) + 64 * KIB, NULL);

    for (int each = 0; each < COUNT(layouts); each++) {
        const int other = (each + (int)flavor) % 3;
        const int64_t a = layouts[each].most, b = layouts[other].most,
                      units = scaled(a < b ? a : b);

        try_pair(&window, 1, each, other, units);
        if (each != other)
            try_pair(&window, 1, other, each, units);
    }
    window_close(&window);
}

static void self_as_target(void)
{
    struct window window = window_open(64 * KIB, NULL);

    for (int each = 0; each < COUNT(layouts); each++)
        try_pair(&window, 0, each, (each + 5) % COUNT(layouts), 301);
    window_close(&window);
}

/* Only data bytes count against the window's ends: bounds and padding may lie outside. */
static void data_that_just_fits(void)
{
    for (int each = (int)flavor % 2; each < COUNT(layouts); each += 2) {
        struct shape origin = plain(5), target = layouts[each].build(5);
        struct window window = window_open(shape_span(&target), NULL);
        const char data[5 * UNIT] = {0};

        note("%s", layouts[each].name);
        round_trip(&window, 1, &origin, &target, 0, shape_span(&target));
        for (int past = -1; past <= 1; past += 2)
            REFUSED(weft_put(window.win, data, sizeof data, WEFT_BYTE, next_rank(),
                             byte_at(&window, next_rank(), past - target.low), target.count,
                             target.type),
                    WEFT_ERR_RANGE, NULL);
        OK(weft_win_fence(window.win, 0));
        window_close(&window);
        shape_free(&origin);
        shape_free(&target);
    }
}

/* Around every size at which a transfer may change its way. */
static void sizes_near_powers_of_two(void)
{
    const int64_t most = scaled(256 * KIB);
    struct window window = window_open(most + 1 + GUARD, NULL);

    for (int64_t power = 2; power <= most; power *= 2)
        for (int64_t bytes = power - 1; bytes <= power + 1; bytes++) {
            struct shape shape = shape_times(bytes, shape_basic(WEFT_BYTE));

            note("%" PRId64 " bytes", bytes);
            round_trip(&window, 1, &shape, &shape, 3, bytes + GUARD);
            shape_free(&shape);
        }
    window_close(&window);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        EACH_FLAVOR(small_pairs),
        EACH_FLAVOR(large_pairs),
        EACH_FLAVOR(self_as_target),
        EACH_FLAVOR(data_that_just_fits),
        EACH_FLAVOR(sizes_near_powers_of_two),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
