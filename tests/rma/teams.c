/* Teams, their collectives, and windows on parts of the job. */
#include "support.h"

#include <unistd.h>

/* Passes each member's world rank round the team, and returns the one received. */
static int64_t pass_round(struct window *window, int rank, int size)
{
    const int next = (rank + 1) % size;
    const int64_t out = me;

    OK(weft_win_fence(window->win, 0));
    OK(weft_put(window->win, &out, 1, WEFT_INT64, next, cell_at(window, next, 0), 1, WEFT_INT64));
    OK(weft_win_fence(window->win, 0));
    const int64_t received = window->cells[0];
    window_close(window);
    return received;
}

static void allgather_of_any_size(void)
{
    static const int64_t sizes[] = {0, 1, 13, 4099, 300007};

    for (int i = 0; i < COUNT(sizes); i++) {
        const int64_t bytes = sizes[i];
        char *mine = allocate(bytes), *all = allocate(bytes * ranks);

        fill(mine, bytes, (uint64_t)me);
        OK(weft_team_allgather(world, mine, all, (size_t)bytes));
        for (int rank = 0; rank < ranks; rank++) {
            fill(mine, bytes, (uint64_t)rank);
            SAME(all + rank * bytes, mine, bytes);
        }
        free(mine);
        free(all);
    }
}

static void a_barrier_waits_for_the_last(void)
{
    struct window window = window_open(8, NULL);

    OK(weft_win_lock_all(window.win, 0));
    for (int late = 0; late < ranks; late++) {
        if (me == late) {
            sleep_ms(3);
            cell_fetch(&window, 0, 0, WEFT_OP_SUM, 1);
        }
        barrier();
        CHECK(cell_fetch(&window, 0, 0, WEFT_OP_NO_OP, 0) > late, "left before rank %d came", late);
    }
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
}

/* Odd and even ranks, each in reverse. The window outlives its team. */
static void split_by_colour_and_key(void)
{
    const int size = (ranks + 1 - me % 2) / 2, rank = size - 1 - me / 2;
    weft_team *part;

    OK(weft_team_split(world, me % 2, -me, &part));
    EQUAL(weft_team_size(part), size);
    EQUAL(weft_team_rank(part), rank);
    struct window window = window_open_on(part, 8, NULL);
    OK(weft_team_free(part));
    EQUAL(pass_round(&window, rank, size), rank ? me + 2 : me % 2);
}

static void equal_keys_keep_the_order(void)
{
    weft_team *copy, *part;

    OK(weft_team_split(world, 7, 0, &copy));
    EQUAL(weft_team_rank(copy), me);
    OK(weft_team_split(copy, me / 2, 0, &part));
    EQUAL(weft_team_rank(part), me % 2);
    OK(weft_team_free(copy));
    OK(weft_team_barrier(part));
    OK(weft_team_free(part));
}

static void split_by_host(void)
{
    char mine[64] = "", (*names)[64] = allocate(64 * ranks);
    int size = 0, rank = 0;
    weft_team *host;

    EQUAL(gethostname(mine, sizeof mine - 1), 0);
    OK(weft_team_allgather(world, mine, names, sizeof mine));
    for (int other = 0; other < ranks; other++) {
        size += !strcmp(names[other], mine);
        rank += !strcmp(names[other], mine) && other < me;
    }
    OK(weft_team_split(world, WEFT_COLOR_HOST, 0, &host));
    EQUAL(weft_team_size(host), size);
    EQUAL(weft_team_rank(host), rank);
    OK(weft_team_free(host));
    free(names);
}

/* Ranks make different numbers of windows alone, and must still agree on the next joint one. */
static void windows_of_one_rank(void)
{
    weft_team *alone;
    struct window window;

    OK(weft_team_split(world, me, 0, &alone));
    struct window kept = window_open_on(alone, 8, NULL);
    for (int i = 0; i < me; i++) {
        window = window_open_on(alone, 8, NULL);
        EQUAL(pass_round(&window, 0, 1), me);
    }
    window = window_open(8, NULL);
    EQUAL(pass_round(&window, me, ranks), previous_rank());
    EQUAL(pass_round(&kept, 0, 1), me);
    OK(weft_team_free(alone));
}

static int gather_through(const void *mine, void *all, size_t bytes, void *team)
{
    return team ? weft_team_allgather(team, mine, all, bytes) : 1;
}

static void a_host_supplies_the_collectives(void)
{
    struct weft_team_ops ops = {sizeof ops, me, ranks, gather_through, .context = world};
    weft_team *team;

    OK(weft_team_create(&ops, &team));
    struct window window = window_open_on(team, 8, NULL);
    OK(weft_team_free(team));
    EQUAL(pass_round(&window, me, ranks), previous_rank());
}

static int gathers, reductions;

static int counting_gather(const void *mine, void *all, size_t bytes, void *team)
{
    gathers++;
    return weft_team_allgather(team, mine, all, bytes);
}

static int counting_reduce(int64_t *values, size_t count, void *team)
{
    int64_t *all = allocate((int64_t)(count * sizeof *all) * ranks);
    const int error = weft_team_allgather(team, values, all, count * sizeof *all);

    reductions++;
    for (size_t i = 0; i < count * (size_t)ranks; i++)
        values[i % count] = all[i] > values[i % count] ? all[i] : values[i % count];
    free(all);
    return error;
}

static weft_team *counting_team(bool reduces)
{
    const struct weft_team_ops ops = {.struct_size = sizeof ops,
                                      .rank = me,
                                      .size = ranks,
                                      .allgather = counting_gather,
                                      .context = world,
                                      .allreduce_max = reduces ? counting_reduce : NULL};
    weft_team *team;

    OK(weft_team_create(&ops, &team));
    return team;
}

/*
 * Makes a window in which each rank has its own size and unit, and checks both ends of the next
 * rank's part. Returns the number of collective steps that the creation took.
 */
static int steps_of_window(weft_team *team, bool allocates, const char *const *hints)
{
    const int next = next_rank(), before = gathers + reductions;
    const int64_t out = me;
    int64_t own[3 * 64] = {0}, *cells = own;
    weft_win *win;

    if (allocates)
        OK(weft_win_allocate(team, 8 * (2 * me + 3), 8 * (me + 1), hints, (void **)&cells, &win));
    else
        OK(weft_win_create(team, cells, 8 * (2 * me + 3), 8 * (me + 1), hints, &win));

    const int steps = gathers + reductions - before;
    cells[2 * me + 2] = -1;
    OK(weft_win_fence(win, 0));
    OK(weft_put(win, &out, 1, WEFT_INT64, next, 2, 1, WEFT_INT64));
    REFUSED(weft_put(win, own, 2, WEFT_INT64, next, 2, 2, WEFT_INT64), WEFT_ERR_RANGE, NULL);
    OK(weft_win_fence(win, 0));
    EQUAL(cells[2 * me + 2], previous_rank());
    OK(weft_win_free(win));
    return steps;
}

/* Windows that need the NIC's schemes always take a full meeting. */
static bool spares_target_cpu(void)
{
    int64_t never;

    OK(weft_setting("WEFT_TARGET_CPU", &never));
    return never;
}

static void later_windows_take_one_step(void)
{
    for (int reduces = 0; reduces < 2 && !spares_target_cpu(); reduces++) {
        weft_team *team = counting_team(reduces);

        CHECK(steps_of_window(team, false, NULL) > 1, "the first window had no full meeting");
        gathers = reductions = 0;
        EQUAL(steps_of_window(team, false, NULL), 1);
        EQUAL(steps_of_window(team, true, NULL), 1);
        EQUAL(steps_of_window(team, true, HINTS("no_locks", "true")), 1);
        EQUAL(reduces ? gathers : reductions, 0);
        OK(weft_team_free(team));
    }
}

/* With no card, as tests/ofi/omnipath runs it, psm2 gives a process only one endpoint. */
static bool has_one_endpoint(void)
{
    const char *provider = getenv("FI_PROVIDER"), *devices = getenv("PSM2_DEVICES");

    return provider && strcmp(provider, "psm2") == 0 && devices && !strstr(devices, "hfi");
}

/* Whichever of several ranks is the odd one out, all hear of it, and the team serves as before. */
static void later_windows_may_differ(void)
{
    for (int round = 0; ranks > 1 && round < 2 * ranks; round++) {
        weft_team *team = counting_team(round % 2);
        const bool odd = me == round / 2;
        int64_t cell;
        weft_win *win;
        void *base;

        steps_of_window(team, true, NULL);
        CHECK(steps_of_window(team, true, odd ? HINTS("no_locks", "true") : NULL) > 1,
              "the ranks did not meet");
        if (has_one_endpoint())
            REFUSED(weft_win_create_dynamic(team, odd ? HINTS("weft_worker", "1") : NULL, &win),
                    WEFT_ERR_FABRIC, "PSM2_DEVICES");
        else
            steps_of_window(team, false, odd ? HINTS("weft_worker", "1") : NULL);
        steps_of_window(team, true, NULL);
        REFUSED(weft_win_allocate(team, odd ? -1 : 8, 1, NULL, &base, &win), WEFT_ERR_SIZE, "-1");
        REFUSED(odd ? weft_win_allocate(team, MIB, 1, NULL, &base, &win)
                    : weft_win_create(team, &cell, sizeof cell, 1, NULL, &win),
                WEFT_ERR_FLAVOR, "different kinds");

        const int steps = steps_of_window(team, false, NULL);
        CHECK(steps == 1 || spares_target_cpu(), "the next window took %d steps", steps);
        OK(weft_team_free(team));
    }
}

static void a_failing_host_is_reported(void)
{
    struct weft_team_ops ops = {sizeof ops, me % 2, 2, .allgather = gather_through};
    weft_team *team;
    weft_win *win;

    OK(weft_team_create(&ops, &team));
    REFUSED(weft_win_create_dynamic(team, NULL, &win), WEFT_ERR_SYSTEM, "allgather");
    OK(weft_team_free(team));
    ops.rank = 2;
    REFUSED(weft_team_create(&ops, &team), WEFT_ERR_ARG, "rank");
}

static void starts_nest(void)
{
    OK(weft_init(NULL));
    OK(weft_finalize());
    EQUAL(sum_over_ranks(1), ranks);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        ONCE(allgather_of_any_size),
        ONCE(a_barrier_waits_for_the_last),
        EACH_FLAVOR(split_by_colour_and_key),
        ONCE(equal_keys_keep_the_order),
        ONCE(split_by_host),
        EACH_FLAVOR(windows_of_one_rank),
        EACH_FLAVOR(a_host_supplies_the_collectives),
        ONCE(later_windows_take_one_step),
        ONCE(later_windows_may_differ),
        ONCE(a_failing_host_is_reported),
        ONCE(starts_nest),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
