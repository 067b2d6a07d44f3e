/* A wrong call calls the handler once with the standard's class, and changes nothing. */
#include "rma.h"

static int calls, reported;

static void on_window_error(MPI_Win *win, int *error, ...)
{
    (void)win;
    calls++;
    reported = class_of(*error);
}

static void on_comm_error(MPI_Comm *comm, int *error, ...)
{
    (void)comm;
    on_window_error(NULL, error);
}

static void check_refused(int error, int class, const char *call)
{
    trying("%s gave class %d after %d handler calls", call, class_of(error), calls);
    CHECK(class_of(error) == class && reported == class && calls == 1);
    calls = 0;
}

#define REFUSED(call, class) check_refused(call, class, #call)

static struct window watched_window(enum flavor flavor)
{
    struct window w = open_window(flavor, 4 * sizeof(int));
    MPI_Errhandler handler;

    MPI_Win_create_errhandler(on_window_error, &handler);
    MPI_Win_set_errhandler(w.win, handler);
    MPI_Errhandler_free(&handler);
    return w;
}

static void check_untouched_and_usable(struct window *w)
{
    int *cells = w->base;

    barrier();
    CHECK(memcmp(cells, (int[4]){0}, 4 * sizeof(int)) == 0);
    MPI_Win_fence(0, w->win);
    MPI_Put((int[]){9}, 1, MPI_INT, next, w->at[next], 1, MPI_INT, w->win);
    MPI_Win_fence(0, w->win);
    CHECK(cells[0] == 9 && calls == 0 && *hint_of(w->win, "weft_provider"));
    close_window(w);
}

static void user_operation(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
}

void test_wrong_transfers(void)
{
    struct window w = watched_window(CREATED);
    MPI_Datatype loose, backwards = committed_vector(2, 1, -1, MPI_INT);
    MPI_Datatype twin = committed_vector(2, 1, 2, MPI_INT);
    int v[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    MPI_Request request;
    MPI_Win win = w.win;
    MPI_Op op;

    MPI_Type_vector(2, 1, 2, MPI_INT, &loose);
    MPI_Op_create(user_operation, 1, &op);
    MPI_Win_lock_all(0, win);
    REFUSED(MPI_Put(v, 5, MPI_INT, next, 0, 5, MPI_INT, win), MPI_ERR_RMA_RANGE);
    REFUSED(MPI_Get(v, 1, MPI_INT, next, 13, 1, MPI_INT, win), MPI_ERR_RMA_RANGE);
    REFUSED(MPI_Put(v, 2, MPI_INT, next, 0, 1, backwards, win), MPI_ERR_RMA_RANGE);
    REFUSED(MPI_Rput(v, 5, MPI_INT, next, 0, 5, MPI_INT, win, &request), MPI_ERR_RMA_RANGE);
    REFUSED(MPI_Fetch_and_op(v, v + 1, MPI_INT, next, 16, MPI_SUM, win), MPI_ERR_RMA_RANGE);
    REFUSED(MPI_Put(v, 1, MPI_INT, next, -4, 1, MPI_INT, win), MPI_ERR_DISP);
    REFUSED(MPI_Put(v, 1, MPI_INT, ranks, 0, 1, MPI_INT, win), MPI_ERR_RANK);
    REFUSED(MPI_Put(v, 1, MPI_INT, MPI_PROC_NULL == -1 ? -2 : -1, 0, 1, MPI_INT, win),
            MPI_ERR_RANK);
    REFUSED(MPI_Put(v, -1, MPI_INT, next, 0, -1, MPI_INT, win), MPI_ERR_COUNT);
    REFUSED(MPI_Put(v, 3, MPI_INT, next, 0, 2, MPI_INT, win), MPI_ERR_TYPE);
    REFUSED(MPI_Put(v, 1, MPI_DATATYPE_NULL, next, 0, 1, MPI_INT, win), MPI_ERR_TYPE);
    /* Having imported an equal type that is committed must not let this one through. */
    CHECK(MPI_Get(v + 6, 2, MPI_INT, next, 0, 1, twin, win) == MPI_SUCCESS);
    REFUSED(MPI_Put(v, 2, MPI_INT, next, 0, 1, loose, win), MPI_ERR_TYPE);
    REFUSED(MPI_Accumulate(v, 1, MPI_INT, next, 0, 1, MPI_INT, op, win), MPI_ERR_OP);
    REFUSED(MPI_Accumulate(v, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_NO_OP, win), MPI_ERR_OP);
    REFUSED(MPI_Accumulate(v, 1, MPI_FLOAT, next, 0, 1, MPI_FLOAT, MPI_BXOR, win), MPI_ERR_OP);
    REFUSED(MPI_Fetch_and_op(v, v + 1, MPI_INT, next, 0, MPI_MAXLOC, win), MPI_ERR_OP);
    REFUSED(MPI_Compare_and_swap(v, v + 2, v + 4, MPI_DOUBLE, next, 0, win), MPI_ERR_TYPE);
    MPI_Win_unlock_all(win);
    CHECK(v[0] == 1 && v[1] == 2 && v[4] == 5);
    MPI_Op_free(&op);
    MPI_Type_free(&loose);
    MPI_Type_free(&twin);
    MPI_Type_free(&backwards);
    check_untouched_and_usable(&w);
}

void test_wrong_epochs(void)
{
    struct window w = watched_window(ALLOCATED);
    MPI_Win win = w.win;
    int one = 1, flag;

    REFUSED(MPI_Put(&one, 1, MPI_INT, next, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_unlock(next, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_flush(next, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_test(win, &flag), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_lock(77, next, 0, win), MPI_ERR_LOCKTYPE);
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, ranks, 0, win), MPI_ERR_RANK);
    REFUSED(MPI_Win_lock_all(MPI_MODE_NOPUT, win), MPI_ERR_ASSERT);
    REFUSED(MPI_Win_fence(1 << 20, win), MPI_ERR_ASSERT);
    REFUSED(MPI_Win_start(MPI_GROUP_NULL, 0, win), MPI_ERR_GROUP);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    REFUSED(MPI_Put(&one, 1, MPI_INT, previous, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    MPI_Win_unlock(next, win);
    check_untouched_and_usable(&w);
}

/* One rank's lack of memory fails the call everywhere. Open MPI gives all failures one class. */
static int create_too_large(MPI_Win *win)
{
    MPI_Aint size = rank == last ? PTRDIFF_MAX - (1 << 20) : 8;
    void *base;

    return MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, win);
}

void test_wrong_windows(void)
{
    struct window w = watched_window(CREATED);
    MPI_Group stranger = group_of(1, &next);
    MPI_Win win;
    void *base;

    REFUSED(MPI_Win_attach(w.win, &win, 1), MPI_ERR_RMA_FLAVOR);
    check_untouched_and_usable(&w);
    w = watched_window(DYNAMIC);
    REFUSED(MPI_Win_attach(w.win, w.base, 1), MPI_ERR_RMA_ATTACH);
    check_untouched_and_usable(&w);

    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_SELF, &base, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Win_post(stranger, 0, win)) == MPI_ERR_GROUP);
    MPI_Win_free(&win);
    MPI_Group_free(&stranger);

    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_comm_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    REFUSED(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_NULL, &win), MPI_ERR_COMM);
    REFUSED(MPI_Win_create(&base, 1, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_DISP);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Win_fence(0, MPI_WIN_NULL)) == MPI_ERR_WIN);
    CHECK(class_of(MPI_Win_create(&base, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win)) ==
          MPI_ERR_SIZE);
    CHECK(class_of(MPI_Win_create(&base, 1, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win)) ==
          MPI_ERR_DISP);
    CHECK(class_of(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_NULL, &win)) == MPI_ERR_COMM);
    CHECK(create_too_large(&win) != MPI_SUCCESS && win == MPI_WIN_NULL);
#ifdef MPICH /* Open MPI checks these before Weft can, and returns on the one rank alone */
    CHECK(MPI_Win_allocate(rank ? 8 : -8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win));
    CHECK(class_of(MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, rank ? &base : NULL,
                                    &win)) == MPI_ERR_ARG);
#endif
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

/* These two end the job. The script that runs them looks for the cause. */
void test_fatal_transfer(void)
{
    struct window w = open_window(CREATED, 1);

    MPI_Win_lock_all(0, w.win);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, w.win);
}

void test_fatal_creation(void)
{
    MPI_Win win;

    create_too_large(&win);
}
