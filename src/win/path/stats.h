/* What WEFT_STATS prints, and weft_counter() reads. Counting changes no path. */
#ifndef WF_WIN_PATH_STATS_H
#define WF_WIN_PATH_STATS_H

#include "base/util.h"
#include "win/path/plan.h"

#include <stdatomic.h>
#include <stdbool.h>

enum wf_field { WF_OPS, WF_BYTES, WF_POSTS, WF_LISTS, WF_FIELDS };

extern struct wf_stats {
    bool counting;
    _Atomic int64_t counts[WF_PATH_MAPPED + 1][WF_FIELDS];
} wf_stats __attribute__((visibility("hidden")));

/* These are for any thread, and inline so that the quick paths need no stack frame. */
WF_INLINE void wf_count_pair(enum wf_path path, enum wf_field first, int64_t second)
{
    _Atomic int64_t *counts = wf_stats.counts[wf_min(path, WF_PATH_MAPPED)] + first;

    atomic_fetch_add_explicit(counts, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(counts + 1, second, memory_order_relaxed);
}

WF_INLINE void wf_count_operation(enum wf_path path, int64_t bytes)
{
    if (WF_UNLIKELY(wf_stats.counting))
        wf_count_pair(path, WF_OPS, bytes);
}

/* One call into libfabric; `list` if it has several entries on either side. */
WF_INLINE void wf_count_post(enum wf_path path, bool list)
{
    if (WF_UNLIKELY(wf_stats.counting) && path < WF_PATH_MAPPED)
        wf_count_pair(path, WF_POSTS, list);
}

/* Prints and resets the counts, if the setting asks for them. */
void wf_stats_report(void);

#endif
