/* Each rank's locks and counters for one window, in memory that the ranks of its host share. */
#ifndef WF_WIN_STATE_CONTROL_H
#define WF_WIN_STATE_CONTROL_H

#include "win/state/rangelock.h"
#include "win/state/records.h"
#include "win/state/rwlock.h"

/* How a rank stands to a lock. In a wf_holder, it lies above 1 + the job's rank. */
enum wf_hold {
    WF_HOLD_NONE,
    WF_HOLD_QUEUED,
    WF_HOLD_RELAY, /* It must pass a message on, but does not answer. */
    WF_HOLD_SHARED,
    WF_HOLD_EXCLUSIVE,
    WF_HOLD_ALL
};

static inline int64_t wf_holder(enum wf_hold hold, int world_rank)
{
    return (int64_t)hold << 32 | (world_rank + 1);
}

/* What a block has for each rank of the host. */
struct wf_neighbour {
    atomic_uchar posted;    /* counts that rank's posts */
    atomic_uchar completed; /* that rank has, since the owner's last post */
    atomic_uchar hold;      /* the owner's, on that rank's lock */
};

/* The words of scheme/lock_mode.c. All but the first count only in the block of a host's leader. */
struct wf_mode_words {
    atomic_uint stance;
    alignas(WF_CACHE_LINE) _Atomic uint32_t phase;
    atomic_int lost;
    _Atomic int64_t blocker;
};

struct wf_control {
    /* Of the owner's memory: its offset in the segment if it lies there, and else its address. */
    uintptr_t base;
    atomic_int dead;           /* 1 + the job's rank of a dead member, or 0 */
    atomic_uint peeks;         /* update.h has its phases. */
    _Atomic uint64_t detaches; /* of regions that others knew of */

    alignas(WF_CACHE_LINE) struct wf_mode_words mode;

    /* Others write this line, so it lies beyond the prefetcher's reach from the `neighbours`. */
    alignas(WF_CACHE_LINE) struct wf_rwlock lock;
    atomic_int far_waiters; /* ranks elsewhere, for which the owner is waiting on the lock */
    atomic_int leases;      /* ranks elsewhere that may be keeping it between their epochs */

    struct wf_range_lock updates;

    alignas(WF_CACHE_LINE) _Atomic uint32_t signals[WF_SIGNAL_COMPLETE + 1]; /* counts */
    struct wf_neighbour neighbours[];
};

enum { WF_REDUCTIONS = 3, WF_REDUCED_WORDS = 32 };

/* What a host has once, for the barrier and the collectives on it. */
struct wf_host_words {
    alignas(WF_CACHE_LINE) _Atomic uint32_t released; /* the number of the latest barrier */
    atomic_int suspect; /* 1 + the job's rank that the leader waits for; negated if it is absent */
    alignas(WF_CACHE_LINE) _Atomic uint64_t maxima[WF_REDUCTIONS][WF_REDUCED_WORDS];

    /* For a spare: the mates' votes on using it again, ever, and whether one was against. */
    atomic_uint votes, refused;
};

#endif
