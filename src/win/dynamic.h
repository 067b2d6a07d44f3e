/*
 * The regions of a dynamic window. An origin asks the owner once for each region and remembers the
 * answer; the owner remembers who asked, and detaching waits until they have all forgotten.
 */
#ifndef WF_WIN_DYNAMIC_H
#define WF_WIN_DYNAMIC_H

#include "win/window.h"

/* How the fabric reaches an operation's memory: at `shift` + its address, with `key`. */
struct wf_reach {
    bool keyed;
    uint64_t shift, key;
};

/*
 * Checks that a part of a view's stream lies in regions of `rank`, and asks that rank about those
 * not known here. Only a view within one region is keyed. `reach` may be null.
 */
int wf_regions_cover(weft_win *win, int rank, const struct wf_view *view,
                     const struct wf_span *span, int64_t position, int64_t bytes,
                     struct wf_reach *reach);

/* Whether one region that is known here holds all of [low, high). */
bool wf_regions_known(weft_win *win, int rank, uintptr_t low, uintptr_t high);

int wf_regions_serve(struct wf_peer *peer, weft_win *win, const struct wf_region_record *message);
void wf_regions_drop(weft_win *win);

#endif
