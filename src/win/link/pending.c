#include "win/link/pending.h"

#include "base/pool.h"

/* For one peer. They bound its queue of replies, and what a dead one can hold on to. */
enum { MOST_PENDING = 256, MOST_POSTS = 128 };

static struct wf_pool pool = {.object_size = sizeof(struct wf_pending)};
static struct wf_list watched = WF_LIST_INIT(watched);

static void post_done(struct wf_completion *completion, const char *failure)
{
    wf_pending_post_done(WF_CONTAINER(completion, struct wf_pending, completion), failure);
}

int wf_pending_begin(struct wf_peer *peer, bool parked, struct wf_pending **pending)
{
    struct wf_wait wait = {0};
    int error = wf_peer_check(peer);

    while (!error && !parked && peer->pending_count >= MOST_PENDING)
        error = wf_wait_for(&wait, peer);
    if (error || (error = wf_peer_check(peer)))
        return error;
    *pending = wf_pool_get(&pool);
    if (!*pending)
        return wf_fail_memory("an operation");
    **pending = (struct wf_pending){.completion.done = post_done,
                                    .peer = peer,
                                    .serial = ++peer->serial,
                                    .parts = 1,
                                    .parked = parked};
    wf_list_append(parked ? &peer->parked : &peer->pending, &(*pending)->link);
    peer->pending_count += !parked;
    return WEFT_OK;
}

static void complete_request(struct wf_pending *pending)
{
    if (!pending->request)
        return;
    wf_list_remove(&pending->watched);
    wf_request_complete(pending->request);
    pending->request = NULL;
}

void wf_pending_release(struct wf_pending *pending)
{
    if (--pending->parts)
        return;
    wf_list_remove(&pending->link);
    pending->peer->pending_count -= !pending->parked;
    complete_request(pending);
    if (pending->result.type && !wf_facts(pending->result.type)->predefined)
        weft_type_free((weft_type *)pending->result.type);
    wf_pool_put(&pool, pending);
}

void wf_pending_set_result(struct wf_pending *pending, const struct wf_view *result, int64_t bytes)
{
    if (!wf_facts(result->type)->predefined)
        weft_type_retain((weft_type *)result->type);
    pending->result = *result;
    pending->result_bytes = bytes;
    pending->borrows = true;
}

void wf_pending_expect_reply(struct wf_pending *pending)
{
    pending->awaits_reply = true;
    pending->awaited_bytes = pending->result_bytes;
    pending->parts++;
}

int wf_pending_finish(struct wf_pending *pending)
{
    struct wf_peer *peer = pending->peer;
    struct wf_wait wait = {0};

    /* The peer's failure ends the wait for its reply. */
    while (pending->awaits_reply)
        wf_wait_for(&wait, peer);
    wf_pending_release(pending);
    return wf_peer_check(peer);
}

void wf_pending_set_request(struct wf_pending *pending, weft_request *request)
{
    pending->request = request;
    wf_list_append(&watched, &pending->watched);
    if (pending->peer->error)
        complete_request(pending);
}

bool wf_pending_may_post(const struct wf_peer *peer)
{
    return peer->posts < MOST_POSTS && !peer->error;
}

void wf_pending_posted(struct wf_pending *pending)
{
    pending->parts++;
    pending->peer->posts++;
}

void wf_pending_post_done(struct wf_pending *pending, const char *failure)
{
    pending->peer->posts--;
    if (failure)
        wf_peer_fail(pending->peer, WEFT_ERR_PEER, failure);
    else
        pending->peer->heard = pending->peer->connected = true;
    if (WF_UNLIKELY(pending->long_read))
        wf_health_reassure(pending->peer);
    wf_pending_release(pending);
}

static bool any_up_to(struct wf_peer *peer, int64_t serial, bool buffers_only)
{
    WF_LIST_EACH (link, &peer->pending) {
        const struct wf_pending *pending = WF_CONTAINER(link, struct wf_pending, link);

        if (pending->serial > serial)
            break;
        if (pending->borrows || !buffers_only)
            return true;
    }
    return false;
}

int wf_pending_drain(struct wf_peer *peer, bool buffers_only)
{
    struct wf_wait wait = {0};
    int64_t serial = peer->serial;

    while (any_up_to(peer, serial, buffers_only))
        wf_wait_for(&wait, peer);
    return wf_peer_check(peer);
}

void wf_pending_watch(void)
{
    static int64_t next_check;
    int64_t now;

    if (wf_list_empty(&watched) || (now = wf_now()) < next_check)
        return;
    next_check = now + wf_health_period();
    /* A check may complete any request, so walk a list that only this loop shortens by hand. */
    struct wf_list unchecked = WF_LIST_INIT(unchecked);
    for (struct wf_list *link; (link = wf_list_take(&watched));)
        wf_list_append(&unchecked, link);
    for (struct wf_list *link; (link = wf_list_take(&unchecked));) {
        wf_list_append(&watched, link);
        wf_health_check(WF_CONTAINER(link, struct wf_pending, watched)->peer);
    }
}

static struct wf_pending *find(struct wf_list *list, int64_t serial)
{
    WF_LIST_EACH (link, list) {
        if (WF_CONTAINER(link, struct wf_pending, link)->serial == serial)
            return WF_CONTAINER(link, struct wf_pending, link);
    }
    return NULL;
}

static void end_reply(struct wf_pending *pending)
{
    pending->awaits_reply = false;
    wf_pending_release(pending);
}

int wf_pending_take_reply(struct wf_peer *peer, const struct wf_short *reply)
{
    struct wf_pending *pending = find(&peer->pending, (int64_t)reply->record.id);
    int64_t bytes = reply->record.length;

    if (!pending)
        pending = find(&peer->parked, (int64_t)reply->record.id);
    if (!pending || !pending->awaits_reply || bytes > pending->awaited_bytes ||
        reply->value != pending->result_bytes - pending->awaited_bytes)
        return wf_fail(WEFT_ERR_PEER, "it sent a reply that answers no request");
    if (bytes)
        wf_unpack(&pending->result, reply->value, reply + 1, bytes);
    if (pending->metered)
        peer->fetch_bytes -= bytes;
    pending->awaited_bytes -= bytes;
    if (!pending->awaited_bytes)
        end_reply(pending);
    return WEFT_OK;
}

void wf_pending_cancel(struct wf_peer *peer, int64_t cookie)
{
    struct wf_pending *pending = find(&peer->parked, cookie);

    if (pending)
        end_reply(pending);
}

/* Posts cannot be recalled, so an operation with some lives on, in no list, until they end. */
static void drop_all(struct wf_list *list)
{
    for (struct wf_list *link; (link = wf_list_take(list));) {
        struct wf_pending *pending = WF_CONTAINER(link, struct wf_pending, link);

        pending->completion.abandoned = true;
        complete_request(pending);
        if (pending->awaits_reply)
            end_reply(pending);
    }
}

void wf_pending_drop(struct wf_peer *peer)
{
    drop_all(&peer->pending);
    drop_all(&peer->parked);
}

void wf_pending_close(void)
{
    wf_pool_drain(&pool);
}
