/* The other workers that this one has met. All of it is under the worker's lock. */
#ifndef WF_LINK_PEER_H
#define WF_LINK_PEER_H

#include "base/error.h"
#include "link/worker.h"

#include <stdalign.h>

/* How to reach another worker. It is kept until that one has left and has no users. */
struct wf_contact {
    uint64_t id;
    uint64_t addresses[WF_PORTS_MAX];
    int32_t chunk_max[WF_PORTS_MAX]; /* of its buffers; 0 until that address is known */
    uint32_t index;
    uint32_t users; /* of the layer above; for an empty slot, 1 + the next empty one */
    int32_t world_rank;
    uint8_t port; /* 1 + the one that carries messages; 0 if none does yet */
    bool has_helper, has_left;
};

/* Records gather in the open message until it is full or someone polls. */
struct wf_outgoing {
    char *cursor;
    size_t room;
    uint64_t opened;  /* the sequence number of the newest message */
    uint64_t written; /* of the newest that changes memory there, which a flush must wait for */
    uint64_t covered; /* of the newest that a later record makes an acknowledgement needless for */
    uint64_t kept;    /* of the newest that was kept back for more records */
    uint64_t applied, asked, to_ask;
    struct wf_buffer *open;
    struct wf_completion failure;
    struct wf_list attention; /* linked while something is waiting to be sent */
    struct wf_list replies;   /* that found no room */
    unsigned turn, next_turn; /* threads that send take turns, in the order that they came */
    unsigned fillers;         /* are writing into the open message, outside the lock */
    unsigned credits, buffers;
    bool ping_due, pong_due, replies_yield, pumping;
};

struct wf_incoming {
    uint64_t received, ack_wanted, ack_sent;
    uint64_t announced;     /* the newest message that it says it has sent */
    uint32_t sample;        /* the latest sample of senders that counted this one */
    struct wf_list early;   /* messages that overtook another, or wait behind one */
    struct wf_list held_up; /* linked while the first of those cannot be applied */
};

struct wf_health {
    bool heard, connected, ended;
    bool answered; /* it spoke late in what counts as its silence */
    bool busy;     /* its last header said so */
    unsigned silent_checks, refused_checks;
    int64_t silence, checked, reassured;
    int64_t unseen_bytes; /* of RMA posted since the last sign of life */
    uint64_t applied_at_check, received_at_check;
};

/* The conversation with a contact. Its pages are not touched until there is one. */
struct wf_peer {
    struct wf_contact *contact;
    struct wf_worker *worker;
    struct wf_port *port; /* these four are for messages */
    uint64_t address;
    int64_t chunk_max;
    bool cheap_poll;
    unsigned posts; /* of RMA and atomics, in flight */
    struct wf_outgoing out;
    struct wf_incoming in;
    struct wf_health health;
    int error; /* once set, the conversation is over */
    char *cause;
};

struct wf_peer_block {
    struct wf_contact contacts[WF_PEERS_PER_BLOCK];
    alignas(WF_CACHE_LINE) char peers[];
};

/* Finds the worker with this id, or adds it. The caller becomes one of its users. */
int wf_contact_add(struct wf_worker *worker, uint64_t id, struct wf_contact **contact);

/* Forgets the contacts that have left and have no users, now and then. May let go of the lock. */
void wf_contacts_sweep(struct wf_worker *worker);

/* Notes its address on `port`; `for_messages`, that is where they go from now on. */
void wf_contact_route(struct wf_contact *contact, struct wf_port *port, uint64_t address,
                      int64_t chunk_max, bool for_messages);

/* A contact never moves, and its id and addresses may be read without the lock. */
static inline struct wf_contact *wf_contact_at(const struct wf_worker *worker, uint32_t index)
{
    return &worker->blocks[index / WF_PEERS_PER_BLOCK]->contacts[index % WF_PEERS_PER_BLOCK];
}

/* All zero if there has been no conversation. */
static inline struct wf_peer *wf_peer_slot(const struct wf_worker *worker, uint32_t index)
{
    return (void *)(worker->blocks[index / WF_PEERS_PER_BLOCK]->peers +
                    index % WF_PEERS_PER_BLOCK * worker->peer_size);
}

void wf_peer_begin(struct wf_worker *worker, uint32_t index);

static inline struct wf_peer *wf_peer_at(struct wf_worker *worker, uint32_t index)
{
    struct wf_peer *peer = wf_peer_slot(worker, index);

    if (WF_UNLIKELY(!peer->contact))
        wf_peer_begin(worker, index);
    return peer;
}

/* Visits those that there is a conversation with. */
void wf_peers_each(struct wf_worker *worker, void (*visit)(struct wf_peer *peer, void *context),
                   void *context);

/* Ends every conversation; then, once the endpoints are closed, forgets everyone. */
void wf_peers_drop(struct wf_worker *worker);
void wf_peers_close(struct wf_worker *worker);

/* Ends the conversation: operations fail, and the peer is told so if it speaks again. */
void wf_peer_fail(struct wf_peer *peer, int error, const char *cause);

/* The error, with its text, of a peer that has failed. */
int wf_peer_error(const struct wf_peer *peer);

static inline int wf_peer_check(const struct wf_peer *peer)
{
    return WF_UNLIKELY(peer->error) ? wf_peer_error(peer) : WEFT_OK;
}

/* Whether its connection is not open, so that what the transport has taken may still be here. */
static inline bool wf_peer_is_disconnected(const struct wf_peer *peer)
{
    struct wf_endpoint *endpoint = peer->port->endpoint;

    return endpoint->ops->is_connected && !endpoint->ops->is_connected(endpoint, peer->address);
}

/* Whether the newest message would not arrive if this process were stopped now. */
static inline bool wf_peer_has_unsent(const struct wf_peer *peer)
{
    return peer->out.open || wf_peer_is_disconnected(peer);
}

/* health.c */
int64_t wf_health_period(const struct wf_worker *worker);

/* Whether its transport or its own last words say that it is gone. */
bool wf_contact_has_ended(const struct wf_worker *worker, const struct wf_contact *contact);

/* Call once a period while waiting for `peer`. Fails it if it is dead. */
void wf_health_check(struct wf_peer *peer);

/* The same for a caller that backs off. The first gives the interval for a wait of that age. */
int64_t wf_health_interval(const struct wf_worker *worker, int64_t age);
void wf_health_check_every(struct wf_peer *peer, int64_t interval);

/* Whether it spoke between the last two checks. */
static inline bool wf_health_has_answered(const struct wf_peer *peer)
{
    return peer->health.silent_checks <= 1;
}

/* Has the next poll ask `peer` for a sign of life. */
void wf_health_ping(struct wf_peer *peer);

/* Tells `peer` unasked that this rank lives, unless it was told so within a period. */
void wf_health_reassure(struct wf_peer *peer);

/* To follow its rank in a warning: "" or a clause. */
const char *wf_health_remark(const struct wf_peer *peer);

#endif
