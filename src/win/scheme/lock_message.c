/*
 * Locks across hosts. A near one is taken in shared memory, and a far one is asked of its owner.
 * A lock_all is asked of the first rank alone; serve/keeper.c says how that keeps writers out.
 *
 * A lock that is put off lets lock, small operations and unlock share one round trip. But a program
 * could tell another rank that it holds the lock before it does. So only a thread whose last few
 * epochs needed their lock at once gets that, and anything else that it asks of Weft ends it.
 */
#include "win/scheme/scheme.h"

#include "base/log.h"

#include <string.h>

enum { PROMPT_EPOCHS = 3, PROMPT_NS = 100000 };

/* The cookie of the next rider from *at on that awaits a reply; 0 if there is none. */
static int64_t next_cookie(const struct wf_riders *riders, size_t *at)
{
    while (*at < riders->length) {
        const struct wf_long *rider = (const void *)(riders->records + *at);

        *at += wf_record_size(rider);
        if (rider->record.kind >= WF_RECORD_LOAD)
            return rider->cookie;
    }
    return 0;
}

bool wf_deferred_has_results(const weft_win *win)
{
    return next_cookie(&win->context->deferral.riders, &(size_t){0});
}

static void await_answer(weft_win *win, int rank, unsigned flags, const struct wf_pending *pending)
{
    struct wf_peer *peer = pending->peer;
    struct wf_wait wait = {.cheaply = peer->cheap_poll};

    wf_partner_of(peer)->holder = 0;
    while (pending->awaits_reply && !peer->error) {
        if (!wf_wait_turn(peer->worker, &wait))
            continue;
        wf_health_check(peer);
        /* Ever more inquiries would pile up at a target that is not listening. */
        if (wf_reply_is_open(peer))
            wf_notice(win, peer, flags & WF_LOCK_ALL ? WF_SIGNAL_INQUIRE_ALL : WF_SIGNAL_INQUIRE,
                      win->rank);
        wf_lock_tell(win, &wait, flags & WF_LOCK_ALL ? WEFT_PROC_NULL : rank,
                     wf_partner_of(peer)->holder);
    }
}

static int request(weft_win *win, int rank, unsigned flags, const struct wf_riders *riders)
{
    struct wf_peer *peer = wf_peer_of(win, rank);
    const size_t length = riders ? riders->length : 0;
    struct wf_pending *pending;
    struct wf_short *message;
    int32_t dead = 0; /* the answer */
    int error = wf_pending_begin(win, peer, true, &pending);

    if (error)
        return error;
    wf_trace("asks rank %d for a lock, with flags %u and %zu bytes of operations",
             peer->contact->world_rank, flags, length);
    wf_pending_set_result(pending, &(struct wf_view){(char *)&dead, 1, WEFT_INT}, sizeof dead);
    if ((message = wf_link_await_turn_and_room(peer, sizeof *message + length))) {
        const struct wf_record record = {
            .kind = WF_RECORD_LOCK, .op = (uint8_t)flags, .id = win->id};
        void *payload = wf_short_fill(message, record, pending->serial, (int64_t)length);

        if (length)
            memcpy(payload, riders->records, length);
        wf_pending_expect_reply(pending);
        await_answer(win, rank, flags, pending);
    }
    error = wf_pending_finish(pending);
    return error || !dead ? error : wf_fail_death(win, dead);
}

static int acquire_far(weft_win *win, int rank, unsigned flags, const struct wf_riders *riders)
{
    struct wf_target *target = &win->targets[rank];
    int error;

    /* A flush waits for a lock only if operations wait for it too. */
    wf_state_change(target, WF_AWAITED, riders && riders->length ? 0 : WF_DIRTY);
    error = request(win, rank, flags | (wf_state(target) & WF_EXCLUSIVE ? WF_LOCK_EXCLUSIVE : 0),
                    riders);
    wf_state_change(target, error || (flags & WF_LOCK_AND_RELEASE) ? 0 : WF_OPEN | WF_HELD,
                    WF_AWAITED);
    return error;
}

int wf_deferred_acquire(weft_win *win, bool release)
{
    struct wf_deferral *deferral = &win->context->deferral;
    const int rank = deferral->rank;
    struct wf_riders riders;
    int error;

    wf_assert(deferral->win == win);
    memcpy(&riders, &deferral->riders,
           offsetof(struct wf_riders, records) + deferral->riders.length);
    atomic_store_explicit(&deferral->win, NULL, memory_order_relaxed);
    wf_lock_needed(win->context);
    error = acquire_far(win, rank, release ? WF_LOCK_AND_RELEASE : 0, &riders);
    for (size_t at = 0; error && at < riders.length;)
        wf_pending_cancel(wf_peer_of(win, rank), next_cookie(&riders, &at));
    return error;
}

void wf_lock_time(struct wf_context *context)
{
    struct wf_deferral *deferral = &context->deferral;
    /* The host polls when the program waits in it. */
    const bool prompt =
        context->worker.polls == deferral->polls && wf_now() - deferral->locked_at < PROMPT_NS;

    deferral->prompt_epochs = prompt ? deferral->prompt_epochs + 1 : 0;
    deferral->locked_at = 0;
}

static bool should_defer(const struct wf_context *context)
{
    return context->deferral.prompt_epochs >= PROMPT_EPOCHS && !context->deferral.win &&
           context == wf_process.contexts[0] && !wf_process.several_lockers;
}

static int acquire(weft_win *win, int rank, bool may_defer)
{
    struct wf_deferral *deferral = &win->context->deferral;
    int error;

    if (wf_state(&win->targets[rank]) & WF_NEAR)
        return wf_lock_near(win, rank, false);
    wf_lock_needed(win->context);
    if (!may_defer || !should_defer(win->context)) {
        error = acquire_far(win, rank, 0, NULL);
    } else if (!(error = wf_peer_check(wf_peer_of(win, rank))) &&
               !(error = wf_mark_dirty(win, rank))) {
        /* It is dirty, so that a flush takes the lock: programs rely on that. */
        deferral->rank = rank;
        deferral->riders.length = 0;
        atomic_store_explicit(&deferral->win, win, memory_order_relaxed);
    }
    deferral->locked_at = wf_now();
    deferral->polls = wf_worker_of(win)->polls;
    return error;
}

static int send_unlock(weft_win *win, int rank, unsigned flags)
{
    struct wf_peer *peer = wf_peer_of(win, rank);
    struct wf_short *message = wf_link_await_turn_and_room(peer, sizeof *message);

    if (!message)
        return wf_peer_error(peer);
    *message =
        (struct wf_short){{.kind = WF_RECORD_UNLOCK, .op = (uint8_t)flags, .id = win->id}, 0};
    return wf_link_dispatch(peer);
}

static int release(weft_win *win, int rank)
{
    return wf_state(&win->targets[rank]) & WF_NEAR ? wf_unlock_near(win, rank)
                                                   : send_unlock(win, rank, 0);
}

static int acquire_all(weft_win *win)
{
    return request(win, 0, WF_LOCK_ALL, NULL);
}

static int release_all(weft_win *win)
{
    return send_unlock(win, 0, WF_LOCK_ALL);
}

const struct wf_lock_scheme wf_lock_message = {"message",   acquire,     release,
                                               acquire_all, release_all, true};
