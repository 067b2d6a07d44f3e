/*
 * Times some steps in MPI against their floor: the same messages on a bare TCP socket, or on a bare
 * libfabric endpoint. The two forms take short turns within one job, so that the machine's drift
 * falls on both alike. Prints each form's microseconds, and the median of the turns' ratios.
 *
 *   mpicc -O2 steps.c bare.c sockets.c -o steps          (or, for sockets.c: fabric.c -lfabric)
 *   mpirun -n 2 --map-by node weft-run ./steps [PREFIX]
 */
#include "steps.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TURNS = 61 };
static const double turn_seconds = 0.002;

double *window, *local;
int rank, picks[PICKS], places[PICKS];

static MPI_Win win;
static MPI_Group other;
static MPI_Datatype origin, target;

static void put(void)
{
    if (rank)
        return;
    MPI_Put(local, 1, origin, 1, 0, 1, target, win);
    MPI_Win_flush(1, win);
}

static void get(void)
{
    if (rank)
        return;
    MPI_Get(local, 1, origin, 1, 0, 1, target, win);
    MPI_Win_flush(1, win);
}

static void pingpong(void)
{
    for (int turn = 0; turn < 2; turn++) {
        if (rank == turn)
            MPI_Put(local, 1, origin, !rank, 0, 1, target, win);
        MPI_Win_fence(0, win);
    }
}

static void pipeline(void)
{
    for (int i = 0; i < EPOCHS; i++) {
        if (rank) {
            MPI_Win_post(other, 0, win);
            MPI_Win_wait(win);
        } else {
            MPI_Win_start(other, 0, win);
            MPI_Put(local, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, win);
            MPI_Win_complete(win);
        }
    }
}

static void scatter(void)
{
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Get(local, 1, origin, !rank, 0, 1, target, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void stream(void)
{
    enum { COUNT = MEBIBYTE / sizeof(double) };

    for (long at = 0; !rank && at < (long)STREAMED * COUNT; at += COUNT)
        MPI_Get(local + at, COUNT, MPI_DOUBLE, 1, at, COUNT, MPI_DOUBLE, win);
    MPI_Win_flush(!rank, win);
}

static void tiles(void)
{
    double ticket, got[PATCH * PATCH];

    MPI_Fetch_and_op(&(double){1}, &ticket, MPI_DOUBLE, 0, 0, MPI_SUM, win);
    MPI_Win_flush(0, win);
    for (int i = 0; i < 2; i++) {
        MPI_Get_accumulate(NULL, 0, MPI_DOUBLE, got, PATCH * PATCH, MPI_DOUBLE, !rank,
                           patch_for(ticket) + i, 1, target, MPI_NO_OP, win);
        MPI_Win_flush_local(!rank, win);
    }
    MPI_Accumulate(local, PATCH * PATCH, MPI_DOUBLE, !rank, patch_for(ticket), 1, target, MPI_SUM,
                   win);
    MPI_Win_flush_local(!rank, win);
}

#define PUT_AND_GET(name, ...)                                                                     \
    {"put/" #name, put, bare_put_##name, LOCK_ALL, {__VA_ARGS__}},                                 \
        {"get/" #name, get, bare_get_##name, LOCK_ALL, {__VA_ARGS__}},

static const struct row {
    const char *name;
    void (*in_mpi)(void), (*bare)(void);
    enum { OWN, FENCE, LOCK_ALL } epoch;
    struct {
        int count, bytes, origin_stride, target_stride;
    } layout;
} rows[] = {
    LAYOUTS(PUT_AND_GET) /* and then the idioms: */
    {"pingpong-4k",
     pingpong,
     bare_pingpong,
     FENCE,
     {PING_BLOCKS, PING_BYTES, PING_STRIDE, PING_STRIDE}},
    {"pipeline", pipeline, bare_pipeline, OWN, {0}},
    {"scatter", scatter, bare_scatter, OWN, {0}},
    {"stream", stream, bare_stream, LOCK_ALL, {0}},
    {"tiles", tiles, bare_tiles, LOCK_ALL, {0}},
};

static void make_types(const struct row *row)
{
    if (row->in_mpi == scatter) {
        MPI_Type_create_indexed_block(PICKS, 1, places, MPI_DOUBLE, &origin);
        MPI_Type_create_indexed_block(PICKS, 1, picks, MPI_DOUBLE, &target);
    } else if (row->in_mpi == tiles) {
        MPI_Type_contiguous(PATCH * PATCH, MPI_DOUBLE, &origin);
        MPI_Type_vector(PATCH, PATCH, PATCH_STRIDE, MPI_DOUBLE, &target);
    } else {
        MPI_Type_vector(row->layout.count, row->layout.bytes, row->layout.origin_stride, MPI_BYTE,
                        &origin);
        MPI_Type_vector(row->layout.count, row->layout.bytes, row->layout.target_stride, MPI_BYTE,
                        &target);
    }
    MPI_Type_commit(&origin);
    MPI_Type_commit(&target);
}

/* Returns the slower rank's seconds for a step. */
static double batch(void (*step)(void), long count)
{
    const double start = MPI_Wtime();

    for (long i = 0; i < count; i++)
        step();

    double seconds = (MPI_Wtime() - start) / (double)count;
    if (step == bare_tiles)
        bare_settle();
    finish_giving();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

/* The first steps take the caches back from the other form. */
static double turn(void (*step)(void), long count)
{
    batch(step, 1 + count / 2);
    return batch(step, count);
}

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

static double median(double values[TURNS])
{
    qsort(values, TURNS, sizeof *values, by_value);
    return values[TURNS / 2];
}

static void measure(const struct row *row)
{
    double bare[TURNS], in_mpi[TURNS], ratios[TURNS];

    make_types(row);
    if (row->epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    if (row->epoch == LOCK_ALL)
        MPI_Win_lock_all(0, win);

    const long count = 1 + (long)(turn_seconds / turn(row->bare, 8));
    for (int i = 0; i < TURNS; i++) {
        bare[i] = turn(row->bare, count);
        in_mpi[i] = turn(row->in_mpi, count);
        ratios[i] = in_mpi[i] / bare[i];
    }
    if (row->epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    if (row->epoch == LOCK_ALL)
        MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Type_free(&origin);
    MPI_Type_free(&target);
    if (rank == 0)
        printf("%-16s %9.1f %9.1f %6.2f\n", row->name, median(bare) * 1e6, median(in_mpi) * 1e6,
               median(ratios));
}

static void set_up(void)
{
    const size_t bytes = CELLS * sizeof *window;
    MPI_Group world;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_excl(world, 1, &rank, &other);
    MPI_Group_free(&world);
    MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &local);
    MPI_Win_allocate((MPI_Aint)bytes, sizeof *window, MPI_INFO_NULL, MPI_COMM_WORLD, &window, &win);
    for (int i = 0; i < CELLS; i++)
        window[i] = local[i] = 1;
    for (int i = 0; i < PICKS; i++) {
        picks[i] = 20 * i + i * i % 19;
        places[i] = 3 * i + i * i % 101 % 3;
    }
    connect_ranks();
}

int main(int argc, char **argv)
{
    int ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2) {
        fputs("steps needs two ranks\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    set_up();
    if (rank == 0)
        printf("%-16s %9s %9s %6s\n", "step", "bare", "MPI", "ratio");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (argc < 2 || strncmp(rows[i].name, argv[1], strlen(argv[1])) == 0)
            measure(&rows[i]);
    MPI_Win_free(&win);
    MPI_Free_mem(local);
    MPI_Group_free(&other);
    MPI_Finalize();
    return 0;
}
