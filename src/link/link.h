/*
 * Ordered messages with acknowledgements and credits, over any transport. A message is acknowledged
 * only after its records are applied, so the acknowledgement is also the flush. A handler may
 * keep a record for later only if no flush can be waiting for it.
 *
 *   State     Its number                 Next
 *   open      is out.opened              sent, when it is full, asked about, or someone polls
 *   sent      is above out.applied       received, in any order
 *   early     is above in.received + 1   applied, after those before it
 *   held up   is in.received + 1         applied, once a handler stops saying WF_AGAIN
 *   applied   is at most in.received     acknowledged, by the next header that goes back
 *
 * - Each side applies the other's records once, and in the order in which they were reserved.
 * - At most `credits` messages are open or unacknowledged, which bounds what a receiver keeps. Its
 *   senders share a fixed number of credits, but each has at least one.
 * - Every header acknowledges. One travels alone only if the sender has asked, as it does for a
 *   flush and when half of its credits are gone. That needs neither credit nor buffer.
 * - A handler never waits. Its replies queue, and take turns at the credits with operations.
 * - Once a peer has an error, nothing more is sent to it or applied from it.
 */
#ifndef WF_LINK_LINK_H
#define WF_LINK_LINK_H

#include "link/wait.h"
#include "link/wire.h"

enum { WF_FIRST_CREDITS = 4, WF_MOST_CREDITS = 16 };

/* send.c */

/* A thread that may have to wait for room, or sends several records, takes a turn for that. */
int wf_turn_take(struct wf_peer *peer);

static inline void wf_turn_end(struct wf_peer *peer)
{
    peer->out.turn++;
}

/* How many threads have the turn or wait for it. */
static inline unsigned wf_turn_takers(const struct wf_peer *peer)
{
    return peer->out.next_turn - peer->out.turn;
}

/* Between the parts of a long transfer: lets those who wait go first. */
int wf_turn_pass(struct wf_peer *peer);

void *wf_link_open(struct wf_peer *peer, size_t size);

/* Room for a record of `size` bytes, to be filled before the next poll. Null if there is none. */
static inline void *wf_link_reserve(struct wf_peer *peer, size_t size)
{
    void *record = peer->out.cursor;

    size = wf_padded(size);
    if (WF_UNLIKELY(size > peer->out.room))
        return wf_link_open(peer, size);
    peer->out.cursor += size;
    peer->out.room -= size;
    return record;
}

/* About how many bytes one transfer could send without a wait, and in at most half the credits. */
int64_t wf_link_room(const struct wf_peer *peer);

/* Says that the open message changes the peer's memory, so a flush must wait for it. */
static inline void wf_link_expect_flush(struct wf_peer *peer)
{
    peer->out.written = peer->out.opened;
}

/* Like wf_link_reserve(), but waits for room, with the turn. Null if the peer has failed. */
void *wf_link_await_room(struct wf_peer *peer, size_t size);

/* Likewise for a single record, in a turn of its own. */
void *wf_link_await_turn_and_room(struct wf_peer *peer, size_t size);

/* Around filling a reserved record outside the lock. The message waits meanwhile. */
struct wf_call wf_link_fill_begin(struct wf_peer *peer);
void wf_link_fill_end(struct wf_peer *peer, struct wf_call call);

/* Sends the open message now if it can, and otherwise at the next poll. */
void wf_link_send(struct wf_peer *peer);

/* Likewise, and has the peer acknowledge all that changes its memory. */
void wf_link_ask(struct wf_peer *peer);

/* Sends, and without a helper thread waits until the transport has the message. */
int wf_link_dispatch(struct wf_peer *peer);

/* Waits until the peer has applied the messages up to `sequence`. */
int wf_link_confirm(struct wf_peer *peer, uint64_t sequence);

/* Has the next poll look at what is due to `peer`. */
void wf_link_attend(struct wf_peer *peer);
void wf_link_service(struct wf_worker *worker);

/* Has the next poll send `peer` a header, with this rank's error if it has failed. */
void wf_link_pong(struct wf_peer *peer);

/* Before the endpoints close: waits for the messages that living peers still need. */
void wf_link_linger(struct wf_worker *worker);
void wf_link_drop_outgoing(struct wf_peer *peer);

/* coalesce.c */

/* When more records are likely to join a message. Each value is the burst that must precede it. */
enum wf_outlook { WF_MORE_FOLLOWS, WF_IN_BURST, WF_IN_LONG_BURST = 8, WF_NO_MORE };

/* Sends the open message, or returns true and keeps it for more records. May let go of the lock. */
bool wf_link_coalesce(struct wf_peer *peer, enum wf_outlook outlook);

/* As a message that was kept is sent. */
void wf_coalescing_end(struct wf_worker *worker);

/* receive.c */
void wf_link_receive(struct wf_worker *worker, const void *message, size_t length);

/* Tries the messages that were held up. Returns how many peers got further. */
int wf_link_retry(struct wf_worker *worker);

/* Origins check what they send, so a refusal means a fault, and nothing after it is applied. */
void wf_link_refuse(struct wf_peer *peer, int error);
void wf_link_drop_incoming(struct wf_peer *peer);

/* replies.c. A handler cannot wait, so what it sends queues, in order, until there is room. */

/* Null means that the peer has failed. */
void *wf_reply_reserve(struct wf_peer *peer, size_t size);

/* Whether the latest of those lies in the open message, and not in the queue. */
static inline bool wf_reply_is_open(const struct wf_peer *peer)
{
    return wf_list_empty(&peer->out.replies);
}

/* A reply that is written as room appears. */
struct wf_stream {
    struct wf_list link;
    /* Writes a record. Returns WEFT_OK after the last, WF_MORE, or WF_AGAIN for want of room. */
    int (*pump)(struct wf_peer *peer, struct wf_stream *stream);
    void (*free)(struct wf_stream *stream);
};

enum { WF_MORE = WF_AGAIN + 1 };

void wf_reply_stream(struct wf_peer *peer, struct wf_stream *stream);
void wf_replies_pump(struct wf_peer *peer);
void wf_replies_drop(struct wf_peer *peer);

/* post.c. RMA and atomics: one of the two is null. Waits for room, and fills in the address. */
int wf_link_post(struct wf_peer *peer, struct wf_transfer *transfer, struct wf_atomic *atomic);

/* Returns WF_AGAIN in place of waiting. */
int wf_link_try_post(struct wf_peer *peer, struct wf_transfer *transfer, struct wf_atomic *atomic);

/* From each post's completion. An error that is not the local memory's fails the peer. */
void wf_link_post_done(struct wf_peer *peer, int error, const char *cause);

#endif
