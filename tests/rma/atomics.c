/* Atomicity when all ranks meet at one place, and the order of one rank's operations. */
#include "element.h"

/* All but the first let a provider's own atomics be used. */
static const char *const *const hint_sets[] = {
    NULL,
    HINTS("acc_single_intrinsic", "true"),
    HINTS("acc_single_intrinsic", "true", "accumulate_ops", "same_op"),
    HINTS("acc_single_intrinsic", "true", "which_accumulate_ops", "sum,cswap,replace,no_op"),
};

static void under_each_hint_set(void (*body)(const struct window *window))
{
    for (int set = 0; set < COUNT(hint_sets); set++) {
        struct window window = window_open(64, hint_sets[set]);

        note("hint set %d", set);
        OK(weft_win_lock_all(window.win, 0));
        body(&window);
        OK(weft_win_unlock_all(window.win));
        window_close(&window);
    }
}

/* Together the ranks hold each number below the total exactly once. */
static void check_unique(const int64_t *mine, int64_t each)
{
    int64_t *all = allocate(8 * each * ranks);
    bool *seen = allocate(each * ranks);

    OK(weft_team_allgather(world, mine, all, (size_t)(8 * each)));
    for (int64_t i = 0; i < each * ranks; i++) {
        CHECK(all[i] >= 0 && all[i] < each * ranks && !seen[all[i]],
              "number %lld is out of range or was given out twice", (long long)all[i]);
        seen[all[i]] = true;
    }
    free(all);
    free(seen);
}

static void draw_tickets(const struct window *window)
{
    const int64_t each = scaled(1000), one = 1;
    int64_t *tickets = allocate(8 * each);

    for (int64_t i = 0; i < each; i++) {
        OK(weft_fetch_and_op(window->win, &one, &tickets[i], WEFT_INT64, 0, cell_at(window, 0, 0),
                             WEFT_OP_SUM));
        if (i % 50 == 0)
            OK(weft_win_flush(window->win, 0));
    }
    OK(weft_win_flush(window->win, 0));
    for (int64_t i = 1; i < each; i++)
        CHECK(tickets[i] > tickets[i - 1], "ticket %lld came out of order", (long long)i);
    check_unique(tickets, each);
    free(tickets);
}

static void tickets(void)
{
    under_each_hint_set(draw_tickets);
}

/* The counter lives in the upper half, so comparing 32 bits would always succeed. */
static void count_by_swapping(const struct window *window)
{
    const int64_t each = scaled(40);
    int64_t *won = allocate(8 * each), guess = 0;

    for (int64_t wins = 0; wins < each;) {
        int64_t next = guess + (INT64_C(1) << 32), seen;

        OK(weft_compare_and_swap(window->win, &next, &guess, &seen, WEFT_INT64, ranks - 1,
                                 cell_at(window, ranks - 1, 1)));
        OK(weft_win_flush(window->win, ranks - 1));
        if (seen == guess)
            won[wins++] = guess >> 32;
        guess = seen == guess ? next : seen;
    }
    check_unique(won, each);
    free(won);
}

static void each_swap_has_one_winner(void)
{
    under_each_hint_set(count_by_swapping);
}

/* Few NICs add doubles, so there the ranks compete with compare-and-swap. */
static void add_halves(const struct window *window)
{
    const int64_t each = scaled(200), at = cell_at(window, 0, 2);
    int64_t *tickets = allocate(8 * each);

    for (int64_t i = 0; i < each; i++) {
        double before;

        OK(weft_fetch_and_op(window->win, &(double){0.5}, &before, WEFT_DOUBLE, 0, at,
                             WEFT_OP_SUM));
        OK(weft_win_flush(window->win, 0));
        tickets[i] = (int64_t)(2 * before);
    }
    check_unique(tickets, each);
    free(tickets);
}

static void floating_tickets(void)
{
    under_each_hint_set(add_halves);
}

static void swap_in_a_row(const struct window *window)
{
    enum { STEPS = 200 };
    int64_t values[STEPS], before[STEPS];

    for (int i = 0; i < STEPS; i++) {
        values[i] = i + 1;
        if (i % 2)
            OK(weft_fetch_and_op(window->win, &values[i], &before[i], WEFT_INT64, next_rank(),
                                 cell_at(window, next_rank(), 0), WEFT_OP_REPLACE));
        else
            OK(weft_accumulate(window->win, &values[i], 1, WEFT_INT64, next_rank(),
                               cell_at(window, next_rank(), 0), 1, WEFT_INT64, WEFT_OP_REPLACE));
    }
    OK(weft_win_flush_all(window->win));
    for (int i = 1; i < STEPS; i += 2)
        EQUAL(before[i], i);
}

static void small_operations_keep_their_order(void)
{
    under_each_hint_set(swap_in_a_row);
}

/* Small operations must not overtake large ones, nor the reverse, in any of the four orders. */
static void mixed_sizes_keep_their_order(void)
{
    const int64_t count = scaled(40000), last = count - 1, seven = 7;
    const int rank = next_rank();
    struct window window = window_open(16 * count, NULL);
    const int64_t all = cell_at(&window, rank, 0), end = cell_at(&window, rank, 2 * last);
    int64_t *out = allocate(24 * count), *first = out + count, *second = first + count, seen[2];
    weft_type *type = alternate_cells(count);

    for (int64_t i = 0; i < count; i++)
        out[i] = 100 + i;
    OK(weft_win_lock(window.win, WEFT_LOCK_SHARED, rank, 0));
    OK(weft_accumulate(window.win, out, count, WEFT_INT64, rank, all, 1, type, WEFT_OP_REPLACE));
    OK(weft_fetch_and_op(window.win, &seven, &seen[0], WEFT_INT64, rank, end, WEFT_OP_REPLACE));
    OK(weft_get_accumulate(window.win, NULL, 0, NULL, first, count, WEFT_INT64, rank, all, 1, type,
                           WEFT_OP_NO_OP));
    OK(weft_accumulate(window.win, &seven, 1, WEFT_INT64, rank, end, 1, WEFT_INT64, WEFT_OP_PROD));
    OK(weft_get_accumulate(window.win, out, count, WEFT_INT64, second, count, WEFT_INT64, rank, all,
                           1, type, WEFT_OP_SUM));
    OK(weft_compare_and_swap(window.win, &seven, &seven, &seen[1], WEFT_INT64, rank, end));
    OK(weft_win_unlock(window.win, rank));
    EQUAL(seen[0], out[last]);
    SAME(first, out, 8 * last);
    EQUAL(first[last], 7);
    SAME(second, out, 8 * last);
    EQUAL(second[last], 49);
    EQUAL(seen[1], 49 + out[last]);
    window_close(&window);
    weft_type_free(type);
    free(out);
}

/* Whole arrays, strided halves and single elements add to the same places at once. */
static void add_from_everywhere(const struct element *element)
{
    const int64_t count = 2 * scaled(600), rounds = 20, extent = element_extent(element);
    struct window window = window_open(count * extent, NULL);
    char *ones = allocate(count * extent), *want = allocate(count * extent);
    weft_type *basic = weft_basic_types[element->basic], *half;

    note("%s", element->name);
    OK(weft_type_vector(count / 2, 1, 2, basic, &half));
    OK(weft_type_commit(half));
    for (int64_t i = 0; i < count; i++) {
        const int64_t total = rounds * ranks * (i < 8 ? 3 : 2);

        element_store(element, (struct value){1, -1}, ones + i * extent);
        element_store(element, (struct value){total, -total}, want + i * extent);
    }
    OK(weft_win_lock_all(window.win, 0));
    for (int round = 0; round < rounds; round++) {
        OK(weft_accumulate(window.win, ones, count, basic, 0, byte_at(&window, 0, 0), count, basic,
                           WEFT_OP_SUM));
        for (int64_t i = 0; i < 2; i++)
            OK(weft_accumulate(window.win, ones, count / 2, basic, 0,
                               byte_at(&window, 0, i * extent), 1, half, WEFT_OP_SUM));
        for (int64_t i = 0; i < 8 && i < count; i++)
            OK(weft_accumulate(window.win, ones, 1, basic, 0, byte_at(&window, 0, i * extent), 1,
                               basic, WEFT_OP_SUM));
    }
    OK(weft_win_unlock_all(window.win));
    barrier();
    for (int64_t i = 0; me == 0 && i < count; i++)
        element_tidy(element, window.base + i * extent);
    if (me == 0)
        SAME(window.base, want, count * extent);
    window_close(&window);
    weft_type_free(half);
    free(ones);
    free(want);
}

static void no_update_is_lost(void)
{
    static const enum weft_basic types[] = {WEFT_BASIC_UINT8, WEFT_BASIC_INT64, WEFT_BASIC_DOUBLE,
                                            WEFT_BASIC_LONG_DOUBLE, WEFT_BASIC_DOUBLE_COMPLEX};

    for (int i = 0; i < COUNT(types); i++)
        add_from_everywhere(&elements[types[i]]);
}

/* Both halves of each element are written alike, so a reader must find them alike. */
static void no_element_is_torn(void)
{
    enum { PAIRS = 300 };
    struct window window = window_open(16 * PAIRS + 8, NULL);
    weft_type *type = WEFT_TYPE(DOUBLE_COMPLEX);
    const int64_t disp = byte_at(&window, 0, 8); /* some straddle cache lines */
    double out[2 * PAIRS], seen[2 * PAIRS];

    OK(weft_win_lock_all(window.win, 0));
    for (int64_t round = 0, rounds = scaled(200); round < rounds; round++) {
        const int64_t count = round % 3 ? PAIRS : 4;

        for (int i = 0; i < 2 * PAIRS; i++)
            out[i] = (double)(round * ranks + me);
        OK(weft_get_accumulate(window.win, out, count, type, seen, count, type, 0, disp, count,
                               type, (round + me) % 2 ? WEFT_OP_REPLACE : WEFT_OP_NO_OP));
        OK(weft_win_flush(window.win, 0));
        for (int64_t i = 0; i < count; i++)
            EQUAL(seen[2 * i], seen[2 * i + 1]);
    }
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
}

static int64_t fetch_cell(const struct window *window, int64_t cell)
{
    int64_t value;

    OK(weft_fetch_and_op(window->win, NULL, &value, WEFT_INT64, 0, cell_at(window, 0, cell),
                         WEFT_OP_NO_OP));
    OK(weft_win_flush(window->win, 0));
    return value;
}

/* The writer waits to be seen, so that each long update meets a reader that has settled in. */
static void a_poller_sees_whole_updates(void)
{
    enum { MOST = 8192, TURN = MOST, POLLS = 70 };
    struct window window = window_open(8 * (MOST + 1), NULL);
    const int64_t rounds = scaled(40), one = 1;
    static int64_t values[MOST];
    const char *path;

    /* Messages are applied a fragment at a time, so there the update must fit the smallest. */
    OK(weft_win_path(window.win, WEFT_VERB_ACCUMULATE, MOST, WEFT_INT64, !me && ranks > 1, MOST,
                     WEFT_INT64, &path));
    const int cells = flavor == ALLOCATED && !strcmp(path, "local") ? MOST : 64;

    OK(weft_win_lock_all(window.win, 0));
    for (int64_t round = 1; round <= rounds && me < 2 && ranks > 1; round++) {
        if (me == 1) {
            for (int i = 0; i < cells; i++)
                values[i] = round % 2 ? 1 : round;
            while (fetch_cell(&window, TURN) < round)
                continue;
            OK(weft_accumulate(window.win, values, cells, WEFT_INT64, 0, cell_at(&window, 0, 0),
                               cells, WEFT_INT64, round % 2 ? WEFT_OP_SUM : WEFT_OP_REPLACE));
            OK(weft_win_flush(window.win, 0));
            continue;
        }
        for (int i = 0; i < POLLS; i++)
            EQUAL(fetch_cell(&window, 0), round - 1);
        OK(weft_accumulate(window.win, &one, 1, WEFT_INT64, 0, cell_at(&window, 0, TURN), 1,
                           WEFT_INT64, WEFT_OP_SUM));
        while (fetch_cell(&window, 0) < round)
            continue;
        EQUAL(fetch_cell(&window, cells - 1), round);
    }
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
}

static void ties_go_to_the_lowest_index(void)
{
    enum { PAIRS = 64 };
    struct pair {
        double value;
        int index;
    } out[PAIRS] = {{0}};
    struct window window = window_open(sizeof out, NULL);
    const struct pair *held = (struct pair *)window.cells;

    for (int i = 0; i < PAIRS; i++)
        out[i] = (struct pair){me >= i % ranks ? 2 : 1, me};
    OK(weft_win_fence(window.win, 0));
    for (int rank = 0; rank < ranks; rank++)
        OK(weft_accumulate(window.win, out, PAIRS, WEFT_TYPE(DOUBLE_INT), rank,
                           byte_at(&window, rank, 0), PAIRS, WEFT_TYPE(DOUBLE_INT),
                           WEFT_OP_MAXLOC));
    OK(weft_win_fence(window.win, 0));
    for (int i = 0; i < PAIRS; i++) {
        EQUAL(held[i].value, 2);
        EQUAL(held[i].index, i % ranks);
    }
    window_close(&window);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        EACH_FLAVOR(tickets),
        ONCE(floating_tickets),
        EACH_FLAVOR(each_swap_has_one_winner),
        EACH_FLAVOR(small_operations_keep_their_order),
        EACH_FLAVOR(mixed_sizes_keep_their_order),
        EACH_FLAVOR(no_update_is_lost),
        EACH_FLAVOR(no_element_is_torn),
        EACH_FLAVOR(a_poller_sees_whole_updates),
        EACH_FLAVOR(ties_go_to_the_lowest_index),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
