/*
 * Leases: the origin's side. A program that locks, transfers one element and unlocks, over and
 * over, would pay one round trip for the lock and one for the transfer. So a rank that comes
 * straight back to a far lock asks to keep it between its epochs. The lock is really held all that
 * time, and lock_owner.c grants a lease only while nobody else wants it.
 *
 *   State     The lock      The beacon  Next
 *   RECENT    is not held   is either   IN_EPOCH, with a request that asks for a lease
 *   IN_EPOCH  is held       is dark     KEPT at the unlock; RECENT if the lease has ended
 *   KEPT      is held       is lit      IN_EPOCH at the next lock; RECENT, with an unlock message,
 *                                       when the term ends or the owner asks
 *
 * A rank that is stopped while KEPT cannot give the lock back, and silence alone does not tell that
 * from a rank that is stopped inside an epoch. The beacon does, since it can be read without this
 * process. Three rules let the owner revoke a lease safely:
 *
 * - A beacon is lit, for this lease or the next that uses it, only once the epoch's data is
 * applied.
 * - An epoch resumes only if the term is still running after the beacon has gone dark.
 * - The owner counts only a lit beacon that it has seen long after the term.
 *
 * The two clocks need not agree: each side only measures a duration. A revoked lease is still
 * followed by its unlock message, so each grant has exactly one.
 */
#include "win/scheme/locks.h"

#include <stdlib.h>

enum state { RECENT, IN_EPOCH, KEPT };

/* A loop may take turns at this many locks. */
enum { LEASES = 8 };

struct lease {
    weft_win *win; /* null if the entry is empty */
    int rank;
    bool exclusive;
    enum state state;
    int64_t unlocked, until;
    struct wf_beacon *beacon;
};

struct wf_leases {
    struct wf_task task; /* runs while any lease is KEPT */
    struct wf_context *context;
    struct lease all[LEASES];
};

#define EACH(lease, leases)                                                                        \
    for (size_t index = 0; (leases) && index < LEASES && ((lease) = &(leases)->all[index]); index++)

static const struct wf_beacon_ops *beacons_of(const struct wf_context *context)
{
    return wf_fabric_of(context)->beacons;
}

static struct lease *find(const weft_win *win, int rank)
{
    struct lease *lease;

    EACH (lease, win->context->leases)
        if (lease->win == win && lease->rank == rank)
            return lease;
    return NULL;
}

/*
 * This never waits, so that a handler can call it. The beacon goes dark only if the unlock has
 * left, since this rank may be stopped before it does.
 */
static void give_back(struct lease *lease)
{
    struct wf_peer *peer = wf_peer_of(lease->win, lease->rank);
    struct wf_short *message = wf_reply_reserve(peer, sizeof *message);

    lease->state = RECENT;
    if (message)
        *message = (struct wf_short){
            {.kind = WF_RECORD_LOCK_NOTICE, .op = WF_NOTICE_UNLOCK, .id = lease->win->id}, 0};
    wf_link_send(peer);
    if (!wf_peer_has_unsent(peer) && wf_reply_is_open(peer))
        beacons_of(lease->win->context)->set(lease->beacon, false);
}

static int expire(struct wf_task *task)
{
    struct wf_leases *leases = WF_CONTAINER(task, struct wf_leases, task);
    struct lease *lease;
    int kept = 0, ended = 0;

    EACH (lease, leases) {
        if (lease->state == KEPT && wf_clock(&leases->context->worker) >= lease->until) {
            give_back(lease);
            ended++;
        }
        kept += lease->state == KEPT;
    }
    wf_task_set(leases->context, task, kept);
    return ended;
}

bool wf_lease_resume(weft_win *win, int rank, bool exclusive)
{
    struct lease *lease = find(win, rank);

    if (!lease || lease->state != KEPT)
        return false;
    beacons_of(win->context)->set(lease->beacon, false);
    if (lease->exclusive == exclusive && wf_clock(wf_worker_of(win)) < lease->until &&
        !wf_peer_of(win, rank)->error)
        lease->state = IN_EPOCH;
    else
        give_back(lease);
    return lease->state == IN_EPOCH;
}

const struct wf_beacon *wf_lease_apply(weft_win *win, int rank, bool exclusive)
{
    struct lease *lease = find(win, rank);

    if (!lease || lease->exclusive != exclusive ||
        wf_clock(wf_worker_of(win)) - lease->unlocked > WF_LEASE_TERM)
        return NULL;
    lease->state = IN_EPOCH;
    if (lease->beacon) {
        beacons_of(win->context)->set(lease->beacon, false);
    } else {
        const struct wf_call call = wf_step_out(wf_worker_of(win));
        struct wf_beacon *beacon = beacons_of(win->context)->open(wf_fabric_of(win->context));

        wf_enter(wf_worker_of(win), call);
        if (!(lease->beacon = beacon))
            lease->state = RECENT;
    }
    /* The term starts before the request, so that a recall which follows the grant can end it. */
    lease->until = wf_clock(wf_worker_of(win)) + WF_LEASE_TERM;
    return lease->beacon;
}

void wf_lease_refused(weft_win *win, int rank)
{
    find(win, rank)->state = RECENT;
}

bool wf_lease_runs(const weft_win *win, int rank)
{
    const struct lease *lease = find(win, rank);

    return lease && lease->state == IN_EPOCH && wf_clock(wf_worker_of(win)) < lease->until;
}

/* Takes the entry that was unlocked longest ago. Null if this lock can have no lease. */
static struct lease *remember(weft_win *win, int rank)
{
    struct wf_context *context = win->context;
    struct lease *lease, *oldest = NULL;

    /* Without a helper thread, nobody would give the lock back while the program computes. */
    if (!context->worker.has_helper || wf_by_rings(wf_peer_of(win, rank)) || !beacons_of(context))
        return NULL;
    if (!context->leases && (context->leases = calloc(1, sizeof *context->leases))) {
        context->leases->context = context;
        wf_task_init(&context->leases->task, expire);
    }
    EACH (lease, context->leases)
        if (lease->state == RECENT && (!oldest || lease->unlocked < oldest->unlocked))
            oldest = lease;
    if (oldest) {
        oldest->win = win;
        oldest->rank = rank;
    }
    return oldest;
}

bool wf_lease_suspend(weft_win *win, int rank, bool exclusive, bool keep)
{
    struct lease *lease = find(win, rank);

    if (!lease && !(lease = remember(win, rank)))
        return false;
    lease->exclusive = exclusive;
    lease->unlocked = wf_clock(wf_worker_of(win));
    keep = keep && lease->unlocked < lease->until &&
           beacons_of(win->context)->set(lease->beacon, true);
    lease->state = keep ? KEPT : RECENT;
    if (keep)
        wf_task_set(win->context, &win->context->leases->task, true);
    return keep;
}

void wf_lease_recalled(weft_win *win, int rank)
{
    struct lease *lease = find(win, rank);

    if (!lease)
        return;
    lease->until = 0;
    if (lease->state == KEPT)
        give_back(lease);
}

void wf_leases_forget(struct wf_context *context, const weft_win *win)
{
    struct lease *lease;

    EACH (lease, context->leases) {
        if (win && lease->win != win)
            continue;
        if (lease->state == KEPT)
            give_back(lease);
        *lease = (struct lease){.beacon = lease->beacon};
    }
}

void wf_leases_close(struct wf_context *context)
{
    struct lease *lease;

    EACH (lease, context->leases)
        if (lease->beacon)
            beacons_of(context)->close(lease->beacon);
    if (context->leases)
        wf_task_set(context, &context->leases->task, false);
    free(context->leases);
    context->leases = NULL;
}
