/* notified [fatal | without-weft]: the calls of <weft/mpi.h>. */
#include "rma/rma.h"

#include <sched.h>
#include <weft/mpi.h>

/* Each rank has another number of counters. */
enum { CELLS = 8, COUNTERS = 5, LAST_INDEX = COUNTERS - 1 };
enum { PUT, GET, ACCUMULATE, GET_ACCUMULATE, VERBS };
enum { PLAIN, LARGE, REQUEST, LARGE_REQUEST, FORMS };

static int calls, reported;

static void on_error(MPI_Win *win, int *error, ...)
{
    (void)win;
    calls++;
    reported = class_of(*error);
}

static void watch_errors(MPI_Win win)
{
    MPI_Errhandler handler;

    MPI_Win_create_errhandler(on_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
}

static void check_refused(int error, int class, const char *call)
{
    trying("%s gave class %d after %d handler calls", call, class_of(error), calls);
    CHECK(class_of(error) == class && reported == class && calls == 1);
    calls = 0;
}

#define REFUSED(call, class) check_refused(call, class, #call)

static MPI_Count value_of(MPI_Win win, int index)
{
    MPI_Count value = -1;

    Weft_Win_get_notify_value(win, index, &value);
    return value;
}

/* Calls one of a transfer's four forms. */
#define IN_FORM(plain, with_request, ...)                                                          \
    (form == PLAIN     ? Weft_##plain##_notify(__VA_ARGS__)                                        \
     : form == LARGE   ? Weft_##plain##_notify_c(__VA_ARGS__)                                      \
     : form == REQUEST ? Weft_##with_request##_notify(__VA_ARGS__, &request)                       \
                       : Weft_##with_request##_notify_c(__VA_ARGS__, &request))

/* Between two ints here and two that lie apart on `target`, with the verb as the index. */
static void transfer(const struct window *w, int verb, int form, int target, MPI_Datatype apart,
                     const int *given, int *got)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Aint at = w->at[next] + (MPI_Aint)sizeof(int);

    if (verb == PUT)
        IN_FORM(Put, Rput, given, 2, MPI_INT, target, at, 1, apart, verb, w->win);
    else if (verb == GET)
        IN_FORM(Get, Rget, got, 2, MPI_INT, target, at, 1, apart, verb, w->win);
    else if (verb == ACCUMULATE)
        IN_FORM(Accumulate, Raccumulate, given, 2, MPI_INT, target, at, 1, apart, MPI_SUM, verb,
                w->win);
    else
        IN_FORM(Get_accumulate, Rget_accumulate, given, 2, MPI_INT, got, 2, MPI_INT, target, at, 1,
                apart, MPI_PROD, verb, w->win);
    CHECK((request != MPI_REQUEST_NULL) == (form >= REQUEST));
    if (form >= REQUEST)
        await(&request);
    else
        MPI_Win_flush_local_all(w->win);
}

/* The target learns of the data from its counter alone. */
static void check_transfer(const struct window *w, int verb, int form, MPI_Datatype apart)
{
    int *cells = w->base, given[2] = {2, 3 + rank}, got[2] = {-1, -1}, sent = 3 + previous;
    const int expected[VERBS][CELLS] = {
        [PUT] = {1, 2, 1, 1, sent},
        [GET] = {1, 10, 1, 1, 20 + rank},
        [ACCUMULATE] = {1, 12, 1, 1, 20 + rank + sent},
        [GET_ACCUMULATE] = {1, 20, 1, 1, (20 + rank) * sent},
    };
    MPI_Count value = -1;
    MPI_Request request;

    trying("flavour %d, verb %d, form %d", w->flavor, verb, form);
    memcpy(cells, expected[GET], sizeof *expected);
    settle(w);
    transfer(w, verb, form, MPI_PROC_NULL, apart, given, got);
    transfer(w, verb, form, next, apart, given, got);
    if (verb == GET || verb == GET_ACCUMULATE)
        CHECK(got[0] == 10 && got[1] == 20 + next);
    if (form == LARGE_REQUEST) {
        Weft_Win_notify_threshold(w->win, verb, form + 1, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        value = value_of(w->win, verb);
    } else if (form == LARGE) {
        Weft_Win_wait_notify_value(w->win, verb, form + 1, &value);
    } else {
        while ((value = value_of(w->win, verb)) <= form)
            sched_yield();
    }
    CHECK(value == form + 1 && memcmp(cells, expected[verb], sizeof *expected) == 0);
}

static void test_transfers(enum flavor flavor)
{
    struct window w = open_window(flavor, CELLS * sizeof(int));
    MPI_Datatype apart = committed_vector(2, 1, 3, MPI_INT);
    MPI_Count value;
    int count, got;

    Weft_Win_set_num_notify(w.win, MPI_INFO_NULL, COUNTERS + rank);
    Weft_Win_get_num_notify(w.win, next, &count);
    CHECK(count == COUNTERS + next);
    MPI_Win_lock_all(0, w.win);
    for (int verb = 0; verb < VERBS; verb++)
        for (int form = 0; form < FORMS; form++)
            check_transfer(&w, verb, form, apart);
    Weft_Put_notify(NULL, 0, MPI_INT, next, w.at[next], 0, MPI_INT, LAST_INDEX, w.win);
    Weft_Get_accumulate_notify(NULL, 0, MPI_DATATYPE_NULL, &got, 1, MPI_INT, next, w.at[next], 1,
                               MPI_INT, MPI_NO_OP, LAST_INDEX, w.win);
    settle(&w);
    CHECK(got == 1 && value_of(w.win, LAST_INDEX) == 2);
    Weft_Win_reset_notify_value(w.win, PUT, &value);
    CHECK(value == FORMS && value_of(w.win, PUT) == 0 && value_of(w.win, GET) == FORMS);
    MPI_Win_unlock_all(w.win);
    Weft_Win_set_num_notify(w.win, MPI_INFO_NULL, 2);
    CHECK(value_of(w.win, GET) == 0);
    MPI_Type_free(&apart);
    close_window(&w);
}

static bool is_complete(MPI_Request *request)
{
    int done = -1;

    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

static void notify_next(MPI_Win win, int index)
{
    Weft_Put_notify(NULL, 0, MPI_INT, next, 0, 0, MPI_INT, index, win);
}

/* They mix with the MPI's own requests, and each completes by its own counter and number. */
static void test_thresholds(void)
{
    enum { SOON, LATER, OTHER, RECEIVE, REQUESTS };
    struct window w = open_window(ALLOCATED, sizeof(int));
    MPI_Request requests[REQUESTS];
    int index, got = -1;

    Weft_Win_set_num_notify(w.win, MPI_INFO_NULL, 2);
    Weft_Win_notify_threshold(w.win, 0, 0, &requests[SOON]);
    CHECK(requests[SOON] != MPI_REQUEST_NULL && is_complete(&requests[SOON]));
    Weft_Win_notify_threshold(w.win, 0, 2, &requests[LATER]);
    Weft_Win_notify_threshold(w.win, 0, 1, &requests[SOON]);
    Weft_Win_notify_threshold(w.win, 1, 1, &requests[OTHER]);
    MPI_Irecv(&got, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[RECEIVE]);
    MPI_Win_lock_all(0, w.win);
    notify_next(w.win, 0);
    MPI_Waitany(REQUESTS, requests, &index, MPI_STATUS_IGNORE);
    CHECK(index == SOON && !is_complete(&requests[LATER]) && !is_complete(&requests[OTHER]));
    barrier();
    notify_next(w.win, 0);
    notify_next(w.win, 1);
    MPI_Send(&rank, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
    MPI_Waitall(REQUESTS, requests, (MPI_Status[REQUESTS]){0});
    CHECK(got == previous && value_of(w.win, 0) == 2 && value_of(w.win, 1) == 1);
    MPI_Win_unlock_all(w.win);

    /* One that can no longer be reached fails. The MPI may raise that on a communicator. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    Weft_Win_notify_threshold(w.win, 1, 2, &requests[0]);
    Weft_Win_set_num_notify(w.win, MPI_INFO_NULL, 1);
    CHECK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE) != MPI_SUCCESS);
    Weft_Win_notify_threshold(w.win, 0, 1, &requests[0]);
    close_window(&w);
    CHECK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

static void check_bounds(MPI_Win win, int most, MPI_Count largest)
{
    int *suggested, *upper, found[4] = {0};
    MPI_Count *value;
    MPI_Aint *size;

    Weft_Win_get_attr(win, Weft_WIN_NOTIFICATION_NUM_SB, &suggested, &found[0]);
    Weft_Win_get_attr(win, Weft_WIN_NOTIFICATION_NUM_UB, &upper, &found[1]);
    Weft_Win_get_attr(win, Weft_WIN_NOTIFICATION_VALUE_UB, &value, &found[2]);
    Weft_Win_get_attr(win, MPI_WIN_SIZE, &size, &found[3]);
    CHECK(found[0] && found[1] && found[2] && found[3]);
    CHECK(*suggested == most && *upper == most && *value == largest && *size == sizeof(int));
}

static void test_bounds(void)
{
    enum { MOST = 65536 };
    struct window plain = open_window(CREATED, sizeof(int));
    MPI_Info info;
    MPI_Win win;
    int *cell, count;

    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_max_num_notify", "8");
    MPI_Info_set(info, "mpi_assert_same_num_notifications", "true");
    MPI_Win_allocate(sizeof *cell, 1, info, MPI_COMM_WORLD, &cell, &win);
    watch_errors(win);
    CHECK(strcmp(hint_of(win, "mpi_assert_max_num_notify"), "8") == 0);
    check_bounds(win, 8, INT64_MAX);
    CHECK(Weft_Win_set_num_notify(win, info, 8) == MPI_SUCCESS);
    REFUSED(Weft_Win_set_num_notify(win, MPI_INFO_NULL, rank ? 1 : 9), MPI_ERR_ARG);
    Weft_Win_get_num_notify(win, next, &count);
    CHECK(count == 8);
    MPI_Win_free(&win);

    watch_errors(plain.win);
    CHECK(strcmp(hint_of(plain.win, "mpi_assert_max_num_notify"), "0") == 0);
    MPI_Win_set_info(plain.win, info);
    check_bounds(plain.win, MOST, INT64_MAX);
    CHECK(Weft_Win_set_num_notify(plain.win, MPI_INFO_NULL, MOST) == MPI_SUCCESS);
    REFUSED(Weft_Win_set_num_notify(plain.win, MPI_INFO_NULL, MOST + 1), MPI_ERR_ARG);
    MPI_Info_free(&info);
    close_window(&plain);
}

static void test_wrong_calls(void)
{
    struct window w = open_window(CREATED, CELLS * sizeof(int));
    MPI_Datatype loose, twin = committed_vector(2, 1, 2, MPI_INT);
    int v[CELLS + 1] = {1, 2, 3};
    MPI_Request request;
    MPI_Win win = w.win;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Count value;

    watch_errors(win);
    MPI_Type_vector(2, 1, 2, MPI_INT, &loose);
    REFUSED(Weft_Win_get_notify_value(win, 0, &value), Weft_ERR_RMA_NOTIFICATION);
    Weft_Win_set_num_notify(win, MPI_INFO_NULL, 1);
    REFUSED(Weft_Put_notify(v, 1, MPI_INT, next, 0, 1, MPI_INT, 0, win), MPI_ERR_RMA_SYNC);
    MPI_Win_lock_all(0, win);
    MPI_Get(v + 4, 1, twin, next, 0, 1, twin, win);
    MPI_Win_flush(next, win);
    REFUSED(Weft_Put_notify(v, 1, MPI_INT, next, 0, 1, MPI_INT, 1, win), Weft_ERR_RMA_NOTIFICATION);
    REFUSED(Weft_Rget_notify(v, 1, MPI_INT, next, 0, 1, MPI_INT, -1, win, &request),
            Weft_ERR_RMA_NOTIFICATION);
    REFUSED(Weft_Rput_notify(v, 1, MPI_INT, next, 0, 1, MPI_INT, 0, win, NULL), MPI_ERR_ARG);
    REFUSED(Weft_Put_notify(v, 1, MPI_INT, ranks, 0, 1, MPI_INT, 0, win), MPI_ERR_RANK);
    REFUSED(Weft_Put_notify(v, -1, MPI_INT, next, 0, -1, MPI_INT, 0, win), MPI_ERR_COUNT);
    REFUSED(Weft_Put_notify(v, CELLS + 1, MPI_INT, next, 0, CELLS + 1, MPI_INT, 0, win),
            MPI_ERR_RMA_RANGE);
    REFUSED(Weft_Put_notify(v, 1, loose, next, 0, 1, loose, 0, win), MPI_ERR_TYPE);
    REFUSED(Weft_Get_notify(v, 1, MPI_INT, next, 0, 1, MPI_DATATYPE_NULL, 0, win), MPI_ERR_TYPE);
    REFUSED(Weft_Accumulate_notify(v, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_OP_NULL, 0, win),
            MPI_ERR_OP);
    REFUSED(Weft_Win_get_notify_value(win, 0, NULL), MPI_ERR_ARG);
    REFUSED(Weft_Win_reset_notify_value(win, 1, &value), Weft_ERR_RMA_NOTIFICATION);
    REFUSED(Weft_Win_wait_notify_value(win, 1, 1, NULL), Weft_ERR_RMA_NOTIFICATION);
    REFUSED(Weft_Win_notify_threshold(win, 1, 1, &request), Weft_ERR_RMA_NOTIFICATION);
    REFUSED(Weft_Win_notify_threshold(win, 0, 1, NULL), MPI_ERR_ARG);
    CHECK(Weft_ERR_RMA_NOTIFICATION > MPI_ERR_LASTCODE);
    MPI_Error_string(Weft_Win_get_notify_value(win, 1, &value), text, v + 4);
    CHECK(strstr(text, "notification") && calls-- == 1);
    REFUSED(Weft_Win_get_num_notify(win, ranks, v), MPI_ERR_RANK);
    settle(&w);
    CHECK(memcmp(w.base, (int[CELLS]){0}, CELLS * sizeof(int)) == 0 && value_of(win, 0) == 0);
    MPI_Win_unlock_all(win);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(Weft_Win_get_notify_value(MPI_WIN_NULL, 0, &value) == MPI_ERR_WIN);
    MPI_Type_free(&loose);
    MPI_Type_free(&twin);
    close_window(&w);
}

static void test_fatal(void)
{
    struct window w = open_window(CREATED, sizeof(int));

    Weft_Win_set_num_notify(w.win, MPI_INFO_NULL, 1);
    value_of(w.win, 1);
    CHECK(!"the job goes on");
}

/* A program can find that out, and do without. */
static void test_without_weft(void)
{
    MPI_Win win;
    int *cell;

    MPI_Win_allocate_shared(sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_SELF, &cell, &win);
    watch_errors(win);
    check_bounds(win, 0, 0);
    REFUSED(Weft_Win_set_num_notify(win, MPI_INFO_NULL, 1), MPI_ERR_UNSUPPORTED_OPERATION);
    REFUSED(Weft_Put_notify(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, 0, win),
            MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    if (argc == 1) {
        for (int flavor = 0; flavor < FLAVORS; flavor++)
            test_transfers(flavor);
        test_thresholds();
        test_bounds();
        test_wrong_calls();
    } else if (strcmp(argv[1], "fatal") == 0) {
        test_fatal();
    } else {
        test_without_weft();
    }
    return MPI_Finalize();
}
