/*
 * A rank dies, and every other makes a call that needs it. Each must get an error while all of them
 * stay alive, must still reach the others, and must be able to free the window.
 */
#include "scene.h"

enum need { FENCE, POST, COMPLETE, NOTIFICATION, ITS_LOCK, ITS_LOCK_ALL, ITS_MEMORY, NEEDS };

#define LOST(call) REFUSED(call, WEFT_ERR_PEER, "rank")

/* An error may come from the call or from the flush. Mapped memory outlives its owner. */
static void get_from(const struct stage *stage, int rank)
{
    weft_win *win = stage->window.win;
    int64_t *result = record_new(stage, -1);
    int error;

    OK(weft_win_lock(win, WEFT_LOCK_SHARED, rank, WEFT_MODE_NOCHECK));
    error = weft_get(win, RECORD(stage, result, rank, 0));
    if (!error)
        error = weft_win_flush(win, rank);
    if (job.ranks[rank].is_dead && (error || job.ranks[rank].host != self->rank->host)) {
        LOST(error);
        weft_win_unlock(win, rank);
        return;
    }
    OK(error);
    OK(weft_win_unlock(win, rank));
    record_check(stage, result, 0);
}

static void need_victim(const struct stage *stage, enum need need, int victim, int target)
{
    weft_win *win = stage->window.win;
    int error;

    switch (need) {
    case FENCE:
        LOST(weft_win_fence(win, WEFT_MODE_NOSUCCEED));
        break;
    case POST:
        error = weft_win_start(win, &victim, 1, 0);
        LOST(error ? error : weft_win_complete(win));
        break;
    case COMPLETE:
        error = weft_win_post(win, &victim, 1, 0);
        LOST(error ? error : weft_win_wait(win));
        break;
    case NOTIFICATION:
        LOST(draw(2) ? weft_win_wait_notify_value(win, 0, 1, NULL) : await_threshold(win, 0, 1));
        break;
    case ITS_LOCK:
        LOST(draw(3)
                 ? weft_win_lock(win, draw(2) ? WEFT_LOCK_SHARED : WEFT_LOCK_EXCLUSIVE, target, 0)
                 : weft_win_lock_all(win, 0));
        break;
    case ITS_LOCK_ALL:
        LOST(weft_win_lock(win, WEFT_LOCK_EXCLUSIVE, target, 0));
        break;
    default:
        get_from(stage, victim);
    }
}

void play_death(struct scene *scene)
{
    struct stage stage;

    stage_open(&stage, scene, 1, sizeof(int));
    weft_win *win = stage.window.win;
    const int victim = (int)agree_below(&stage, ranks), target = (int)agree_below(&stage, ranks);
    const enum need need = (enum need)agree_below(&stage, NEEDS);
    int *done = scene->truth;

    if (need == NOTIFICATION)
        OK(weft_win_set_num_notify(win, 1));
    if (me == victim && need == ITS_LOCK)
        OK(weft_win_lock(win, WEFT_LOCK_EXCLUSIVE, target, 0));
    if (me == victim && need == ITS_LOCK_ALL)
        OK(weft_win_lock_all(win, 0));
    host_barrier();
    if (me == victim) {
        dawdle();
        rank_kill(self->rank);
    }
    while (need == ITS_MEMORY && !job.has_death)
        host_idle();
    note("need %d of rank %d, which dies, with target %d", need, victim, target);
    need_victim(&stage, need, victim, target);
    note("reaching a survivor");
    if (next_rank() != victim)
        get_from(&stage, next_rank());
    for (++*done; *done < ranks - 1;)
        host_idle();
    note("freeing a window that has lost a rank");
    LOST(weft_win_free(win));
    self->rank->expects_errors = true;
}
