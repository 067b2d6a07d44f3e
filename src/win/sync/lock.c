/* Passive epochs: who may lock and unlock what, and when. */
#include "win/sync/sync.h"

#include "base/spin.h"

static int check_may_lock(const weft_win *win, const char *action)
{
    if (win->hints.no_locks)
        return wf_fail(WEFT_ERR_SYNC, "cannot %s a window that has the hint no_locks", action);
    return wf_check_no_epoch(win, action);
}

static void forget_lock(weft_win *win, int rank)
{
    wf_state_change(&win->targets[rank], 0, WF_LOCKED | WF_EXCLUSIVE | WF_OPEN | WF_HELD);
    if (!--win->locks)
        wf_epoch_set(win, WF_EPOCH_NONE, 0);
}

static int lock(weft_win *win, enum weft_lock kind, int rank, int asserts)
{
    struct wf_target *target = &win->targets[rank];
    int error;

    if (win->epoch != WF_EPOCH_LOCK && (error = check_may_lock(win, "lock")))
        return error;
    if (wf_state(target) & WF_LOCKED)
        return wf_fail(WEFT_ERR_SYNC, "this rank has locked rank %d already", rank);
    wf_epoch_set(win, WF_EPOCH_LOCK, 0);
    win->locks++;
    /* Another window's traffic may have left it dirty, and a flush would then wait for the lock. */
    wf_state_change(target,
                    WF_LOCKED | (kind == WEFT_LOCK_EXCLUSIVE ? WF_EXCLUSIVE : 0) |
                        (asserts & WEFT_MODE_NOCHECK ? WF_OPEN : 0),
                    WF_DIRTY);
    error = asserts & WEFT_MODE_NOCHECK ? WEFT_OK : wf_lock_begin(win, rank);
    if (error)
        forget_lock(win, rank);
    return error;
}

int weft_win_lock(weft_win *win, enum weft_lock kind, int rank, int asserts)
{
    int error;

    if ((error = wf_check_rank(win, rank)) ||
        (error = wf_check_asserts(asserts, WEFT_MODE_NOCHECK, "a lock")))
        return error;
    if (kind != WEFT_LOCK_EXCLUSIVE && kind != WEFT_LOCK_SHARED)
        return wf_fail(WEFT_ERR_LOCKTYPE, "lock type %d is neither shared nor exclusive",
                       (int)kind);
    if (rank == WEFT_PROC_NULL)
        return WEFT_OK;
    wf_enter();
    error = lock(win, kind, rank, asserts);
    wf_leave();
    return error;
}

int weft_win_unlock(weft_win *win, int rank)
{
    int error = wf_check_rank(win, rank);

    if (error || rank == WEFT_PROC_NULL)
        return error;
    wf_enter();
    if (wf_state(&win->targets[rank]) & WF_LOCKED) {
        error = wf_lock_release(win, rank);
        forget_lock(win, rank);
    } else {
        error = wf_fail(WEFT_ERR_SYNC, "this rank holds no lock of its own on rank %d", rank);
    }
    wf_leave();
    return error ? error : wf_tick(win);
}

static int unlock_all(weft_win *win)
{
    int error = wf_flush_listed(win, WF_FLUSH_ALL);

    wf_full_fence();
    for (int i = 0; i < win->accessed.count; i++) {
        int rank = win->accessed.at[i], result = wf_lock_release(win, rank);

        wf_state_change(&win->targets[rank], 0, WF_OPEN | WF_HELD);
        error = result ? result : error;
    }
    win->accessed.count = 0;
    wf_epoch_set(win, WF_EPOCH_NONE, 0);
    return error;
}

/* Near ranks are locked now, since loads and stores may follow; far ones when first reached. */
static int lock_all(weft_win *win, int asserts)
{
    int error = check_may_lock(win, "lock_all");

    if (error)
        return error;
    wf_epoch_set(win, WF_EPOCH_LOCK_ALL, WF_LOCKED | (asserts & WEFT_MODE_NOCHECK ? WF_OPEN : 0));
    if (asserts & WEFT_MODE_NOCHECK)
        return WEFT_OK;
    error = wf_deferred_settle();
    for (int i = 0; i < win->near.count && !error; i++)
        error = wf_lock_acquire(win, win->near.at[i]);
    if (error)
        unlock_all(win);
    return error;
}

int weft_win_lock_all(weft_win *win, int asserts)
{
    int error;

    if ((error = wf_check_window(win)) ||
        (error = wf_check_asserts(asserts, WEFT_MODE_NOCHECK, "lock_all")))
        return error;
    wf_enter();
    error = lock_all(win, asserts);
    wf_leave();
    return error;
}

int weft_win_unlock_all(weft_win *win)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    wf_enter();
    error = win->epoch == WF_EPOCH_LOCK_ALL
                ? unlock_all(win)
                : wf_fail(WEFT_ERR_SYNC, "there is no lock_all to unlock");
    wf_leave();
    return error ? error : wf_tick(win);
}
