/* Notified transfers: a counter moves once for each, and never before its data. */
#include "shape.h"

#include <pthread.h>

enum { DATA, READY, COUNTERS };
enum { ROOM = 3 * MIB / 2, SHAPES = 6 };

/* Sizes and blocks that lead to every path. */
static struct shape shape_number(int number)
{
    static const int64_t forms[SHAPES][2] = {{1, 1},    {5, 3},     {1, 3000},
                                             {9000, 1}, {10, 4096}, {1, 80000}};
    const int64_t count = forms[number][0], length = forms[number][1];

    return shape_vector(count, length, 2 * length, shape_basic(WEFT_INT64));
}

static struct window open_locked(int64_t bytes, const char *const *hints)
{
    struct window window = window_open(bytes, hints);

    OK(weft_win_set_num_notify(window.win, COUNTERS));
    OK(weft_win_lock_all(window.win, 0));
    return window;
}

static void close_locked(struct window *window)
{
    OK(weft_win_unlock_all(window->win));
    window_close(window);
}

static int64_t counter(const struct window *window, int index)
{
    int64_t value = -1;

    OK(weft_win_get_notify_value(window->win, index, &value));
    return value;
}

/* By polling, by waiting and by a request, in turn. */
static void await(const struct window *window, int index, int64_t wanted)
{
    weft_request *request;
    int64_t value = -1;

    if (wanted % 3 == 1)
        OK(weft_win_wait_notify_value(window->win, index, wanted, &value));
    if (wanted % 3 == 2) {
        OK(weft_win_notify_threshold(window->win, index, wanted, &request));
        OK(weft_request_wait(&request));
        value = counter(window, index);
    }
    while (wanted % 3 == 0 && value < wanted)
        value = counter(window, index);
    EQUAL(value, wanted);
}

/* Tells the previous rank that it may go on, and waits to be told so by the next. */
static void handshake(const struct window *window, int64_t round)
{
    OK(weft_put_notify(window->win, NULL, 0, WEFT_BYTE, previous_rank(), 0, 0, WEFT_BYTE, READY));
    await(window, READY, round);
}

static void check_cells(const struct shape *shape, const char *span, int64_t first, int64_t step)
{
    /* From the end, which is the last to arrive. */
    for (int64_t i = shape->bytes / 8; i--;) {
        int64_t cell;

        memcpy(&cell, span + shape->map[8 * i], sizeof cell);
        EQUAL(cell, first + step * i);
    }
}

static void set_cells(const struct shape *shape, char *span, int64_t first)
{
    for (int64_t i = shape->bytes / 8; i--;)
        memcpy(span + shape->map[8 * i], &(int64_t){first + i}, 8);
}

/* No flush comes between a transfer and the look at its target. */
static void data_is_in_place(void)
{
    struct window window = open_locked(ROOM, NULL);
    const int64_t there = byte_at(&window, next_rank(), 0);
    char *data = allocate(ROOM);
    int64_t round = 0;

    for (int number = 0; number < SHAPES; number++) {
        struct shape shape = shape_number(number);

        for (int form = 0; form < 4; form++) {
            weft_request *request = NULL;

            note("shape %d, form %d", number, form);
            set_cells(&shape, data, ++round * 1000000);
            set_cells(&shape, window.base, 0);
            handshake(&window, round);
            if (form == 0)
                OK(weft_put_notify(window.win, data, 1, shape.type, next_rank(), there, 1,
                                   shape.type, DATA));
            else if (form == 1)
                OK(weft_rput_notify(window.win, data, 1, shape.type, next_rank(), there, 1,
                                    shape.type, DATA, &request));
            else if (form == 2)
                OK(weft_accumulate_notify(window.win, data, 1, shape.type, next_rank(), there, 1,
                                          shape.type, WEFT_OP_SUM, DATA));
            else
                OK(weft_raccumulate_notify(window.win, data, 1, shape.type, next_rank(), there, 1,
                                           shape.type, WEFT_OP_SUM, DATA, &request));
            await(&window, DATA, round);
            check_cells(&shape, window.base, round * 1000000, form < 2 ? 1 : 2);
            OK(request ? weft_request_wait(&request)
                       : weft_win_flush_local(window.win, next_rank()));
        }
        shape_free(&shape);
    }
    close_locked(&window);
    free(data);
}

/* The target overwrites its memory as soon as the counter says that it has been read. */
static void data_has_been_read(void)
{
    struct window window = open_locked(ROOM, NULL);
    const int64_t there = byte_at(&window, next_rank(), 0);
    char *data = allocate(ROOM), *zeros = allocate(ROOM);
    int64_t round = 0;

    for (int number = 0; number < SHAPES; number++) {
        struct shape shape = shape_number(number);
        weft_type *type = shape.type;

        for (int form = 0; form < 4; form++) {
            weft_request *request = NULL;

            note("shape %d, form %d", number, form);
            set_cells(&shape, window.base, ++round * 1000000);
            handshake(&window, round);
            if (form == 0)
                OK(weft_get_notify(window.win, data, 1, type, next_rank(), there, 1, type, DATA));
            else if (form == 1)
                OK(weft_rget_notify(window.win, data, 1, type, next_rank(), there, 1, type, DATA,
                                    &request));
            else if (form == 2)
                OK(weft_get_accumulate_notify(window.win, zeros, 1, type, data, 1, type,
                                              next_rank(), there, 1, type, WEFT_OP_SUM, DATA));
            else
                OK(weft_rget_accumulate_notify(window.win, NULL, 0, NULL, data, 1, type,
                                               next_rank(), there, 1, type, WEFT_OP_NO_OP, DATA,
                                               &request));
            await(&window, DATA, round);
            set_cells(&shape, window.base, -1);
            OK(request ? weft_request_wait(&request)
                       : weft_win_flush_local(window.win, next_rank()));
            check_cells(&shape, data, round * 1000000, 1);
        }
        shape_free(&shape);
    }
    close_locked(&window);
    free(data);
    free(zeros);
}

/* Every rank notifies the first, itself included, which takes the counts away meanwhile. */
static void none_is_lost(const char *const *hints)
{
    const int64_t each = scaled(400), one = 1;
    struct window window = open_locked((ranks + 1) * 8 * KIB, hints);
    char *data = allocate(8 * KIB);
    int64_t taken = 0, old;

    for (int64_t i = 0; i < each; i++) {
        if (i % 2)
            OK(weft_accumulate_notify(window.win, &one, 1, WEFT_INT64, 0, cell_at(&window, 0, 0), 1,
                                      WEFT_INT64, WEFT_OP_SUM, DATA));
        else
            OK(weft_put_notify(window.win, data, 8 * KIB, WEFT_BYTE, 0,
                               byte_at(&window, 0, (me + 1) * 8 * KIB), 8 * KIB, WEFT_BYTE, DATA));
        if (me == 0) {
            OK(weft_win_set_notify_value(window.win, DATA, 5, &old));
            taken += old - (i ? 5 : 0);
        }
    }
    OK(weft_win_flush(window.win, 0));
    barrier();
    /* A flush covers the counter too, so there is nothing to wait for. */
    OK(weft_win_set_notify_value(window.win, DATA, 0, &old));
    EQUAL(taken + old, me ? 0 : ranks * each + 5);
    EQUAL(counter(&window, DATA), 0);
    EQUAL(counter(&window, READY), 0);
    EQUAL(window.cells[0], me ? 0 : ranks * (each / 2));
    close_locked(&window);
    free(data);
}

static void each_counts_once(void)
{
    none_is_lost(NULL);
    none_is_lost(HINTS("acc_single_intrinsic", "true", "accumulate_ops", "same_op"));
}

/* An epoch that is short enough to travel as one message. */
static void under_single_locks(void)
{
    struct window window = window_open(8, NULL);

    OK(weft_win_set_num_notify(window.win, 1));
    for (int64_t round = 1; round <= 12; round++) {
        OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, next_rank(), 0));
        OK(weft_put_notify(window.win, &round, 1, WEFT_INT64, next_rank(),
                           cell_at(&window, next_rank(), 0), 1, WEFT_INT64, 0));
        OK(weft_win_unlock(window.win, next_rank()));
    }
    barrier();
    EQUAL(counter(&window, 0), 12);
    EQUAL(window.cells[0], 12);
    window_close(&window);
}

static void *notify_next(void *opened)
{
    const struct window *window = opened;
    weft_request *request;

    for (int64_t i = scaled(200); i--;)
        OK(weft_accumulate_notify(window->win, &(int64_t){1}, 1, WEFT_INT64, next_rank(),
                                  cell_at(window, next_rank(), 0), 1, WEFT_INT64, WEFT_OP_SUM,
                                  DATA));
    OK(weft_win_flush_local(window->win, next_rank()));
    OK(weft_win_wait_notify_value(window->win, DATA, scaled(200), NULL));
    OK(weft_win_notify_threshold(window->win, DATA, 2 * scaled(200), &request));
    OK(weft_request_wait(&request));
    EQUAL(window->cells[0], 2 * scaled(200));
    return NULL;
}

static void from_threads(void)
{
    struct window window = open_locked(8, NULL);
    pthread_t thread;

    EQUAL(pthread_create(&thread, NULL, notify_next, &window), 0);
    notify_next(&window);
    EQUAL(pthread_join(thread, NULL), 0);
    close_locked(&window);
}

static bool is_complete(weft_request **request)
{
    int done = -1;

    OK(weft_request_test(request, &done));
    return done;
}

static void count_call(int result, void *calls)
{
    OK(result);
    ++*(int *)calls;
}

static void thresholds_complete_or_fail(void)
{
    struct window window = open_locked(8, HINTS("mpi_assert_max_num_notify", "2"));
    weft_request *first, *second, *hosted, *unreached;
    weft_win *win = window.win;
    int calls = 0;

    OK(weft_win_notify_threshold(win, DATA, 0, &first));
    CHECK(!first, "a threshold that is reached has a request");
    OK(weft_win_notify_threshold(win, DATA, 2, &second));
    OK(weft_win_notify_threshold(win, DATA, 1, &first));
    OK(weft_win_notify_threshold(win, READY, 1, &unreached));
    OK(weft_win_notify_threshold(win, DATA, 1, &hosted));
    weft_request_notify(hosted, count_call, &calls);
    EQUAL(is_complete(&first) + calls, 0);
    barrier();

    /* A reset does not hide what the counter had reached. */
    OK(weft_put_notify(win, NULL, 0, WEFT_BYTE, next_rank(), 0, 0, WEFT_BYTE, DATA));
    OK(weft_win_unlock_all(win));
    barrier();
    OK(weft_win_set_notify_value(win, DATA, 0, NULL));
    EQUAL(is_complete(&first), true);
    EQUAL(is_complete(&second), false);
    EQUAL(calls, 1);
    OK(weft_win_set_notify_value(win, DATA, 2, NULL));
    EQUAL(is_complete(&second), true);

    REFUSED(weft_win_set_num_notify(win, 3), WEFT_ERR_ARG, "mpi_assert_max_num_notify");
    EQUAL(is_complete(&unreached), false);
    OK(weft_win_set_num_notify(win, 1));
    REFUSED(weft_request_wait(&unreached), WEFT_ERR_SYNC, "replaced");
    REFUSED(weft_win_notify_threshold(win, 1, 1, &unreached), WEFT_ERR_ARG, "counter 1");
    REFUSED(weft_win_notify_threshold(win, 0, 1, NULL), WEFT_ERR_ARG, "null");
    OK(weft_win_notify_threshold(win, 0, 1, &unreached));
    window_close(&window);
    REFUSED(weft_request_wait(&unreached), WEFT_ERR_WIN, "freed");
}

static void ranks_have_their_own_numbers(void)
{
    struct window window = window_open(8, NULL);
    int count = -1;

    OK(weft_win_get_num_notify(window.win, next_rank(), &count));
    EQUAL(count, 0);
    for (int factor = 1; factor < 1000; factor *= 30) {
        const int last = factor * (ranks - 1) - 1;

        OK(weft_win_set_num_notify(window.win, factor * me));
        for (int rank = 0; rank < ranks; rank++) {
            OK(weft_win_get_num_notify(window.win, rank, &count));
            EQUAL(count, factor * rank);
        }
        if (last < 0)
            continue;
        OK(weft_win_lock(window.win, WEFT_LOCK_SHARED, ranks - 1, 0));
        OK(weft_put_notify(window.win, NULL, 0, WEFT_INT, ranks - 1, 0, 0, WEFT_INT, last));
        OK(weft_win_unlock(window.win, ranks - 1));
        barrier();
        for (int index = 0; index < factor * me; index++)
            EQUAL(counter(&window, index), index == last ? ranks : 0);
    }
    window_close(&window);
}

static void misuse_moves_nothing(void)
{
    struct window window = window_open(8, NULL);
    weft_win *win = window.win;
    const int rank = next_rank();
    const int64_t there = cell_at(&window, rank, 0), seven = 7;
    int64_t value;

#define PUT(disp, index)                                                                           \
    weft_put_notify(win, &seven, 1, WEFT_INT64, rank, disp, 1, WEFT_INT64, index)
    REFUSED(weft_win_get_notify_value(win, 0, &value), WEFT_ERR_ARG, "has set up 0");
    REFUSED(weft_win_set_num_notify(win, me ? 1 : -1), WEFT_ERR_ARG, "not -1");
    REFUSED(weft_win_set_num_notify(win, me ? 1 : WEFT_NOTIFY_MAX + 1), WEFT_ERR_LIMIT, "65536");
    OK(weft_win_set_num_notify(win, 2));
    REFUSED(PUT(there, 0), WEFT_ERR_SYNC, "passive epoch");
    OK(weft_win_fence(win, 0));
    REFUSED(PUT(there, 0), WEFT_ERR_SYNC, "passive epoch");
    OK(weft_win_fence(win, WEFT_MODE_NOSUCCEED));
    OK(weft_win_lock_all(win, 0));
    REFUSED(weft_win_set_num_notify(win, 3), WEFT_ERR_SYNC, "lock_all");
    REFUSED(PUT(there, 2), WEFT_ERR_ARG, "counter 2");
    REFUSED(PUT(there, -1), WEFT_ERR_ARG, "counter -1");
    REFUSED(PUT(there + 1, 0), WEFT_ERR_RANGE, NULL);
    OK(weft_put_notify(win, &seven, 1, WEFT_INT64, WEFT_PROC_NULL, 0, 1, WEFT_INT64, 9));
    REFUSED(weft_win_get_notify_value(win, 0, NULL), WEFT_ERR_ARG, "null");
    REFUSED(weft_win_set_notify_value(win, 2, 0, NULL), WEFT_ERR_ARG, "counter 2");
    REFUSED(weft_win_wait_notify_value(win, 2, 1, NULL), WEFT_ERR_ARG, "counter 2");
    REFUSED(weft_win_get_num_notify(win, ranks, &(int){0}), WEFT_ERR_RANK, NULL);
    REFUSED(weft_win_set_num_notify(NULL, 1), WEFT_ERR_WIN, NULL);
    OK(weft_win_unlock_all(win));
    barrier();
    EQUAL(window.cells[0], 0);
    EQUAL(counter(&window, 0) + counter(&window, 1), 0);
    window_close(&window);
}

/* To mapped memory such a put may go in a message, which what comes next must not overtake. */
static void scattered_puts_keep_their_place(void)
{
    enum { BLOCKS = 2000, STRIDE = 16, LAST = (BLOCKS - 1) * STRIDE };
    struct shape shape = shape_vector(BLOCKS, 1, STRIDE, shape_basic(WEFT_INT64));
    struct window window = open_locked(ROOM, NULL);
    const int there = next_rank();
    char *data = allocate(ROOM);

    for (int64_t round = 1; round <= scaled(90); round++) {
        const int64_t first = round * 1000000, last = first + BLOCKS - 1, one = 1;
        const int64_t at = cell_at(&window, there, LAST);

        set_cells(&shape, data, first);
        handshake(&window, round);
        OK(weft_put_notify(window.win, data, 1, shape.type, there, byte_at(&window, there, 0), 1,
                           shape.type, DATA));
        if (round % 3)
            OK(weft_win_flush_local(window.win, there));
        if (round % 3 == 1)
            OK(weft_put(window.win, &one, 1, WEFT_INT64, there, at, 1, WEFT_INT64));
        if (round % 3 == 2)
            OK(weft_accumulate(window.win, &one, 1, WEFT_INT64, there, at, 1, WEFT_INT64,
                               WEFT_OP_SUM));
        EQUAL(cell_get(&window, there, LAST), round % 3 == 1 ? one : last + round % 3 / 2);
        await(&window, DATA, round);
        EQUAL(window.cells[LAST - STRIDE], last - 1);
    }
    free(data);
    shape_free(&shape);
    close_locked(&window);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        EACH_FLAVOR(data_is_in_place),     EACH_FLAVOR(data_has_been_read),
        EACH_FLAVOR(each_counts_once),     EACH_FLAVOR(under_single_locks),
        EACH_FLAVOR(from_threads),         EACH_FLAVOR(ranks_have_their_own_numbers),
        EACH_FLAVOR(misuse_moves_nothing), EACH_FLAVOR(scattered_puts_keep_their_place),
        ONCE(thresholds_complete_or_fail),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
