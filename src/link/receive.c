#include "link/link.h"

#include "base/log.h"
#include "link/probe.h"

#include <stdlib.h>
#include <string.h>

/* The link comes first, so that it can be freed as the whole. */
struct early {
    struct wf_list link;
    uint64_t sequence;
    size_t done, length;
    char records[];
};

enum { SAMPLE_MESSAGES = 1024, ALL_CREDITS = 256 };

static uint8_t fair_share(const struct wf_worker *worker)
{
    return (uint8_t)wf_max(1,
                           wf_min(WF_MOST_CREDITS, ALL_CREDITS / wf_max(worker->senders.count, 1)));
}

static void count_sender(struct wf_peer *peer)
{
    struct wf_worker *worker = peer->worker;

    if (peer->in.sample != worker->senders.sample) {
        peer->in.sample = worker->senders.sample;
        worker->senders.count++;
        worker->senders.credits = (uint8_t)wf_min(worker->senders.credits, fair_share(worker));
    }
    if (++worker->senders.messages == SAMPLE_MESSAGES) {
        worker->senders.credits = fair_share(worker);
        worker->senders.sample++;
        worker->senders.messages = worker->senders.count = 0;
    }
}

/* The number near `near` that has these low bits. */
static uint64_t widen(uint32_t low_bits, uint64_t near)
{
    return near + (uint64_t)(int64_t)(int32_t)(low_bits - (uint32_t)near);
}

void wf_link_refuse(struct wf_peer *peer, int error)
{
    if (!peer->error)
        wf_warn("refusing rank %d of the job: %s", peer->contact->world_rank, weft_last_error());
    wf_peer_fail(peer, error, weft_last_error());
    if (peer->port)
        wf_link_pong(peer);
}

/* Returns false if the records past *done must be tried again later. */
static bool apply(struct wf_peer *peer, const char *records, size_t length, size_t *done)
{
    const int result = peer->worker->handlers->serve(peer, records, length, done);

    if (WF_LIKELY(!result)) {
        peer->in.received++;
    } else if (result != WF_AGAIN || peer->error) {
        wf_link_refuse(peer, result);
    } else {
        wf_list_append(&peer->worker->held_up, &peer->in.held_up);
        peer->worker->has_new_work = true;
        return false;
    }
    return true;
}

static void keep_early(struct wf_peer *peer, uint64_t sequence, const char *records, size_t length)
{
    struct wf_list *before = &peer->in.early;
    struct early *early;

    WF_LIST_EACH (link, &peer->in.early) {
        early = WF_CONTAINER(link, struct early, link);
        if (early->sequence == sequence)
            return;
        if (early->sequence > sequence) {
            before = link;
            break;
        }
    }
    early = malloc(sizeof *early + length);
    if (!early) {
        wf_link_refuse(peer, wf_fail_memory("a message that must wait"));
        return;
    }
    *early = (struct early){.sequence = sequence, .length = length};
    memcpy(early->records, records, length);
    wf_list_append(before, &early->link);
}

static void apply_early(struct wf_peer *peer)
{
    struct wf_list *queue = &peer->in.early;

    while (!wf_list_empty(queue) &&
           WF_CONTAINER(queue->next, struct early, link)->sequence == peer->in.received + 1) {
        struct early *early = WF_CONTAINER(wf_list_take(queue), struct early, link);

        if (!apply(peer, early->records, early->length, &early->done)) {
            wf_list_append(queue->next, &early->link);
            return;
        }
        free(early);
    }
}

static void answer_if_asked(struct wf_peer *peer)
{
    if (peer->out.pong_due || peer->in.ack_wanted > peer->in.ack_sent)
        wf_link_attend(peer);
}

int wf_link_retry(struct wf_worker *worker)
{
    struct wf_list waiting;
    int further = 0;

    wf_list_move(&waiting, &worker->held_up);
    for (struct wf_list *link; (link = wf_list_take(&waiting));) {
        struct wf_peer *peer = WF_CONTAINER(link, struct wf_peer, in.held_up);
        const uint64_t before = peer->in.received;

        apply_early(peer);
        if (peer->in.received == before)
            continue;
        further++;
        answer_if_asked(peer);
    }
    return further;
}

static void take_records(struct wf_peer *peer, uint64_t sequence, const char *records,
                         size_t length)
{
    size_t done = 0;

    count_sender(peer);
    if (WF_LIKELY(sequence == peer->in.received + 1 && wf_list_empty(&peer->in.held_up))) {
        if (apply(peer, records, length, &done))
            apply_early(peer);
        else
            keep_early(peer, sequence, records + done, length - done);
    } else if (sequence - peer->in.received - 1 < WF_MOST_CREDITS) {
        keep_early(peer, sequence, records, length);
    } else {
        wf_link_refuse(peer, wf_fail(WEFT_ERR_PEER, "it sent a message that it had no credit for"));
    }
}

static void take_refusal(struct wf_peer *peer, int error)
{
    /* It may only be complaining of what this rank's own failure has garbled. */
    if (peer->port->endpoint->is_breaking)
        return;
    wf_error_set("it gave up on this rank (%s); its own warning or error has the cause",
                 weft_strerror(error));
    wf_peer_fail(peer, error == WEFT_ERR_RANGE || error == WEFT_ERR_NOMEM ? error : WEFT_ERR_PEER,
                 weft_last_error());
}

/*
 * A notice that nobody waits for may come after the last window that had its sender. It is dropped
 * but counted, or that rank's messages for a later window would wait behind it for ever.
 */
static void skip_records(struct wf_worker *worker, const struct wf_header *header)
{
    struct wf_contact *contact;
    struct wf_peer *peer;

    /* A rank that has had no answer has only its first credits. */
    if (!header->sender || header->sequence > WF_FIRST_CREDITS ||
        wf_contact_add(worker, header->sender, &contact))
        return;
    contact->users--;
    peer = wf_peer_at(worker, contact->index);
    if (!peer->error && header->sequence > peer->in.received)
        take_records(peer, header->sequence, "", 0);
}

void wf_link_receive(struct wf_worker *worker, const void *message, size_t length)
{
    struct wf_header header;
    struct wf_contact *contact;
    struct wf_peer *peer;
    uint64_t sequence, applied;

    if (WF_UNLIKELY(length < sizeof header)) {
        wf_probes_hear(worker, message, length);
        return;
    }
    memcpy(&header, message, sizeof header);
    /* Ids are random and only ever told to ranks of a window, so this drops other jobs' traffic. */
    if (header.receiver != (uint32_t)worker->id)
        return;
    contact = wf_map_find(&worker->contacts, header.sender);
    if (WF_UNLIKELY(!contact || !contact->port) &&
        !(contact = worker->handlers->identify(worker, header.sender))) {
        if (length > sizeof header)
            skip_records(worker, &header);
        return;
    }
    peer = wf_peer_at(worker, contact->index);
    peer->health.heard = peer->health.connected = true;
    if (WF_UNLIKELY(header.flags & WF_HEADER_GOODBYE))
        contact->has_left = true;
    if (WF_UNLIKELY(header.error)) {
        take_refusal(peer, header.error);
        return;
    }
    if (WF_UNLIKELY(peer->error)) {
        if (!contact->has_left)
            wf_link_pong(peer);
        return;
    }
    applied = widen(header.applied, peer->out.applied);
    if (applied >= peer->out.applied && applied <= peer->out.opened) {
        peer->out.applied = applied;
        peer->out.credits = (unsigned)wf_max(1, wf_min(header.credits, WF_MOST_CREDITS));
    }
    sequence = widen(header.sequence, peer->in.received);
    wf_trace("hears from rank %d, which has sent %llu messages and applied %llu",
             contact->world_rank, (unsigned long long)sequence, (unsigned long long)applied);
    if (sequence > peer->in.announced)
        peer->in.announced = sequence;
    if ((header.flags & WF_HEADER_ASK) && sequence > peer->in.ack_wanted)
        peer->in.ack_wanted = sequence;
    peer->out.pong_due |= header.flags & WF_HEADER_PING;
    peer->health.busy = header.flags & WF_HEADER_BUSY;
    if (length > sizeof header)
        take_records(peer, sequence, (const char *)message + sizeof header, length - sizeof header);
    answer_if_asked(peer);
}

void wf_link_drop_incoming(struct wf_peer *peer)
{
    peer->in.ack_wanted = 0;
    wf_list_remove(&peer->in.held_up);
    for (struct wf_list *early; (early = wf_list_take(&peer->in.early));)
        free(early);
}
