/* Intel MPI's own notified calls, on two ranks. This passes with Weft and without. */
#include "check.h"

#include <mpi.h>

/* Its library comes with no header here. */
int MPIX_Win_create_notify(MPI_Win win, int count), MPIX_Win_free_notify(MPI_Win win);
int MPIX_Win_get_notify(MPI_Win win, int index, MPI_Count *value);
int MPIX_Win_set_notify(MPI_Win win, int index, MPI_Count value);
int MPIX_Win_get_notify_request(MPI_Win win, int index, MPI_Count least, MPI_Request *request);
int MPIX_Put_notify(const void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, int,
                    MPI_Win);
int MPIX_Get_notify(void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, int, MPI_Win);
int MPIX_Put_notify_c(const void *, MPI_Count, MPI_Datatype, int, MPI_Aint, MPI_Count, MPI_Datatype,
                      int, MPI_Win);
int MPIX_Get_notify_c(void *, MPI_Count, MPI_Datatype, int, MPI_Aint, MPI_Count, MPI_Datatype, int,
                      MPI_Win);

enum { WRITTEN, READ, COUNTERS, START = 7 };

int main(int argc, char **argv)
{
    int rank, *cells, got[2] = {0}, done;
    MPI_Request requests[COUNTERS];
    MPI_Count value = 0;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(2 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPIX_Win_create_notify(win, COUNTERS);
    MPI_Win_lock_all(0, win);
    MPIX_Win_set_notify(win, READ, START);
    MPIX_Win_get_notify_request(win, WRITTEN, 2, &requests[WRITTEN]);
    MPIX_Win_get_notify_request(win, READ, START + 2, &requests[READ]);
    MPI_Test(&requests[WRITTEN], &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(MPI_COMM_WORLD);

    const int given[2] = {10 + rank, 20 + rank};
    MPIX_Put_notify(&given[0], 1, MPI_INT, !rank, 0, 1, MPI_INT, WRITTEN, win);
    MPIX_Put_notify_c(&given[1], 1, MPI_INT, !rank, 1, 1, MPI_INT, WRITTEN, win);
    MPI_Wait(&requests[WRITTEN], MPI_STATUS_IGNORE);
    CHECK(cells[0] == 10 + !rank && cells[1] == 20 + !rank);
    MPI_Win_flush_all(win);
    MPI_Test(&requests[READ], &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(MPI_COMM_WORLD);

    MPIX_Get_notify(&got[0], 1, MPI_INT, !rank, 0, 1, MPI_INT, READ, win);
    MPIX_Get_notify_c(&got[1], 1, MPI_INT, !rank, 1, 1, MPI_INT, READ, win);
    MPI_Win_flush_all(win);
    CHECK(got[0] == given[0] && got[1] == given[1]);
    MPIX_Win_get_notify_request(win, WRITTEN, 1, &requests[WRITTEN]); /* reached already */
    MPI_Waitall(COUNTERS, requests, (MPI_Status[COUNTERS]){0});
    MPIX_Win_get_notify(win, READ, &value);
    CHECK(value == START + 2);
    MPI_Win_unlock_all(win);

    MPIX_Win_free_notify(win);
    MPIX_Win_create_notify(win, 1);
    MPIX_Win_get_notify(win, WRITTEN, &value);
    CHECK(value == 0);
    MPIX_Win_free_notify(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
