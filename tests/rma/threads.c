/* Any call may come from any thread, on one window or on several. */
#include "support.h"

#include <pthread.h>

enum { THREADS = 3, SLICE = 2000 };

struct worker {
    int index;
    const struct window *window;
    weft_team *team;
    void (*body)(const struct worker *worker);
};

static void *work(void *argument)
{
    const struct worker *worker = argument;

    note("thread %d", worker->index);
    worker->body(worker);
    return NULL;
}

static void in_threads(void (*body)(const struct worker *), const struct window *window,
                       weft_team *const *teams)
{
    struct worker workers[THREADS];
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){i, window, teams ? teams[i] : NULL, body};
        EQUAL(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        EQUAL(pthread_join(threads[i], NULL), 0);
}

static void use_own_slice(const struct worker *worker)
{
    const struct window *window = worker->window;
    const int rank = next_rank();
    const int64_t disp = cell_at(window, rank, 1 + 2 * SLICE * worker->index);
    int64_t out[SLICE], back[SLICE];

    for (int64_t round = 0, rounds = scaled(30); round < rounds; round++) {
        const int64_t count = round % 5 ? 3 + round : SLICE;
        weft_type *type = alternate_cells(count);
        weft_request *request;

        fill(out, 8 * count, (uint64_t)(round * THREADS + worker->index));
        OK(weft_put(window->win, out, count, WEFT_INT64, rank, disp, 1, type));
        OK(round % 2 ? weft_win_flush(window->win, rank) : weft_win_flush_all(window->win));
        OK(weft_rget(window->win, back, count, WEFT_INT64, rank, disp, 1, type, &request));
        weft_type_free(type);
        OK(weft_request_wait(&request));
        SAME(back, out, 8 * count);
        cell_fetch(window, 0, 0, WEFT_OP_SUM, 1);
    }
}

static void one_epoch_for_all_threads(void)
{
    struct window window = window_open(8 + 16 * SLICE * THREADS, NULL);

    OK(weft_win_lock_all(window.win, 0));
    in_threads(use_own_slice, &window, NULL);
    barrier();
    EQUAL(cell_get(&window, 0, 0), scaled(30) * THREADS * ranks);
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
}

static void increment_under_lock(const struct window *window, int rank)
{
    for (int64_t round = 0, rounds = scaled(20); round < rounds; round++) {
        OK(weft_win_lock(window->win, WEFT_LOCK_EXCLUSIVE, rank, 0));
        cell_put(window, rank, 0, cell_get(window, rank, 0) + 1);
        OK(weft_win_unlock(window->win, rank));
    }
}

static void lock_own_target(const struct worker *worker)
{
    if (worker->index < ranks)
        increment_under_lock(worker->window, worker->index);
}

/* A flush of all must neither wait for the lock that another thread wants, nor take it. */
static void flush_all_under_own_lock(const struct worker *worker)
{
    const struct window *window = worker->window;
    const int rank = worker->index;

    for (int64_t round = 0, rounds = scaled(20); rank < ranks && round < rounds; round++) {
        OK(weft_win_lock(window->win, WEFT_LOCK_EXCLUSIVE, rank, 0));
        const int64_t value = cell_get(window, rank, 0) + 1;
        OK(weft_put(window->win, &value, 1, WEFT_INT64, rank, cell_at(window, rank, 0), 1,
                    WEFT_INT64));
        OK(weft_win_flush_all(window->win));
        OK(weft_win_unlock(window->win, rank));
    }
}

static void each_thread_locks_another_rank(void)
{
    struct window window = window_open(8, NULL);

    in_threads(lock_own_target, &window, NULL);
    in_threads(flush_all_under_own_lock, &window, NULL);
    barrier();
    EQUAL(window.cells[0], me < THREADS ? 2 * scaled(20) * ranks : 0);
    window_close(&window);
}

static void use_own_windows(const struct worker *worker)
{
    for (int turn = 0; turn < 2; turn++) {
        struct window window = window_open_on(worker->team, 8, NULL);

        increment_under_lock(&window, 0);
        OK(weft_win_fence(window.win, 0));
        EQUAL(window.cells[0], me ? 0 : scaled(20) * ranks);
        window_close(&window);
    }
}

static void threads_create_windows_at_once(void)
{
    weft_team *teams[THREADS];

    for (int i = 0; i < THREADS; i++)
        OK(weft_team_split(world, 0, me, &teams[i]));
    in_threads(use_own_windows, NULL, teams);
    for (int i = 0; i < THREADS; i++)
        OK(weft_team_free(teams[i]));
}

static void make_own_errors(const struct worker *worker)
{
    const int rank = 77700 + worker->index;
    char text[16];

    snprintf(text, sizeof text, "%d", rank);
    for (int i = 0; i < 2000; i++)
        REFUSED(weft_win_lock(worker->window->win, WEFT_LOCK_SHARED, rank, 0), WEFT_ERR_RANK, text);
}

static void each_thread_has_its_own_last_error(void)
{
    struct window window = window_open(8, NULL);

    in_threads(make_own_errors, &window, NULL);
    window_close(&window);
}

enum { REGION = 10000 }; /* cells */

static void read_own_region(const struct worker *worker)
{
    const struct window *window = worker->window;
    int64_t *back = allocate(8 * REGION);

    for (int64_t round = scaled(300); round > 0; round--) {
        OK(weft_get(window->win, back, REGION, WEFT_INT64, ranks - 1,
                    cell_at(window, ranks - 1, REGION * worker->index), REGION, WEFT_INT64));
        OK(weft_win_flush(window->win, ranks - 1));
        EQUAL(back[0], worker->index);
    }
    free(back);
}

/* Each detach makes some thread forget the regions that another has just asked for. */
static void regions_stay_reachable_while_another_comes_and_goes(void)
{
    int64_t *cells = allocate(8 * (THREADS * REGION + 1)), *fleeting = cells + THREADS * REGION;
    struct window done = window_open(8, NULL), window = {.starts = allocate(8 * ranks)};
    const int64_t address = (intptr_t)cells;

    OK(weft_win_create_dynamic(world, HINTS("weft_path", "iovec"), &window.win));
    for (int i = 0; i < THREADS; i++) {
        cells[i * REGION] = i;
        OK(weft_win_attach(window.win, cells + i * REGION, 8 * REGION));
    }
    OK(weft_team_allgather(world, &address, window.starts, sizeof address));
    OK(weft_win_lock_all(window.win, 0));
    OK(weft_win_lock_all(done.win, 0));
    if (me == 0) {
        in_threads(read_own_region, &window, NULL);
        cell_fetch(&done, ranks - 1, 0, WEFT_OP_SUM, 1);
    }
    while (me == ranks - 1 && !cell_fetch(&done, me, 0, WEFT_OP_NO_OP, 0)) {
        OK(weft_win_attach(window.win, fleeting, 8));
        weft_progress();
        OK(weft_win_detach(window.win, fleeting));
    }
    OK(weft_win_unlock_all(done.win));
    OK(weft_win_unlock_all(window.win));
    window_close(&done);
    OK(weft_win_free(window.win));
    free(window.starts);
    free(cells);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        EACH_FLAVOR(one_epoch_for_all_threads),
        EACH_FLAVOR(each_thread_locks_another_rank),
        EACH_FLAVOR(threads_create_windows_at_once),
        ONCE(regions_stay_reachable_while_another_comes_and_goes),
        ONCE(each_thread_has_its_own_last_error),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
