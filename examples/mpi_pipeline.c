/*
 * Notified RMA in an MPI program. Blocks pass down a chain of ranks, and each rank adds its own
 * number to them. A put tells the next rank that a slot of its window is full, and an empty put
 * tells the previous one that a slot is free again. No rank waits for a flush or a barrier.
 *
 *   mpicc mpi_pipeline.c $(pkg-config --cflags --libs weft-mpi) -o pipeline
 *   mpirun -n 4 weft-run ./pipeline
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/mpi.h>

enum { BLOCKS = 200, LENGTH = 512, SLOTS = 4 };

/* Puts may land in any order, so each slot has a counter of its own. FREED counts over all slots.
 */
enum { FREED = SLOTS, COUNTERS };

/* Returns how many numbers are wrong as they leave this rank. */
static int run(MPI_Win win, double (*slots)[LENGTH], int rank, int size)
{
    const int previous = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int next = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    double out[LENGTH];
    int wrong = 0;

    for (int block = 0; block < BLOCKS; block++) {
        const int slot = block % SLOTS;
        MPI_Request ready[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        MPI_Status statuses[2];

        /* These are ordinary requests, so one wait could cover sends and receives too. */
        if (previous != MPI_PROC_NULL)
            Weft_Win_notify_threshold(win, slot, block / SLOTS + 1, &ready[0]);
        if (next != MPI_PROC_NULL)
            Weft_Win_notify_threshold(win, FREED, block - SLOTS + 1, &ready[1]);
        MPI_Waitall(2, ready, statuses);

        for (int i = 0; i < LENGTH; i++) {
            out[i] = (previous == MPI_PROC_NULL ? block * LENGTH + i : slots[slot][i]) + rank;
            wrong += (int)out[i] != block * LENGTH + i + rank * (rank + 1) / 2;
        }
        Weft_Put_notify(NULL, 0, MPI_DOUBLE, previous, 0, 0, MPI_DOUBLE, FREED, win);
        Weft_Put_notify(out, LENGTH, MPI_DOUBLE, next, (MPI_Aint)slot * LENGTH, LENGTH, MPI_DOUBLE,
                        slot, win);
        MPI_Win_flush_local_all(win); /* `out` is used again */
    }
    return wrong;
}

int main(int argc, char **argv)
{
    double(*slots)[LENGTH];
    int rank, size, *most, found, wrong;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(SLOTS * sizeof *slots, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &slots,
                     &win);

    /* A real program would fall back to plain puts here. */
    Weft_Win_get_attr(win, Weft_WIN_NOTIFICATION_NUM_UB, &most, &found);
    if (*most < COUNTERS) {
        fprintf(stderr, "pipeline: this window has no counters; run under weft-run\n");
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

    Weft_Win_set_num_notify(win, MPI_INFO_NULL, COUNTERS);
    MPI_Win_lock_all(0, win);
    wrong = run(win, slots, rank, size);
    MPI_Win_unlock_all(win);
    printf("rank %d of %d: %d blocks, %d numbers wrong\n", rank, size, BLOCKS, wrong);

    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
