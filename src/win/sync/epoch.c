/* The rules that all kinds of epoch share, and the fence. */
#include "win/sync/sync.h"

int wf_fail_asserts(int asserts, const char *call)
{
    return wf_fail(WEFT_ERR_ASSERT, "%s does not take the assertions 0x%x", call,
                   (unsigned)asserts);
}

static bool fence_is_idle(const weft_win *win)
{
    return atomic_load_explicit(&win->epoch.open, memory_order_relaxed) == WF_AWAITED;
}

int wf_check_no_epoch(const weft_win *win, const char *action)
{
    static const char *const unfinished[] = {
        [WF_EPOCH_FENCE] = "operations await a fence",
        [WF_EPOCH_START] = "a start awaits its complete",
        [WF_EPOCH_LOCK] = "a lock awaits its unlock",
        [WF_EPOCH_LOCK_ALL] = "a lock_all awaits its unlock_all",
    };

    if (win->epoch.kind == WF_EPOCH_NONE || fence_is_idle(win))
        return WEFT_OK;
    return wf_fail(WEFT_ERR_SYNC, "cannot %s while %s", action, unfinished[win->epoch.kind]);
}

static int await_post(weft_win *win, struct wf_target *target)
{
    struct wf_wait wait = wf_window_wait(win);
    int result = WEFT_OK;

    /* Another thread may be waiting too, and take the post first. */
    while (result >= 0 && (wf_state(target) & WF_AWAITED)) {
        if (wf_signal_take_post(win, target))
            wf_state_change(target, WF_OPEN, WF_AWAITED);
        else if ((result = wf_watch(win, &wait, &target->rank, 1)) == WF_AGAIN)
            wf_wait_tell(wf_worker_of(win), &wait, "the post of rank %d%s",
                         target->peer->contact->world_rank, wf_health_remark(target->peer));
    }
    return result < 0 ? result : WEFT_OK;
}

void wf_await_locker(const weft_win *win, struct wf_target *target)
{
    struct wf_wait wait = {0};

    while (win->epoch.kind == WF_EPOCH_LOCK && (wf_state(target) & WF_AWAITED))
        wf_wait_turn(wf_worker_of(win), &wait);
}

int wf_epoch_open(weft_win *win, struct wf_target *target)
{
    if (win->epoch.kind == WF_EPOCH_START)
        return await_post(win, target);
    if (win->epoch.kind == WF_EPOCH_FENCE) {
        wf_fence_open(win);
        return WEFT_OK;
    }
    wf_await_locker(win, target);
    if (wf_state(target) & WF_OPEN)
        return WEFT_OK;
    return wf_fail(WEFT_ERR_SYNC, "another thread has begun or ended the epoch on rank %d",
                   target->rank);
}

static int fence(weft_win *win, int asserts)
{
    const int idle = WEFT_MODE_NOPRECEDE | WEFT_MODE_NOSUCCEED;
    /* Between two ranks the signal follows the data down one link, so nothing need confirm it. */
    int error = wf_deliver_listed(win, win->ranks == 2 ? WF_FLUSH_SENT : WF_FLUSH_ALL);

    /* Others will wait for this rank in the barrier that it is about to skip. */
    for (struct wf_target *target = error ? win->unflushed.listed : NULL;
         target && !wf_check_ranks(win, &target->rank, 1);)
        target = target->next_listed;
    /* Programs order their loads and stores on a shared window by fences, whatever they assert. */
    if (!error && ((asserts & idle) != idle || win->flavor == WF_FLAVOR_SHARED))
        error = wf_barrier(win, asserts & WEFT_MODE_NOSUCCEED ? WF_BARRIER_PLAIN : WF_BARRIER_FENCE,
                           NULL, NULL);
    if (!error && win->ranks == 2)
        error = wf_deliver_listed(win, WF_FLUSH_POSTS);
    if (error || (asserts & WEFT_MODE_NOSUCCEED))
        wf_epoch_set(win, WF_EPOCH_NONE, 0);
    else
        wf_epoch_set(win, WF_EPOCH_FENCE, WF_AWAITED);
    return wf_window_take_fault(win, error);
}

int weft_win_fence(weft_win *win, int asserts)
{
    const int allowed =
        WEFT_MODE_NOPRECEDE | WEFT_MODE_NOSUCCEED | WEFT_MODE_NOPUT | WEFT_MODE_NOSTORE;
    int error;

    if ((error = wf_check_window(win)) || (error = wf_check_asserts(asserts, allowed, "a fence")))
        return error;
    wf_call_begin(win, "Win_fence");
    if (win->epoch.kind != WF_EPOCH_FENCE)
        error = wf_check_no_epoch(win, "fence");
    if (!error && !(error = wf_check_not_exposing(win, "fence")))
        error = fence(win, asserts);
    return wf_call_end(win, error);
}
