/* Passive-target epochs: locks exclude and starve nobody, and flushes keep their promises. */
#include "support.h"

static void exclusive_locks_exclude(void)
{
    const int64_t rounds = scaled(60);
    struct window window = window_open(8, NULL);

    for (int64_t round = 0; round < rounds; round++) {
        OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, 0, 0));
        if (me == 0)
            window.cells[0]++;
        else
            cell_put(&window, 0, 0, cell_get(&window, 0, 0) + 1);
        OK(weft_win_unlock(window.win, 0));
    }
    barrier();
    if (me == 0)
        EQUAL(window.cells[0], rounds * ranks);
    window_close(&window);
}

/* Lock, two transfers and unlock, with no flush: the epoch may travel as one message, or many. */
static void readers_see_whole_epochs(void)
{
    const int64_t most = scaled(6000);
    const int rank = ranks - 1;
    struct window window = window_open(16 * most, NULL);
    int64_t *data = allocate(16 * most);

    for (int64_t count = 1; count <= most; count = count * 77 + 1) {
        weft_type *type = alternate_cells(count);

        for (int64_t round = 0, rounds = scaled(24); round < rounds; round++) {
            const int64_t role = (round + me) % 3;

            for (int64_t i = 0; i < 2 * count; i++)
                data[i] = round * ranks + me;
            OK(role == 2 ? weft_win_lock_all(window.win, 0)
                         : weft_win_lock(window.win, role ? WEFT_LOCK_SHARED : WEFT_LOCK_EXCLUSIVE,
                                         rank, 0));
            for (int half = 0; role == 0 && half < 2; half++)
                OK(weft_put(window.win, data, count, WEFT_INT64, rank, cell_at(&window, rank, half),
                            1, type));
            if (role)
                OK(weft_get(window.win, data, 2 * count, WEFT_INT64, rank,
                            cell_at(&window, rank, 0), 2 * count, WEFT_INT64));
            OK(role == 2 ? weft_win_unlock_all(window.win) : weft_win_unlock(window.win, rank));
            for (int64_t i = 1; i < 2 * count; i++)
                EQUAL(data[i], data[0]);
        }
        barrier();
        memset(window.base, 0, (size_t)(16 * most));
        barrier();
        weft_type_free(type);
    }
    window_close(&window);
    free(data);
}

static void shared_locks_are_held_together(void)
{
    struct window window = window_open(8, NULL);

    OK(me % 2 ? weft_win_lock_all(window.win, 0)
              : weft_win_lock(window.win, WEFT_LOCK_SHARED, 0, 0));
    cell_fetch(&window, 0, 0, WEFT_OP_SUM, 1);
    barrier();
    EQUAL(cell_fetch(&window, 0, 0, WEFT_OP_NO_OP, 0), ranks);
    OK(me % 2 ? weft_win_unlock_all(window.win) : weft_win_unlock(window.win, 0));
    window_close(&window);
}

/* The owner's own lock guards its loads and stores against every kind of access. */
static void the_owner_keeps_others_out(void)
{
    struct window window = window_open(8 * ranks + 8, NULL);

    if (me == 0)
        OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, 0, 0));
    barrier();
    if (me == 0) {
        for (int i = 0; i < 15; i++, weft_progress())
            sleep_ms(1);
        for (int rank = 0; rank < ranks; rank++)
            EQUAL(window.cells[rank], 0);
        window.cells[ranks] = 9;
        OK(weft_win_unlock(window.win, 0));
    } else {
        OK(me % 2 ? weft_win_lock(window.win, WEFT_LOCK_SHARED, 0, 0)
                  : weft_win_lock_all(window.win, 0));
        cell_put(&window, 0, me, 1);
        EQUAL(cell_get(&window, 0, ranks), 9);
        OK(me % 2 ? weft_win_unlock(window.win, 0) : weft_win_unlock_all(window.win));
    }
    window_close(&window);
}

/* The crowd keeps the lock taken until the lone rank has had its turn, so starvation is a hang. */
static void crowd_against_one(enum weft_lock crowd, enum weft_lock lone_kind, int lone)
{
    struct window window = window_open(8, NULL);

    note("rank %d wants lock kind %d against kind %d", lone, lone_kind, crowd);
    if (me == lone)
        sleep_ms(3);
    for (int64_t served = 0; !served;) {
        OK(weft_win_lock(window.win, me == lone ? lone_kind : crowd, 0, 0));
        served = cell_fetch(&window, 0, 0, WEFT_OP_SUM, me == lone) || me == lone;
        sleep_ms(1 + me % 2);
        OK(weft_win_unlock(window.win, 0));
    }
    window_close(&window);
}

static void nobody_starves(void)
{
    for (int end = 0; end < 2; end++) {
        const int lone = end * (ranks - 1);

        crowd_against_one(WEFT_LOCK_SHARED, WEFT_LOCK_EXCLUSIVE, lone);
        crowd_against_one(WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_SHARED, lone);
        crowd_against_one(WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_EXCLUSIVE, lone);
    }
}

static void several_targets_at_once(void)
{
    struct window window = window_open(8, NULL);

    for (int asserts = 0; asserts <= WEFT_MODE_NOCHECK; asserts++) {
        for (int rank = 0; rank < ranks; rank++) {
            OK(weft_win_lock(window.win, asserts ? WEFT_LOCK_SHARED : WEFT_LOCK_EXCLUSIVE, rank,
                             asserts));
            cell_fetch(&window, rank, 0, WEFT_OP_SUM, 1);
        }
        for (int rank = 0; rank < ranks; rank++)
            OK(weft_win_unlock(window.win, (rank + me) % ranks));
        barrier();
    }
    EQUAL(window.cells[0], 2 * ranks);
    window_close(&window);
}

/* Hand over hand: rank 1 may let go of its own lock only once it has rank 0's. */
static void a_lock_is_held_before_the_next_unlock(void)
{
    struct window window = window_open(8, NULL), notes = window_open(8, NULL);

    OK(weft_win_lock_all(notes.win, WEFT_MODE_NOCHECK));
    OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, me, 0));
    barrier();
    if (me == 0) {
        for (int i = 0; i < 20; i++, weft_progress())
            sleep_ms(1);
        cell_fetch(&notes, 0, 0, WEFT_OP_REPLACE, 1);
    }
    if (me == 1)
        OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, 0, 0));
    OK(weft_win_unlock(window.win, me));
    if (me == 1) {
        EQUAL(cell_fetch(&notes, 0, 0, WEFT_OP_NO_OP, 0), 1);
        OK(weft_win_unlock(window.win, 0));
    }
    OK(weft_win_unlock_all(notes.win));
    window_close(&notes);
    window_close(&window);
}

/* Rank 0 keeps its own lock throughout, so to wait for it is to hang. */
static void a_flush_waits_for_no_lock_that_it_does_not_need(void)
{
    struct window window = window_open(8, NULL);

    if (me == 0)
        OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, 0, 0));
    barrier();
    if (me != 0) {
        OK(weft_win_lock(window.win, WEFT_LOCK_SHARED, me, 0));
        cell_put(&window, me, 0, 1);
        OK(weft_win_flush(window.win, me));
        OK(weft_win_flush_all(window.win));
        OK(weft_win_unlock(window.win, me));
    }
    barrier();
    if (me == 0)
        OK(weft_win_unlock(window.win, 0));
    EQUAL(window.cells[0], me != 0);
    window_close(&window);
}

/* Rank 0 writes to the last rank, flushes, and tells rank 1, which looks there, last cell first. */
static void flush_means_delivered(void)
{
    const int64_t most = scaled(150000);
    const int target = ranks - 1, reader = 1 % ranks;
    struct window window = window_open(8 + 16 * most, NULL);
    int64_t *data = allocate(8 * most);

    OK(weft_win_lock_all(window.win, 0));
    for (int64_t round = 1; round <= 12; round++) {
        const int64_t count = round % 3 == 0 ? 1 : round % 3 == 1 ? most : (most + 19) / 20;
        const int64_t stride = round % 3 == 2 ? 2 : 1, disp = cell_at(&window, target, 1);
        weft_type *type;

        note("round %d", (int)round);
        OK(weft_type_vector(count, 1, stride, WEFT_INT64, &type));
        OK(weft_type_commit(type));
        if (me == 0) {
            for (int64_t i = 0; i < count; i++)
                data[i] = round;
            OK(round > 6 ? weft_accumulate(window.win, data, count, WEFT_INT64, target, disp, 1,
                                           type, WEFT_OP_REPLACE)
                         : weft_put(window.win, data, count, WEFT_INT64, target, disp, 1, type));
            OK(round % 2 ? weft_win_flush(window.win, target) : weft_win_flush_all(window.win));
            cell_fetch(&window, reader, 0, WEFT_OP_REPLACE, round);
        }
        if (me == reader) {
            cell_await(&window, 0, round);
            EQUAL(cell_get(&window, target, 1 + (count - 1) * stride), round);
            EQUAL(cell_get(&window, target, 1), round);
        }
        barrier();
        weft_type_free(type);
    }
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
    free(data);
}

static void a_local_flush_frees_the_buffers(void)
{
    enum { PARTS = 4 };
    const int64_t count = scaled(50000);
    const int rank = next_rank();
    struct window window = window_open(PARTS * 8 * count, NULL);
    int64_t *data = allocate(8 * count);

    OK(weft_win_lock(window.win, WEFT_LOCK_SHARED, rank, 0));
    for (int pass = 0; pass < 2 * PARTS; pass++) {
        const int64_t part = pass % PARTS, disp = cell_at(&window, rank, part * count);

        for (int64_t i = 0; i < count; i++)
            data[i] = pass < PARTS ? part + i : -1;
        OK(pass < PARTS
               ? weft_put(window.win, data, count, WEFT_INT64, rank, disp, count, WEFT_INT64)
               : weft_get(window.win, data, count, WEFT_INT64, rank, disp, count, WEFT_INT64));
        OK(pass % 2 ? weft_win_flush_local(window.win, rank)
                    : weft_win_flush_local_all(window.win));
        for (int64_t i = count - 1; i >= 0; data[i--] = -1)
            EQUAL(data[i], part + i);
        if (pass == PARTS - 1)
            OK(weft_win_flush(window.win, rank));
    }
    OK(weft_win_unlock(window.win, rank));
    window_close(&window);
    free(data);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        EACH_FLAVOR(exclusive_locks_exclude),
        EACH_FLAVOR(readers_see_whole_epochs),
        EACH_FLAVOR(shared_locks_are_held_together),
        EACH_FLAVOR(the_owner_keeps_others_out),
        EACH_FLAVOR(nobody_starves),
        EACH_FLAVOR(several_targets_at_once),
        EACH_FLAVOR(a_lock_is_held_before_the_next_unlock),
        ONCE(a_flush_waits_for_no_lock_that_it_does_not_need),
        EACH_FLAVOR(flush_means_delivered),
        EACH_FLAVOR(a_local_flush_frees_the_buffers),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
