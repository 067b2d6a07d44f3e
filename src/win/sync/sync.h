/* What the files of this folder offer each other and the paths. All with the engine's lock. */
#ifndef WF_WIN_SYNC_SYNC_H
#define WF_WIN_SYNC_SYNC_H

#include "win/window.h"

/* epoch.c. `action` completes "cannot ...". */
int wf_check_no_epoch(const weft_win *win, const char *action);
int wf_check_not_exposing(const weft_win *win, const char *action);
int wf_fail_asserts(int asserts, const char *call) __attribute__((cold));

static inline int wf_check_asserts(int asserts, int allowed, const char *call)
{
    return WF_UNLIKELY(asserts & ~allowed) ? wf_fail_asserts(asserts, call) : WEFT_OK;
}

/* `open` is the state that it gives to every target. */
static inline void wf_epoch_set(weft_win *win, enum wf_epoch epoch, uint32_t open)
{
    win->epoch = epoch;
    atomic_store_explicit(&win->open, open, memory_order_release);
    atomic_store_explicit(&win->passive, epoch >= WF_EPOCH_LOCK, memory_order_relaxed);
}

/* Waits for what the epoch has put off, a lock or a post, so that the target becomes WF_OPEN. */
int wf_epoch_open(weft_win *win, int rank);

/* signal.c. A signal arrives after the messages that were sent before it. */
int wf_signal_send(weft_win *win, int rank, enum wf_signal signal, bool confirm);
int wf_signal_take(weft_win *win, const struct wf_short *message);

/* Whether a count of signals has reached `wanted`. */
static inline bool wf_signalled(const weft_win *win, enum wf_signal signal, uint32_t wanted)
{
    return (int32_t)(atomic_load(&win->control->signals[signal]) - wanted) >= 0;
}

/* Takes a post from `rank`, if one has come. */
bool wf_signal_take_post(weft_win *win, int rank);

/* barrier.c */
enum wf_barrier_kind {
    WF_BARRIER_PLAIN,
    WF_BARRIER_LAST, /* the process may exit next, so its signals are confirmed before that */
};

int wf_barrier(weft_win *win, enum wf_barrier_kind kind);

/* The same, with `before` called ahead of each signal, to send what that signal vouches for. */
int wf_barrier_with(weft_win *win, enum wf_barrier_kind kind,
                    int (*before)(weft_win *win, int to, int distance, void *context),
                    void *context);

/* death.c. The first death that `control` hears of stays. */
void wf_record_death(struct wf_control *control, int dead);

/* One turn of a wait for some ranks. Fails if one of them is dead. */
int wf_watch(weft_win *win, struct wf_wait *wait, const int *ranks, int count);

/* Checks on those ranks, and records a death in `control`. */
int wf_check_ranks(weft_win *win, struct wf_control *control, const int *ranks, int count);

/* The error for a death as wf_control records it. Passes the news on. */
int wf_fail_death(weft_win *win, int dead);

/* flush.c */
int wf_be_courteous(weft_win *win);

/* Without the lock. Ends each call that need not wait but that a program may spin on. Returns 0. */
static inline int wf_tick(weft_win *win)
{
    unsigned left = atomic_load_explicit(&win->until_courtesy, memory_order_relaxed);

    /* A get from mapped memory is complete: no later access may pass its loads. */
    atomic_thread_fence(memory_order_acquire);
    if (WF_UNLIKELY(!left))
        return wf_be_courteous(win);
    atomic_store_explicit(&win->until_courtesy, left - 1, memory_order_relaxed);
    return WEFT_OK;
}

int wf_list_dirty(weft_win *win, int rank);

static inline int wf_mark_dirty(weft_win *win, int rank)
{
    if (WF_UNLIKELY(!(wf_state(&win->targets[rank]) & WF_LISTED)))
        return wf_list_dirty(win, rank);
    wf_state_change(&win->targets[rank], WF_DIRTY, 0);
    return WEFT_OK;
}

enum wf_flush {
    WF_FLUSH_BUFFERS, /* the caller's buffers are free */
    WF_FLUSH_POSTS,   /* all is delivered but messages, which a signal or an unlock will follow */
    WF_FLUSH_ALL,
};

int wf_flush(weft_win *win, int rank, enum wf_flush depth);
int wf_flush_listed(weft_win *win, enum wf_flush depth);

/* acquire.c */
int wf_lock_acquire(weft_win *win, int rank);
void wf_lock_await_others(const struct wf_target *target); /* that are acquiring it */
int wf_lock_release(weft_win *win, int rank);

/* Takes the lock, or leaves a far one until it is needed. Locks are taken in a thread's order. */
int wf_lock_begin(weft_win *win, int rank);

/* Takes the lock that this thread has deferred, if any. */
int wf_deferred_settle(void);
bool wf_deferred(const weft_win *win, int rank);
void wf_deferred_drop(const weft_win *win);

/* Whether a record of `size` bytes may ride on the deferred request for this target's lock. */
bool wf_deferred_fits(const weft_win *win, int rank, size_t size);
void *wf_deferred_reserve(size_t size);
bool wf_deferred_has_results(void);

#endif
