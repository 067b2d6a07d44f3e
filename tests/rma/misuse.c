/* A wrong call gets its class and a cause, changes no memory, and leaves the window usable. */
#include "support.h"

enum { CELLS = 8 };

static int64_t buffer[CELLS], result[CELLS];

static struct window open_checked(void)
{
    struct window window = window_open(sizeof buffer, NULL);

    fill(window.base, sizeof buffer, 1);
    fill(buffer, sizeof buffer, 2);
    fill(result, sizeof buffer, 3);
    barrier();
    return window;
}

static void close_checked(struct window *window)
{
    const void *const memories[] = {window->base, buffer, result};
    int64_t want[CELLS];

    OK(weft_win_fence(window->win, WEFT_MODE_NOSUCCEED));
    for (int i = 0; i < COUNT(memories); i++) {
        fill(want, sizeof want, 1 + (uint64_t)i);
        SAME(memories[i], want, sizeof want);
    }
    barrier();
    OK(weft_win_lock(window->win, WEFT_LOCK_EXCLUSIVE, next_rank(), 0));
    cell_put(window, next_rank(), 0, 42);
    EQUAL(cell_get(window, next_rank(), 0), 42);
    OK(weft_win_unlock(window->win, next_rank()));
    window_close(window);
}

struct transfer {
    weft_win *win;
    void *origin;
    int64_t origin_count;
    weft_type *origin_type;
    int rank;
    int64_t disp, target_count;
    weft_type *target_type;
};

static struct transfer good_transfer(const struct window *window, int rank)
{
    const int64_t disp = cell_at(window, rank, 0);

    return (struct transfer){window->win, buffer, 1, WEFT_INT64, rank, disp, 1, WEFT_INT64};
}

/* Tries the same arguments on every call that takes them. */
static void all_refuse(struct transfer t, int error, const char *cause)
{
#define ORIGIN t.win, t.origin, t.origin_count, t.origin_type
#define RESULT result, t.origin_count, t.origin_type
#define TARGET t.rank, t.disp, t.target_count, t.target_type
    weft_request *request;

    REFUSED(weft_put(ORIGIN, TARGET), error, cause);
    REFUSED(weft_get(ORIGIN, TARGET), error, cause);
    REFUSED(weft_accumulate(ORIGIN, TARGET, WEFT_OP_SUM), error, cause);
    REFUSED(weft_get_accumulate(ORIGIN, RESULT, TARGET, WEFT_OP_SUM), error, cause);
    REFUSED(weft_rput(ORIGIN, TARGET, &request), error, cause);
    REFUSED(weft_rget(ORIGIN, TARGET, &request), error, cause);
    REFUSED(weft_raccumulate(ORIGIN, TARGET, WEFT_OP_SUM, &request), error, cause);
    REFUSED(weft_rget_accumulate(ORIGIN, RESULT, TARGET, WEFT_OP_SUM, &request), error, cause);
    if (t.origin_count != 1 || t.target_count != 1 || t.origin_type != WEFT_INT64 ||
        t.target_type != WEFT_INT64)
        return;
    REFUSED(weft_fetch_and_op(t.win, t.origin, result, WEFT_INT64, t.rank, t.disp, WEFT_OP_SUM),
            error, cause);
    REFUSED(weft_compare_and_swap(t.win, t.origin, buffer, result, WEFT_INT64, t.rank, t.disp),
            error, cause);
}

/* The side that takes the data may be the longer one, and no other. */
static void too_much_for_the_receiver(struct transfer t)
{
    weft_request *request;

    t.origin_count = 3;
    REFUSED(weft_put(ORIGIN, TARGET), WEFT_ERR_TYPE, "24");
    REFUSED(weft_accumulate(ORIGIN, TARGET, WEFT_OP_SUM), WEFT_ERR_TYPE, "24");
    REFUSED(weft_get_accumulate(ORIGIN, RESULT, TARGET, WEFT_OP_SUM), WEFT_ERR_TYPE, "24");
    REFUSED(weft_rput(ORIGIN, TARGET, &request), WEFT_ERR_TYPE, "24");
    REFUSED(weft_raccumulate(ORIGIN, TARGET, WEFT_OP_SUM, &request), WEFT_ERR_TYPE, "24");
    t.origin_count = 1;
    t.target_count = 3;
    REFUSED(weft_get(ORIGIN, TARGET), WEFT_ERR_TYPE, "24");
    REFUSED(weft_get_accumulate(ORIGIN, RESULT, TARGET, WEFT_OP_SUM), WEFT_ERR_TYPE, "24");
    REFUSED(weft_rget(ORIGIN, TARGET, &request), WEFT_ERR_TYPE, "24");
    REFUSED(weft_rget_accumulate(ORIGIN, RESULT, TARGET, WEFT_OP_SUM, &request), WEFT_ERR_TYPE,
            "24");
}

#define WITH(change, error, cause)                                                                 \
    do {                                                                                           \
        struct transfer t = good;                                                                  \
        note("%s", #change);                                                                       \
        (change);                                                                                  \
        all_refuse(t, error, cause);                                                               \
    } while (0)

static void wrong_transfers(void)
{
    struct window window = open_checked();
    const char *outside = flavor == DYNAMIC ? "attached" : "window";
    weft_type *uncommitted, *wide, *backward;

    OK(weft_type_contiguous(1, WEFT_INT64, &uncommitted));
    OK(weft_type_vector(2, 1, CELLS, WEFT_INT64, &wide));
    OK(weft_type_vector(2, 1, -1, WEFT_INT64, &backward));
    OK(weft_type_commit(wide));
    OK(weft_type_commit(backward));
    OK(weft_win_lock_all(window.win, 0));
    for (int rank = 0; rank < ranks; rank++) {
        const struct transfer good = good_transfer(&window, rank);

        WITH(t.win = NULL, WEFT_ERR_WIN, "window");
        WITH(t.origin = NULL, WEFT_ERR_BUFFER, "null");
        WITH(t.rank = ranks, WEFT_ERR_RANK, "rank");
        WITH(t.rank = -7, WEFT_ERR_RANK, "-7");
        WITH(t.origin_count = -3, WEFT_ERR_COUNT, "-3");
        WITH(t.target_count = -3, WEFT_ERR_COUNT, "-3");
        WITH(t.origin_count = t.target_count = INT64_MAX / 4, WEFT_ERR_COUNT, "overflow");
        WITH(t.origin_type = NULL, WEFT_ERR_TYPE, "null");
        WITH(t.target_type = NULL, WEFT_ERR_TYPE, "null");
        WITH(t.origin_type = uncommitted, WEFT_ERR_TYPE, "commit");
        WITH(t.target_type = uncommitted, WEFT_ERR_TYPE, "commit");
        too_much_for_the_receiver(good);
        WITH(t.disp -= 2, WEFT_ERR_RANGE, outside);
        WITH(t.disp += 8 * (CELLS - 1) + 1, WEFT_ERR_RANGE, outside);
        WITH(t.disp = INT64_MAX - 3, WEFT_ERR_RANGE, NULL);
        WITH(t.disp = INT64_MIN, WEFT_ERR_RANGE, NULL);
        WITH((t.origin_count = 2, t.target_type = wide), WEFT_ERR_RANGE, outside);
        WITH((t.origin_count = 2, t.target_type = backward), WEFT_ERR_RANGE, outside);
    }
    OK(weft_win_unlock_all(window.win));
    close_checked(&window);
    weft_type_free(uncommitted);
    weft_type_free(wide);
    weft_type_free(backward);
}

/* Multiplied by the unit, this displacement would wrap round to 0. */
static void a_displacement_that_wraps(void)
{
    int64_t cell = 0;
    weft_win *win;

    OK(weft_win_create(world, &cell, 8, 8, NULL, &win));
    OK(weft_win_fence(win, 0));
    REFUSED(weft_put(win, &ranks, 1, WEFT_INT, next_rank(), INT64_C(1) << 61, 1, WEFT_INT),
            WEFT_ERR_RANGE, NULL);
    OK(weft_win_fence(win, 0));
    EQUAL(cell, 0);
    OK(weft_win_free(win));
}

static void wrong_atomics(void)
{
    struct window window = open_checked();
    weft_win *win = window.win;
    const int rank = next_rank();
    const int64_t disp = cell_at(&window, rank, 0);
    weft_type *pair = alternate_cells(2), *mixed, *real = WEFT_DOUBLE, *whole = WEFT_INT64;

    OK(weft_type_struct(2, (int64_t[]){1, 1}, (int64_t[]){0, 8}, (weft_type *[]){real, whole},
                        &mixed));
    OK(weft_type_commit(mixed));
    OK(weft_win_lock_all(win, 0));
#define ACCUMULATE(origin, target, op)                                                             \
    weft_accumulate(win, buffer, 1, origin, rank, disp, 1, target, op)
    REFUSED(ACCUMULATE(whole, whole, WEFT_OP_NO_OP), WEFT_ERR_OP, "no_op");
    REFUSED(ACCUMULATE(whole, whole, (enum weft_op)99), WEFT_ERR_OP, "99");
    REFUSED(ACCUMULATE(whole, whole, WEFT_OP_MAXLOC), WEFT_ERR_OP, "maxloc");
    REFUSED(ACCUMULATE(real, real, WEFT_OP_BXOR), WEFT_ERR_OP, "bxor");
    REFUSED(ACCUMULATE(WEFT_TYPE(FLOAT_COMPLEX), WEFT_TYPE(FLOAT_COMPLEX), WEFT_OP_MAX),
            WEFT_ERR_OP, "max");
    REFUSED(ACCUMULATE(WEFT_TYPE(2INT), WEFT_TYPE(2INT), WEFT_OP_SUM), WEFT_ERR_OP, "sum");
    REFUSED(ACCUMULATE(real, whole, WEFT_OP_SUM), WEFT_ERR_TYPE, "double");
    REFUSED(ACCUMULATE(mixed, mixed, WEFT_OP_SUM), WEFT_ERR_TYPE, "type");
    REFUSED(weft_get_accumulate(win, buffer, 1, whole, result, 1, whole, rank, disp, 2, whole,
                                WEFT_OP_SUM),
            WEFT_ERR_TYPE, "result");
    REFUSED(weft_get_accumulate(win, buffer, 1, whole, result, 1, real, rank, disp, 1, whole,
                                WEFT_OP_SUM),
            WEFT_ERR_TYPE, "double");
    REFUSED(weft_fetch_and_op(win, buffer, NULL, whole, rank, disp, WEFT_OP_SUM), WEFT_ERR_BUFFER,
            "null");
    REFUSED(weft_fetch_and_op(win, buffer, result, pair, rank, disp, WEFT_OP_SUM), WEFT_ERR_TYPE,
            "predefined");
    REFUSED(weft_fetch_and_op(win, buffer, result, NULL, rank, disp, WEFT_OP_SUM), WEFT_ERR_TYPE,
            NULL);
    REFUSED(weft_compare_and_swap(win, buffer, NULL, result, whole, rank, disp), WEFT_ERR_BUFFER,
            "null");
    REFUSED(weft_compare_and_swap(win, buffer, buffer, result, real, rank, disp), WEFT_ERR_TYPE,
            "double");
    REFUSED(weft_compare_and_swap(win, buffer, buffer, result, pair, rank, disp), WEFT_ERR_TYPE,
            "predefined");
    REFUSED(weft_rput(win, buffer, 1, whole, rank, disp, 1, whole, NULL), WEFT_ERR_ARG, "request");
    OK(weft_win_unlock_all(win));
    close_checked(&window);
    weft_type_free(pair);
    weft_type_free(mixed);
}

static void no_passive_epoch(weft_win *win, int rank)
{
    REFUSED(weft_win_flush(win, rank), WEFT_ERR_SYNC, NULL);
    REFUSED(weft_win_flush_local(win, rank), WEFT_ERR_SYNC, NULL);
    REFUSED(weft_win_flush_all(win), WEFT_ERR_SYNC, NULL);
    REFUSED(weft_win_flush_local_all(win), WEFT_ERR_SYNC, NULL);
    REFUSED(weft_win_unlock(win, rank), WEFT_ERR_SYNC, "lock");
    REFUSED(weft_win_unlock_all(win), WEFT_ERR_SYNC, "lock");
}

static void no_new_access_epoch(weft_win *win, int rank)
{
    REFUSED(weft_win_lock(win, WEFT_LOCK_SHARED, rank, 0), WEFT_ERR_SYNC, NULL);
    REFUSED(weft_win_lock_all(win, 0), WEFT_ERR_SYNC, NULL);
    REFUSED(weft_win_start(win, &rank, 1, 0), WEFT_ERR_SYNC, NULL);
    REFUSED(weft_win_fence(win, 0), WEFT_ERR_SYNC, NULL);
    REFUSED(weft_win_free(win), WEFT_ERR_SYNC, NULL);
}

static void calls_outside_their_epoch(void)
{
    struct window window = open_checked();
    weft_win *win = window.win;
    const int to = next_rank(), from = previous_rank();
    int done;

    note("no epoch");
    all_refuse(good_transfer(&window, to), WEFT_ERR_SYNC, "epoch");
    all_refuse(good_transfer(&window, me), WEFT_ERR_SYNC, "epoch");
    no_passive_epoch(win, to);
    REFUSED(weft_win_complete(win), WEFT_ERR_SYNC, "start");
    REFUSED(weft_win_wait(win), WEFT_ERR_SYNC, "post");
    REFUSED(weft_win_test(win, &done), WEFT_ERR_SYNC, "post");

    note("a lock");
    OK(weft_win_lock(win, WEFT_LOCK_SHARED, to, 0));
    no_new_access_epoch(win, to);
    REFUSED(weft_win_unlock_all(win), WEFT_ERR_SYNC, NULL);
    if (to != me) {
        all_refuse(good_transfer(&window, me), WEFT_ERR_SYNC, NULL);
        REFUSED(weft_win_flush(win, me), WEFT_ERR_SYNC, NULL);
        REFUSED(weft_win_unlock(win, me), WEFT_ERR_SYNC, NULL);
    }
    OK(weft_win_unlock(win, to));
    all_refuse(good_transfer(&window, to), WEFT_ERR_SYNC, "epoch");

    note("lock_all");
    OK(weft_win_lock_all(win, 0));
    no_new_access_epoch(win, to);
    REFUSED(weft_win_unlock(win, to), WEFT_ERR_SYNC, NULL);
    OK(weft_win_unlock_all(win));
    barrier();

    note("post and start");
    OK(weft_win_post(win, &from, 1, 0));
    REFUSED(weft_win_post(win, &from, 1, 0), WEFT_ERR_SYNC, NULL);
    REFUSED(weft_win_free(win), WEFT_ERR_SYNC, NULL);
    OK(weft_win_start(win, &to, 1, 0));
    no_new_access_epoch(win, to);
    no_passive_epoch(win, to);
    if (to != me)
        all_refuse(good_transfer(&window, me), WEFT_ERR_SYNC, NULL);
    OK(weft_win_complete(win));
    OK(weft_win_wait(win));

    note("fences");
    int64_t got;
    OK(weft_win_fence(win, 0));
    OK(weft_get(win, &got, 1, WEFT_INT64, to, cell_at(&window, to, 0), 1, WEFT_INT64));
    no_passive_epoch(win, to);
    REFUSED(weft_win_lock(win, WEFT_LOCK_SHARED, to, 0), WEFT_ERR_SYNC, "fence");
    REFUSED(weft_win_free(win), WEFT_ERR_SYNC, "fence");
    OK(weft_win_fence(win, WEFT_MODE_NOSUCCEED));
    all_refuse(good_transfer(&window, to), WEFT_ERR_SYNC, "epoch");
    close_checked(&window);
}

static void wrong_synchronisation_arguments(void)
{
    struct window window = open_checked();
    weft_win *win = window.win;
    int64_t size, unit;
    void *base;

    REFUSED(weft_win_fence(win, WEFT_MODE_NOCHECK), WEFT_ERR_ASSERT, "assert");
    REFUSED(weft_win_fence(win, 1 << 12), WEFT_ERR_ASSERT, "assert");
    REFUSED(weft_win_post(win, &me, 1, WEFT_MODE_NOSUCCEED), WEFT_ERR_ASSERT, "assert");
    REFUSED(weft_win_start(win, &me, 1, WEFT_MODE_NOPUT), WEFT_ERR_ASSERT, "assert");
    REFUSED(weft_win_lock(win, WEFT_LOCK_SHARED, 0, WEFT_MODE_NOSTORE), WEFT_ERR_ASSERT, "assert");
    REFUSED(weft_win_lock_all(win, WEFT_MODE_NOPRECEDE), WEFT_ERR_ASSERT, "assert");
    REFUSED(weft_win_lock(win, (enum weft_lock)9, 0, 0), WEFT_ERR_LOCKTYPE, "9");
    REFUSED(weft_win_lock(win, WEFT_LOCK_SHARED, ranks, 0), WEFT_ERR_RANK, "rank");
    REFUSED(weft_win_unlock(win, -5), WEFT_ERR_RANK, "-5");
    REFUSED(weft_win_flush(win, ranks), WEFT_ERR_RANK, "rank");
    REFUSED(weft_win_post(win, (int[]){0, ranks}, 2, 0), WEFT_ERR_RANK, "rank");
    REFUSED(weft_win_start(win, (int[]){0, -5}, 2, 0), WEFT_ERR_RANK, "-5");
    REFUSED(weft_win_start(win, (int[]){0, 0}, 2, 0), WEFT_ERR_RANK, "twice");
    REFUSED(weft_win_post(win, (int[]){0, 0}, 2, 0), WEFT_ERR_RANK, "twice");
    REFUSED(weft_win_post(win, &me, -1, 0), WEFT_ERR_ARG, "group");
    REFUSED(weft_win_start(win, NULL, 1, 0), WEFT_ERR_ARG, "group");
    if (flavor == DYNAMIC) {
        REFUSED(weft_win_shared_query(win, 0, &size, &unit, &base), WEFT_ERR_FLAVOR, "dynamic");
    } else {
        REFUSED(weft_win_shared_query(win, ranks, &size, &unit, &base), WEFT_ERR_RANK, "rank");
        REFUSED(weft_win_attach(win, buffer, 8), WEFT_ERR_FLAVOR, "dynamic");
        REFUSED(weft_win_detach(win, buffer), WEFT_ERR_FLAVOR, "dynamic");
    }
    close_checked(&window);
}

static void a_null_window(void)
{
    int (*const calls[])(weft_win *) = {
        weft_win_free,      weft_win_complete,        weft_win_wait, weft_win_unlock_all,
        weft_win_flush_all, weft_win_flush_local_all, weft_win_sync,
    };
    int (*const calls_with_number[])(weft_win *, int) = {
        weft_win_fence, weft_win_unlock, weft_win_lock_all, weft_win_flush, weft_win_flush_local,
    };
    int done;

    for (int i = 0; i < COUNT(calls); i++)
        REFUSED(calls[i](NULL), WEFT_ERR_WIN, "null");
    for (int i = 0; i < COUNT(calls_with_number); i++)
        REFUSED(calls_with_number[i](NULL, 0), WEFT_ERR_WIN, "null");
    REFUSED(weft_win_lock(NULL, WEFT_LOCK_SHARED, 0, 0), WEFT_ERR_WIN, "null");
    REFUSED(weft_win_post(NULL, &me, 1, 0), WEFT_ERR_WIN, "null");
    REFUSED(weft_win_start(NULL, &me, 1, 0), WEFT_ERR_WIN, "null");
    REFUSED(weft_win_test(NULL, &done), WEFT_ERR_WIN, "null");
    REFUSED(weft_win_attach(NULL, buffer, 8), WEFT_ERR_WIN, "null");
    REFUSED(weft_win_detach(NULL, buffer), WEFT_ERR_WIN, "null");
    REFUSED(weft_win_set_hint(NULL, "no_locks", "true"), WEFT_ERR_WIN, "null");
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        EACH_FLAVOR(wrong_transfers),
        ONCE(a_displacement_that_wraps),
        EACH_FLAVOR(wrong_atomics),
        EACH_FLAVOR(calls_outside_their_epoch),
        EACH_FLAVOR(wrong_synchronisation_arguments),
        ONCE(a_null_window),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
