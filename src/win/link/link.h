/*
 * Ordered messages with acknowledgements and credits, over the fabric or a mailbox. A message is
 * acknowledged only after its records are applied, so the acknowledgement is also the flush.
 */
#ifndef WF_WIN_LINK_LINK_H
#define WF_WIN_LINK_LINK_H

#include "dtype/dtype.h"
#include "win/link/peer.h"
#include "win/link/wire.h"

enum { WF_FIRST_CREDITS = 4, WF_MOST_CREDITS = 16 };

/* send.c */

/* The largest payload of one record: `wanted`, unless the transport has another idea. */
int64_t wf_link_chunk(const struct wf_peer *peer, int64_t wanted);

void *wf_link_open(struct wf_peer *peer, size_t size);

/* Room for a record of `size` bytes, to be filled before the next poll. Null if there is none. */
static inline void *wf_link_reserve(struct wf_peer *peer, size_t size)
{
    void *record = peer->cursor;

    size = wf_padded(size);
    if (WF_UNLIKELY(size > peer->room))
        return wf_link_open(peer, size);
    peer->cursor += size;
    peer->room -= size;
    return record;
}

/* The same, but waits for room. Null means that the peer has failed. */
void *wf_link_await_room(struct wf_peer *peer, size_t size);

/* Sends the open message now if it can, and otherwise at the next poll. */
void wf_link_send(struct wf_peer *peer);

/* Likewise, and has the peer acknowledge all that changes its windows. */
void wf_link_ask(struct wf_peer *peer);

/* Sends, and without a helper thread waits until the transport has the message. */
int wf_link_dispatch(struct wf_peer *peer);

/* Waits until the peer has applied the messages up to `sequence`. */
int wf_link_confirm(struct wf_peer *peer, uint64_t sequence);

/* Has the next poll look at what is due to `peer`. */
void wf_link_attend(struct wf_peer *peer);
void wf_link_service(void);

/* Whether something is due that only trying again will get out. */
bool wf_link_stalled(void);

/* Gives the last messages a moment to arrive before the transports close. */
void wf_link_linger(void);
void wf_link_drop(struct wf_peer *peer);

/* receive.c */
wf_receive_fn wf_link_receive;

/* Origins check what they send, so a refusal means a fault, and nothing after it is applied. */
void wf_link_refuse(struct wf_peer *peer, int error);

/* The credits that each sender gets: fewer when many are sending. */
uint8_t wf_link_credits(void);

/* replies.c: what a handler sends. It cannot wait, so records queue, in order, until there is room.
 */

/* Null means that the peer has failed. */
void *wf_reply_reserve(struct wf_peer *peer, size_t size);

/* Returns where the `bytes` of the answer to `cookie` go, or null. */
void *wf_reply(struct wf_peer *peer, int64_t cookie, int64_t position, int64_t bytes);

/* Returns an error if that part of a view's stream may not be read now. */
typedef int wf_readable_fn(void *owner, const struct wf_view *view, int64_t position,
                           int64_t bytes);

/*
 * Packs `view` into replies of at most `chunk` bytes as room appears. The peer fails at the first
 * that `readable`, which may be null, refuses.
 */
int wf_reply_stream(struct wf_peer *peer, int64_t cookie, void *owner, wf_readable_fn *readable,
                    const struct wf_view *view, int64_t bytes, int64_t chunk);
void wf_replies_pump(struct wf_peer *peer);
void wf_replies_drop(struct wf_peer *peer);

/* Fails the peers whose streams would still read `owner`'s memory. */
void wf_replies_revoke(const void *owner);

#endif
