/*
 * This is a lock on ranges, in shared memory. Ranges that do not overlap never wait for each other,
 * and of those that do, the one that has waited longest goes next. Nothing here blocks.
 *
 * A holder's range is in `sole`, on the fast path, or in an entry of `holders`. Each party first
 * announces itself and then looks for the others, and backs off if it finds one:
 *
 *   fast path   writes `sole`                         then reads `contenders`
 *   slow path   raises `contenders`, writes an entry  then reads `sole` and the other entries
 *
 * These accesses are sequentially consistent, so of two parties at least one sees the other.
 * Clearing `sole` or an entry releases the holder's stores to whoever reads it next.
 *
 * The longest waiter reserves its range, and later ones that overlap it stay out. A reservation
 * serves only fairness, so its three words need not be read together.
 */
#ifndef WF_WIN_STATE_RANGELOCK_H
#define WF_WIN_STATE_RANGELOCK_H

#include "base/platform.h"
#include "base/util.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { WF_RANGE_BITS = 24, WF_OWNER_BITS = 16, WF_RANGE_HOLDERS = 32 };

/* Packs the first and last unit of a range and its owner into a word. The owner is never 0. */
static inline uint64_t wf_range(uint64_t first, uint64_t last, uint64_t owner)
{
    return (first << (WF_RANGE_BITS + WF_OWNER_BITS)) + (last << WF_OWNER_BITS) + owner;
}

static inline unsigned wf_range_owner(uint64_t range)
{
    return range & ((1U << WF_OWNER_BITS) - 1);
}

/* A lock starts all zero. */
struct wf_range_lock {
    alignas(WF_CACHE_LINE) _Atomic uint64_t sole;
    atomic_uint contenders;    /* at least the entries in use, plus one for a reservation */
    _Atomic uint64_t reserved; /* the range of the longest waiter, or 0 */
    _Atomic int64_t reserved_since, reserved_until;
    alignas(WF_CACHE_LINE) _Atomic uint64_t holders[WF_RANGE_HOLDERS];
};

/* This is a waiter's own state, which starts all zero. */
struct wf_range_attempt {
    int64_t since;
    int64_t looked;   /* for the caller: when it last asked whether the blocker lives */
    uint64_t blocker; /* the holder that was last in the way */
};

/* Tries the fast path. On success, the entry to release is &lock->sole. */
static inline bool wf_range_seize(struct wf_range_lock *lock, uint64_t range)
{
    uint64_t idle = 0;

    if (WF_UNLIKELY(!atomic_compare_exchange_strong(&lock->sole, &idle, range)))
        return false;
    if (WF_LIKELY(!atomic_load(&lock->contenders)))
        return true;
    /* The release passes the previous holder's stores on to whoever reads this 0. */
    atomic_store_explicit(&lock->sole, 0, memory_order_release);
    return false;
}

/* Whether all who held the lock before this call have released it. */
static inline bool wf_range_is_idle(struct wf_range_lock *lock)
{
    return !atomic_load(&lock->sole) && !atomic_load(&lock->contenders);
}

/* Tries the slow path, and returns the entry to release or null. Success resets the attempt. */
_Atomic uint64_t *wf_range_try(struct wf_range_lock *lock, uint64_t range,
                               struct wf_range_attempt *attempt,
                               const struct wf_platform *platform);

static inline void wf_range_release(struct wf_range_lock *lock, _Atomic uint64_t *entry)
{
    atomic_store_explicit(entry, 0, memory_order_release);
    if (WF_UNLIKELY(entry != &lock->sole))
        atomic_fetch_sub(&lock->contenders, 1);
}

/* Releases `range` for a holder that has died. */
void wf_range_break(struct wf_range_lock *lock, uint64_t range);

#endif
