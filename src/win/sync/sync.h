/*
 * Epochs and flushes. Unless said, calls here are with the worker's lock.
 *
 * A rank has at most one kind of access epoch on a window. An operation goes ahead once its target
 * is WF_OPEN, by its own state or by the state that the epoch gives to all:
 *
 *   Epoch     Begins with  A target is open                       Ends with
 *   FENCE     a fence      at once                                the next fence
 *   START     a start      once its post has come                 the complete
 *   LOCK      a lock       once its lock is held                  the last unlock
 *   LOCK_ALL  a lock_all   once that is held                      the unlock_all
 *
 * A fence epoch without an operation gives way to any other. An exposure epoch, from a post to its
 * wait, may overlap any of them but a fence's.
 *
 * - A target is WF_DIRTY from the moment that an operation is issued until a flush has found all of
 *   its operations delivered. Every dirty target is in the window's list.
 * - Whatever ends an epoch first delivers the posts. Messages it either confirms too, or follows
 *   with a signal or an unlock on the same link, which cannot overtake them. A signal may leave
 *   before the replies have come, unless their results lie in a window. It then counts only once
 *   the target has read them all.
 * - A target counts an origin's complete only after its own post, so it counts the completes of
 *   one epoch at a time. ahead.c says what may be sent before that.
 */
#ifndef WF_WIN_SYNC_SYNC_H
#define WF_WIN_SYNC_SYNC_H

#include "win/scheme/scheme.h"

/* Starts a call, which is named as in MPI but for the prefix. */
static inline void wf_call_begin(weft_win *win, const char *name)
{
    wf_enter(wf_worker_of(win), (struct wf_call){name, win});
}

static inline int wf_call_end(const weft_win *win, int result)
{
    wf_leave(wf_worker_of(win));
    return result;
}

/* epoch.c. `action` completes "cannot ...". */
int wf_check_no_epoch(const weft_win *win, const char *action);
int wf_fail_asserts(int asserts, const char *call) __attribute__((cold));

static inline int wf_check_asserts(int asserts, int allowed, const char *call)
{
    return WF_UNLIKELY(asserts & ~allowed) ? wf_fail_asserts(asserts, call) : WEFT_OK;
}

/* `open` is the state that it gives to every target. */
static inline void wf_epoch_set(weft_win *win, enum wf_epoch_kind kind, uint32_t open)
{
    win->epoch.kind = kind;
    atomic_store_explicit(&win->epoch.open, open, memory_order_release);
    atomic_store_explicit(&win->epoch.passive, kind >= WF_EPOCH_LOCK, memory_order_relaxed);
}

/* Needs no lock. Opens a fence's epoch for its first operation; false if there is none to open. */
static inline bool wf_fence_open(weft_win *win)
{
    uint32_t open = atomic_load_explicit(&win->epoch.open, memory_order_relaxed);

    return open == WF_AWAITED && atomic_compare_exchange_strong(&win->epoch.open, &open, WF_OPEN);
}

/* Waits for the target's post, or for another thread's lock, so that it becomes WF_OPEN. */
int wf_epoch_open(weft_win *win, struct wf_target *target);

/* Waits while another thread is waiting for this target's lock. */
void wf_await_locker(const weft_win *win, struct wf_target *target);

/* signal.c. A signal arrives after the messages that were sent before it. */
int wf_signal_send(weft_win *win, int rank, enum wf_signal signal, enum wf_outlook outlook,
                   bool confirm);
int wf_signal_serve(weft_win *win, struct wf_peer *peer, const struct wf_short *message);

/* Whether a post has come from the target. The second also takes it. */
bool wf_signal_has_post(weft_win *win, const struct wf_target *target);
bool wf_signal_take_post(weft_win *win, struct wf_target *target);

/* pscw.c */
bool wf_is_exposing(const weft_win *win);
int wf_check_not_exposing(const weft_win *win, const char *action);
bool wf_awaits_complete(const weft_win *win, int rank);
void wf_note_complete(weft_win *win, int rank);
void wf_pscw_drop(weft_win *win);

/* ahead.c. Whether the target's post is awaited, and messages need not wait for it. */
bool wf_may_go_ahead(weft_win *win, struct wf_target *target);

/* After that, reserves room at the target for an operation, or with null for the complete. */
bool wf_go_ahead(weft_win *win, struct wf_target *target, const struct wf_access *access);
void wf_end_ahead(const weft_win *win, const struct wf_target *target);

/* Before the post to `rank` is sent. */
int wf_apply_early(weft_win *win, int rank);

/* Whether a count of signals has reached `wanted`. */
static inline bool wf_signalled(const weft_win *win, enum wf_signal signal, uint32_t wanted)
{
    return (int32_t)(atomic_load(&win->control->signals[signal]) - wanted) >= 0;
}

/* barrier.c */
enum wf_barrier_kind {
    WF_BARRIER_PLAIN,
    WF_BARRIER_FENCE, /* Another may follow at once, and share a message with it. */
    WF_BARRIER_LAST,  /* the process may exit next, so its signals are confirmed before that */
};

/* Sends what a leader's signal covers, to the leader of the host that lies `distance` ahead. */
typedef int wf_before_signal(weft_win *win, int to, int distance, void *context);

/* `before` may be null. */
int wf_barrier(weft_win *win, enum wf_barrier_kind kind, wf_before_signal *before, void *context);

/* Takes a question about where this rank is, or the answer to one of its own. */
int wf_barrier_serve(weft_win *win, struct wf_peer *peer, enum wf_signal signal, int64_t value);

/* gather.c */
int wf_gather_serve(const weft_win *win, const struct wf_short *message);
int wf_allreduce_max(weft_win *win, int64_t *values, size_t count);

/* Gives each host every rank's row, by position, in `gathered`. All must have set that already. */
int wf_gather_rows(weft_win *win, const void *mine, int64_t row);

/* For a team's window. The first leaves the rows in its segment, until the next such call. */
int wf_gather_to_board(weft_win *win, const void *mine, int64_t bytes);
int wf_allgather(weft_win *win, const void *mine, char *all, int64_t bytes);

/* flush.c */
int wf_tick_progress(weft_win *win);

/* Without the lock. Ends each call that need not wait but that a program may spin on. Returns 0. */
static inline int wf_tick(weft_win *win)
{
    atomic_uint *countdown = &win->until_progress;
    unsigned left = atomic_load_explicit(countdown, memory_order_relaxed);

    /* A get from mapped memory is complete: no later access may pass its loads. */
    atomic_thread_fence(memory_order_acquire);
    if (WF_UNLIKELY(!left))
        return wf_tick_progress(win);
    atomic_store_explicit(countdown, left - 1, memory_order_relaxed);
    return WEFT_OK;
}

enum wf_flush {
    WF_FLUSH_BUFFERS, /* the caller's buffers are free */
    WF_FLUSH_SENT,    /* as the next, but a few replies may still be on their way */
    WF_FLUSH_POSTS,   /* all is delivered but messages, which a signal or an unlock will follow */
    WF_FLUSH_ALL,
};

/* The last also reports an operation that has failed by itself, after its call had returned. */
int wf_flush(weft_win *win, struct wf_target *target, enum wf_flush depth);
int wf_deliver_listed(weft_win *win, enum wf_flush depth);
int wf_flush_listed(weft_win *win, enum wf_flush depth);

/* The caller has been told that its operations are locally complete, so later updates follow. */
void wf_note_released(struct wf_target *target);

#endif
