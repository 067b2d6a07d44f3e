/*
 * Layouts that a target keeps for an origin. The origin alone decides what each slot holds, and its
 * messages arrive in order, so the two sides agree without asking. A target that keeps too much for
 * all its origins together asks them to empty slots.
 */
#ifndef WF_WIN_STATE_LAYOUTS_H
#define WF_WIN_STATE_LAYOUTS_H

#include "dtype/dtype.h"
#include "win/state/partner.h"

/* For each pair of ranks. One layout may exceed the bytes, and then it is the only one. */
enum { WF_SLOTS = 64, WF_SLOT_BYTES = 4 << 20, WF_LAYOUT_MAX = 1 << 30 };

/* layouts.c: the origin's side. Sends the layout unless the peer has it. With the turn. */
int wf_layout_slot(struct wf_peer *peer, const weft_type *type, uint8_t *slot);

/* Whether other threads' layouts would be likely to evict it. */
bool wf_layout_is_huge(const struct wf_peer *peer, uint8_t slot);

/* Has the peer free the large layouts that it keeps, and waits until it has. */
int wf_layouts_shed(struct wf_peer *peer);
int wf_layout_take_evict(struct wf_peer *peer, const struct wf_short *message);
void wf_layouts_drop(struct wf_peer *peer);

/* store.c: the target's side. */
int wf_store_take_part(struct wf_peer *peer, const struct wf_short *part);
const weft_type *wf_store_find(struct wf_peer *peer, unsigned slot); /* null if empty */
void wf_store_drop(struct wf_peer *peer);

/* After every peer's. */
void wf_stores_close(struct wf_context *context);

#endif
