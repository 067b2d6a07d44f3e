/* Passive epochs: who may lock and unlock what, and when. */
#include "win/sync/sync.h"

#include "base/spin.h"

/* The hint speaks of a rank's own memory, so it forbids other locks only if every rank gave it. */
static int check_may_lock(const weft_win *win, int rank, const char *action)
{
    if (WF_UNLIKELY(win->hints.no_locks) && (win->hints.nobody_locks || rank == win->rank))
        return wf_fail(WEFT_ERR_SYNC, "cannot %s a window that has the hint no_locks", action);
    return win->epoch.kind == WF_EPOCH_LOCK && rank >= 0 ? WEFT_OK : wf_check_no_epoch(win, action);
}

static void forget_lock(weft_win *win, struct wf_target *target)
{
    wf_state_change(target, 0, WF_LOCKED | WF_AWAITED | WF_EXCLUSIVE | WF_OPEN | WF_HELD);
    if (!--win->epoch.locks)
        wf_epoch_set(win, WF_EPOCH_NONE, 0);
}

static int lock(weft_win *win, enum weft_lock kind, int rank, int asserts)
{
    struct wf_target *target = wf_target_of(win, rank);
    int error = target ? check_may_lock(win, rank, "lock") : WEFT_ERR_NOMEM;

    if (error)
        return error;
    if (wf_state(target) & WF_LOCKED)
        return wf_fail(WEFT_ERR_SYNC, "this rank has locked rank %d already", rank);
    wf_epoch_set(win, WF_EPOCH_LOCK, 0);
    win->epoch.locks++;
    /* Another window's traffic may have left it dirty, and a flush would then wait for the lock. */
    wf_state_change(target,
                    WF_LOCKED | (kind == WEFT_LOCK_EXCLUSIVE ? WF_EXCLUSIVE : 0) |
                        (asserts & WEFT_MODE_NOCHECK ? WF_OPEN : WF_AWAITED),
                    WF_DIRTY | WF_UNORDERED);
    if (asserts & WEFT_MODE_NOCHECK)
        return WEFT_OK;
    if ((error = win->locks->ops->acquire(win, target)))
        forget_lock(win, target);
    else
        wf_state_change(target, WF_OPEN | WF_HELD, WF_AWAITED);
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
    wf_call_begin(win, "Win_lock");
    return wf_call_end(win, lock(win, kind, rank, asserts));
}

static WF_NOINLINE int flush_and_release(weft_win *win, struct wf_target *target)
{
    bool unconfirmed;
    int error, result = WEFT_OK;

    wf_await_locker(win, target);
    unconfirmed = win->locks->ops->confirms_messages &&
                  (wf_state(target) & (WF_HELD | WF_NEAR | WF_DIRTY)) == (WF_HELD | WF_DIRTY);
    error = wf_flush(win, target, unconfirmed ? WF_FLUSH_POSTS : WF_FLUSH_ALL);
    wf_full_fence();
    if (wf_state(target) & WF_HELD)
        result = win->locks->ops->release(win, target, unconfirmed);
    return wf_window_take_fault(win, error ? error : result);
}

int weft_win_unlock(weft_win *win, int rank)
{
    int error = wf_check_rank(win, rank);
    struct wf_target *target;
    uint32_t state;

    if (error || rank == WEFT_PROC_NULL)
        return error;
    wf_call_begin(win, "Win_unlock");
    target = wf_target_find(win, rank);
    state = target ? wf_state(target) : 0;
    if (!(state & WF_LOCKED))
        return wf_call_end(
            win, wf_fail(WEFT_ERR_SYNC, "this rank holds no lock of its own on rank %d", rank));
    error = (state & (WF_NEAR | WF_HELD | WF_DIRTY)) == (WF_NEAR | WF_HELD)
                ? win->locks->ops->release(win, target, false)
                : flush_and_release(win, target);
    forget_lock(win, target);
    return wf_call_end(win, error) ? error : wf_tick(win);
}

static int lock_all(weft_win *win, int asserts)
{
    int error = check_may_lock(win, WEFT_PROC_NULL, "lock_all");

    if (error)
        return error;
    wf_epoch_set(win, WF_EPOCH_LOCK_ALL, WF_LOCKED);
    win->epoch.holds_all =
        !(asserts & WEFT_MODE_NOCHECK) && !(error = win->locks->ops->acquire_all(win));
    if (error)
        wf_epoch_set(win, WF_EPOCH_NONE, 0);
    else
        wf_epoch_set(win, WF_EPOCH_LOCK_ALL, WF_LOCKED | WF_OPEN);
    return error;
}

int weft_win_lock_all(weft_win *win, int asserts)
{
    int error;

    if ((error = wf_check_window(win)) ||
        (error = wf_check_asserts(asserts, WEFT_MODE_NOCHECK, "lock_all")))
        return error;
    wf_call_begin(win, "Win_lock_all");
    return wf_call_end(win, lock_all(win, asserts));
}

static int unlock_all(weft_win *win)
{
    int error, result = WEFT_OK;

    if (win->epoch.kind != WF_EPOCH_LOCK_ALL)
        return wf_fail(WEFT_ERR_SYNC, "there is no lock_all to unlock");
    error = wf_flush_listed(win, WF_FLUSH_ALL);
    wf_full_fence();
    if (win->epoch.holds_all)
        result = win->locks->ops->release_all(win);
    wf_epoch_set(win, WF_EPOCH_NONE, 0);
    return result ? result : error;
}

int weft_win_unlock_all(weft_win *win)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    wf_call_begin(win, "Win_unlock_all");
    error = wf_call_end(win, unlock_all(win));
    return error ? error : wf_tick(win);
}
