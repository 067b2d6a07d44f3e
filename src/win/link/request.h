/* The handles that the request forms of the transfers return. */
#ifndef WF_WIN_LINK_REQUEST_H
#define WF_WIN_LINK_REQUEST_H

#include "win/link/peer.h"

#include <weft/rma.h>

/* All with the engine's lock. Null if memory is out. */
weft_request *wf_request_new(struct wf_peer *peer);
void wf_request_free(weft_request *request);

/* The operation failed if its peer has. */
void wf_request_complete(weft_request *request);

/* Lets go of the lock and runs the callbacks that are due. Returns how many. */
int wf_request_leave_and_notify(void);

void wf_requests_close(void);

#endif
