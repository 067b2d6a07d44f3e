/* Groups, communicators and the flavours of window. */
#include "../generate.h"
#include "rma.h"

/* Everyone draws the same random set of (origin, target) pairs, in which groups are often empty. */
static void run_epoch(const struct window *w, int epoch)
{
    int origins[MOST_RANKS], targets[MOST_RANKS], origin_count = 0, target_count = 0, done = 0;
    int *cells = w->base, expected[MOST_RANKS] = {0};

    seed_random((uint64_t)epoch);
    for (int origin = last; origin >= 0; origin--)
        for (int target = last; target >= 0; target--) {
            if (between(0, 2) != 0)
                continue;
            if (target == rank)
                expected[origins[origin_count++] = origin] = epoch;
            if (origin == rank)
                targets[target_count++] = target;
        }

    MPI_Group from = group_of(origin_count, origins), to = group_of(target_count, targets);
    memset(cells, 0, sizeof expected); /* this would wipe out a put that came before the post */
    MPI_Win_post(from, 0, w->win);
    MPI_Win_start(to, 0, w->win);
    MPI_Group_free(&from);
    MPI_Group_free(&to);
    for (int i = 0; i < target_count; i++)
        MPI_Put(&epoch, 1, MPI_INT, targets[i], w->at[targets[i]] + rank * (MPI_Aint)sizeof(int), 1,
                MPI_INT, w->win);
    MPI_Win_complete(w->win);
    if (epoch % 8 != 0)
        MPI_Win_wait(w->win);
    while (epoch % 8 == 0 && !done)
        MPI_Win_test(w->win, &done);
    CHECK(memcmp(cells, expected, sizeof expected) == 0);
}

void test_changing_groups(void)
{
    for (int flavor = 0; flavor < FLAVORS; flavor++) {
        struct window w = open_window(flavor, MOST_RANKS * sizeof(int));

        for (int epoch = 1; epoch <= 30; epoch++)
            run_epoch(&w, epoch + 100 * flavor);
        close_window(&w);
    }
}

/* The window's ranks are the world's without rank 1, backwards. Its communicator goes first. */
void test_subcommunicators(void)
{
    int seen = -1, peer = rank == 0 ? last : rank == last ? 0 : rank, result, peer_in_window;
    MPI_Group of_comm, of_window, of_peer = group_of(1, &peer);
    MPI_Comm comm;
    MPI_Win win;

    MPI_Comm_split(MPI_COMM_WORLD, rank == 1, -rank, &comm);
    MPI_Comm_group(comm, &of_comm);
    MPI_Win_create(&seen, sizeof seen, 1, MPI_INFO_NULL, comm, &win);
    MPI_Comm_free(&comm);
    for (int i = 0; i < 2; i++) {
        MPI_Win_get_group(win, &of_window);
        MPI_Group_compare(of_comm, of_window, &result);
        MPI_Group_free(&of_window);
        CHECK(result == MPI_IDENT);
    }
    MPI_Group_translate_ranks(of_peer, 1, (int[]){0}, of_comm, &peer_in_window);
    MPI_Win_post(of_peer, 0, win);
    MPI_Win_start(of_peer, 0, win);
    MPI_Put(&rank, 1, MPI_INT, peer_in_window, 0, 1, MPI_INT, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(seen == peer);
    MPI_Group_free(&of_peer);
    MPI_Group_free(&of_comm);
    MPI_Win_free(&win);
}

/* `filled` has a bit for each rank whose segment is not empty. */
static void try_segments(MPI_Comm host, int me, int count, int filled)
{
    int *mine, *start = NULL, *segment, unit;
    MPI_Aint size, total = 0;
    MPI_Win win;

    trying("segments %#x", (unsigned)filled);
    MPI_Win_allocate_shared((filled >> me & 1) * (MPI_Aint)sizeof(int), sizeof(int), MPI_INFO_NULL,
                            host, &mine, &win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < count; i++) {
        MPI_Win_shared_query(win, i, &size, &unit, &segment);
        start = i == 0 ? segment : start;
        CHECK(size == (filled >> i & 1) * (MPI_Aint)sizeof(int) && unit == sizeof(int));
        CHECK(origin_for(segment, total) == start && (i != me || segment == mine));
        total += size;
        if (size > 0 && me == 0)
            MPI_Put(&filled, 1, MPI_INT, i, 0, 1, MPI_INT, win);
    }
    MPI_Win_fence(0, win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &segment);
    CHECK(filled ? size == sizeof(int) && segment == start : size == 0);
    for (MPI_Aint i = 0; i < total / (MPI_Aint)sizeof(int); i++)
        CHECK(segment[i] == filled);
    MPI_Win_free(&win);
}

void test_shared_segments(void)
{
    MPI_Comm host;
    int me, count;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &me);
    MPI_Comm_size(host, &count);
    for (int filled = 0; filled < 1 << count; filled++)
        try_segments(host, me, count, filled);
    try_segments(MPI_COMM_SELF, 0, 1, 1);
    MPI_Comm_free(&host);
}

enum { REGIONS = 300, REGION_STEP = 1000 };

static int *region(char *pool, int index)
{
    return (int *)(pool + index * REGION_STEP);
}

static void write_regions(const struct window *w, char *pool, int step, int stamp)
{
    int values[REGIONS];

    settle(w);
    for (int i = 0; i < REGIONS; i += step) {
        values[i] = stamp + i;
        MPI_Put(&values[i], 1, MPI_INT, next, w->at[next] + i * REGION_STEP, 1, MPI_INT, w->win);
    }
    settle(w);
    for (int i = 0; i < REGIONS; i += step)
        CHECK(*region(pool, i) == stamp + i);
}

/* Several to a page, attached out of order; half go and come back. */
void test_dynamic_regions(void)
{
    struct window w = open_window(DYNAMIC, REGIONS * REGION_STEP);
    char *pool = w.base;

    MPI_Win_detach(w.win, pool);
    for (int i = 0; i < REGIONS; i++)
        MPI_Win_attach(w.win, region(pool, i * 7 % REGIONS), sizeof(int));
    MPI_Win_lock_all(0, w.win);
    write_regions(&w, pool, 1, 1000);
    for (int i = 1; i < REGIONS; i += 2)
        MPI_Win_detach(w.win, region(pool, i));
    write_regions(&w, pool, 2, 2000);
    for (int i = 1; i < REGIONS; i += 2)
        MPI_Win_attach(w.win, region(pool, i), 2 * sizeof(int));
    write_regions(&w, pool, 1, 3000);
    MPI_Win_unlock_all(w.win);
    close_window(&w);
}
