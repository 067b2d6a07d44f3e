/*
 * Layouts that a target keeps for an origin. The origin alone decides what each slot holds, and its
 * messages arrive in order, so the two sides agree without asking.
 */
#ifndef WF_WIN_LINK_LAYOUTS_H
#define WF_WIN_LINK_LAYOUTS_H

#include "win/link/link.h"

/* The origin's side: sends the layout unless the peer has it. The caller is the peer's issuer. */
int wf_layout_slot(struct wf_peer *peer, const weft_type *type, uint8_t *slot);

/* The target's side. */
int wf_layout_take_part(struct wf_peer *peer, const struct wf_short *part);
const weft_type *wf_layout_in(const struct wf_peer *peer, unsigned slot); /* null if empty */

void wf_layouts_drop(struct wf_peer *peer);

#endif
