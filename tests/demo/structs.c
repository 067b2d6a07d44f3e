/*
 * Plain MPI: rank 0 puts an array of resized structs into rank 1, gets it back, and both check.
 *
 *   structs large|small
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP = 5, ROUNDS = 41 };

/*
 * `count` of struct { double values[length]; int id; int note; }. The type leaves `note` out, so no
 * transfer may touch it. In a packed array there is no room for it.
 */
struct array {
    int count, length, packed;
    char *memory;
    MPI_Aint extent;
    MPI_Datatype type;
};

static struct array make_array(int count, int length, int packed)
{
    MPI_Aint offsets[] = {0, length * (MPI_Aint)sizeof(double)};
    struct array array = {
        count, length, packed, NULL, offsets[1] + (packed ? 4 : 8), MPI_DATATYPE_NULL};
    MPI_Datatype fields;

    MPI_Type_create_struct(2, (int[]){length, 1}, offsets, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT},
                           &fields);
    MPI_Type_create_resized(fields, 0, array.extent, &array.type);
    MPI_Type_free(&fields);
    MPI_Type_commit(&array.type);
    array.memory = malloc((size_t)(count * array.extent));
    if (!array.memory)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return array;
}

static void free_array(struct array *array)
{
    MPI_Type_free(&array->type);
    free(array->memory);
}

/* With a `sign` of -1, every value differs from the one that is sent. */
static void fill(const struct array *array, int sign, int note)
{
    char *at = array->memory;

    for (int i = 0; i < array->count; i++) {
        int tail[] = {sign * (i + 1), note};

        for (int j = 0; j < array->length; j++, at += sizeof(double))
            memcpy(at, &(double){sign * (i * array->length + j + 0.5)}, sizeof(double));
        memcpy(at, tail, array->packed ? sizeof *tail : sizeof tail);
        at += array->packed ? sizeof *tail : sizeof tail;
    }
}

static int count_wrong(const struct array *array, int note)
{
    struct array wanted = make_array(array->count, array->length, array->packed);
    int wrong = 0;

    fill(&wanted, 1, note);
    for (MPI_Aint at = 0; at < array->count * array->extent; at += array->extent)
        wrong += memcmp(array->memory + at, wanted.memory + at, (size_t)array->extent) != 0;
    free_array(&wanted);
    return wrong;
}

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

static double median_microseconds(MPI_Win win, const struct array *mine, MPI_Datatype theirs,
                                  int put)
{
    double seconds[WARM_UP + ROUNDS];

    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    for (int round = 0; round < WARM_UP + ROUNDS; round++) {
        const double began = MPI_Wtime();

        if (put)
            MPI_Put(mine->memory, mine->count, mine->type, 1, 0, mine->count, theirs, win);
        else
            MPI_Get(mine->memory, mine->count, mine->type, 1, 0, mine->count, theirs, win);
        MPI_Win_flush(1, win);
        seconds[round] = MPI_Wtime() - began;
    }
    MPI_Win_unlock(1, win);
    qsort(seconds + WARM_UP, ROUNDS, sizeof *seconds, by_value);
    return seconds[WARM_UP + ROUNDS / 2] * 1e6;
}

int main(int argc, char **argv)
{
    const int large = argc > 1 && strcmp(argv[1], "large") == 0;
    const int count = large ? 16 : 16384, length = large ? 16384 : 1;
    double put = 0, get = 0;
    int rank, wrong;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    /* The large ones go to one range, as fi_writev and fi_readv need. */
    struct array sent = make_array(count, length, 0), fetched = make_array(count, length, 0);
    struct array exposed = make_array(count, length, large);

    fill(&sent, 1, 1);
    fill(&exposed, -1, 2);
    fill(&fetched, -1, 3);
    MPI_Win_create(exposed.memory, count * exposed.extent, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (rank == 0) {
        put = median_microseconds(win, &sent, exposed.type, 1);
        get = median_microseconds(win, &fetched, exposed.type, 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&win);

    wrong = rank == 0 ? count_wrong(&fetched, 3) : rank == 1 ? count_wrong(&exposed, 2) : 0;
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d structs of { double[%d]; int; }: put %.0f us, get %.0f us (median of %d), %d "
               "wrong\n",
               count, length, put, get, ROUNDS, wrong);
    free_array(&sent);
    free_array(&fetched);
    free_array(&exposed);
    MPI_Finalize();
    return wrong != 0;
}
