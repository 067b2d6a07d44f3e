/*
 * The transport within a host. Each endpoint has one ring that all others write to. A short message
 * lies in the ring; a long one is copied to a slot of its sender's. A sender that is stopped or
 * dies halfway holds up nobody else.
 */
#ifndef WF_SHM_MAILBOX_H
#define WF_SHM_MAILBOX_H

#include "base/transport.h"
#include "shm/errand.h"
#include "shm/socket.h"

enum { WF_MAILBOX_CHUNK = 32 << 10 };

/* `sockets` outlive the endpoint. */
int wf_mailbox_open(const struct wf_sockets *sockets, struct wf_receiver *receiver,
                    struct wf_endpoint **endpoint);

/* What the others need, in a parcel. */
int wf_mailbox_file(const struct wf_endpoint *endpoint);

/* Maps the mailbox that a parcel holds, unless that was done before, and gives its address. */
int wf_mailbox_attach(struct wf_endpoint *endpoint, const struct wf_parcel *parcel, uint64_t *peer);

/* For cross-process copy; 0 if that process is not visible from here. */
pid_t wf_mailbox_pid(uint64_t peer);

/* Whether it sleeps and has hardly polled since the last call, so that a message would be slow. */
bool wf_mailbox_unattended(uint64_t peer);

/* Null unless it has polled since the last call, and has room for one. */
struct wf_errand *wf_mailbox_reserve_errand(uint64_t peer);

/* Rings its bell if it sleeps. */
void wf_mailbox_wake(const struct wf_endpoint *endpoint, uint64_t peer);

#endif
