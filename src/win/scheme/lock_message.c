/* Locks for a window that spans hosts. locks.h says how the parts fit together. */
#include "win/scheme/locks.h"

#include "base/log.h"

#include <stdlib.h>

struct message_locks {
    struct wf_locks locks;
    struct wf_owner owner;
    struct wf_modes modes;
    unsigned writers; /* exclusive locks, held or awaited, that keep the process in their mode */
    uintptr_t last_writer; /* the thread that added the latest */
};

/* One thread's wait for one lock. */
struct locker {
    struct message_locks *locks;
    struct wf_wait wait;
    bool is_writer; /* It counts among the `writers`. */
    struct wf_tenure tenure;
};

static struct message_locks *locks_of(const weft_win *win)
{
    return WF_CONTAINER(win->locks, struct message_locks, locks);
}

static void add_writer(struct locker *locker)
{
    locker->locks->writers++;
    locker->locks->last_writer = wf_worker_of(locker->locks->modes.win)->platform->thread_id();
    locker->is_writer = true;
    wf_tenure_renew(&locker->tenure);
}

static void remove_writer(struct message_locks *locks)
{
    if (!--locks->writers)
        wf_mode_leave(&locks->modes);
}

/*
 * Threads whose epochs overlap could keep the process inside for ever. So while the mode is
 * closing, only the thread that locked last goes on, since it may be taking several locks in order.
 */
static int enter_mode(struct locker *locker)
{
    struct message_locks *locks = locker->locks;
    const uintptr_t thread = wf_worker_of(locks->modes.win)->platform->thread_id();
    int error = WEFT_OK;

    for (uint32_t asked = 0; !error && locks->writers && locks->last_writer != thread &&
                             wf_mode_is_closing(&locks->modes);) {
        if (asked != atomic_load(&locks->modes.host->phase)) {
            asked = atomic_load(&locks->modes.host->phase);
            wf_mode_ask_to_reopen(&locks->modes);
        }
        error = wf_mode_wait(&locks->modes, &locker->wait);
    }
    if (!error && !(error = wf_mode_enter(&locks->modes, WF_MODE_EXCLUSIVE, &locker->wait)))
        add_writer(locker);
    return error;
}

/* It keeps its place in the lock's queue. */
static void leave_if_in_the_way(struct locker *locker)
{
    if (!locker->is_writer || !wf_mode_is_closing(&locker->locks->modes) ||
        !wf_tenure_is_over(locker->locks->modes.win, &locker->tenure))
        return;
    locker->is_writer = false;
    remove_writer(locker->locks);
}

static int take_near(weft_win *win, struct wf_target *target, struct locker *locker)
{
    struct wf_near_attempt attempt;
    int result =
        wf_near_begin(win, target->control, wf_hold_of(target), &attempt) ? WEFT_OK : WF_AGAIN;

    while (result == WF_AGAIN) {
        leave_if_in_the_way(locker);
        result =
            wf_near_await(win, wf_hold_of(target), &attempt, &locker->wait,
                          locker->is_writer ? wf_clock(wf_worker_of(win)) + WF_MILLISECOND : 0);
    }
    return result;
}

static void await_answer(weft_win *win, struct wf_target *target, struct locker *locker,
                         const struct wf_pending *pending)
{
    struct wf_peer *peer = target->peer;

    wf_partner_of(peer)->holder = 0;
    while (pending->awaits_reply && !peer->error) {
        leave_if_in_the_way(locker);
        if (!wf_wait_turn(peer->worker, &locker->wait))
            continue;
        wf_health_check(peer);
        /* Ever more inquiries would pile up at a target that is not listening. */
        if (wf_reply_is_open(peer))
            wf_lock_notice(win, peer, WF_NOTICE_INQUIRE, win->rank);
        wf_lock_tell(win, &locker->wait, target->rank, wf_partner_of(peer)->holder);
    }
}

static int take_far(weft_win *win, struct wf_target *target, struct locker *locker)
{
    const bool exclusive = wf_state(target) & WF_EXCLUSIVE;
    const struct wf_beacon *beacon;
    struct wf_pending *pending;
    int32_t answer = WF_GRANTED;
    int error;

    if (wf_lease_resume(win, target->rank, exclusive))
        return WEFT_OK;
    beacon = wf_lease_apply(win, target->rank, exclusive);
    wf_trace("asks rank %d for its lock", target->peer->contact->world_rank);
    error = wf_pending_ask(
        win, target->peer,
        (struct wf_record){.kind = WF_RECORD_LOCK,
                           .op = (exclusive ? WF_LOCK_EXCLUSIVE : 0) | (beacon ? WF_LOCK_LEASE : 0),
                           .length = beacon ? sizeof beacon->name : 0},
        beacon ? &beacon->name : NULL, &answer, &pending);
    if (!error) {
        await_answer(win, target, locker, pending);
        error = wf_pending_finish(pending);
    }
    if (beacon && (error || answer != WF_LEASED))
        wf_lease_refused(win, target->rank);
    return error || answer <= WF_GRANTED ? error : wf_fail_death(win, answer);
}

static int send_unlock(weft_win *win, struct wf_peer *peer, uint64_t written)
{
    struct wf_short *message = wf_link_await_turn_and_room(peer, sizeof *message);
    int error;

    if (!message)
        return wf_peer_error(peer);
    *message = (struct wf_short){
        {.kind = WF_RECORD_LOCK_NOTICE, .op = WF_NOTICE_UNLOCK, .id = win->id}, 0};
    error = wf_link_dispatch(peer);
    /* An unlock that is left to the helper thread would never go if this rank were stopped. */
    return error ? error
                 : wf_link_confirm(peer, wf_peer_has_unsent(peer) ? peer->out.opened : written);
}

/* A lit beacon lets the owner pass the lock on, so a lease's epoch ends only once it is applied. */
static int give_back_far(weft_win *win, struct wf_target *target, bool unconfirmed)
{
    struct wf_peer *peer = target->peer;
    const uint64_t written = unconfirmed ? peer->out.written : 0;
    const bool exclusive = wf_state(target) & WF_EXCLUSIVE;
    int error;

    if (wf_lease_runs(win, target->rank) && !wf_link_confirm(peer, written))
        return wf_lease_suspend(win, target->rank, exclusive, true) ? WEFT_OK
                                                                    : send_unlock(win, peer, 0);
    error = send_unlock(win, peer, written);
    wf_lease_suspend(win, target->rank, exclusive, false);
    return error;
}

static int give_back(weft_win *win, struct wf_target *target, bool unconfirmed)
{
    if (!(wf_state(target) & WF_NEAR))
        return give_back_far(win, target, unconfirmed);
    wf_near_release(win, target->control);
    return WEFT_OK;
}

static int take(weft_win *win, struct wf_target *target, struct locker *locker)
{
    return (wf_state(target) & WF_NEAR ? take_near : take_far)(win, target, locker);
}

/* A writer that has left its mode and cannot get back in gives the lock up, and starts over. */
static int acquire(weft_win *win, struct wf_target *target)
{
    struct locker locker = {.locks = locks_of(win)};
    int error;

    if (!(wf_state(target) & WF_EXCLUSIVE))
        return take(win, target, &locker);
    while (!(error = enter_mode(&locker)) && !(error = take(win, target, &locker))) {
        if (!locker.is_writer && wf_mode_try(&locker.locks->modes, WF_MODE_EXCLUSIVE))
            add_writer(&locker);
        if (locker.is_writer || (error = give_back(win, target, false)))
            return error;
    }
    if (locker.is_writer)
        remove_writer(locker.locks);
    return error;
}

static int release(weft_win *win, struct wf_target *target, bool unconfirmed)
{
    const int error = give_back(win, target, unconfirmed);

    if (wf_state(target) & WF_EXCLUSIVE)
        remove_writer(locks_of(win));
    return error;
}

static int acquire_all(weft_win *win)
{
    return wf_mode_enter(&locks_of(win)->modes, WF_MODE_ALL, &(struct wf_wait){0});
}

static int release_all(weft_win *win)
{
    wf_mode_leave(&locks_of(win)->modes);
    return WEFT_OK;
}

static int serve(weft_win *win, struct wf_peer *peer, const struct wf_short *message)
{
    struct message_locks *locks = locks_of(win);
    const enum wf_lock_notice notice = message->record.op;

    if (message->record.kind == WF_RECORD_LOCK)
        return wf_owner_lock(&locks->owner, peer, message);
    if (notice >= WF_NOTICES)
        return wf_malformed("a notice that means nothing");
    if (notice >= WF_NOTICE_LOOK)
        return wf_mode_serve(&locks->modes, peer, message);
    if (notice == WF_NOTICE_UNLOCK)
        return wf_owner_unlock(&locks->owner, peer);
    if (notice == WF_NOTICE_CONTENDED)
        wf_owner_attend(&locks->owner);
    else if (notice == WF_NOTICE_RECALL)
        wf_lease_recalled(win, (int)message->value);
    else if (notice == WF_NOTICE_INQUIRE)
        wf_owner_inquire(&locks->owner, peer, (int)message->value);
    else
        wf_partner_of(peer)->holder = message->value;
    return WEFT_OK;
}

static void drop(weft_win *win)
{
    wf_owner_drop(&locks_of(win)->owner);
    wf_modes_drop(&locks_of(win)->modes);
    wf_leases_forget(win->context, win);
}

struct wf_locks *wf_lock_message_new(weft_win *win)
{
    static const struct wf_lock_ops ops = {.name = "message",
                                           .acquire = acquire,
                                           .release = release,
                                           .acquire_all = acquire_all,
                                           .release_all = release_all,
                                           .confirms_messages = true,
                                           .serve = serve,
                                           .drop = drop};
    struct message_locks *locks = calloc(1, sizeof *locks);

    if (!locks)
        return NULL;
    locks->locks.ops = &ops;
    wf_owner_init(&locks->owner, win);
    wf_modes_init(&locks->modes, win);
    return &locks->locks;
}
