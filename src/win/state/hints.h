/* A window's hints: MPI's info keys, and the planner's costs. */
#ifndef WF_WIN_STATE_HINTS_H
#define WF_WIN_STATE_HINTS_H

#include "base/costs.h"
#include "base/settings.h"

#include <stdbool.h>
#include <weft/window.h>

/* In the set of accumulate operations, after the bit of each enum weft_op. */
enum { WF_OP_SWAP = 14, WF_ALL_OPS = (2 << WF_OP_SWAP) - 1 };

/* In a set of the kinds of memory. */
enum { WF_HOST_KINDS = 3, WF_KINDS_TEXT = 96 };
#define WF_KIND_CHOICES "mpi|system|cuda|rocm"

struct wf_hints {
    int64_t no_locks, ordering, same_op, same_size, same_unit, noncontiguous, alignment;
    int64_t granularity, which_ops, single_elements, most_counters;
    int64_t path, worker, target_cpu, gpu;
    bool nobody_locks; /* Every rank gave no_locks. */
    bool nic_relies;   /* The NIC has some atomics, so the promises that allow that must stand. */
    struct wf_costs costs;
    unsigned removed;      /* the removed hints that were given, for wf_removed_warn_each() */
    uint32_t costs_number; /* among the worker's, for the planner's memory */
    int64_t kinds;         /* of memory that buffers are asserted to be in; 0 for any */
    char kinds_text[WF_KINDS_TEXT]; /* MPI wants it back as it was given */
    char **texts;                   /* what weft_win_hint() returns */
};

int wf_hints_parse(const struct wf_settings *settings, const char *const *list,
                   struct wf_hints *hints);

/* With the worker's lock. Gives each cost that was left to Weft its value. */
void wf_hints_settle(weft_win *win);

/* Without the lock, as the window is destroyed. */
void wf_hints_drop(struct wf_hints *hints);

#endif
