/*
 * The origin's side of a lock. A near one is taken in shared memory. A far one is asked for, and
 * the latest is deferred, so that lock, small operations and unlock can share one round trip.
 */
#include "win/sync/sync.h"

#include "base/spin.h"
#include "win/link/pending.h"
#include "win/serve.h"
#include "win/sync/claims.h"

#include <string.h>

struct riders {
    size_t length;
    alignas(8) char records[WF_RIDERS_MAX];
};

static struct {
    weft_win *win;
    int rank;
    const void *thread; /* the first that locked, and the only one that defers */
    bool threaded;      /* until another locks too, whose flush of all would wait for that lock */
    struct riders riders;
} deferred;

static const void *this_thread(void)
{
    return __builtin_thread_pointer();
}

bool wf_deferred(const weft_win *win, int rank)
{
    return deferred.win == win && deferred.rank == rank;
}

void wf_deferred_drop(const weft_win *win)
{
    if (deferred.win == win)
        deferred.win = NULL;
}

bool wf_deferred_fits(const weft_win *win, int rank, size_t size)
{
    return wf_deferred(win, rank) && wf_padded(size) <= WF_RIDERS_MAX - deferred.riders.length;
}

void *wf_deferred_reserve(size_t size)
{
    void *record = deferred.riders.records + deferred.riders.length;

    deferred.riders.length += wf_padded(size);
    return record;
}

/* The cookie of the next rider from *at on that awaits a reply; 0 if there is none. */
static int64_t next_cookie(const struct riders *riders, size_t *at)
{
    while (*at < riders->length) {
        const struct wf_long *rider = (const void *)(riders->records + *at);

        *at += wf_record_size(rider);
        if (rider->record.kind >= WF_RECORD_LOAD)
            return rider->cookie;
    }
    return 0;
}

bool wf_deferred_has_results(void)
{
    return next_cookie(&deferred.riders, &(size_t){0});
}

static void inquire(weft_win *win, int rank)
{
    if (rank == win->rank)
        wf_claims_inquire(win);
    else if (win->near.count < win->ranks)
        wf_signal_send(win, rank, WF_SIGNAL_INQUIRE, false);
}

static WF_NOINLINE int await_near(weft_win *win, int rank, const struct wf_attempt *attempt)
{
    struct wf_control *control = win->targets[rank].control;
    struct wf_wait wait = {.on_host = !win->on_fabric};

    while (!wf_rwlock_retry(&control->lock, attempt)) {
        int dead, error;

        if (!wf_wait_turn(&wait))
            continue;
        if ((error = wf_check_ranks(win, control, win->near.at, win->near.count)))
            return error;
        inquire(win, rank);
        if ((dead = atomic_load(&control->dead)))
            return wf_fail_death(win, dead);
    }
    return WEFT_OK;
}

/* Returns once the target has answered or failed. */
static void request(weft_win *win, int rank, unsigned flags, const struct riders *riders,
                    struct wf_pending *pending)
{
    struct wf_peer *peer = pending->peer;
    struct wf_short *message = wf_link_await_room(peer, sizeof *message + riders->length);
    struct wf_wait wait = {0};

    if (!message)
        return;
    *message = (struct wf_short){{.kind = WF_RECORD_LOCK,
                                  .op = (uint8_t)flags,
                                  .length = (uint32_t)riders->length,
                                  .id = win->id},
                                 pending->serial};
    memcpy(message + 1, riders->records, riders->length);
    wf_pending_expect_reply(pending);
    while (pending->awaits_reply) {
        if (!wf_wait_turn(&wait))
            continue;
        wf_health_check(peer);
        /* Ever more inquiries would pile up at a target that is not listening. */
        if (wf_list_empty(&peer->replies))
            inquire(win, rank);
    }
}

static int acquire_far(weft_win *win, int rank, unsigned flags)
{
    struct wf_peer *peer = wf_peer_of(win, rank);
    struct wf_pending *pending;
    struct riders riders;
    int32_t dead = 0; /* the answer */
    int error = wf_pending_begin(peer, true, &pending);

    if (error)
        return error;
    riders.length = 0;
    if (wf_deferred(win, rank)) {
        memcpy(&riders, &deferred.riders,
               offsetof(struct riders, records) + deferred.riders.length);
        deferred.win = NULL;
    }
    wf_pending_set_result(pending, &(struct wf_view){(char *)&dead, 1, WEFT_INT}, sizeof dead);
    request(win, rank, flags, &riders, pending);
    error = wf_pending_finish(pending);
    if (error || !dead)
        return error;
    for (size_t at = 0; at < riders.length;)
        wf_pending_cancel(peer, next_cookie(&riders, &at));
    win->lost_operations |= riders.length > 0;
    return wf_fail_death(win, dead);
}

static unsigned lock_flags(const struct wf_target *target)
{
    return wf_state(target) & WF_EXCLUSIVE ? WF_LOCK_EXCLUSIVE : 0;
}

WF_INLINE int acquire(weft_win *win, int rank)
{
    struct wf_target *target = &win->targets[rank];
    const uint32_t state = wf_state(target);
    struct wf_attempt attempt;
    int error = WEFT_OK;

    if (!(state & WF_NEAR) ||
        WF_UNLIKELY(!wf_rwlock_begin(&target->control->lock, state & WF_EXCLUSIVE, &attempt))) {
        wf_state_change(target, WF_ACQUIRING, 0);
        error = state & WF_NEAR ? await_near(win, rank, &attempt)
                                : acquire_far(win, rank, lock_flags(target));
    }
    wf_state_change(target, error ? 0 : WF_OPEN | WF_HELD, WF_ACQUIRING);
    return error;
}

int wf_lock_acquire(weft_win *win, int rank)
{
    struct wf_target *target = &win->targets[rank];
    int error;

    wf_lock_await_others(target);
    if (wf_state(target) & WF_OPEN)
        return WEFT_OK;
    if (!(wf_state_in_epoch(win, target) & WF_LOCKED))
        return wf_fail(WEFT_ERR_SYNC, "another thread has ended the epoch on rank %d", rank);
    if (win->epoch == WF_EPOCH_LOCK_ALL && (error = wf_ranks_add(&win->accessed, rank)))
        return error;
    return acquire(win, rank);
}

void wf_lock_await_others(const struct wf_target *target)
{
    struct wf_wait wait = {0};

    while (wf_state(target) & WF_ACQUIRING)
        wf_wait_turn(&wait);
}

int wf_deferred_settle(void)
{
    if (WF_LIKELY(!deferred.win) || deferred.thread != this_thread())
        return WEFT_OK;
    return wf_lock_acquire(deferred.win, deferred.rank);
}

static WF_NOINLINE int defer(weft_win *win, int rank)
{
    int error;

    /* Dirty, so that a flush takes the lock: programs rely on that. */
    if ((error = wf_peer_check(wf_peer_of(win, rank))) || (error = wf_mark_dirty(win, rank)))
        return error;
    deferred.win = win;
    deferred.rank = rank;
    deferred.riders.length = 0;
    return WEFT_OK;
}

int wf_lock_begin(weft_win *win, int rank)
{
    const bool waits = deferred.win;
    int error = wf_deferred_settle();

    if (error)
        return error;
    if (WF_UNLIKELY(deferred.thread != this_thread())) {
        deferred.threaded |= deferred.thread != NULL;
        deferred.thread = deferred.threaded ? deferred.thread : this_thread();
    }
    if (!deferred.threaded && !(wf_state(&win->targets[rank]) & WF_NEAR))
        return defer(win, rank);
    /* After a wait, another thread's operation may have taken the lock already. */
    return waits ? wf_lock_acquire(win, rank) : acquire(win, rank);
}

WF_INLINE void release_near(weft_win *win, int rank)
{
    struct wf_target *target = &win->targets[rank];

    wf_rwlock_release(&target->control->lock, wf_state(target) & WF_EXCLUSIVE);
    if (WF_LIKELY(!atomic_load(&target->control->claimants)))
        return;
    if (rank == win->rank)
        wf_poll();
    else
        wf_mailbox_wake(wf_contact_at(wf_peer_index(target))->mailbox);
}

/* The release follows the messages, so one acknowledgement covers both. */
static int release_far(weft_win *win, int rank)
{
    struct wf_peer *peer = wf_peer_of(win, rank);
    bool dirty = wf_state(&win->targets[rank]) & WF_DIRTY;
    int error = wf_flush(win, rank, WF_FLUSH_POSTS);
    uint64_t written = peer->written;
    struct wf_short *message = wf_link_await_room(peer, sizeof *message);

    if (!message)
        return wf_peer_error(peer);
    *message = (struct wf_short){{.kind = WF_RECORD_UNLOCK, .id = win->id}, 0};
    if (!error)
        error = wf_link_dispatch(peer);
    return error || !dirty ? error : wf_link_confirm(peer, written);
}

static WF_NOINLINE int release_slowly(weft_win *win, int rank)
{
    struct wf_target *target = &win->targets[rank];
    int error = WEFT_OK;

    wf_lock_await_others(target);
    if (wf_deferred(win, rank)) {
        if (deferred.riders.length)
            error = acquire_far(win, rank, lock_flags(target) | WF_LOCK_AND_RELEASE);
        if (wf_deferred(win, rank))
            deferred.win = NULL;
        wf_state_change(target, 0, WF_DIRTY);
        return error;
    }
    if ((wf_state(target) & (WF_HELD | WF_NEAR)) == WF_HELD)
        return release_far(win, rank);
    error = wf_flush(win, rank, WF_FLUSH_ALL);
    if (wf_state(target) & WF_HELD)
        release_near(win, rank);
    else
        wf_full_fence();
    return error;
}

int wf_lock_release(weft_win *win, int rank)
{
    /* A lock that was asked for before this release is held before it. */
    int earlier = wf_deferred(win, rank) ? WEFT_OK : wf_deferred_settle(), error = WEFT_OK;

    if ((wf_state(&win->targets[rank]) & (WF_NEAR | WF_HELD | WF_DIRTY)) == (WF_NEAR | WF_HELD))
        release_near(win, rank);
    else
        error = release_slowly(win, rank);
    return error ? error : earlier;
}
