/* The other processes that share a window with this one. All of it is under the engine's lock. */
#ifndef WF_WIN_LINK_PEER_H
#define WF_WIN_LINK_PEER_H

#include "base/error.h"
#include "ofi/legacy.h"
#include "shm/mailbox.h"
#include "win/link/engine.h"

enum { WF_PEER_BITS = 20, WF_PEERS_PER_BLOCK = 1024 };

/* How to reach a process. One exists for every rank of every window so far. */
struct wf_contact {
    uint64_t id, address;
    struct wf_mailbox *mailbox;
    uint32_t index;
    int32_t world_rank;
    int32_t chunk_max; /* of its fabric buffers; 0 until `address` is known */
    bool has_helper, by_mailbox, cma_forbidden;
};

/* The conversation with it. Its pages are not touched until there is one. */
struct wf_peer {
    struct wf_contact *contact;

    /* Outgoing. Records gather in the open message until it is full or someone polls. */
    char *cursor;
    size_t room;
    uint64_t opened;  /* the sequence number of the newest message */
    uint64_t written; /* of the newest that changes a window, which a flush must wait for */
    uint64_t fenced;  /* of the newest that ended an epoch unconfirmed; RMA must not overtake it */
    uint64_t applied, asked, to_ask;
    struct wf_buffer *open;
    struct wf_completion send_failure;
    struct wf_list attention; /* linked while something is waiting to be sent */
    struct wf_list replies;   /* that found no room */
    struct wf_layout_slots *layouts_there;
    unsigned credits, awaiting_room;
    bool by_mailbox, issuing, ping_due, pong_due, replies_yield;

    /* Incoming. */
    uint64_t received, ack_wanted, ack_sent;
    uint64_t announced;    /* the newest message that it says it has sent */
    uint32_t census;       /* the last count of active senders that included this one */
    struct wf_list early;  /* messages that overtook another */
    struct wf_list claims; /* on our locks */
    struct wf_layout_store *layouts_here;

    /* Our operations, oldest first. Parked ones may wait for a lock, so no flush waits for them. */
    struct wf_list pending, parked;
    int64_t serial, fetch_bytes;
    unsigned pending_count, posts, stages;
    struct {
        bool due;
        uint64_t writes, address, key;
    } read_behind;

    /* Health. */
    bool heard, connected, ended;
    bool answered;   /* it spoke late in what counts as its silence */
    bool posts_here; /* it had RMA in flight to this rank when it last spoke */
    unsigned silent_checks, refused_checks;
    int64_t silence, checked, reassured;
    int64_t unseen_bytes; /* of RMA posted since the last sign of life */
    uint64_t applied_at_check, received_at_check;
    int error; /* once set, the conversation is over */
    char *cause;
};

struct wf_peer_block {
    struct wf_contact contacts[WF_PEERS_PER_BLOCK];
    struct wf_peer peers[WF_PEERS_PER_BLOCK];
};

extern struct wf_peer_block *wf_peer_blocks[(1 << WF_PEER_BITS) / WF_PEERS_PER_BLOCK];

/* Finds the process with this id, or adds it. */
int wf_contact_add(uint64_t id, struct wf_contact **contact);
struct wf_contact *wf_contact_find(uint64_t id);

/* A process that only ever shared a shared window with this one may have none. */
static inline bool wf_contact_has_route(const struct wf_contact *contact)
{
    return contact->by_mailbox || contact->chunk_max;
}

/* A contact never moves, and its id and mailbox may be read without the lock. */
static inline struct wf_contact *wf_contact_at(uint32_t index)
{
    return &wf_peer_blocks[index / WF_PEERS_PER_BLOCK]->contacts[index % WF_PEERS_PER_BLOCK];
}

/* All zero if there has been no conversation. */
static inline struct wf_peer *wf_peer_slot(uint32_t index)
{
    return &wf_peer_blocks[index / WF_PEERS_PER_BLOCK]->peers[index % WF_PEERS_PER_BLOCK];
}

void wf_peer_begin(uint32_t index);

static inline struct wf_peer *wf_peer_at(uint32_t index)
{
    struct wf_peer *peer = wf_peer_slot(index);

    if (WF_UNLIKELY(!peer->contact))
        wf_peer_begin(index);
    return peer;
}

/* Visits those that there is a conversation with. */
void wf_peers_each(void (*visit)(struct wf_peer *peer));

/* Ends every conversation; then, once the transports are closed, forgets everyone. */
void wf_peers_drop(void);
void wf_peers_close(void);

/* Ends the conversation: operations fail, and the peer is told so if it speaks again. */
void wf_peer_fail(struct wf_peer *peer, int error, const char *cause);

/* The error, with its text, of a peer that has failed. */
int wf_peer_error(const struct wf_peer *peer);

static inline int wf_peer_check(const struct wf_peer *peer)
{
    return WF_UNLIKELY(peer->error) ? wf_peer_error(peer) : WEFT_OK;
}

/* health.c */
int64_t wf_health_period(void);

/* Call once a period while waiting for `peer`. Fails it if it is dead. */
void wf_health_check(struct wf_peer *peer);

/* Tells `peer` unasked that this rank lives, unless it was told so within a period. */
void wf_health_reassure(struct wf_peer *peer);

/* One turn of a wait for `peer`. What it sent before it died is seen before its death is. */
static inline int wf_wait_for(struct wf_wait *wait, struct wf_peer *peer)
{
    if (WF_UNLIKELY(peer->error))
        return wf_peer_error(peer);
    wait->on_host = peer->by_mailbox && !peer->posts;
    if (wf_wait_turn(wait))
        wf_health_check(peer);
    return WEFT_OK;
}

#endif
