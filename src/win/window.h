/* A window's state. It changes only under the engine's lock; fast paths read the atomic parts. */
#ifndef WF_WIN_WINDOW_H
#define WF_WIN_WINDOW_H

#include "shm/segment.h"
#include "win/control.h"
#include "win/hints.h"
#include "win/link/link.h"

#include <weft/observe.h>
#include <weft/rma.h>

enum wf_flavor {
    WF_FLAVOR_CREATE,
    WF_FLAVOR_ALLOCATE,
    WF_FLAVOR_SHARED,
    WF_FLAVOR_DYNAMIC,
    WF_FLAVOR_TEAM, /* carries a native team's collectives, by messages alone */
};

enum wf_state {
    WF_NEAR = 1 << 0,   /* its control block is mapped here */
    WF_MAPPED = 1 << 1, /* and so is its memory */
    WF_KEYED = 1 << 2,  /* the fabric reaches its memory */

    WF_OPEN = 1 << 3,    /* operations may go ahead */
    WF_AWAITED = 1 << 4, /* they may, once it has posted; or a fence epoch has yet to see one */
    WF_POSTED = 1 << 5,  /* a post has come; for a near rank, the parity of those taken */
    WF_LOCKED = 1 << 6,  /* in a passive epoch */
    WF_EXCLUSIVE = 1 << 7,
    WF_ACQUIRING = 1 << 8,
    WF_HELD = 1 << 9, /* its lock was really taken, and must be released */

    WF_DIRTY = 1 << 10,  /* a flush has work to do */
    WF_LISTED = 1 << 11, /* in the window's list of those that may be dirty */

    WF_STATE_BITS = 12, /* the peer's index lies above them */
};

/* All that a window keeps for each rank. */
struct wf_target {
    char *base; /* here if mapped, else in its process if near, else as the fabric addresses it */
    int64_t size;
    union {
        uint64_t key;
        struct wf_control *control; /* if near */
    };
    uint32_t unit;
    _Atomic uint32_t state;
};

_Static_assert(sizeof(struct wf_target) <= 32 && WF_STATE_BITS + WF_PEER_BITS <= 32, "the budget");

struct wf_ranks {
    int *at;
    int count, room;
};

enum wf_epoch {
    WF_EPOCH_NONE,
    WF_EPOCH_FENCE, /* a fence opens one only if an operation follows */
    WF_EPOCH_START,
    WF_EPOCH_LOCK,
    WF_EPOCH_LOCK_ALL,
};

struct weft_win {
    /* Ranks below these take the inline paths; 0 if statistics or NIC atomics rule them out. */
    unsigned fast_ranks, fast_update_ranks;
    int rank, ranks;
    _Atomic uint32_t open;     /* state that the epoch gives to every target */
    _Atomic int64_t batch_max; /* the largest put that the inline path adds to a message */
    atomic_bool passive, listed;
    atomic_uint until_courtesy;

    uint64_t id;
    const char *name; /* the caller's, or null */
    enum wf_flavor flavor;
    bool counts, on_fabric;
    char *base; /* what this rank exposes */
    int64_t size;
    struct wf_exposure exposure;
    struct wf_segment segment;
    struct wf_control *control;
    struct wf_ranks near;
    size_t control_stride;
    struct wf_hints hints;
    uint16_t *nic_ops;          /* for each basic type, what the NIC executes; null for nothing */
    struct wf_regions *regions; /* of a dynamic window */

    enum wf_epoch epoch;
    int locks;
    struct wf_ranks accessed; /* the group of a start, or the locks that lock_all has taken */
    struct wf_ranks dirty;
    unsigned flushers;
    uint32_t barriers;

    bool exposing;
    struct wf_ranks exposed_to;
    uint32_t completes;
    struct wf_wait exposure_wait;

    struct wf_claim_queues *claims; /* on this rank's lock, from afar */
    int64_t inquired;
    bool told_of_death, lost_operations;

    struct wf_target targets[];
};

static inline uint32_t wf_state(const struct wf_target *target)
{
    return atomic_load_explicit(&target->state, memory_order_acquire);
}

static inline uint32_t wf_state_in_epoch(const weft_win *win, const struct wf_target *target)
{
    return wf_state(target) | atomic_load_explicit(&win->open, memory_order_acquire);
}

static inline void wf_state_change(struct wf_target *target, uint32_t set, uint32_t clear)
{
    atomic_store_explicit(&target->state, (wf_state(target) & ~clear) | set, memory_order_release);
}

static inline uint32_t wf_peer_index(const struct wf_target *target)
{
    return wf_state(target) >> WF_STATE_BITS;
}

static inline struct wf_peer *wf_peer_of(const weft_win *win, int rank)
{
    return wf_peer_at(wf_peer_index(&win->targets[rank]));
}

int wf_fail_no_window(void) __attribute__((cold));

static inline int wf_check_window(const weft_win *win)
{
    return WF_LIKELY(win) ? WEFT_OK : ((void)wf_fail_no_window(), WEFT_ERR_WIN);
}

/* WEFT_PROC_NULL passes. */
static inline int wf_check_rank(const weft_win *win, int rank)
{
    if (WF_UNLIKELY(!win))
        return wf_check_window(win);
    if (WF_LIKELY(rank >= 0 && rank < win->ranks) || rank == WEFT_PROC_NULL)
        return WEFT_OK;
    return wf_fail(WEFT_ERR_RANK, "rank %d is not among the window's %d", rank, win->ranks);
}

int wf_ranks_reserve(struct wf_ranks *ranks, int count);

static inline int wf_ranks_add(struct wf_ranks *ranks, int rank)
{
    int error = ranks->count < ranks->room ? WEFT_OK : wf_ranks_reserve(ranks, ranks->count + 1);

    if (!error)
        ranks->at[ranks->count++] = rank;
    return error;
}

/* Null if memory is out. */
weft_win *wf_window_new(enum wf_flavor flavor, int rank, int ranks);

/* The rest is with the engine's lock. Messages find a window once it is registered. */
int wf_window_register(weft_win *win, uint64_t id);
weft_win *wf_window_find(uint64_t id);
void wf_window_destroy(weft_win *win);
void wf_windows_close(void);

/* Registers memory for the window's ranks. If that fails, they reach it by messages alone. */
void wf_window_expose(const weft_win *win, void *base, int64_t size, struct wf_exposure *exposure);

#endif
