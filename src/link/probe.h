/*
 * Probes show that an endpoint's messages arrive, before its peers have contacts or it has a port.
 * A probe is one word: the receiver's random token plus the number of a slot that it listens on.
 * It is shorter than any other message, and has no answer.
 */
#ifndef WF_LINK_PROBE_H
#define WF_LINK_PROBE_H

#include "link/worker.h"

enum { WF_PROBES_MAX = 4 };

struct wf_probes {
    struct wf_list link;         /* in the worker's list, which hears what its ports receive */
    struct wf_receiver receiver; /* stands in for a port */
    struct wf_worker *worker;
    struct wf_endpoint *endpoint;
    struct wf_receiver *owner; /* if the endpoint has no port yet, its receiver afterwards */
    uint64_t token;
    unsigned unheard, unsent; /* a bit for each slot */
    uint64_t peers[WF_PROBES_MAX], words[WF_PROBES_MAX];
};

/* All without the lock. Starts to listen. Close it even if it fails. */
int wf_probes_open(struct wf_probes *probes, struct wf_worker *worker,
                   struct wf_endpoint *endpoint);
void wf_probes_close(struct wf_probes *probes);

/* Queues a probe for a slot of the endpoint with that name and token. */
int wf_probes_add(struct wf_probes *probes, unsigned slot, const char (*name)[WF_ADDRESS_MAX],
                  uint64_t token);

/*
 * Polls until all probes are sent and the `expected` heard, or for `period`. Returns the slots that
 * are still unheard. A probe that the endpoint refuses is sent again by the next call.
 */
unsigned wf_probes_run(struct wf_probes *probes, unsigned expected, int64_t period);

/* With the lock, for a message that is too short to have a header. */
void wf_probes_hear(struct wf_worker *worker, const void *message, size_t length);

#endif
