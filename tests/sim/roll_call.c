/*
 * One rank waits for a notification, and all others stay outside Weft. One of those dies, and
 * another may be stopped. The wait must end, wherever they stand.
 */
#include "scene.h"

void play_lone_waiter(struct scene *scene)
{
    struct stage stage;

    stage_open(&stage, scene, 1, sizeof(bool));
    weft_win *win = stage.window.win;
    const int waiter = (int)agree_below(&stage, ranks), stopped = (int)agree_below(&stage, ranks);
    const int victim = (waiter + 1 + (int)agree_below(&stage, ranks - 1)) % ranks;
    bool *is_over = scene->truth;

    OK(weft_win_set_num_notify(win, 1));
    host_barrier();
    note("a lone wait of rank %d, while rank %d dies", waiter, victim);
    if (me == victim) {
        compute(draw_scale(8 * WF_SECOND));
        rank_kill(self->rank);
    } else if (me == waiter) {
        REFUSED(weft_win_wait_notify_value(win, 0, 1, NULL), WEFT_ERR_PEER, "rank");
        *is_over = true;
        if (stopped != waiter && stopped != victim)
            rank_resume(&job.ranks[stopped]);
    } else if (me == stopped && !*is_over) {
        rank_stop(self->rank, NEVER);
    }
    while (!*is_over)
        host_idle();
    REFUSED(weft_win_free(win), WEFT_ERR_PEER, "rank");
    self->rank->expects_errors = true;
}
