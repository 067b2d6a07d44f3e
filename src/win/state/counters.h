/* The counters of notified transfers. They are the memory of a hidden window. */
#ifndef WF_WIN_STATE_COUNTERS_H
#define WF_WIN_STATE_COUNTERS_H

#include "win/state/window.h"

/* Its value is the sum, so that atomics of CPUs and of the NIC never meet on one word. */
struct wf_counter {
    _Atomic uint64_t by_cpu, by_nic;
};

struct wf_counters {
    weft_win *win, *annex;

    /* The wait that a loop of weft_win_get_notify_value() amounts to, and what it last saw. */
    struct wf_wait wait;
    int64_t value;
    int index;

    /* The requests that wait for a counter, oldest first. A NIC that adds to one wakes nobody. */
    struct wf_list thresholds;
    struct wf_task watch;          /* among the context's `watches` while there are any */
    struct wf_wait threshold_wait; /* since the last that completed */
};

static inline struct wf_counter *wf_own_counter(const struct wf_counters *counters, int index)
{
    return (struct wf_counter *)(void *)counters->annex->base + index;
}

static inline int64_t wf_counter_value(const struct wf_counter *counter)
{
    return (int64_t)(atomic_load(&counter->by_cpu) + atomic_load(&counter->by_nic));
}

/* With the worker's lock. The first completes those that are reached, and returns how many. */
int wf_thresholds_settle(struct wf_counters *counters);
void wf_thresholds_fail(struct wf_counters *counters, int error, const char *cause);

/* Completes those that a value reaches, which the counter may no longer have. */
void wf_thresholds_pass(struct wf_counters *counters, int index, int64_t value);

static inline int wf_counters_at(const weft_win *win, int rank)
{
    return win->counters ? (int)(wf_look_up(&win->counters->annex->directory, WF_SIZE, rank) /
                                 sizeof(struct wf_counter))
                         : 0;
}

static inline int wf_check_counter(const weft_win *win, int rank, int index)
{
    if (WF_LIKELY((unsigned)index < (unsigned)wf_counters_at(win, rank)))
        return WEFT_OK;
    return wf_fail(WEFT_ERR_ARG, "there is no notification counter %d: rank %d has set up %d",
                   index, rank, wf_counters_at(win, rank));
}

/* Of the near rank at that place. The window's stores and loads so far come before it. */
static inline void wf_counter_add(const weft_win *annex, int place, int64_t index)
{
    struct wf_counter *all = (void *)wf_near_base(annex, wf_control_at(annex, place));

    atomic_fetch_add(&all[index].by_cpu, 1);
}

#endif
