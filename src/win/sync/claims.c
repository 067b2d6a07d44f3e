#include "win/sync/claims.h"

#include "win/serve.h"
#include "win/sync/sync.h"

#include <stdlib.h>
#include <string.h>

struct claim {
    struct wf_list link;    /* in one of the window's queues */
    struct wf_list of_peer; /* linked while it holds the lock */
    struct wf_peer *peer;
    weft_win *win;
    struct wf_attempt attempt;
    struct wf_short request;
    char riders[];
};

_Static_assert(offsetof(struct claim, riders) ==
                   offsetof(struct claim, request) + sizeof(struct wf_short),
               "the riders follow the request, as on the wire");

struct wf_claim_queues {
    struct wf_list link; /* in `contended` while any claim waits */
    weft_win *win;
    struct wf_list waiting[2]; /* readers and writers; only the first of each can be next */
    struct wf_list holders;
};

static struct wf_list contended = WF_LIST_INIT(contended);

static int answer(struct wf_peer *peer, const struct wf_short *request, int32_t dead)
{
    void *reply = wf_reply(peer, request->value, 0, sizeof dead);

    if (!reply)
        return wf_peer_error(peer);
    memcpy(reply, &dead, sizeof dead);
    return WEFT_OK;
}

static void release(struct claim *claim)
{
    wf_rwlock_release(&claim->win->control->lock, claim->attempt.exclusive);
    wf_list_remove(&claim->link);
    wf_list_remove(&claim->of_peer);
    free(claim);
}

/* A rank that failed while it waited has changed nothing, so the lock just passes on. */
static int grant(struct claim *claim)
{
    struct wf_peer *peer = claim->peer;
    int error = wf_peer_check(peer);

    if (!error)
        error = wf_serve(peer, claim->riders, claim->request.record.length, true);
    if (!error)
        error = answer(peer, &claim->request, 0);
    if (error || (claim->request.record.op & WF_LOCK_AND_RELEASE)) {
        release(claim);
    } else {
        wf_list_append(&claim->win->claims->holders, &claim->link);
        wf_list_append(&peer->claims, &claim->of_peer);
    }
    return error;
}

static int prepare(weft_win *win)
{
    struct wf_claim_queues *queues;

    if (win->claims)
        return WEFT_OK;
    queues = win->claims = malloc(sizeof *queues);
    if (!queues)
        return wf_fail_memory("a lock's queue");
    queues->win = win;
    wf_list_init(&queues->link);
    wf_list_init(&queues->waiting[0]);
    wf_list_init(&queues->waiting[1]);
    wf_list_init(&queues->holders);
    return WEFT_OK;
}

int wf_claim_lock(struct wf_peer *peer, weft_win *win, const struct wf_short *request)
{
    bool exclusive = request->record.op & WF_LOCK_EXCLUSIVE;
    struct claim *claim;
    int error;

    if (request->record.length > WF_RIDERS_MAX)
        return wf_fail(WEFT_ERR_PEER, "it sent too much with a lock request");
    if ((error = prepare(win)))
        return error;
    claim = malloc(sizeof *claim + request->record.length);
    if (!claim)
        return wf_fail_memory("a lock request");
    *claim = (struct claim){.peer = peer, .win = win, .request = *request};
    memcpy(claim->riders, request + 1, request->record.length);
    wf_list_init(&claim->link);
    wf_list_init(&claim->of_peer);
    if (wf_rwlock_begin(&win->control->lock, exclusive, &claim->attempt))
        return grant(claim);
    atomic_fetch_add(&win->control->claimants, 1);
    wf_list_append(&win->claims->waiting[exclusive], &claim->link);
    if (wf_list_empty(&win->claims->link))
        wf_list_append(&contended, &win->claims->link);
    return WEFT_OK;
}

int wf_claim_unlock(struct wf_peer *peer, weft_win *win)
{
    /* Newest first: locks that are held for long gather at the front. */
    for (struct wf_list *link = peer->claims.previous; link != &peer->claims;
         link = link->previous) {
        struct claim *claim = WF_CONTAINER(link, struct claim, of_peer);

        if (claim->win == win) {
            release(claim);
            return WEFT_OK;
        }
    }
    return wf_fail(WEFT_ERR_PEER, "it released a lock that it does not hold");
}

static struct claim *take_first(struct wf_claim_queues *queues, bool writers)
{
    atomic_fetch_sub(&queues->win->control->claimants, 1);
    return WF_CONTAINER(wf_list_take(&queues->waiting[writers]), struct claim, link);
}

static bool grant_first(struct wf_claim_queues *queues, bool writers)
{
    struct wf_list *queue = &queues->waiting[writers];
    struct claim *claim = WF_CONTAINER(queue->next, struct claim, link);
    struct wf_peer *peer;
    int error;

    if (wf_list_empty(queue) || !wf_rwlock_retry(&queues->win->control->lock, &claim->attempt))
        return false;
    peer = claim->peer;
    if ((error = grant(take_first(queues, writers))))
        wf_link_refuse(peer, error);
    return true;
}

int wf_claims_poll(void)
{
    int granted = 0;

    WF_LIST_EACH (link, &contended) {
        struct wf_claim_queues *queues = WF_CONTAINER(link, struct wf_claim_queues, link);

        while (grant_first(queues, false) || grant_first(queues, true))
            granted++;
        if (wf_list_empty(&queues->waiting[0]) && wf_list_empty(&queues->waiting[1]))
            wf_list_remove(link);
    }
    return granted;
}

bool wf_claims_waiting(void)
{
    return !wf_list_empty(&contended);
}

static void note_if_dead(weft_win *win, struct wf_peer *peer)
{
    wf_health_check(peer);
    if (peer->error)
        wf_record_death(win->control, peer->contact->world_rank + 1);
}

void wf_claims_inquire(weft_win *win)
{
    struct wf_claim_queues *queues = win->claims;
    int64_t now = wf_now();
    int dead;

    /* Every waiter asks, and each answer looks at all the others. */
    if (now - win->inquired < wf_health_period() / 2)
        return;
    win->inquired = now;
    for (int i = 0; i < win->near.count; i++)
        note_if_dead(win, wf_peer_of(win, win->near.at[i]));
    if (!queues)
        return;
    WF_LIST_EACH (link, &queues->holders)
        note_if_dead(win, WF_CONTAINER(link, struct claim, link)->peer);
    dead = atomic_load(&win->control->dead);
    for (int writers = 0; dead && writers < 2; writers++) {
        while (!wf_list_empty(&queues->waiting[writers])) {
            struct claim *claim = take_first(queues, writers);

            answer(claim->peer, &claim->request, dead);
            free(claim);
        }
    }
}

static void free_all(struct wf_list *list)
{
    for (struct wf_list *link; (link = wf_list_take(list));) {
        struct claim *claim = WF_CONTAINER(link, struct claim, link);

        wf_list_remove(&claim->of_peer);
        free(claim);
    }
}

void wf_claims_drop(weft_win *win)
{
    struct wf_claim_queues *queues = win->claims;

    if (!queues)
        return;
    wf_list_remove(&queues->link);
    free_all(&queues->waiting[0]);
    free_all(&queues->waiting[1]);
    free_all(&queues->holders);
    free(queues);
}
