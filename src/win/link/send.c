#include "win/link/link.h"

#include "win/stats.h"

#include <stdlib.h>

static struct wf_list attention = WF_LIST_INIT(attention);

void wf_link_attend(struct wf_peer *peer)
{
    if (wf_list_empty(&peer->attention))
        wf_list_append(&attention, &peer->attention);
    wf_engine.stirred = true;
}

int64_t wf_link_chunk(const struct wf_peer *peer, int64_t wanted)
{
    if (peer->by_mailbox)
        return WF_MAILBOX_CHUNK;
    return wf_min(wanted, wf_min(wf_fabric->chunk_max, peer->contact->chunk_max));
}

static struct wf_buffer *take_buffer(const struct wf_peer *peer)
{
    return peer->by_mailbox ? wf_mailbox_buffer_take() : wf_ofi_buffer_take();
}

static void return_buffer(const struct wf_peer *peer, struct wf_buffer *buffer)
{
    if (peer->by_mailbox)
        wf_mailbox_buffer_return(buffer);
    else
        wf_ofi_buffer_return(buffer);
}

static struct wf_header make_header(const struct wf_peer *peer, uint64_t sequence)
{
    return (struct wf_header){
        .sender = wf_engine.id,
        .receiver = (uint32_t)peer->contact->id,
        .sequence = (uint32_t)sequence,
        .applied = (uint32_t)peer->received,
        .flags = (peer->to_ask > peer->asked ? WF_HEADER_ASK : 0) |
                 (peer->ping_due ? WF_HEADER_PING : 0) | (peer->posts ? WF_HEADER_RMA : 0),
        .credits = wf_link_credits(),
        .error = (int16_t)peer->error,
    };
}

/* Takes the transport's result for a message with that header. Returns whether it went. */
static bool note_sent(struct wf_peer *peer, uint64_t sequence, int result)
{
    if (WF_UNLIKELY(result)) {
        if (result != WF_AGAIN)
            wf_peer_fail(peer, WEFT_ERR_PEER, weft_last_error());
        return false;
    }
    if (peer->to_ask > peer->asked)
        peer->asked = sequence;
    peer->ack_sent = peer->received;
    peer->ping_due = peer->pong_due = false;
    wf_stats_messages++;
    return true;
}

static void close_message(struct wf_peer *peer)
{
    peer->open = NULL;
    peer->cursor = NULL;
    peer->room = 0;
}

void wf_link_send(struct wf_peer *peer)
{
    struct wf_buffer *buffer = peer->open;
    size_t length;
    int result;

    if (!buffer)
        return;
    /* Ask when half the credits are gone, so that new ones come before the rest are. */
    if (2 * (peer->opened - peer->applied) >= peer->credits && peer->asked <= peer->applied)
        peer->to_ask = peer->opened;
    *(struct wf_header *)(void *)buffer->data = make_header(peer, peer->opened);
    length = (size_t)(peer->cursor - buffer->data);
    result = peer->by_mailbox
                 ? wf_mailbox_send(peer->contact->mailbox, buffer, length)
                 : wf_ofi_send(peer->contact->address, buffer, length, &peer->send_failure);
    if (note_sent(peer, peer->opened, result))
        close_message(peer);
}

static bool ack_is_due(const struct wf_peer *peer)
{
    return peer->pong_due ||
           (peer->ack_wanted > peer->ack_sent && peer->received >= peer->ack_wanted);
}

static bool header_is_due(const struct wf_peer *peer)
{
    return ack_is_due(peer) || peer->ping_due || (!peer->open && peer->to_ask > peer->asked);
}

/* Needs no buffer, so that peers which hold them all cannot make the others look dead. */
static void send_header(struct wf_peer *peer)
{
    const struct wf_contact *contact = peer->contact;
    const uint64_t sequence = peer->opened - (peer->open != NULL);
    const struct wf_header header = make_header(peer, sequence);

    note_sent(peer, sequence,
              peer->by_mailbox ? wf_mailbox_send_short(contact->mailbox, &header, sizeof header)
                               : wf_ofi_send_short(contact->address, &header, sizeof header,
                                                   &peer->send_failure));
}

static void ask_up_to(struct wf_peer *peer, uint64_t sequence)
{
    if (sequence > peer->applied && sequence > peer->to_ask) {
        peer->to_ask = sequence;
        wf_link_attend(peer);
    }
}

void *wf_link_open(struct wf_peer *peer, size_t size)
{
    size_t room;
    char *record;

    wf_link_send(peer);
    if (peer->open || peer->error)
        return NULL;
    if (peer->opened - peer->applied >= peer->credits) {
        if (peer->asked <= peer->applied)
            ask_up_to(peer, peer->opened);
        return NULL;
    }
    peer->open = take_buffer(peer);
    if (!peer->open)
        return NULL;
    peer->opened++;
    record = peer->open->data + sizeof(struct wf_header);
    room = (size_t)wf_link_chunk(peer, peer->by_mailbox ? 0 : wf_fabric->costs.chunk) +
           WF_MESSAGE_OVERHEAD - sizeof(struct wf_header);
    peer->cursor = record + size;
    peer->room = room > size ? room - size : 0;
    wf_link_attend(peer);
    return record;
}

void *wf_link_await_room(struct wf_peer *peer, size_t size)
{
    struct wf_wait wait = {0};
    void *record;

    peer->awaiting_room++;
    while (!(record = wf_link_reserve(peer, size)) && !wf_wait_for(&wait, peer))
        continue;
    peer->awaiting_room--;
    return record;
}

/* Returns whether anything is still due. */
static bool service(struct wf_peer *peer)
{
    if (!wf_list_empty(&peer->replies))
        wf_replies_pump(peer);
    if (peer->open) {
        /* A flush is likely to follow, and would otherwise need a message of its own to ask. */
        if (peer->written > peer->fenced)
            ask_up_to(peer, peer->written);
        wf_link_send(peer);
    }
    if (header_is_due(peer))
        send_header(peer);
    if (WF_UNLIKELY(peer->error)) {
        peer->pong_due = false;
        return false;
    }
    return peer->open || header_is_due(peer) || !wf_list_empty(&peer->replies);
}

void wf_link_service(void)
{
    WF_LIST_EACH (link, &attention) {
        if (!service(WF_CONTAINER(link, struct wf_peer, attention)))
            wf_list_remove(link);
    }
}

bool wf_link_stalled(void)
{
    return !wf_list_empty(&attention);
}

static void service_now(struct wf_peer *peer)
{
    if (!service(peer))
        wf_list_remove(&peer->attention);
}

void wf_link_ask(struct wf_peer *peer)
{
    ask_up_to(peer, peer->written);
    if (!wf_list_empty(&peer->attention))
        service_now(peer);
}

int wf_link_dispatch(struct wf_peer *peer)
{
    struct wf_wait wait = {0};
    uint64_t sequence = peer->opened;
    int error = WEFT_OK;

    service_now(peer);
    while (!error && !wf_engine.has_helper && peer->open && peer->opened == sequence)
        error = wf_wait_for(&wait, peer);
    return error ? error : wf_peer_check(peer);
}

int wf_link_confirm(struct wf_peer *peer, uint64_t sequence)
{
    struct wf_wait wait = {0};
    int error = WEFT_OK;

    ask_up_to(peer, sequence);
    while (!error && peer->applied < sequence)
        error = wf_wait_for(&wait, peer);
    return error;
}

static bool unconfirmed;

static void note_unconfirmed(struct wf_peer *peer)
{
    unconfirmed |= !peer->error && peer->applied < peer->written;
    if (!peer->error)
        ask_up_to(peer, peer->written);
}

void wf_link_linger(void)
{
    int64_t deadline = wf_now() + 2 * WF_SECOND;
    struct wf_wait wait = {0};

    do {
        wf_wait_turn(&wait);
        unconfirmed = wf_link_stalled() || (wf_fabric && wf_ofi_busy());
        wf_peers_each(note_unconfirmed);
    } while (unconfirmed && wf_now() < deadline);
}

void wf_link_drop(struct wf_peer *peer)
{
    if (peer->open)
        return_buffer(peer, peer->open);
    close_message(peer);
    peer->ping_due = false;
    peer->to_ask = peer->ack_wanted = 0;
    for (struct wf_list *early; (early = wf_list_take(&peer->early));)
        free(early);
}
