/*
 * A stencil whose halo exchange is two notified puts and one wait: no packing, no fence, and no
 * message back. The ranks form a ring, and each has a strip of a periodic grid. Each checks its
 * strip against the whole grid, computed alone.
 *
 *   cc halo.c $(pkg-config --cflags --libs weft) -o halo && mpirun -n 4 ./halo
 */
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

/* A strip has a ghost column on each side. */
enum { ROWS = 256, COLUMNS = 30, PITCH = COLUMNS + 2, CELLS = ROWS * PITCH, STEPS = 50 };

static void check(int status)
{
    if (status != WEFT_OK) {
        fprintf(stderr, "halo: %s\n", weft_last_error());
        exit(EXIT_FAILURE);
    }
}

static void begin(double *strip, int rank)
{
    for (int row = 0; row < ROWS; row++)
        for (int cell = row * PITCH + 1; cell <= row * PITCH + COLUMNS; cell++)
            strip[cell] = (rank * CELLS + cell) % 101;
}

static void sweep(double *to, const double *from)
{
    for (int row = 0; row < ROWS; row++) {
        const int up = (row + ROWS - 1) % ROWS * PITCH, down = (row + 1) % ROWS * PITCH;

        for (int column = 1, cell = row * PITCH + 1; column <= COLUMNS; column++, cell++)
            to[cell] =
                (from[cell - 1] + from[cell + 1] + from[up + column] + from[down + column]) / 4;
    }
}

/*
 * The window holds two strips, which are used in turn, and each has a counter. A neighbour may be
 * one step ahead, and then writes to the other one. It cannot be two ahead without this rank's
 * data.
 */
static void run(weft_win *win, double (*strips)[CELLS], int left, int right)
{
    weft_type *column;

    check(weft_type_vector(ROWS, 1, PITCH, WEFT_DOUBLE, &column));
    check(weft_type_commit(column));
    check(weft_win_set_num_notify(win, 2));
    check(weft_win_lock_all(win, 0));
    for (int step = 0; step < STEPS; step++) {
        const int now = step % 2, start = now * CELLS, arrivals = 2 * (step / 2 + 1);

        check(weft_put_notify(win, &strips[now][1], 1, column, left, start + COLUMNS + 1, 1, column,
                              now));
        check(weft_put_notify(win, &strips[now][COLUMNS], 1, column, right, start, 1, column, now));
        check(weft_win_flush_local_all(win));
        check(weft_win_wait_notify_value(win, now, arrivals, NULL));
        sweep(strips[!now], strips[now]);
    }
    check(weft_win_unlock_all(win));
    weft_type_free(column);
}

static int count_wrong(const double *strip, int rank, int size)
{
    double(*all)[2][CELLS] = calloc((size_t)size, sizeof *all);
    int wrong = 0;

    if (!all)
        return CELLS;
    for (int r = 0; r < size; r++)
        begin(all[r][0], r);
    for (int step = 0, now = 0; step < STEPS; step++, now = !now) {
        for (int r = 0; r < size; r++) {
            for (int cell = 0; cell < CELLS; cell += PITCH) {
                all[r][now][cell] = all[(r + size - 1) % size][now][cell + COLUMNS];
                all[r][now][cell + COLUMNS + 1] = all[(r + 1) % size][now][cell + 1];
            }
            sweep(all[r][!now], all[r][now]);
        }
    }
    for (int cell = 0; cell < CELLS; cell++)
        wrong += cell % PITCH >= 1 && cell % PITCH <= COLUMNS &&
                 strip[cell] != all[rank][STEPS % 2][cell];
    free(all);
    return wrong;
}

int main(void)
{
    double(*strips)[CELLS];
    weft_team *world;
    weft_win *win;
    void *base;
    int rank, size, wrong;

    check(weft_init(NULL));
    check(weft_team_world(&world));
    rank = weft_team_rank(world);
    size = weft_team_size(world);
    check(weft_win_allocate(world, 2 * sizeof *strips, sizeof(double), NULL, &base, &win));
    strips = base;
    begin(strips[0], rank);

    run(win, strips, (rank + size - 1) % size, (rank + 1) % size);
    wrong = count_wrong(strips[STEPS % 2], rank, size);
    printf("rank %d of %d: %d steps, %d cells wrong\n", rank, size, STEPS, wrong);

    check(weft_win_free(win));
    check(weft_team_free(world));
    check(weft_finalize());
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
