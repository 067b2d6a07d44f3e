/* Two ranks make one window and one put each, for profiler.c to count. */
#include <mpi.h>

int main(void)
{
    int cells[3] = {0}, rank;
    MPI_Datatype strided;
    MPI_Win win;

    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_vector(2, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Win_create(cells, sizeof cells, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Put((int[]){4, 5}, 2, MPI_INT, !rank, 0, 1, strided, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Type_free(&strided);
    MPI_Finalize();
    return cells[0] != 4 || cells[1] != 0 || cells[2] != 5;
}
