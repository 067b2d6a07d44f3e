#include "win/serve/serve.h"

#include <string.h>

struct claim {
    struct wf_list link;    /* in one of the window's queues */
    struct wf_list of_peer; /* linked while it holds the lock */
    struct wf_peer *peer;
    weft_win *win;
    struct wf_attempt attempt;
    struct wf_range_attempt update; /* of the rider that is next */
    size_t done;
    struct wf_short request;
    alignas(8) char riders[];
};

struct wf_claim_queues {
    struct wf_chore chore; /* while any claim waits or rides */
    weft_win *win;
    struct wf_list waiting[2]; /* readers and writers; only the first of each can be next */
    struct wf_list riding;     /* have the lock, and riders that are held up */
    struct wf_list holders;
    unsigned recalled;
};

int wf_claim_answer(struct wf_peer *peer, int64_t cookie, int32_t dead)
{
    void *reply = wf_reply(peer, cookie, 0, sizeof dead);

    if (!reply)
        return wf_peer_error(peer);
    memcpy(reply, &dead, sizeof dead);
    return WEFT_OK;
}

static void discard(struct claim *claim)
{
    wf_list_remove(&claim->link);
    wf_list_remove(&claim->of_peer);
    free(claim);
}

static void release(struct claim *claim)
{
    wf_rwlock_release(&claim->win->control->lock, claim->attempt.exclusive);
    discard(claim);
}

static int serve_riders(struct claim *claim)
{
    const size_t length = claim->request.record.length;
    int result = wf_peer_check(claim->peer);

    while (!result && claim->done < length) {
        const char *rider = claim->riders + claim->done;

        if ((result = wf_check_framing(rider, length - claim->done)))
            break;
        if ((uint8_t)*rider > WF_RECORD_SWAP)
            return wf_malformed("something else than an operation with a lock request");
        if (!(result = wf_serve_operation(claim->peer, claim->win, rider, &claim->update)))
            claim->done += wf_record_size(rider);
    }
    return result;
}

/* A rank that failed while it waited has changed nothing, so the lock just passes on. */
static int grant(struct claim *claim)
{
    struct wf_peer *peer = claim->peer;
    weft_win *win = claim->win;
    int result;

    if (claim->request.record.op & WF_LOCK_GUARD) {
        atomic_fetch_add(&win->control->guard, 1);
        wf_notice(win, peer, WF_SIGNAL_GUARDED, win->rank);
        discard(claim);
        return WEFT_OK;
    }
    if ((result = serve_riders(claim)) == WF_AGAIN) {
        wf_list_append(&win->claims->riding, &claim->link);
        return WF_AGAIN;
    }
    if (!result)
        result = wf_claim_answer(peer, claim->request.value, 0);
    if (result || (claim->request.record.op & WF_LOCK_AND_RELEASE)) {
        release(claim);
    } else {
        wf_list_append(&win->claims->holders, &claim->link);
        wf_list_append(&wf_partner_of(peer)->claims, &claim->of_peer);
    }
    return result;
}

/* Returns whether it got anywhere. */
static bool grant_later(struct wf_list *queue)
{
    struct claim *claim = WF_CONTAINER(wf_list_take(queue), struct claim, link);
    struct wf_peer *peer = claim->peer;
    const int result = grant(claim);

    if (result < 0)
        wf_link_refuse(peer, result);
    return result != WF_AGAIN;
}

static bool grant_first(struct wf_claim_queues *queues, bool writers)
{
    struct wf_control *control = queues->win->control;
    struct wf_list *queue = &queues->waiting[writers];

    if (wf_list_empty(queue) ||
        !wf_rwlock_retry(&control->lock, &WF_CONTAINER(queue->next, struct claim, link)->attempt))
        return false;
    atomic_fetch_sub(&control->claimants, 1);
    grant_later(queue);
    return true;
}

static void update_chore(struct wf_claim_queues *queues)
{
    wf_chore_set(queues->win->context, &queues->chore,
                 !wf_list_empty(&queues->waiting[0]) || !wf_list_empty(&queues->waiting[1]) ||
                     !wf_list_empty(&queues->riding));
}

static int grant_what_can_be(struct wf_chore *chore)
{
    struct wf_claim_queues *queues = WF_CONTAINER(chore, struct wf_claim_queues, chore);
    int granted = !wf_list_empty(&queues->riding) && grant_later(&queues->riding);

    while (grant_first(queues, false) || grant_first(queues, true))
        granted++;
    if (!wf_list_empty(&queues->waiting[1]))
        wf_guard_recall(queues->win, queues->win->rank, &queues->recalled);
    update_chore(queues);
    return granted;
}

static int prepare(weft_win *win)
{
    struct wf_claim_queues *queues;

    if (win->claims)
        return WEFT_OK;
    queues = win->claims = calloc(1, sizeof *queues);
    if (!queues)
        return wf_fail_memory("a lock's queue");
    queues->win = win;
    wf_chore_init(&queues->chore, grant_what_can_be);
    wf_list_init(&queues->waiting[0]);
    wf_list_init(&queues->waiting[1]);
    wf_list_init(&queues->riding);
    wf_list_init(&queues->holders);
    return WEFT_OK;
}

int wf_claim_lock(struct wf_peer *peer, weft_win *win, const struct wf_short *request)
{
    const bool exclusive = request->record.op & WF_LOCK_EXCLUSIVE;
    struct claim *claim;
    int result;

    if (request->record.length > WF_RIDERS_MAX)
        return wf_malformed("too much with a lock request");
    if ((request->record.op & WF_LOCK_GUARD) && (exclusive || win->control->guard % 2))
        return wf_malformed("a guard that cannot be");
    if ((result = prepare(win)))
        return result;
    claim = malloc(sizeof *claim + request->record.length);
    if (!claim)
        return wf_fail_memory("a lock request");
    *claim = (struct claim){.peer = peer, .win = win, .request = *request};
    memcpy(claim->riders, request + 1, request->record.length);
    wf_list_init(&claim->link);
    wf_list_init(&claim->of_peer);
    if (wf_rwlock_begin(&win->control->lock, exclusive, &claim->attempt)) {
        if ((result = grant(claim)) != WF_AGAIN)
            return result;
    } else {
        atomic_fetch_add(&win->control->claimants, 1);
        wf_list_append(&win->claims->waiting[exclusive], &claim->link);
    }
    update_chore(win->claims);
    return WEFT_OK;
}

int wf_claim_unlock(struct wf_peer *peer, weft_win *win)
{
    const struct wf_list *claims = &wf_partner_of(peer)->claims;

    /* Newest first: locks that are held for long gather at the front. */
    for (struct wf_list *link = claims->previous; link != claims; link = link->previous) {
        struct claim *claim = WF_CONTAINER(link, struct claim, of_peer);

        if (claim->win == win) {
            release(claim);
            return WEFT_OK;
        }
    }
    return wf_fail(WEFT_ERR_PEER, "it released a lock that it does not hold");
}

int wf_claim_unguard(weft_win *win)
{
    if (win->control->guard % 2 == 0)
        return wf_fail(WEFT_ERR_PEER, "it released a guard that it does not hold");
    atomic_fetch_add(&win->control->guard, 1);
    wf_rwlock_release(&win->control->lock, false);
    return WEFT_OK;
}

static void refuse_all(struct wf_claim_queues *queues, int dead)
{
    for (int writers = 0; writers < 2; writers++) {
        for (struct wf_list *link; (link = wf_list_take(&queues->waiting[writers]));) {
            struct claim *claim = WF_CONTAINER(link, struct claim, link);

            atomic_fetch_sub(&queues->win->control->claimants, 1);
            if (claim->request.record.op & WF_LOCK_GUARD)
                wf_notice(queues->win, claim->peer, WF_SIGNAL_DEAD, dead);
            else
                wf_claim_answer(claim->peer, claim->request.value, dead);
            free(claim);
        }
    }
}

static int64_t check_holders(weft_win *win, int asker)
{
    struct wf_peer *keeper = wf_peer_of(win, 0);
    int64_t holder = wf_lock_check_neighbours(win, win->control, asker);

    if (win->claims) {
        WF_LIST_EACH (link, &win->claims->holders) {
            const struct claim *claim = WF_CONTAINER(link, struct claim, link);
            const enum wf_hold hold = claim->attempt.exclusive ? WF_HOLD_EXCLUSIVE : WF_HOLD_SHARED;

            wf_note_if_dead(win->control, claim->peer);
            holder = wf_max(holder, wf_holder(hold, claim->peer->contact->world_rank));
        }
    }
    if (win->control->guard % 2 == 0)
        return holder;
    wf_note_if_dead(win->control, keeper);
    if (wf_reply_is_open(keeper))
        wf_notice(win, keeper, WF_SIGNAL_INQUIRE_ALL, win->rank);
    if (*wf_health_remark(keeper))
        return wf_max(holder, wf_holder(WF_HOLD_GUARD, keeper->contact->world_rank));
    return wf_max(holder, wf_partner_of(keeper)->holder);
}

void wf_claims_inquire(struct wf_peer *peer, weft_win *win, int asker)
{
    const int64_t now = wf_now();

    /* Every waiter asks, and each answer looks at all the others. */
    if (now - win->inquired >= wf_health_period() / 2) {
        win->inquired = now;
        win->holder = check_holders(win, asker);
    }
    wf_notice(win, peer, WF_SIGNAL_HOLDER, win->holder);
    if (win->claims && win->control->dead)
        refuse_all(win->claims, win->control->dead);
}

void wf_claims_drop(weft_win *win)
{
    struct wf_claim_queues *queues = win->claims;

    if (!queues)
        return;
    wf_chore_set(win->context, &queues->chore, false);
    for (struct wf_list *link;
         (link = wf_list_take(&queues->waiting[0])) || (link = wf_list_take(&queues->waiting[1])) ||
         (link = wf_list_take(&queues->riding)) || (link = wf_list_take(&queues->holders));)
        discard(WF_CONTAINER(link, struct claim, link));
    free(queues);
}
