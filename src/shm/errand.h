/*
 * Half of a cross-process copy, which an origin leaves for its target while it does the other half.
 * Nobody is woken for it: what a target has not taken by then, the origin takes back. Each process
 * has room for one, in shared memory.
 */
#ifndef WF_SHM_ERRAND_H
#define WF_SHM_ERRAND_H

#include "base/util.h"
#include "shm/cma.h"

#include <stdalign.h>
#include <stdatomic.h>

enum wf_errand_state {
    WF_ERRAND_NONE,
    WF_ERRAND_RESERVED,
    WF_ERRAND_OFFERED,
    WF_ERRAND_TAKEN,
    WF_ERRAND_DONE,
    WF_ERRAND_FAILED,
    WF_ERRAND_REFUSED, /* as all later ones are */
};

/* Starts all zero. */
struct wf_errand {
    alignas(WF_CACHE_LINE) _Atomic uint32_t state;
    uint64_t origin; /* its id */
    int64_t offered_at;
    struct wf_cma_copy copy; /* as the origin would do it */
};

/* The origin's calls, in this order. It fills in `copy` between the first two. */
bool wf_errand_reserve(struct wf_errand *errand);
void wf_errand_offer(struct wf_errand *errand, uint64_t origin);

/* Returns false while the target is at it. Otherwise ends the errand, and says if it was done. */
bool wf_errand_collect(struct wf_errand *errand, bool *done);

/* In place of that, for a target that has failed. If it is only stopped, it will copy nothing. */
void wf_errand_abandon(struct wf_errand *errand);

/* The target's calls. */
static inline bool wf_errand_take(struct wf_errand *errand)
{
    uint32_t state = atomic_load_explicit(&errand->state, memory_order_relaxed);

    return WF_UNLIKELY(state == WF_ERRAND_OFFERED) &&
           atomic_compare_exchange_strong(&errand->state, &state, WF_ERRAND_TAKEN);
}

/* `origin` is 0 if that process is unknown or not visible. */
void wf_errand_run(struct wf_errand *errand, pid_t origin);

#endif
