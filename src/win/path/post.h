/* Posting to the fabric on behalf of an operation, with back-pressure. */
#ifndef WF_WIN_PATH_POST_H
#define WF_WIN_PATH_POST_H

#include "win/link/pending.h"

/* Each waits for room. A post that libfabric refuses fails the peer. */
int wf_post_transfer(struct wf_pending *pending, struct wf_transfer *transfer);
int wf_post_atomic(struct wf_pending *pending, const struct wf_atomic *atomic);

/* Where a write's completion does not mean delivery, posts the read whose completion does. */
int wf_post_read_behind(struct wf_peer *peer);

#endif
