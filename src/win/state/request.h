/* The handles that the request forms of the transfers return, and those of thresholds. */
#ifndef WF_WIN_STATE_REQUEST_H
#define WF_WIN_STATE_REQUEST_H

#include "win/state/context.h"

#include <weft/rma.h>

struct weft_request {
    struct wf_list link; /* in the context's `due`, or before that in its counters' `thresholds` */
    struct wf_peer *peer;
    uint64_t window;
    bool complete, given_up;
    int error;
    char *cause; /* null if the error is the peer's */
    void (*done)(int result, void *context);
    void *context;

    /* Only for a threshold, whose peer is this rank itself. */
    void (*wait_turn)(weft_request *request, struct wf_wait *wait);
    int64_t least;
    int counter;
};

/* All with the worker's lock. Null if memory is out. */
weft_request *wf_request_new(struct wf_peer *peer, uint64_t window);
void wf_request_free(weft_request *request);

/* The operation failed if this was called, or if its peer has. */
void wf_request_fail(weft_request *request, int error, const char *cause);
void wf_request_complete(weft_request *request);

/* Lets go of the lock and runs the callbacks that are due. Returns how many. */
int wf_request_leave_and_notify(struct wf_context *context);

void wf_requests_close(struct wf_context *context);

#endif
