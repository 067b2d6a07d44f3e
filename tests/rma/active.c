/* Active-target epochs: fences, and post, start, complete and wait. */
#include "support.h"

static void put_cell(const struct window *window, int rank, int64_t cell, const int64_t *value)
{
    OK(weft_put(window->win, value, 1, WEFT_INT64, rank, cell_at(window, rank, cell), 1,
                WEFT_INT64));
}

static void get_cell(const struct window *window, int rank, int64_t cell, int64_t *value)
{
    OK(weft_get(window->win, value, 1, WEFT_INT64, rank, cell_at(window, rank, cell), 1,
                WEFT_INT64));
}

/* Whatever is asserted, no access may reach a rank that is late for the opening fence. */
static void fences_hold_back_early_ranks(void)
{
    struct window window = window_open(16, NULL);

    for (int64_t round = 0; round < 4 * ranks; round++) {
        const int64_t out = 100 + round;
        const bool asserted = round / ranks % 2;
        int64_t got = 0;

        note("round %d", (int)round);
        if (round % ranks == me)
            sleep_ms(3);
        window.cells[0] = round;
        window.cells[1] = -1;
        OK(weft_win_fence(window.win, asserted ? WEFT_MODE_NOPRECEDE : 0));
        get_cell(&window, next_rank(), 0, &got);
        put_cell(&window, previous_rank(), 1, &out);
        OK(weft_win_fence(
            window.win, asserted ? WEFT_MODE_NOSTORE | WEFT_MODE_NOPUT | WEFT_MODE_NOSUCCEED : 0));
        EQUAL(got, round);
        EQUAL(window.cells[1], out);
    }
    window_close(&window);
}

/* One fence closes an epoch and opens the next, so a late put must land before the next get. */
static void fences_back_to_back(void)
{
    struct window window = window_open(16, NULL);

    OK(weft_win_fence(window.win, 0));
    for (int64_t round = 1, rounds = scaled(100); round <= rounds; round++) {
        int64_t got = -1;

        put_cell(&window, next_rank(), round % 2, &round);
        get_cell(&window, previous_rank(), 1 - round % 2, &got);
        OK(weft_win_fence(window.win, 0));
        EQUAL(got, round - 1);
    }
    window_close(&window);
}

static void end_exposure(const struct window *window, bool by_testing)
{
    for (int done = 0; by_testing && !done;)
        OK(weft_win_test(window->win, &done));
    if (!by_testing)
        OK(weft_win_wait(window->win));
}

/* Who reaches whom changes every round. Some groups are empty, and some members get nothing. */
static void changing_groups(void)
{
    struct window window = window_open(8 * ranks, NULL);
    int *origins = allocate(8 * ranks), *targets = origins + ranks;
    uint64_t random = 1;

    for (int64_t round = 1, rounds = scaled(60); round <= rounds; round++) {
        const int64_t density = random_below(&random, 4);
        int origin_count = 0, target_count = 0;

        note("round %d", (int)round);
        for (int from = ranks - 1; from >= 0; from--)
            for (int to = ranks - 1; to >= 0; to--) {
                if (random_below(&random, 3) >= density)
                    continue;
                if (to == me)
                    origins[origin_count++] = from;
                if (from == me)
                    targets[target_count++] = to;
            }
        memset(window.base, 0, 8 * (size_t)ranks);
        OK(weft_win_post(window.win, origins, origin_count, 0));
        OK(weft_win_start(window.win, targets, target_count, 0));
        for (int i = 0; i < target_count; i++)
            if ((round + me + targets[i]) % 3)
                put_cell(&window, targets[i], me, &round);
        OK(weft_win_complete(window.win));
        end_exposure(&window, round % 2);
        for (int i = 0; i < origin_count; i++)
            if ((round + me + origins[i]) % 3)
                window.cells[origins[i]] -= round;
        for (int rank = 0; rank < ranks; rank++)
            EQUAL(window.cells[rank], 0);
    }
    window_close(&window);
    free(origins);
}

/* The origin visits each rank in turn. The first is late; the others' posts must not stand in. */
static void posts_are_matched_by_rank(void)
{
    struct window window = window_open(16, NULL);

    for (int origin = 0; origin < ranks; origin++) {
        const int64_t out = 900 + origin;

        for (int step = 1; me == origin && step < ranks; step++) {
            const int target = (me + step) % ranks;
            int64_t got = 0;

            OK(weft_win_start(window.win, &target, 1, 0));
            get_cell(&window, target, 0, &got);
            put_cell(&window, target, 1, &out);
            OK(weft_win_complete(window.win));
            EQUAL(got, 100 * origin + target);
        }
        if (me != origin) {
            for (int i = 0; origin == previous_rank() && i < 10; i++, weft_progress())
                sleep_ms(1);
            window.cells[0] = 100 * origin + me;
            window.cells[1] = -1;
            OK(weft_win_post(window.win, &origin, 1, 0));
            end_exposure(&window, origin % 2);
            EQUAL(window.cells[1], out);
        }
        barrier();
    }
    window_close(&window);
}

/* An origin whose epochs are empty may run ahead; each must still pair with its own post. */
static void empty_epochs_are_counted(void)
{
    struct window window = window_open(8, NULL);
    const int origin = 0, target = ranks - 1;
    const int64_t out = 5;

    for (int epoch = 0; me == origin && origin != target && epoch < 4; epoch++) {
        OK(weft_win_start(window.win, &target, 1, 0));
        if (epoch == 3)
            put_cell(&window, target, 0, &out);
        OK(weft_win_complete(window.win));
    }
    for (int epoch = 0; me == target && origin != target && epoch < 4; epoch++) {
        sleep_ms(2);
        window.cells[0] = -1;
        OK(weft_win_post(window.win, &origin, 1, 0));
        OK(weft_win_wait(window.win));
        EQUAL(window.cells[0], epoch == 3 ? out : -1);
    }
    window_close(&window);
}

static void test_says_no_until_complete(void)
{
    struct window window = window_open(8, NULL);
    const int from = previous_rank(), to = next_rank();

    for (int64_t round = 1; round <= 4; round++) {
        const int asserts = round % 2 ? WEFT_MODE_NOCHECK : 0;
        int done = 1;

        OK(weft_win_post(window.win, &from, 1, asserts));
        barrier();
        OK(weft_win_start(window.win, &to, 1, asserts));
        put_cell(&window, to, 0, &round);
        OK(weft_win_test(window.win, &done));
        EQUAL(done, 0);
        barrier();
        OK(weft_win_complete(window.win));
        end_exposure(&window, true);
        EQUAL(window.cells[0], round);
    }
    window_close(&window);
}

static void wait_means_all_data_has_landed(void)
{
    const int64_t count = scaled(100000);
    struct window window = window_open(24 * count, NULL);
    const int from = previous_rank(), to = next_rank();
    int64_t *out = allocate(8 * count);
    weft_type *type = alternate_cells(count);

    for (int64_t i = 0; i < count; i++)
        out[i] = i + 1;
    OK(weft_win_post(window.win, &from, 1, 0));
    OK(weft_win_start(window.win, &to, 1, 0));
    OK(weft_accumulate(window.win, out, count, WEFT_INT64, to, cell_at(&window, to, count), 1, type,
                       WEFT_OP_SUM));
    OK(weft_put(window.win, out, count, WEFT_INT64, to, cell_at(&window, to, 0), count,
                WEFT_INT64));
    OK(weft_win_complete(window.win));
    OK(weft_win_wait(window.win));
    for (int64_t i = count - 1; i >= 0; i--) {
        EQUAL(window.cells[i], i + 1);
        EQUAL(window.cells[count + 2 * i], i + 1);
    }
    window_close(&window);
    weft_type_free(type);
    free(out);
}

static void kinds_of_epoch_follow_each_other(void)
{
    struct window window = window_open(8, NULL);
    const int from = previous_rank(), to = next_rank();

    for (int64_t value = 1; value <= 12; value++) {
        if (value % 3 == 0) {
            OK(weft_win_fence(window.win, 0));
            put_cell(&window, to, 0, &value);
            OK(weft_win_fence(window.win, value % 2 ? WEFT_MODE_NOSUCCEED : 0));
        } else if (value % 3 == value / 7 + 1) {
            OK(weft_win_post(window.win, &from, 1, 0));
            OK(weft_win_start(window.win, &to, 1, 0));
            put_cell(&window, to, 0, &value);
            OK(weft_win_complete(window.win));
            OK(weft_win_wait(window.win));
        } else {
            OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, to, 0));
            put_cell(&window, to, 0, &value);
            OK(weft_win_unlock(window.win, to));
            barrier();
        }
        EQUAL(window.cells[0], value);
        barrier();
    }
    window_close(&window);
}

enum { LAYOUTS = 100, ROW = 2 * LAYOUTS + 2 };

/* Row `i` gets i + 2 cells in a layout of its own, so that they outnumber the target's slots. */
static void put_rows(const struct window *window, int rank, const int64_t *values, int first,
                     int end)
{
    for (int i = first; i < end; i++) {
        weft_type *layout = alternate_cells(i + 2);

        OK(weft_put(window->win, values, i + 2, WEFT_INT64, rank, cell_at(window, rank, i * ROW), 1,
                    layout));
        weft_type_free(layout);
    }
}

/* The late target first needs an answer from the origin, whose other window changes its layouts. */
static void data_ahead_of_a_post_waits_for_it(void)
{
    enum { AHEAD = 8 };
    const int origin = 0, target = ranks - 1;
    struct window window = window_open(8 * AHEAD * ROW, NULL),
                  other = window_open(8 * LAYOUTS * ROW, NULL);
    int64_t values[ROW], got = 0;

    for (int i = 0; i < ROW; i++)
        values[i] = 1 + i;
    OK(weft_win_lock_all(other.win, 0));
    if (me == origin && me != target) {
        OK(weft_win_start(window.win, &target, 1, 0));
        put_rows(&window, target, values, 0, AHEAD);
        put_rows(&other, target, values, AHEAD, LAYOUTS);
        get_cell(&window, target, 1, &got);
        OK(weft_win_complete(window.win));
        EQUAL(got, 77);
        EQUAL(cell_get(&other, target, 1), 1);
    }
    if (me == target && me != origin) {
        for (int i = 0; i < 20; i++, sleep_ms(1))
            EQUAL(cell_get(&other, origin, 0), 0);
        for (int i = 0; i < AHEAD * ROW; i++)
            EQUAL(window.cells[i], 0);
        window.cells[1] = 77;
        cell_put(&other, target, 1, 1);
        OK(weft_win_post(window.win, &origin, 1, 0));
        OK(weft_win_wait(window.win));
        for (int i = 0; i < AHEAD * ROW; i += 2)
            EQUAL(window.cells[i], i % ROW / 2 < i / ROW + 2 ? 1 + i % ROW / 2 : 0);
    }
    OK(weft_win_unlock_all(other.win));
    window_close(&other);
    window_close(&window);
}

/* The first complete counts late, behind the replies to another window's long get. */
static void a_late_complete_does_not_open_the_next_epoch(void)
{
    /* A forced path may take a post for each cell. */
    const int64_t cells = scaled(1 << 19);
    const int origin = 0, target = ranks - 1;
    struct window window = window_open(8, NULL), other = window_open(16 * cells, NULL);
    weft_type *layout = alternate_cells(cells);
    int64_t *got = allocate(8 * cells);

    OK(weft_win_lock_all(other.win, 0));
    for (int64_t step = 1; me == origin && me != target && step <= 4; step++) {
        OK(weft_get(other.win, got, cells, WEFT_INT64, target, cell_at(&other, target, 0), 1,
                    layout));
        OK(weft_win_start(window.win, &target, 1, 0));
        OK(weft_win_complete(window.win));
        OK(weft_win_start(window.win, &target, 1, 0));
        put_cell(&window, target, 0, &step);
        OK(weft_win_complete(window.win));
        OK(weft_win_flush(other.win, target));
    }
    for (int64_t epoch = 2; me == target && me != origin && epoch < 10; epoch++) {
        window.cells[0] = 0;
        OK(weft_win_post(window.win, &origin, 1, 0));
        OK(weft_win_wait(window.win));
        EQUAL(window.cells[0], epoch % 2 ? epoch / 2 : 0);
    }
    OK(weft_win_unlock_all(other.win));
    window_close(&other);
    window_close(&window);
    weft_type_free(layout);
    free(got);
}

/* The origin is slow now and then, so that it finds two posts at once. */
static void a_pipeline_keeps_its_epochs_apart(void)
{
    struct window window = window_open(8, NULL);
    const int upstream = me - 1, downstream = me + 1;

    for (int64_t step = 1; step <= scaled(300); step++) {
        if (me) {
            OK(weft_win_post(window.win, &upstream, 1, 0));
            OK(weft_win_wait(window.win));
            EQUAL(window.cells[0], step);
        }
        if (step % 50 == me)
            sleep_ms(2);
        if (downstream < ranks) {
            OK(weft_win_start(window.win, &downstream, 1, 0));
            put_cell(&window, downstream, 0, &step);
            OK(weft_win_complete(window.win));
        }
    }
    window_close(&window);
}

/* Between two ranks, the signal that ends an epoch does not wait for the replies. */
static void an_epoch_ends_only_once_its_gets_have_read(void)
{
    enum { CELLS = 4096 };
    weft_type *layout = alternate_cells(CELLS);
    int64_t *got = allocate(8 * CELLS);
    weft_team *pair;

    OK(weft_team_split(world, me / 2, me, &pair));
    const int other = (me ^ 1) < ranks ? !(me % 2) : 0;
    struct window window = window_open_on(pair, 16 * CELLS, NULL);
    for (int64_t step = 1; step <= scaled(60); step++) {
        const bool by_fence = step / 10 % 2;

        for (int i = 0; i < 2 * CELLS; i++)
            window.cells[i] = step;
        OK(by_fence ? weft_win_fence(window.win, 0) : weft_win_post(window.win, &other, 1, 0));
        OK(by_fence ? WEFT_OK : weft_win_start(window.win, &other, 1, 0));
        OK(weft_get(window.win, got, CELLS, WEFT_INT64, other, cell_at(&window, other, 0), 1,
                    layout));
        OK(by_fence ? weft_win_fence(window.win, WEFT_MODE_NOSUCCEED)
                    : weft_win_complete(window.win));
        OK(by_fence ? WEFT_OK : weft_win_wait(window.win));
        for (int i = 0; i < CELLS; i++)
            EQUAL(got[i], step);
    }
    window_close(&window);
    OK(weft_team_free(pair));
    weft_type_free(layout);
    free(got);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        EACH_FLAVOR(fences_hold_back_early_ranks),
        EACH_FLAVOR(fences_back_to_back),
        EACH_FLAVOR(changing_groups),
        EACH_FLAVOR(posts_are_matched_by_rank),
        EACH_FLAVOR(empty_epochs_are_counted),
        EACH_FLAVOR(test_says_no_until_complete),
        EACH_FLAVOR(wait_means_all_data_has_landed),
        EACH_FLAVOR(kinds_of_epoch_follow_each_other),
        EACH_FLAVOR(data_ahead_of_a_post_waits_for_it),
        EACH_FLAVOR(a_late_complete_does_not_open_the_next_epoch),
        EACH_FLAVOR(a_pipeline_keeps_its_epochs_apart),
        EACH_FLAVOR(an_epoch_ends_only_once_its_gets_have_read),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
