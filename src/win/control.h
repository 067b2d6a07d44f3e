/* Each rank's locks and counters for one window, in memory that the ranks of its host share. */
#ifndef WF_WIN_CONTROL_H
#define WF_WIN_CONTROL_H

#include "base/util.h"
#include "win/link/wire.h"
#include "win/sync/rwlock.h"

#include <stdalign.h>

struct wf_control {
    alignas(WF_CACHE_LINE) atomic_int updater; /* 1 + the rank that is applying an atomic, or 0 */
    struct wf_rwlock lock;
    atomic_int claimants; /* ranks elsewhere, for which the owner is waiting on the lock */

    alignas(WF_CACHE_LINE) atomic_int dead; /* 1 + the job's rank of a dead member, or 0 */

    alignas(WF_CACHE_LINE) _Atomic uint32_t signals[WF_SIGNAL_COMPLETE + 1]; /* counts */
    atomic_uchar posted[];                                                   /* by near rank */
};

#endif
