/*
 * Intervals that do not overlap, in a splay tree. Programs attach, use and detach regions in order,
 * and each such step then takes constant time, a fraction of what it does with tsearch().
 */
#ifndef WF_BASE_INTERVALS_H
#define WF_BASE_INTERVALS_H

#include <stdint.h>

/* Part of what it describes. Intervals of different spaces never overlap. */
struct wf_interval {
    int space;
    uintptr_t low, high;
    struct wf_interval *sides[2];
};

/* One that overlaps [low, high), or null. An empty tree's root is null. */
struct wf_interval *wf_intervals_find(struct wf_interval **root, int space, uintptr_t low,
                                      uintptr_t high);

/* It overlaps no other. */
void wf_intervals_add(struct wf_interval **root, struct wf_interval *interval);
void wf_intervals_remove(struct wf_interval **root, struct wf_interval *interval);

#endif
