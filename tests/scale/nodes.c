/*
 * An MPI program for more than 64 ranks, which meet through the communicators of their nodes. Each
 * rank's part of each window has a size of its own, and gets a put from across the job.
 */
#include "../mpi/check.h"

#include <mpi.h>

static void put_across(MPI_Comm comm)
{
    int rank, size, *cells;
    MPI_Win win;

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    const int target = (rank + size / 2) % size;

    MPI_Win_allocate((rank + 1) * (MPI_Aint)sizeof *cells, sizeof *cells, MPI_INFO_NULL, comm,
                     &cells, &win);
    cells[rank] = -1;
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, target, target, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK(cells[rank] == (rank + size - size / 2) % size);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    MPI_Comm shuffled, copy;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank % 7, &shuffled);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    put_across(MPI_COMM_WORLD);
    put_across(MPI_COMM_WORLD);
    put_across(shuffled);
    put_across(copy);
    MPI_Comm_free(&shuffled);
    MPI_Comm_free(&copy);
    return MPI_Finalize();
}
