/* The target's side: applies the records of a message, trusting none of them. */
#ifndef WF_WIN_SERVE_H
#define WF_WIN_SERVE_H

#include "win/link/peer.h"

/* `nested` records ride on a lock request, and may only be operations. */
int wf_serve(struct wf_peer *peer, const char *records, size_t length, bool nested);

/* The bytes that a record takes up, given that its kind is known. */
size_t wf_record_size(const void *record);

#endif
