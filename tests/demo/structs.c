/* Plain MPI: rank 0 puts an array of resized structs into rank 1, gets it back, and both check. */
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 16384, WARM_UP = 5, ROUNDS = 41 };

/* The type leaves `note` out, so no transfer may touch it. */
struct particle {
    double mass;
    int id;
    int note;
};

static MPI_Datatype particle_type(void)
{
    const MPI_Aint offsets[] = {offsetof(struct particle, mass), offsetof(struct particle, id)};
    MPI_Datatype fields, type;

    MPI_Type_create_struct(2, (int[]){1, 1}, offsets, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT},
                           &fields);
    MPI_Type_create_resized(fields, 0, sizeof(struct particle), &type);
    MPI_Type_free(&fields);
    MPI_Type_commit(&type);
    return type;
}

static int count_wrong(const struct particle *particles, int note)
{
    int wrong = 0;

    for (int i = 0; i < COUNT; i++)
        wrong += particles[i].mass != i + 0.5 || particles[i].id != i || particles[i].note != note;
    return wrong;
}

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

static double median_microseconds(MPI_Win win, struct particle *data, MPI_Datatype type, int put)
{
    double seconds[WARM_UP + ROUNDS];

    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    for (int round = 0; round < WARM_UP + ROUNDS; round++) {
        const double began = MPI_Wtime();

        if (put)
            MPI_Put(data, COUNT, type, 1, 0, COUNT, type, win);
        else
            MPI_Get(data, COUNT, type, 1, 0, COUNT, type, win);
        MPI_Win_flush(1, win);
        seconds[round] = MPI_Wtime() - began;
    }
    MPI_Win_unlock(1, win);
    qsort(seconds + WARM_UP, ROUNDS, sizeof *seconds, by_value);
    return seconds[WARM_UP + ROUNDS / 2] * 1e6;
}

int main(int argc, char **argv)
{
    static struct particle sent[COUNT], fetched[COUNT], exposed[COUNT];
    double put = 0, get = 0;
    int rank, wrong;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Datatype type = particle_type();
    for (int i = 0; i < COUNT; i++) {
        sent[i] = (struct particle){i + 0.5, i, 1};
        exposed[i].note = 2;
        fetched[i].note = 3;
    }
    MPI_Win_create(exposed, sizeof exposed, sizeof *exposed, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (rank == 0) {
        put = median_microseconds(win, sent, type, 1);
        get = median_microseconds(win, fetched, type, 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&win);

    wrong = rank == 0 ? count_wrong(fetched, 3) : rank == 1 ? count_wrong(exposed, 2) : 0;
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf(
            "%d structs of { double; int; }: put %.0f us, get %.0f us (median of %d), %d wrong\n",
            COUNT, put, get, ROUNDS, wrong);
    MPI_Type_free(&type);
    MPI_Finalize();
    return wrong != 0;
}
