/* The target's side of a lock: it queues on its own lock for ranks that cannot reach it. */
#ifndef WF_WIN_SYNC_CLAIMS_H
#define WF_WIN_SYNC_CLAIMS_H

#include "win/link/peer.h"
#include "win/link/wire.h"

#include <weft/window.h>

/* The answer to a request is 0, or else a death as wf_control records it. */
int wf_claim_lock(struct wf_peer *peer, weft_win *win, const struct wf_short *request);
int wf_claim_unlock(struct wf_peer *peer, weft_win *win);

/* Grants what can be granted. Returns how many. */
int wf_claims_poll(void);
bool wf_claims_waiting(void);

/* Checks on all that may hold this rank's lock. If one is dead, refuses those that wait. */
void wf_claims_inquire(weft_win *win);

void wf_claims_drop(weft_win *win);

#endif
