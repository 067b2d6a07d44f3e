/*
 * Each process's two local sockets, named by its id: one takes the files of shared segments, the
 * other is a bell that wakes its helper thread. They leave nothing in the file system.
 */
#ifndef WF_SHM_SOCKET_H
#define WF_SHM_SOCKET_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

int wf_sockets_open(uint64_t id);
void wf_sockets_close(void);
void wf_sockets_disown(void); /* safe in a forked child */

/* A file on its way between processes. With `file` -1 it tells that the sender has none to give. */
struct wf_parcel {
    uint64_t tag, sender;
    int file;
    pid_t pid; /* the sender's; 0 if it is not visible from here */
};

/* Both may return WF_AGAIN. Parcels with other tags are kept; the collector closes the file. */
int wf_parcel_send(uint64_t to, uint64_t tag, int file);
int wf_parcel_collect(uint64_t tag, struct wf_parcel *parcel);

bool wf_process_alive(uint64_t id);

void wf_bell_ring(uint64_t id);
int wf_bell_descriptor(void);
void wf_bell_silence(void);

#endif
