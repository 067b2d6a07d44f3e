/* A wait that any rank could end must find each death, and none that has not happened. */
#include "scene.h"

/*
 * One rank waits for a notification, and all others stay outside Weft. One of those dies, and
 * another may be stopped. The wait must end, wherever they stand.
 */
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

struct leaving {
    struct stage stage;
    weft_request *request;
    bool is_stopped;
};

static void leave_or_wait(void *argument, int thread)
{
    struct leaving *leaving = argument;

    if (thread == 0) {
        compute(leaving->is_stopped ? 0 : 2 * WF_MILLISECOND);
        stage_close(&leaving->stage);
    } else if (thread == 1) {
        REFUSED(weft_request_wait(&leaving->request), WEFT_ERR_WIN, "freed");
    } else {
        compute(WF_MILLISECOND);
        rank_stop(self->rank, now + 2 * WF_SECOND);
    }
}

/*
 * Threads wait for a threshold while the window is freed. One rank is stopped inside that call, so
 * some finish it and end while others are still in it.
 */
void play_early_leavers(struct scene *scene)
{
    struct leaving leaving;

    stage_open(&leaving.stage, scene, 1, 0);
    leaving.is_stopped = agree_below(&leaving.stage, ranks) == me;
    OK(weft_win_set_num_notify(leaving.stage.window.win, 1));
    OK(weft_win_notify_threshold(leaving.stage.window.win, 0, 1, &leaving.request));
    host_barrier();
    run_threads(leaving.is_stopped ? 3 : 2, leave_or_wait, &leaving);
}
