#include "link/link.h"

#include "base/log.h"

void wf_link_attend(struct wf_peer *peer)
{
    if (wf_list_empty(&peer->out.attention))
        wf_list_append(&peer->worker->attention, &peer->out.attention);
    peer->worker->has_new_work = true;
}

void wf_link_pong(struct wf_peer *peer)
{
    peer->out.pong_due = true;
    wf_link_attend(peer);
}

/* After a failure nobody waits for a turn any more, so the order no longer matters. */
int wf_turn_take(struct wf_peer *peer)
{
    const unsigned turn = peer->out.next_turn++;
    struct wf_wait wait = {0};

    while (WF_UNLIKELY(peer->out.turn != turn) && !peer->error)
        wf_wait_for(&wait, peer);
    return wf_peer_check(peer);
}

int wf_turn_pass(struct wf_peer *peer)
{
    wf_turn_end(peer);
    return wf_turn_take(peer);
}

static struct wf_header make_header(const struct wf_peer *peer, uint64_t sequence)
{
    const struct wf_outgoing *out = &peer->out;
    const bool busy = peer->posts || !wf_list_empty(&peer->in.held_up);

    return (struct wf_header){
        .sender = peer->worker->id,
        .receiver = (uint32_t)peer->contact->id,
        .sequence = (uint32_t)sequence,
        .applied = (uint32_t)peer->in.received,
        .flags = (out->to_ask > out->asked ? WF_HEADER_ASK : 0) |
                 (out->ping_due ? WF_HEADER_PING : 0) | (busy ? WF_HEADER_BUSY : 0),
        .credits = peer->worker->senders.credits,
        .error = (int16_t)peer->error,
    };
}

/* Takes the transport's result for a message with that header. */
static void note_sent(struct wf_peer *peer, uint64_t sequence, size_t length, int result)
{
    _Atomic int64_t *messages = &peer->worker->messages;

    if (WF_UNLIKELY(result)) {
        if (result != WF_AGAIN)
            wf_peer_fail(peer, result, weft_last_error());
        return;
    }
    wf_trace("sends rank %d %s %llu, of %zu bytes", peer->contact->world_rank,
             length > sizeof(struct wf_header) ? "message" : "a header after message",
             (unsigned long long)sequence, length);
    if (peer->out.to_ask > peer->out.asked)
        peer->out.asked = sequence;
    peer->in.ack_sent = peer->in.received;
    peer->out.ping_due = peer->out.pong_due = false;
    atomic_store_explicit(messages, atomic_load_explicit(messages, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static void close_message(struct wf_outgoing *out)
{
    out->open = NULL;
    out->cursor = NULL;
    out->room = 0;
}

void wf_link_send(struct wf_peer *peer)
{
    struct wf_outgoing *out = &peer->out;
    struct wf_buffer *buffer = out->open;
    struct wf_endpoint *endpoint;
    size_t length;
    int result;

    if (!buffer || out->fillers)
        return;
    if (out->kept == out->opened && peer->worker->coalescing.deadline)
        wf_coalescing_end(peer->worker);
    /* Ask when half the credits are gone, so that new ones come before the rest are. */
    if (2 * (out->opened - out->applied) >= out->credits && out->asked <= out->applied)
        out->to_ask = out->opened;
    *(struct wf_header *)(void *)buffer->data = make_header(peer, out->opened);
    length = (size_t)(out->cursor - buffer->data);
    endpoint = peer->port->endpoint;
    result = endpoint->ops->send(endpoint, peer->address, buffer, length, &out->failure);
    if (!result)
        close_message(out);
    note_sent(peer, out->opened, length, result);
}

static bool header_is_due(const struct wf_peer *peer)
{
    const struct wf_outgoing *out = &peer->out;
    const struct wf_incoming *in = &peer->in;

    return out->pong_due || out->ping_due || (!out->open && out->to_ask > out->asked) ||
           (in->ack_wanted > in->ack_sent && in->received >= in->ack_wanted);
}

/* Needs no buffer, so that peers which hold them all cannot make the others look dead. */
static void send_header(struct wf_peer *peer)
{
    struct wf_endpoint *endpoint = peer->port->endpoint;
    const uint64_t sequence = peer->out.opened - (peer->out.open != NULL);
    const struct wf_header header = make_header(peer, sequence);

    if (!peer->port->error)
        note_sent(peer, sequence, sizeof header,
                  endpoint->ops->send_short(endpoint, peer->address, &header, sizeof header,
                                            &peer->out.failure));
}

static void ask_up_to(struct wf_peer *peer, uint64_t sequence)
{
    if (sequence > peer->out.applied && sequence > peer->out.to_ask) {
        peer->out.to_ask = sequence;
        wf_link_attend(peer);
    }
}

void *wf_link_open(struct wf_peer *peer, size_t size)
{
    struct wf_outgoing *out = &peer->out;
    size_t room;
    char *record;

    wf_assert(peer->port && size <= (size_t)peer->chunk_max + WF_MESSAGE_OVERHEAD);
    if (out->open)
        wf_link_send(peer);
    if (out->open || peer->error)
        return NULL;
    if (out->opened - out->applied >= out->credits) {
        if (out->asked <= out->applied)
            ask_up_to(peer, out->opened);
        return NULL;
    }
    out->open = wf_buffer_take(peer->port, &out->buffers);
    if (!out->open)
        return NULL;
    out->opened++;
    record = out->open->data + sizeof(struct wf_header);
    room = (size_t)wf_min(peer->chunk_max, peer->port->endpoint->traits.costs.chunk) +
           WF_MESSAGE_OVERHEAD - sizeof(struct wf_header);
    out->cursor = record + size;
    out->room = room > size ? room - size : 0;
    wf_link_attend(peer);
    return record;
}

int64_t wf_link_room(const struct wf_peer *peer)
{
    const struct wf_outgoing *out = &peer->out;
    const int64_t unused = out->credits - (int64_t)(out->opened - out->applied);
    /* The signal that ends the epoch takes a message too. */
    const int64_t messages =
        wf_min(wf_min(unused, wf_buffers_to_spare(peer->port)) - 1, out->credits / 2);

    return wf_max(messages, 0) * peer->chunk_max;
}

void *wf_link_await_room(struct wf_peer *peer, size_t size)
{
    struct wf_wait wait = {0};
    void *record;

    wf_assert(wf_turn_takers(peer));
    while (!(record = wf_link_reserve(peer, size)) && !wf_wait_for(&wait, peer))
        continue;
    return record;
}

void *wf_link_await_turn_and_room(struct wf_peer *peer, size_t size)
{
    void *record = wf_turn_take(peer) ? NULL : wf_link_await_room(peer, size);

    wf_turn_end(peer);
    return record;
}

struct wf_call wf_link_fill_begin(struct wf_peer *peer)
{
    wf_assert(peer->out.open);
    peer->out.fillers++;
    return wf_step_out(peer->worker);
}

void wf_link_fill_end(struct wf_peer *peer, struct wf_call call)
{
    wf_enter(peer->worker, call);
    peer->out.fillers--;
    if (WF_UNLIKELY(peer->error))
        wf_link_drop_outgoing(peer);
}

static void send_due(struct wf_peer *peer)
{
    struct wf_outgoing *out = &peer->out;

    if (out->open) {
        /*
         * A flush is likely to follow an update, and would otherwise need a message of its own to
         * ask. A reply must not ask on behalf of an older one, since nothing carries that answer.
         */
        if (out->written == out->opened && out->covered < out->opened && out->kept != out->opened)
            ask_up_to(peer, out->written);
        wf_link_send(peer);
    }
    if (header_is_due(peer))
        send_header(peer);
    if (WF_UNLIKELY(peer->error))
        out->pong_due = false;
    if (!peer->error && !peer->contact->has_left &&
        (out->open || header_is_due(peer) || !wf_list_empty(&out->replies)))
        wf_link_attend(peer);
    else
        wf_list_remove(&out->attention);
}

void wf_link_service(struct wf_worker *worker)
{
    struct wf_list waiting;

    if (wf_list_empty(&worker->attention))
        return;
    /* One at a time, since a reply is packed outside the lock. */
    wf_list_move(&waiting, &worker->attention);
    for (struct wf_list *link; (link = wf_list_take(&waiting));) {
        struct wf_peer *peer = WF_CONTAINER(link, struct wf_peer, out.attention);

        if (!wf_list_empty(&peer->out.replies))
            wf_replies_pump(peer);
        send_due(peer);
    }
}

void wf_link_ask(struct wf_peer *peer)
{
    ask_up_to(peer, peer->out.written);
    if (!wf_list_empty(&peer->out.attention))
        send_due(peer);
}

int wf_link_dispatch(struct wf_peer *peer)
{
    const uint64_t sequence = peer->out.opened;
    struct wf_wait wait = {0};
    int error = WEFT_OK;

    send_due(peer);
    while (!error && !peer->worker->has_helper && peer->out.open && peer->out.opened == sequence)
        error = wf_wait_for(&wait, peer);
    return error ? error : wf_peer_check(peer);
}

int wf_link_confirm(struct wf_peer *peer, uint64_t sequence)
{
    struct wf_wait wait = {0};
    int error = WEFT_OK;

    ask_up_to(peer, sequence);
    while (!error && peer->out.applied < sequence)
        error = wf_wait_for(&wait, peer);
    return error;
}

struct lingering {
    struct wf_wait wait;
    bool is_due, unconfirmed;
};

static void note_unconfirmed(struct wf_peer *peer, void *context)
{
    struct lingering *lingering = context;

    if (peer->error || peer->out.applied >= peer->out.written ||
        wf_contact_has_ended(peer->worker, peer->contact))
        return;
    lingering->unconfirmed = true;
    ask_up_to(peer, peer->out.written);
    if (lingering->is_due)
        wf_wait_check(&lingering->wait, peer);
}

/* Where the transport cannot tell that this rank has left. It is tried only once. */
static void say_goodbye(struct wf_peer *peer, void *unused)
{
    struct wf_endpoint *endpoint = peer->port ? peer->port->endpoint : NULL;
    struct wf_header header;

    (void)unused;
    if (peer->error || peer->contact->has_left || !peer->health.connected || !endpoint ||
        endpoint->ops->has_ended)
        return;
    header = make_header(peer, peer->out.opened - (peer->out.open != NULL));
    header.flags = WF_HEADER_GOODBYE;
    endpoint->ops->send_short(endpoint, peer->address, &header, sizeof header, &peer->out.failure);
}

/*
 * A peer that has not applied this rank's last signal would take this rank for dead, so that is
 * waited for as long as the peer lives. Nothing confirms an acknowledgement, so those get a moment.
 */
void wf_link_linger(struct wf_worker *worker)
{
    const struct wf_endpoint *rma = worker->rma_port ? worker->rma_port->endpoint : NULL;
    struct lingering lingering = {0};
    int64_t deadline;

    do {
        lingering.is_due = wf_wait_turn(worker, &lingering.wait);
        lingering.unconfirmed = false;
        wf_peers_each(worker, note_unconfirmed, &lingering);
    } while (lingering.unconfirmed);
    deadline = wf_clock(worker) + 2 * WF_SECOND;
    while ((!wf_list_empty(&worker->attention) || (rma && rma->ops->in_flight(rma))) &&
           wf_clock(worker) < deadline)
        wf_wait_turn(worker, &lingering.wait);
    wf_peers_each(worker, say_goodbye, NULL);
    wf_worker_poll(worker, false);
}

void wf_link_drop_outgoing(struct wf_peer *peer)
{
    struct wf_outgoing *out = &peer->out;

    out->room = 0;
    out->ping_due = false;
    out->to_ask = 0;
    if (!out->open || out->fillers)
        return;
    wf_buffer_return(peer->port, out->open);
    close_message(out);
}
