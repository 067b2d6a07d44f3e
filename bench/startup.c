/* The least that a one-sided program does: one window, and one put to the next rank. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, ranks, *cell, got;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Win_allocate(4096, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    *cell = -1;
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    got = *cell;
    MPI_Win_free(&win);
    MPI_Finalize();
    return got != (rank + ranks - 1) % ranks;
}
