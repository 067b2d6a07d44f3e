/* One-sided requests among two-sided ones, in each of MPI's completion calls. */
#include "rma.h"

#include <sched.h>

enum { MIXED = 8 };
enum way { WAITALL, WAITANY, WAITSOME, WAIT, TESTALL, TESTANY, TESTSOME, STATUS, FLUSHED, WAYS };

/* Gives the number that it completed. */
static int complete_some(enum way way, MPI_Request *requests, int done)
{
    MPI_Status statuses[MIXED];
    int indices[MIXED], flag, count;

    switch (way) {
    case WAITANY:
        MPI_Waitany(MIXED, requests, indices, statuses);
        return 1;
    case WAITSOME:
        MPI_Waitsome(MIXED, requests, &count, indices, statuses);
        return count;
    case WAIT:
        MPI_Wait(&requests[done], statuses);
        MPI_Test_cancelled(statuses, &flag);
        CHECK(!flag);
        return 1;
    case TESTALL:
        MPI_Testall(MIXED, requests, &flag, statuses);
        return flag ? MIXED : 0;
    case TESTANY:
        MPI_Testany(MIXED, requests, indices, &flag, statuses);
        return flag;
    case TESTSOME:
        MPI_Testsome(MIXED, requests, &count, indices, statuses);
        return count;
    case STATUS:
        MPI_Request_get_status(requests[done], &flag, statuses);
        if (flag)
            MPI_Wait(&requests[done], statuses);
        return flag;
    default:
        CHECK(MPI_Waitall(MIXED, requests, statuses) == MPI_SUCCESS);
        return MIXED;
    }
}

static void complete_mixed(const struct window *w, enum way way)
{
    MPI_Datatype strided = committed_vector(2, 1, 2, MPI_INT);
    int *cells = w->base, value = 10 + (int)way, received = -1, fetched = -1, got[3] = {0, -1, 0};
    MPI_Request requests[MIXED];

    memcpy(cells, (int[]){rank, 0, value, 0, 0, 7}, 6 * sizeof(int));
    settle(w);
    MPI_Rget(got, 1, strided, next, 0, 1, strided, w->win, &requests[0]);
    MPI_Irecv(&received, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Rput(&value, 1, MPI_INT, next, 12, 1, MPI_INT, w->win, &requests[2]);
    MPI_Raccumulate(&value, 1, MPI_INT, next, 16, 1, MPI_INT, MPI_SUM, w->win, &requests[3]);
    MPI_Issend(&rank, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[4]);
    MPI_Rget_accumulate(&value, 1, MPI_INT, &fetched, 1, MPI_INT, next, 20, 1, MPI_INT, MPI_SUM,
                        w->win, &requests[5]);
    MPI_Rput(&value, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, w->win, &requests[6]);
    MPI_Rget(NULL, 0, MPI_INT, next, 0, 0, MPI_INT, w->win, &requests[7]);
    MPI_Type_free(&strided);
    if (way == FLUSHED)
        MPI_Win_flush_all(w->win);
    for (int done = 0; done < MIXED; sched_yield())
        done += complete_some(way, requests, done);
    for (int i = 0; i < MIXED; i++)
        CHECK(requests[i] == MPI_REQUEST_NULL);
    CHECK(received == previous && fetched == 7);
    CHECK(got[0] == next && got[1] == -1 && got[2] == value);
    settle(w);
    CHECK(cells[3] == value && cells[4] == value && cells[5] == 7 + value);
}

void test_mixed_requests(void)
{
    struct window w = open_window(CREATED, 6 * sizeof(int));

    MPI_Win_lock_all(0, w.win);
    for (int way = 0; way < WAYS; way++) {
        trying("way %d", way);
        complete_mixed(&w, way);
    }
    MPI_Win_unlock_all(w.win);
    close_window(&w);
}

void test_many_requests(void)
{
    enum { MANY = 20000 };
    struct window w = open_window(CREATED, sizeof(int));
    MPI_Request *requests = allocate(MANY * sizeof *requests);
    MPI_Status *statuses = allocate(MANY * sizeof *statuses);
    int *tickets = allocate(MANY * sizeof *tickets), one = 1;

    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, last, 0, w.win);
        for (int i = 0; i < MANY; i++)
            MPI_Rget_accumulate(&one, 1, MPI_INT, &tickets[i], 1, MPI_INT, last, 0, 1, MPI_INT,
                                MPI_SUM, w.win, &requests[i]);
        MPI_Waitall(MANY, requests, statuses);
        for (int i = 0; i < MANY; i++)
            CHECK(tickets[i] == i);
        MPI_Win_unlock(last, w.win);
    }
    free(requests), free(statuses), free(tickets);
    close_window(&w);
}
