/* Operations that this rank has issued and that still await a completion or a reply. */
#ifndef WF_WIN_STATE_PENDING_H
#define WF_WIN_STATE_PENDING_H

#include "win/state/request.h"
#include "win/state/window.h"

struct wf_pending {
    struct wf_completion completion; /* for posts that need nothing more done */
    struct wf_list link;
    struct wf_list watched; /* linked while it has a request */
    struct wf_peer *peer;
    uint64_t window;
    int64_t serial; /* its cookie */
    unsigned parts; /* the issuer's hold, posts, and the awaited reply */
    bool parked;
    bool borrows; /* the caller's buffers are in use */
    bool awaits_reply;
    bool notifies;    /* it is only the notification of an earlier one */
    bool undelivered; /* it counts in the partner's */
    bool metered;     /* its replies count in the partner's fetch_bytes */
    struct wf_view result;
    int64_t result_bytes, awaited_bytes;
    weft_request *request;
};

/* Waits while the peer has too many. The caller holds one part. */
int wf_pending_begin(const weft_win *win, struct wf_peer *peer, bool parked,
                     struct wf_pending **pending);
void wf_pending_release(struct wf_pending *pending);

/* Keeps the result's type alive, and the operation from completing locally, until it is over. */
void wf_pending_set_result(struct wf_pending *pending, const struct wf_view *result, int64_t bytes);

/* Adds a part that ends with replies that fill the result, or an empty one if there is none. */
void wf_pending_expect_reply(struct wf_pending *pending);

/*
 * Sends a record that is answered by wf_reply_number(), in order with this rank's notices. No flush
 * waits for it. The caller finishes *pending, and then has *answer.
 */
int wf_pending_ask(const weft_win *win, struct wf_peer *peer, struct wf_record record,
                   const void *payload, int32_t *answer, struct wf_pending **pending);

/* Waits for that reply and drops the caller's part. */
int wf_pending_finish(struct wf_pending *pending);

void wf_pending_set_request(struct wf_pending *pending, weft_request *request);

/* Ends a post, which is a part. */
void wf_pending_post_done(struct wf_pending *pending, int error, const char *cause);

/* Waits for the operations issued so far: all, or only until their buffers are free. */
int wf_pending_drain(struct wf_peer *peer, bool buffers_only);

/* Likewise for all, but it leaves short replies whose results no other rank can reach. */
int wf_pending_drain_posts(struct wf_peer *peer);

/* Whether that many earlier transfers to its peer, or `notifications`, are still pending. */
bool wf_pending_follows(const struct wf_pending *pending, int count, bool notifications);

/* Checks on the peers that requests wait for, as their owners may never wait inside Weft. */
void wf_pending_watch(struct wf_context *context);

/* The handlers of replies. The first may step out of the lock. */
int wf_pending_take_reply(struct wf_peer *peer, const struct wf_short *reply);
int wf_pending_take_detached(struct wf_peer *peer, const struct wf_long *message);

/* Ends the operations of a peer that has failed. */
void wf_pending_drop(struct wf_peer *peer);

#endif
