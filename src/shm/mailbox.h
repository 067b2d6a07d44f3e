/*
 * Messages within a host. Each process has one ring that all others write to. A short message lies
 * in the ring; a long one stays in a buffer of its sender's. Callers serialise all calls.
 */
#ifndef WF_SHM_MAILBOX_H
#define WF_SHM_MAILBOX_H

#include "base/buffer.h"
#include "shm/socket.h"

enum { WF_MAILBOX_CHUNK = 32 << 10 }; /* a buffer holds this and WF_MESSAGE_OVERHEAD */

/* Another process's mailbox, as mapped here. */
struct wf_mailbox;

/* Does nothing if this process's mailbox is open. */
int wf_mailbox_open(uint64_t id, wf_receive_fn *receive);
void wf_mailbox_close(void);

/* What to send to the others; -1 until the mailbox is open. */
int wf_mailbox_file(void);

/* Maps the mailbox that a parcel holds, unless that was done before. */
int wf_mailbox_attach(const struct wf_parcel *parcel, struct wf_mailbox **mailbox);
pid_t wf_mailbox_pid(const struct wf_mailbox *mailbox);

/* Null while all are in use. */
struct wf_buffer *wf_mailbox_buffer_take(void);
void wf_mailbox_buffer_return(struct wf_buffer *buffer);

/* May return WF_AGAIN. On success the buffer is no longer the caller's. */
int wf_mailbox_send(struct wf_mailbox *to, struct wf_buffer *buffer, size_t length);

/* The same for a few words, which are copied. */
int wf_mailbox_send_short(struct wf_mailbox *to, const void *message, size_t length);

/* Hands over messages. Returns how many. */
int wf_mailbox_poll(void);

/* Takes back what a dead process holds: buffers sent to it, and a cell that it was filling. */
void wf_mailbox_abandon(struct wf_mailbox *dead);

/* If the buffers have run out, abandons the dead among those that hold them. */
void wf_mailbox_recover(void);

/* Asks senders to ring the bell. Returns WF_AGAIN if a message is there already. */
int wf_mailbox_prepare_sleep(void);
void wf_mailbox_end_sleep(void);

/* Whether the owner sleeps and has hardly polled since the last call, so a message would be slow.
 */
bool wf_mailbox_unattended(struct wf_mailbox *mailbox);

/* Rings the owner's bell if it sleeps. */
void wf_mailbox_wake(struct wf_mailbox *mailbox);

#endif
