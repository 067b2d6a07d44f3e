/*
 * A get that has failed leaves its buffer alone, even if its target accepts the connection later.
 * Run with WEFT_SHM=0 and a short WEFT_TIMEOUT, on 8 ranks: no barrier then joins 0 and STOPPED.
 */
#include "../rma/cues.h"

enum { CELLS = 1 << 14, STOPPED = 3 };

/* Rank 0 returns last, and has talked only to its neighbours. */
static void go_round(void)
{
    if (me)
        hear(me - 1);
    tell(next_rank());
    if (!me)
        hear(ranks - 1);
}

int main(void)
{
    int64_t *buffer = cells_of(CELLS, -1);

    start();
    cues_open();
    const struct window window = window_open(8 * CELLS, NULL);
    OK(weft_win_lock_all(window.win, WEFT_MODE_NOCHECK));
    barrier();
    go_round();
    if (me == 0) {
        stop_rank(STOPPED);
        OK(weft_get(window.win, buffer, CELLS, WEFT_INT64, STOPPED, cell_at(&window, STOPPED, 0),
                    CELLS, WEFT_INT64));
        EQUAL(weft_win_flush(window.win, STOPPED), WEFT_ERR_PEER);
        continue_rank(STOPPED);
        for (int i = 0; i < 300; i++, weft_progress())
            sleep_ms(1);
        for (int i = 0; i < CELLS; i++)
            EQUAL(buffer[i], -1);
    }
    go_round();
    weft_finalize();
    free(buffer);
    return 0;
}
