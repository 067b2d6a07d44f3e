#include "win/link/link.h"

#include "base/log.h"
#include "win/serve.h"

#include <stdlib.h>
#include <string.h>

/* The link comes first, so that it can be freed as the whole. */
struct early {
    struct wf_list link;
    uint64_t sequence;
    size_t length;
    char records[];
};

/* Senders are counted over a stretch of messages, and share a fixed number of credits. */
enum { CENSUS_MESSAGES = 1024, ALL_CREDITS = 256 };

static struct {
    uint32_t number, messages, senders;
    uint8_t credits;
} census = {.number = 1, .credits = WF_MOST_CREDITS};

uint8_t wf_link_credits(void)
{
    return census.credits;
}

static uint8_t fair_share(void)
{
    return (uint8_t)wf_max(1, wf_min(WF_MOST_CREDITS, ALL_CREDITS / wf_max(census.senders, 1)));
}

static void count_sender(struct wf_peer *peer)
{
    if (peer->census != census.number) {
        peer->census = census.number;
        census.senders++;
        census.credits = (uint8_t)wf_min(census.credits, fair_share());
    }
    if (++census.messages == CENSUS_MESSAGES) {
        census.credits = fair_share();
        census.number++;
        census.messages = census.senders = 0;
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
    peer->pong_due = true;
    wf_link_attend(peer);
}

static void apply(struct wf_peer *peer, const char *records, size_t length)
{
    int error = wf_serve(peer, records, length, false);

    if (WF_UNLIKELY(error))
        wf_link_refuse(peer, error);
    else
        peer->received++;
}

static void keep_early(struct wf_peer *peer, uint64_t sequence, const char *records, size_t length)
{
    struct wf_list *before = &peer->early;
    struct early *early;

    WF_LIST_EACH (link, &peer->early) {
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
        wf_link_refuse(peer, wf_fail_memory("a message that came early"));
        return;
    }
    early->sequence = sequence;
    early->length = length;
    memcpy(early->records, records, length);
    wf_list_append(before, &early->link);
}

static void apply_early(struct wf_peer *peer)
{
    while (!wf_list_empty(&peer->early) &&
           WF_CONTAINER(peer->early.next, struct early, link)->sequence == peer->received + 1) {
        struct early *early = WF_CONTAINER(wf_list_take(&peer->early), struct early, link);

        apply(peer, early->records, early->length);
        free(early);
    }
}

static void take_records(struct wf_peer *peer, uint64_t sequence, const char *records,
                         size_t length)
{
    count_sender(peer);
    if (WF_LIKELY(sequence == peer->received + 1)) {
        apply(peer, records, length);
        apply_early(peer);
    } else if (sequence - peer->received - 1 < WF_MOST_CREDITS) {
        keep_early(peer, sequence, records, length);
    } else {
        wf_link_refuse(peer, wf_fail(WEFT_ERR_PEER, "it sent a message that it had no credit for"));
    }
}

static void take_refusal(struct wf_peer *peer, int error)
{
    wf_error_set("it gave up on this rank (%s); its own warning has the cause",
                 weft_strerror(error));
    wf_peer_fail(peer, error == WEFT_ERR_RANGE || error == WEFT_ERR_NOMEM ? error : WEFT_ERR_PEER,
                 weft_last_error());
}

void wf_link_receive(const void *message, size_t length)
{
    struct wf_header header;
    const struct wf_contact *contact;
    struct wf_peer *peer;
    uint64_t sequence, applied;

    if (length < sizeof header)
        return;
    memcpy(&header, message, sizeof header);
    contact = wf_contact_find(header.sender);
    /* Ids are random and only ever told to ranks of a window, so this drops other jobs' traffic. */
    if (!contact || header.receiver != (uint32_t)wf_engine.id || !wf_contact_has_route(contact))
        return;
    peer = wf_peer_at(contact->index);
    peer->heard = peer->connected = true;
    if (WF_UNLIKELY(header.error)) {
        take_refusal(peer, header.error);
        return;
    }
    if (WF_UNLIKELY(peer->error)) {
        peer->pong_due = true;
        wf_link_attend(peer);
        return;
    }
    applied = widen(header.applied, peer->applied);
    if (applied >= peer->applied && applied <= peer->opened) {
        peer->applied = applied;
        peer->credits = (unsigned)wf_max(1, wf_min(header.credits, WF_MOST_CREDITS));
    }
    sequence = widen(header.sequence, peer->received);
    if (sequence > peer->announced)
        peer->announced = sequence;
    if ((header.flags & WF_HEADER_ASK) && sequence > peer->ack_wanted)
        peer->ack_wanted = sequence;
    peer->pong_due |= header.flags & WF_HEADER_PING;
    peer->posts_here = header.flags & WF_HEADER_RMA;
    if (length > sizeof header)
        take_records(peer, sequence, (const char *)message + sizeof header, length - sizeof header);
    if (peer->pong_due || peer->ack_wanted > peer->ack_sent)
        wf_link_attend(peer);
}
