/* The barrier under a fence, a native team's collectives and the freeing of a window. */
#include "win/sync/sync.h"

static int await_round(weft_win *win, enum wf_signal round, int from)
{
    struct wf_wait wait = {0};
    int error = WEFT_OK;

    while (!error && !wf_signalled(win, round, win->barriers)) {
        int dead = atomic_load_explicit(&win->control->dead, memory_order_relaxed);

        error = dead ? wf_fail_death(win, dead) : wf_watch(win, &wait, &from, 1);
    }
    return error;
}

/* By dissemination: each round doubles the ranks that this one has heard from. */
int wf_barrier_with(weft_win *win, enum wf_barrier_kind kind,
                    int (*before)(weft_win *win, int to, int distance, void *context),
                    void *context)
{
    enum wf_signal round = WF_SIGNAL_ROUND;
    int error = WEFT_OK;

    win->barriers++;
    for (int distance = 1; distance < win->ranks && !error; distance *= 2, round++) {
        int to = (win->rank + distance) % win->ranks;

        if (before)
            error = before(win, to, distance, context);
        if (!error)
            error = wf_signal_send(win, to, round, kind == WF_BARRIER_LAST);
        if (!error)
            error = await_round(win, round, (win->rank + win->ranks - distance) % win->ranks);
        else if (wf_peer_of(win, to)->error)
            error = wf_check_ranks(win, win->control, &to, 1);
    }
    return error;
}

int wf_barrier(weft_win *win, enum wf_barrier_kind kind)
{
    return wf_barrier_with(win, kind, NULL, NULL);
}
