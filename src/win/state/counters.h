/* The counters of notified transfers. They are the memory of a hidden window. */
#ifndef WF_WIN_STATE_COUNTERS_H
#define WF_WIN_STATE_COUNTERS_H

#include "win/state/window.h"

/* Its value is the sum, so that atomics of CPUs and of the NIC never meet on one word. */
struct wf_counter {
    _Atomic uint64_t by_cpu, by_nic;
};

static inline int wf_counters_at(const weft_win *win, int rank)
{
    return win->counters
               ? (int)((size_t)win->counters->targets[rank].size / sizeof(struct wf_counter))
               : 0;
}

static inline int wf_check_counter(const weft_win *win, int rank, int index)
{
    if (WF_LIKELY((unsigned)index < (unsigned)wf_counters_at(win, rank)))
        return WEFT_OK;
    return wf_fail(WEFT_ERR_ARG, "there is no notification counter %d: rank %d has set up %d",
                   index, rank, wf_counters_at(win, rank));
}

/* Of a near rank. The window's stores and loads so far come before it. */
static inline void wf_counter_add(const weft_win *counters, int rank, int64_t index)
{
    struct wf_counter *all = (void *)counters->targets[rank].base;

    atomic_fetch_add(&all[index].by_cpu, 1);
}

#endif
