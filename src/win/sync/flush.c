/* The flushes and sync. A target that nothing was sent to costs one look at its state. */
#include "win/sync/sync.h"

#include "base/spin.h"
#include "win/path/post.h"

/* A program that spins on a flush or a sync may be waiting for the answer to what is kept. */
static void send_soon(weft_win *win)
{
    enum { TICKS = 4 };
    const unsigned left = atomic_load_explicit(&win->until_progress, memory_order_relaxed) +
                          atomic_load_explicit(&win->ticks_deferred, memory_order_relaxed);
    const unsigned first = left < TICKS ? left : TICKS;

    atomic_store_explicit(&win->until_progress, first, memory_order_relaxed);
    atomic_store_explicit(&win->ticks_deferred, left - first, memory_order_relaxed);
}

/* Sets off what the flush will wait for. */
static int begin(weft_win *win, struct wf_target *target, enum wf_flush depth)
{
    struct wf_peer *peer = target->peer;
    const struct wf_partner *partner = wf_partner_of(peer);

    if (depth == WF_FLUSH_BUFFERS) {
        if (wf_link_coalesce(peer, partner->operations.count ? WF_NO_MORE : WF_IN_BURST))
            send_soon(win);
        return WEFT_OK;
    }
    if (depth == WF_FLUSH_ALL)
        wf_link_ask(peer);
    return partner->undelivered.flush_read.due ? wf_post_flush_read(win, peer) : WEFT_OK;
}

void wf_note_released(struct wf_target *target)
{
    struct wf_peer *peer = target->peer;

    wf_partner_of(peer)->released = peer->out.written;
    if (wf_posts_may_be_overtaken(peer, WF_WRITES_FOLLOW | WF_SENDS_FOLLOW))
        wf_state_change(target, WF_UNORDERED, 0);
}

/* Another thread may have issued more meanwhile, and its own flush must not be cut short. */
static bool is_done(const weft_win *win, const struct wf_peer *peer, enum wf_flush depth)
{
    return !wf_turn_takers(peer) && wf_list_empty(&wf_partner_of(peer)->operations.pending) &&
           !wf_posts_undelivered(peer) &&
           (peer->out.applied >= wf_written(win, peer) || depth == WF_FLUSH_POSTS ||
            depth == WF_FLUSH_SENT);
}

static int finish(weft_win *win, struct wf_target *target, enum wf_flush depth)
{
    struct wf_peer *peer = target->peer;
    int error;

    /* A notification that was pending may become a message. */
    if ((error = depth == WF_FLUSH_SENT ? wf_pending_drain_posts(peer)
                                        : wf_pending_drain(peer, depth == WF_FLUSH_BUFFERS)) ||
        (depth == WF_FLUSH_ALL && (error = wf_link_confirm(peer, wf_written(win, peer)))))
        return error;
    if (is_done(win, peer, depth))
        wf_state_change(target, 0, WF_DIRTY | WF_UNORDERED);
    else if (depth == WF_FLUSH_BUFFERS)
        wf_note_released(target);
    return WEFT_OK;
}

int wf_flush(weft_win *win, struct wf_target *target, enum wf_flush depth)
{
    int error;

    if (!(wf_state(target) & WF_DIRTY))
        return WEFT_OK;
    error = begin(win, target, depth);
    return error ? error : finish(win, target, depth);
}

static void unlist_clean(weft_win *win)
{
    struct wf_target *kept = NULL;

    for (struct wf_target *next, *target = win->unflushed.listed; target; target = next) {
        next = target->next_listed;
        if (wf_state(target) & WF_DIRTY) {
            target->next_listed = kept;
            kept = target;
        } else {
            wf_state_change(target, 0, WF_LISTED);
        }
    }
    atomic_store_explicit(&win->unflushed.listed, kept, memory_order_release);
}

/* Other threads add targets only at the front, and only the last flusher takes any out. */
int wf_deliver_listed(weft_win *win, enum wf_flush depth)
{
    struct wf_target *const first = win->unflushed.listed;
    int error = WEFT_OK;

    if (!first)
        return WEFT_OK;
    win->unflushed.flushers++;
    for (int pass = 0; pass < 2; pass++) {
        for (struct wf_target *target = first; target; target = target->next_listed) {
            int result = WEFT_OK;

            if (wf_state(target) & WF_DIRTY)
                result = pass ? finish(win, target, depth) : begin(win, target, depth);
            error = result ? result : error;
        }
    }
    if (!--win->unflushed.flushers)
        unlist_clean(win);
    return error;
}

int wf_flush_listed(weft_win *win, enum wf_flush depth)
{
    int error = wf_deliver_listed(win, depth);

    return wf_window_take_fault(win, error);
}

int wf_tick_progress(weft_win *win)
{
    struct wf_worker *worker = wf_worker_of(win);
    const unsigned deferred =
        atomic_exchange_explicit(&win->ticks_deferred, 0, memory_order_relaxed);

    atomic_store_explicit(&win->until_progress,
                          deferred             ? deferred
                          : worker->has_helper ? 4096
                                               : 64,
                          memory_order_relaxed);
    if (deferred) {
        wf_enter(worker, (struct wf_call){0});
        wf_link_service(worker);
        wf_leave(worker);
        return WEFT_OK;
    }
    wf_drive_others(win->context->instance, NULL);
    wf_yield(worker);
    return WEFT_OK;
}

/* A put to mapped memory is delivered once it has left this core. */
WF_INLINE int order_memory(weft_win *win, enum wf_flush depth)
{
    if (depth == WF_FLUSH_ALL)
        wf_full_fence();
    return wf_tick(win);
}

static WF_NOINLINE int flush_one(weft_win *win, int rank, enum wf_flush depth)
{
    struct wf_target *target;
    int error = wf_check_rank(win, rank);

    if (error || rank == WEFT_PROC_NULL)
        return error;
    wf_call_begin(win, depth == WF_FLUSH_ALL ? "Win_flush" : "Win_flush_local");
    if (!(target = wf_target_of(win, rank)))
        error = WEFT_ERR_NOMEM;
    else if (!(wf_state_in_epoch(win, target) & WF_LOCKED))
        error = wf_fail(WEFT_ERR_SYNC, "cannot flush rank %d outside a lock's epoch", rank);
    else
        error = wf_flush(win, target, depth);
    error = wf_call_end(win, wf_window_take_fault(win, error));
    return error ? error : order_memory(win, depth);
}

static WF_NOINLINE int flush_every(weft_win *win, enum wf_flush depth)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    if (!wf_is_passive(win))
        return wf_fail(WEFT_ERR_SYNC, "cannot flush outside a lock's epoch");
    wf_call_begin(win, depth == WF_FLUSH_ALL ? "Win_flush_all" : "Win_flush_local_all");
    error = wf_call_end(win, wf_flush_listed(win, depth));
    return error ? error : order_memory(win, depth);
}

WF_INLINE bool is_clean(const weft_win *win, int rank)
{
    const struct wf_target *target;

    return win && (target = wf_target_find(win, rank)) &&
           (wf_state_in_epoch(win, target) & (WF_LOCKED | WF_DIRTY)) == WF_LOCKED;
}

WF_INLINE bool all_are_clean(const weft_win *win)
{
    return win && wf_is_passive(win) &&
           !atomic_load_explicit(&win->unflushed.listed, memory_order_acquire);
}

int weft_win_flush(weft_win *win, int rank)
{
    return WF_LIKELY(is_clean(win, rank)) ? order_memory(win, WF_FLUSH_ALL)
                                          : flush_one(win, rank, WF_FLUSH_ALL);
}

int weft_win_flush_local(weft_win *win, int rank)
{
    return WF_LIKELY(is_clean(win, rank)) ? wf_tick(win) : flush_one(win, rank, WF_FLUSH_BUFFERS);
}

int weft_win_flush_all(weft_win *win)
{
    return WF_LIKELY(all_are_clean(win)) ? order_memory(win, WF_FLUSH_ALL)
                                         : flush_every(win, WF_FLUSH_ALL);
}

int weft_win_flush_local_all(weft_win *win)
{
    return WF_LIKELY(all_are_clean(win)) ? wf_tick(win) : flush_every(win, WF_FLUSH_BUFFERS);
}

int weft_win_sync(weft_win *win)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    /* What the helper thread has stored is released with the worker's lock. */
    (void)atomic_load_explicit(&wf_worker_of(win)->lock.locked, memory_order_acquire);
    return order_memory(win, WF_FLUSH_ALL);
}
