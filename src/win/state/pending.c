#include "win/state/pending.h"

#include <inttypes.h>
#include <string.h>

/* For one peer. It bounds the queue of replies there, and what a dead one can hold on to. */
enum { MOST_PENDING = 256 };

static struct wf_operations *operations_of(const struct wf_peer *peer)
{
    return &wf_partner_of(peer)->operations;
}

static void post_done(struct wf_completion *completion, int error, const char *cause)
{
    wf_pending_post_done(WF_CONTAINER(completion, struct wf_pending, completion), error, cause);
}

int wf_pending_begin(const weft_win *win, struct wf_peer *peer, bool parked,
                     struct wf_pending **pending)
{
    struct wf_operations *operations = operations_of(peer);
    struct wf_wait wait = {0};

    while (!peer->error && !parked && operations->count >= MOST_PENDING)
        wf_wait_for(&wait, peer);
    if (WF_UNLIKELY(peer->error))
        return wf_peer_error(peer);
    *pending = wf_pool_get(&win->context->pendings);
    if (!*pending)
        return wf_fail_memory("an operation");
    **pending = (struct wf_pending){.completion.done = post_done,
                                    .peer = peer,
                                    .window = win->id,
                                    .serial = ++operations->serial,
                                    .parts = 1,
                                    .parked = parked};
    wf_list_append(parked ? &operations->parked : &operations->pending, &(*pending)->link);
    operations->count += !parked;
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
    struct wf_partner *partner = wf_partner_of(pending->peer);

    wf_assert(pending->parts);
    if (--pending->parts)
        return;
    wf_list_remove(&pending->link);
    partner->operations.count -= !pending->parked;
    partner->undelivered.operations -= pending->undelivered;
    complete_request(pending);
    if (pending->result.type && !wf_facts(pending->result.type)->predefined)
        weft_type_free((weft_type *)pending->result.type);
    wf_pool_put(&wf_context_of(partner->peer.worker)->pendings, pending);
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

int wf_pending_ask(const weft_win *win, struct wf_peer *peer, struct wf_record record,
                   const void *payload, int32_t *answer, struct wf_pending **pending)
{
    const int error = wf_pending_begin(win, peer, true, pending);
    struct wf_short *message;

    if (error)
        return error;
    wf_pending_set_result(*pending, &(struct wf_view){(char *)answer, 1, WEFT_INT}, sizeof *answer);
    if (!(message = wf_reply_reserve(peer, sizeof *message + record.length)))
        return WEFT_OK;
    record.id = win->id;
    *message = (struct wf_short){record, (*pending)->serial};
    if (payload)
        memcpy(message + 1, payload, record.length);
    wf_pending_expect_reply(*pending);
    return WEFT_OK;
}

int wf_pending_finish(struct wf_pending *pending)
{
    struct wf_peer *peer = pending->peer;
    struct wf_wait wait = {0};

    while (pending->awaits_reply && !peer->error)
        wf_wait_for(&wait, peer);
    wf_pending_release(pending);
    return wf_peer_check(peer);
}

void wf_pending_set_request(struct wf_pending *pending, weft_request *request)
{
    pending->request = request;
    wf_list_append(&wf_context_of(pending->peer->worker)->watched, &pending->watched);
    if (pending->peer->error)
        complete_request(pending);
}

/* The operation alone has failed. Its request tells, or else the window's next flush. */
static void fault(struct wf_peer *peer, const struct wf_pending *pending, uint64_t window,
                  int error, const char *cause)
{
    weft_win *win = wf_window_find(peer->worker, window);

    if (pending && pending->request)
        wf_request_fail(pending->request, error, cause);
    else if (win)
        wf_window_fault(win, error, cause);
}

void wf_pending_post_done(struct wf_pending *pending, int error, const char *cause)
{
    if (WF_UNLIKELY(error == WEFT_ERR_BUFFER))
        fault(pending->peer, pending, pending->window, error, cause);
    wf_link_post_done(pending->peer, error, cause);
    wf_pending_release(pending);
}

static bool any_up_to(struct wf_operations *operations, int64_t serial, bool buffers_only)
{
    WF_LIST_EACH (link, &operations->pending) {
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
    const int64_t serial = operations_of(peer)->serial;
    struct wf_wait wait = {0};

    while (any_up_to(operations_of(peer), serial, buffers_only))
        wf_wait_for(&wait, peer);
    /* A failure ends the operations at once, but the caller may then free their buffers. */
    while (WF_UNLIKELY(peer->error) && operations_of(peer)->unpackers)
        wf_wait_turn(peer->worker, &wait);
    return wf_peer_check(peer);
}

/*
 * A rank that has ended its epoch would leave the rest of a long reply to its slow helper. It could
 * also reach a result that lies in a window, by a path that overtakes the reply.
 */
static bool replies_may_follow_signal(struct wf_peer *peer)
{
    int64_t bytes = 0, low = INT64_MAX, high = INT64_MIN;

    WF_LIST_EACH (link, &operations_of(peer)->pending) {
        const struct wf_pending *pending = WF_CONTAINER(link, struct wf_pending, link);
        const struct wf_view *result = &pending->result;
        struct wf_span span;

        if (!pending->awaits_reply || !peer->contact->has_helper ||
            wf_type_span(result->type, result->count, &span))
            return false;
        bytes += pending->awaited_bytes;
        low = wf_min((intptr_t)wf_at(result->base, span.low), low);
        high = wf_max((intptr_t)wf_at(result->base, span.high), high);
    }
    return !bytes || (bytes <= 2 * peer->port->endpoint->traits.costs.chunk &&
                      !wf_may_lie_in_window(wf_context_of(peer->worker), low, high));
}

int wf_pending_drain_posts(struct wf_peer *peer)
{
    return replies_may_follow_signal(peer) ? wf_peer_check(peer) : wf_pending_drain(peer, false);
}

bool wf_pending_follows(const struct wf_pending *pending, int count, bool notifications)
{
    for (const struct wf_list *link = operations_of(pending->peer)->pending.next;
         count && link != &pending->link; link = link->next)
        count -= WF_CONTAINER(link, struct wf_pending, link)->notifies == notifications;
    return !count;
}

void wf_pending_watch(struct wf_context *context)
{
    const struct wf_pending *oldest =
        WF_CONTAINER(context->watched.next, struct wf_pending, watched);
    struct wf_list unchecked;

    if (context->watched_peer != oldest->peer || context->watched_serial != oldest->serial) {
        context->watched_peer = oldest->peer;
        context->watched_serial = oldest->serial;
        context->watch.began = context->watch.began ? wf_clock(&context->worker) : 0;
        context->watch.warned = false;
    }
    if (!wf_wait_is_due(&context->worker, &context->watch))
        return;
    context->worker.call =
        (struct wf_call){"Wait", wf_window_find(&context->worker, oldest->window)};
    wf_wait_check(&context->watch, oldest->peer);
    /* A check may complete any request, so walk a list that only this loop shortens by hand. */
    wf_list_move(&unchecked, &context->watched);
    for (struct wf_list *link; (link = wf_list_take(&unchecked));) {
        wf_list_append(&context->watched, link);
        wf_health_check(WF_CONTAINER(link, struct wf_pending, watched)->peer);
    }
}

static struct wf_pending *find_in(struct wf_list *list, int64_t serial)
{
    WF_LIST_EACH (link, list) {
        if (WF_CONTAINER(link, struct wf_pending, link)->serial == serial)
            return WF_CONTAINER(link, struct wf_pending, link);
    }
    return NULL;
}

/* The operation that waits for just this part of its result. */
static struct wf_pending *find_asker(struct wf_peer *peer, int64_t cookie, int64_t position,
                                     int64_t bytes)
{
    struct wf_pending *pending = find_in(&operations_of(peer)->pending, cookie);

    if (!pending)
        pending = find_in(&operations_of(peer)->parked, cookie);
    return pending && pending->awaits_reply && bytes >= 0 && bytes <= pending->awaited_bytes &&
                   position == pending->result_bytes - pending->awaited_bytes
               ? pending
               : NULL;
}

static void end_reply(struct wf_pending *pending)
{
    pending->awaits_reply = false;
    wf_pending_release(pending);
}

static void count_reply(struct wf_pending *pending, int64_t bytes)
{
    if (pending->metered)
        operations_of(pending->peer)->fetch_bytes -= bytes;
    pending->awaited_bytes -= bytes;
    if (!pending->awaited_bytes && pending->awaits_reply)
        end_reply(pending);
}

int wf_pending_take_reply(struct wf_peer *peer, const struct wf_short *reply)
{
    const int64_t bytes = reply->record.length;
    struct wf_pending *pending = find_asker(peer, (int64_t)reply->record.id, reply->value, bytes);

    if (!pending)
        return wf_malformed("a reply that answers no request");
    pending->parts++;
    if (bytes >= WF_SLOW_BYTES) {
        operations_of(peer)->unpackers++;
        const struct wf_call call = wf_step_out(peer->worker);

        wf_unpack(&pending->result, reply->value, reply + 1, bytes);
        wf_enter(peer->worker, call);
        operations_of(peer)->unpackers--;
    } else if (bytes) {
        wf_unpack(&pending->result, reply->value, reply + 1, bytes);
    }
    count_reply(pending, bytes);
    wf_pending_release(pending); /* NOLINT(clang-analyzer-unix.Malloc): the part taken above */
    return WEFT_OK;
}

int wf_pending_take_detached(struct wf_peer *peer, const struct wf_long *message)
{
    struct wf_pending *pending =
        find_asker(peer, message->cookie, message->position, message->bytes);
    char cause[128];

    if (message->cookie && !pending)
        return wf_malformed("a reply that answers no request");
    snprintf(cause, sizeof cause,
             "rank %d of the job has attached no memory for the access at address 0x%" PRIx64,
             peer->contact->world_rank, (uint64_t)message->offset);
    fault(peer, pending, message->record.id, WEFT_ERR_RANGE, cause);
    if (pending)
        count_reply(pending, message->bytes);
    return WEFT_OK;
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
    drop_all(&operations_of(peer)->pending);
    drop_all(&operations_of(peer)->parked);
}
