/*
 * A worker's local sockets, named by its id: one takes the files of shared segments, one is a bell
 * that wakes its helper thread, and one takes requests for its state. They leave nothing in the
 * file system.
 */
#ifndef WF_SHM_SOCKET_H
#define WF_SHM_SOCKET_H

#include "base/list.h"

#include <stdint.h>
#include <sys/types.h>

struct wf_sockets {
    uint64_t id; /* 0 until they are open */
    int parcels, bell, requests;
    struct wf_list kept; /* parcels that nobody has collected yet */
};

int wf_sockets_open(struct wf_sockets *sockets, uint64_t id);
void wf_sockets_close(struct wf_sockets *sockets);
void wf_sockets_disown(struct wf_sockets *sockets); /* safe in a forked child */

/* A file on its way between processes. With `file` -1 it tells that the sender has none to give. */
struct wf_parcel {
    uint64_t tag, sender;
    int file;
    pid_t pid; /* the sender's; 0 if it is not visible from here */
};

/* Both may return WF_AGAIN. Parcels with other tags are kept; the collector closes the file. */
int wf_parcel_send(const struct wf_sockets *sockets, uint64_t to, uint64_t tag, int file);
int wf_parcel_collect(struct wf_sockets *sockets, uint64_t tag, struct wf_parcel *parcel);

/* Asks a worker of this user's to write its state to `file`, and takes such a request. */
int wf_request_send(uint64_t to, int file);
bool wf_request_take(const struct wf_sockets *sockets, int *file);

/* Visits the workers on this host, whoever runs them, with the inode of the third socket. */
int wf_sockets_each(void (*visit)(uint64_t id, uint64_t inode, void *context), void *context);

bool wf_process_alive(uint64_t id);

void wf_bell_ring(const struct wf_sockets *sockets, uint64_t to);
void wf_bell_silence(const struct wf_sockets *sockets);

#endif
