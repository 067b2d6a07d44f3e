/* Operations that this rank has issued and that still await a completion or a reply. */
#ifndef WF_WIN_LINK_PENDING_H
#define WF_WIN_LINK_PENDING_H

#include "dtype/dtype.h"
#include "win/link/request.h"
#include "win/link/wire.h"

struct wf_pending {
    struct wf_completion completion; /* for posts that need nothing more done */
    struct wf_list link;
    struct wf_list watched; /* linked while it has a request */
    struct wf_peer *peer;
    int64_t serial; /* its cookie */
    unsigned parts; /* the issuer's hold, posts, and the awaited reply */
    bool parked;
    bool borrows; /* the caller's buffers are in use */
    bool awaits_reply;
    bool long_read; /* its completions are passed on to the peer as signs of life */
    bool metered;   /* its replies count in the peer's fetch_bytes */
    struct wf_view result;
    int64_t result_bytes, awaited_bytes;
    weft_request *request;
};

/* Waits while the peer has too many. The caller holds one part. */
int wf_pending_begin(struct wf_peer *peer, bool parked, struct wf_pending **pending);
void wf_pending_release(struct wf_pending *pending);

/* Keeps the result's type alive, and the operation from completing locally, until it is over. */
void wf_pending_set_result(struct wf_pending *pending, const struct wf_view *result, int64_t bytes);

/* Adds a part that ends with replies that fill the result, or with an empty one if there is none.
 */
void wf_pending_expect_reply(struct wf_pending *pending);

/* Waits for that reply and drops the caller's part. */
int wf_pending_finish(struct wf_pending *pending);

void wf_pending_set_request(struct wf_pending *pending, weft_request *request);

/* Around each post, which is a part. Posting must wait while this one peer has too many. */
bool wf_pending_may_post(const struct wf_peer *peer);
void wf_pending_posted(struct wf_pending *pending);
void wf_pending_post_done(struct wf_pending *pending, const char *failure);

/* Waits for the operations issued so far: all, or only until their buffers are free. */
int wf_pending_drain(struct wf_peer *peer, bool buffers_only);

/* Checks on the peers that requests wait for, as their owners may never wait inside Weft. */
void wf_pending_watch(void);

int wf_pending_take_reply(struct wf_peer *peer, const struct wf_short *reply);

/* Ends the wait for a parked operation's reply, which will not come. */
void wf_pending_cancel(struct wf_peer *peer, int64_t cookie);
void wf_pending_drop(struct wf_peer *peer);
void wf_pending_close(void);

#endif
