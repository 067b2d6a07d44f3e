/* Run with WEFT_SHM=0 and WEFT_CONNECTIONS=2, on many more ranks than that. */
#include "../rma/cues.h"

#include <sys/socket.h>

enum { BUDGET = 2, LONG_CELLS = 3000 };

static int count_sockets(void)
{
    int count = 0;

    for (int file = 0; file < 1024; file++) {
        struct sockaddr_storage peer = {0};

        count += !getpeername(file, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) &&
                 peer.ss_family != AF_UNIX;
    }
    return count;
}

/* Replacements from one origin keep their order, so each must fetch the one before. */
static void visit(const struct window *window, int rank, int64_t round)
{
    int64_t *data = cells_of(LONG_CELLS, round), old[2];
    const int64_t first = cell_at(window, rank, me * (1 + LONG_CELLS)), mark = -round;

    OK(weft_put(window->win, data, LONG_CELLS, WEFT_INT64, rank, first + 8, LONG_CELLS,
                WEFT_INT64));
    OK(weft_fetch_and_op(window->win, &mark, old, WEFT_INT64, rank, first, WEFT_OP_REPLACE));
    OK(weft_fetch_and_op(window->win, &round, old + 1, WEFT_INT64, rank, first, WEFT_OP_REPLACE));
    OK(weft_win_flush(window->win, rank));
    EQUAL(old[0], round - 1);
    EQUAL(old[1], mark);
    EQUAL(cell_get(window, rank, me * (1 + LONG_CELLS) + LONG_CELLS), round);
    free(data);
}

static struct window open_window(void)
{
    struct window window = window_open(8 * (int64_t)ranks * (1 + LONG_CELLS), NULL);

    OK(weft_win_lock_all(window.win, WEFT_MODE_NOCHECK));
    return window;
}

static void close_window(struct window *window)
{
    OK(weft_win_unlock_all(window->win));
    window_close(window);
}

/* In odd rounds all go to one rank at a time, and in even ones each pair calls each other. */
static void all_reach_all(void)
{
    enum { LAUNCHERS = 1 };
    struct window window = open_window();

    for (int64_t round = 1; round <= 1 + scaled(20); round++)
        for (int step = 0; step < ranks; step++)
            visit(&window, round % 2 ? step : (ranks + step - me) % ranks, round);
    barrier();
    /* A slow peer may have drawn an extra one, which closes again. */
    note("waiting for its sockets to close");
    for (; count_sockets() > BUDGET + LAUNCHERS; weft_progress())
        sleep_ms(1);
    close_window(&window);
}

/* All of rank 0's connections go to ranks that cannot agree to close them. */
static void stopped_ranks_hold_up_no_other(void)
{
    const int healthy = 2 * BUDGET;

    CHECK(ranks >= healthy + BUDGET + 1, "too few ranks");
    cues_open();
    struct window window = open_window();
    barrier();
    if (me == 0) {
        for (int rank = 1; rank < healthy; rank++) {
            visit(&window, rank, 1);
            stop_rank(rank);
        }
        for (int64_t round = 1; round <= 3; round++)
            for (int rank = healthy; rank < ranks; rank++)
                visit(&window, rank, round);
        for (int rank = 1; rank < healthy; rank++)
            continue_rank(rank);
        for (int rank = 1; rank < healthy; rank++)
            visit(&window, rank, 2);
    }
    close_window(&window);
    cues_close();
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {ONCE(all_reach_all), ONCE(stopped_ranks_hold_up_no_other)};

    return run_tests(argc, argv, tests, COUNT(tests));
}
