/* A window's state. It changes only under its worker's lock; fast paths read the atomic parts. */
#ifndef WF_WIN_STATE_WINDOW_H
#define WF_WIN_STATE_WINDOW_H

#include "dtype/dtype.h"
#include "mem/region.h"
#include "win/state/control.h"
#include "win/state/group.h"
#include "win/state/hints.h"
#include "win/state/partner.h"
#include "win/state/target.h"

#include <weft/observe.h>
#include <weft/rma.h>

enum wf_flavor {
    WF_FLAVOR_CREATE,
    WF_FLAVOR_ALLOCATE,
    WF_FLAVOR_SHARED,
    WF_FLAVOR_DYNAMIC,
    WF_FLAVOR_TEAM, /* carries a native team's collectives, by messages alone */
};

/* How this rank names a range in the lock on updates. */
struct wf_update_scale {
    uint64_t owner; /* 1 + its place among the near ranks */
    unsigned shift; /* from bytes to the lock's units */
};

struct wf_ranks {
    int *at;
    int count, room;
};

enum { WF_RECIPROCAL_BITS = 40 };

/* The segment that the mates share: their control blocks, the directory, and their memory. */
struct wf_host {
    char *controls;      /* the near ranks' */
    size_t stride;       /* from one control block to the next */
    uint64_t reciprocal; /* of the stride, which spares a division */
    struct {
        const int *at;
        int count;
    } ranks;       /* the near ones, in order: all mates, or this rank alone */
    int first;     /* the place of the first of those among the mates */
    bool is_alone; /* The schemes need even this host's other ranks to be far. */
    struct wf_host_words *words;
    struct wf_segment segment;
    struct wf_portion part;
};

enum wf_epoch_kind {
    WF_EPOCH_NONE,
    WF_EPOCH_FENCE, /* opens with the first operation; until then every target is WF_AWAITED */
    WF_EPOCH_START,
    WF_EPOCH_LOCK,
    WF_EPOCH_LOCK_ALL,
};

/* This rank's access epoch. src/win/sync/sync.h has its states. */
struct wf_epoch {
    _Atomic uint32_t open; /* the state that it gives to every target */
    atomic_bool passive;
    bool holds_all; /* A lock_all was really taken. */
    enum wf_epoch_kind kind;
    int locks;
};

/* What flushes have to do. */
struct wf_unflushed {
    struct wf_target *_Atomic listed;
    unsigned flushers;
    bool messages; /* If not, those to its targets are other windows', and are not waited for. */
    int fault;     /* of an operation whose call had returned */
    char *cause;
};

struct wf_barrier {
    uint32_t number;
    uint32_t others;    /* how many of those were not fences, but Weft's own collectives */
    unsigned reduction; /* the set of the host's words that the next one uses */
    int awaited;        /* 1 + the rank that this one waits for now, or 0 */
    int suspect;        /* the rank that was last asked where it is */
    bool absent;        /* The suspect said that it has not arrived. */
    bool is_last;       /* This rank has begun to free the window. */
    bool told_of_death;
    struct iovec gathered; /* where the rows of a gather go */
};

struct wf_roll_call {
    int64_t passed[2]; /* when one last went on from here, in each direction */
    unsigned looks;
    bool told_of_death;
};

/* The handlers' use of this rank's memory. */
struct wf_service {
    struct wf_list streams; /* replies that have yet to read it */
    unsigned active;        /* handlers that use it outside the lock */
    unsigned withdrawing;   /* threads that wait for them, to take it away */
};

enum { WF_SHORTCUTS = 32 };

struct weft_win {
    /* The fast paths read these. */
    struct wf_target_table *_Atomic targets;
    struct wf_epoch epoch;
    _Atomic int64_t batch_max; /* the largest transfer to a far rank that joins a message there */
    struct wf_context *context;
    struct wf_stats *stats; /* the instance's */
    uint64_t id;
    struct wf_update_scale updates;
    struct wf_unflushed unflushed;
    /* The latest target to be added with each ending of its rank. It spares most lookups the table.
     */
    struct wf_target *_Atomic shortcuts[WF_SHORTCUTS];

    int rank, ranks;
    enum wf_flavor flavor;
    const char *name; /* the caller's, or null */
    struct wf_hints hints;
    struct wf_endpoint *fabric; /* null if no rank is reached through it */
    struct wf_group *group;
    struct wf_directory directory;
    _Atomic uint32_t target_state; /* that every target starts with */
    struct wf_host host;

    /* What this rank exposes. For a dynamic window, `exposed` is the control block instead. */
    char *base;
    int64_t size;
    struct wf_region exposed;
    struct wf_control *control;
    struct wf_service service;

    /* An annex is a hidden window of the same ranks, for words that Weft itself works on. */
    weft_win *annex_of;
    uint32_t annexes; /* that this window has had */

    /* Each of these belongs to one file or scheme. The pointers are null until they are needed. */
    struct wf_locks *locks;
    struct wf_atomic_scheme *atomics;
    struct wf_barrier barrier;
    struct wf_roll_call roll_call;
    struct wf_pscw *pscw;
    struct wf_counters *counters;
    struct wf_regions *regions;

    /* Threads write these without the lock, so they lie far from what they read. */
    atomic_uint until_progress;
    atomic_uint locked_reads;   /* of words that it could not peek at */
    atomic_uint ticks_deferred; /* taken off that count, so that a kept message goes sooner */
};

static inline struct wf_worker *wf_worker_of(const weft_win *win)
{
    return &win->context->worker;
}

static inline const struct wf_segment_ops *wf_segments_of(const weft_win *win)
{
    return win->context->instance->transports->segments;
}

/* Whether the memory of near ranks lies in the host's segment. */
static inline bool wf_is_allocated(const weft_win *win)
{
    return win->flavor == WF_FLAVOR_ALLOCATE || win->flavor == WF_FLAVOR_SHARED;
}

/* Whether no operation may wait for the target's CPU. */
static inline bool wf_spares_target_cpu(const weft_win *win)
{
    return win->hints.target_cpu == WF_TARGET_CPU_NEVER;
}

/* A wait for other ranks of the window, which polls the fabric only if they may be there. */
static inline struct wf_wait wf_window_wait(const weft_win *win)
{
    return (struct wf_wait){.cheaply = !win->fabric};
}

/* Needs no lock, and takes any number. Null if that rank has not been used yet. */
WF_INLINE struct wf_target *wf_target_find(const weft_win *win, int rank)
{
    struct wf_target *target =
        atomic_load_explicit(&win->shortcuts[(unsigned)rank % WF_SHORTCUTS], memory_order_acquire);
    const struct wf_target_table *table;

    /* No shortcut is null. Saying so spares the callers a test. */
    if (!target)
        __builtin_unreachable();
    if (WF_LIKELY(target->rank == rank))
        return target;
    table = atomic_load_explicit(&win->targets, memory_order_acquire);
    target = atomic_load_explicit(&table->buckets[wf_bucket_of(table, rank)], memory_order_acquire);
    while (target && target->rank != rank)
        target = atomic_load_explicit(&target->next, memory_order_acquire);
    return target;
}

/* With the lock, for one of the window's ranks. Null, with the error's text, if memory is out. */
static inline struct wf_target *wf_target_of(weft_win *win, int rank)
{
    struct wf_target *target = wf_target_find(win, rank);

    return WF_LIKELY(target) ? target : wf_target_add(win, rank);
}

static inline uint32_t wf_state_in_epoch(const weft_win *win, const struct wf_target *target)
{
    return wf_state(target) | atomic_load_explicit(&win->epoch.open, memory_order_acquire);
}

/* The next few take any of the window's ranks, and do not make it a target. */
static inline int wf_world_rank_of(const weft_win *win, int rank)
{
    return win->group->members[rank].world_rank;
}

/* With the lock, as are the next three. */
static inline struct wf_contact *wf_contact_of(const weft_win *win, int rank)
{
    struct wf_contact *contact = wf_map_find(&win->group->contacts, win->group->members[rank].id);

    return WF_LIKELY(contact) ? contact : wf_group_reach(win->group, rank);
}

static inline struct wf_peer *wf_peer_of(const weft_win *win, int rank)
{
    return wf_peer_at(wf_worker_of(win), wf_contact_of(win, rank)->index);
}

/* Null if this rank has had no need of it. */
static inline struct wf_contact *wf_contact_so_far(const weft_win *win, int rank)
{
    return wf_map_find(&wf_worker_of(win)->contacts, win->group->members[rank].id);
}

/* All zero if there has been no conversation. */
const struct wf_peer *wf_peer_so_far(const weft_win *win, int rank);

/* Null if that rank is far. */
struct wf_control *wf_control_of(const weft_win *win, int rank);

/* Of the near rank at that place among them. */
static inline struct wf_control *wf_control_at(const weft_win *win, int place)
{
    return (void *)(win->host.controls + (size_t)place * win->host.stride);
}

static inline int wf_place_of(const weft_win *win, const struct wf_control *control)
{
    return (int)((uint64_t)((const char *)control - win->host.controls) * win->host.reciprocal >>
                 WF_RECIPROCAL_BITS);
}

/* Of the mate at that place, whether it is near or not. */
static inline struct wf_control *wf_mate_control(const weft_win *win, int place)
{
    return (void *)(win->host.segment.base + (size_t)place * win->host.stride);
}

/* The rows are the directory's. In a team's window they are a board for its collectives. */
enum { WF_BOARD_ROW = 256, WF_BOARD_MIN = 256 << 10 };

static inline char *wf_rows_of(const weft_win *win)
{
    return (char *)(win->host.words + 1);
}

static inline size_t wf_rows_size(const weft_win *win)
{
    return win->flavor == WF_FLAVOR_TEAM
               ? (size_t)wf_max((int64_t)win->ranks * WF_BOARD_ROW, WF_BOARD_MIN)
               : (size_t)win->ranks * WF_ROW_MAX;
}

/* Where the memory of a near rank is: here if the window is allocated, and else in its process. */
static inline char *wf_near_base(const weft_win *win, const struct wf_control *control)
{
    return wf_at(wf_is_allocated(win) && control->base ? win->host.segment.base : NULL,
                 (int64_t)control->base);
}

/* What `control` has for the near rank whose block is `of`. */
static inline struct wf_neighbour *wf_neighbour(const weft_win *win, struct wf_control *control,
                                                const struct wf_control *of)
{
    return &control->neighbours[wf_place_of(win, of)];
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

/* For qsort() and bsearch(). */
int wf_ranks_compare(const void *left, const void *right);

/* Null if memory is out. */
weft_win *wf_window_new(struct wf_context *context, enum wf_flavor flavor, int rank, int ranks);

/* Without the lock. Sets `asks_gpu` for good, if the hints and the node allow a buffer on a GPU. */
void wf_window_expect_gpu(weft_win *win);

/* Without the lock. Registers memory. If that fails, messages reach it, if they may. */
int wf_window_expose(const weft_win *win, struct wf_region *region);

/* The rest is with the lock. Messages find a window once it is registered. */
int wf_window_register(weft_win *win, uint64_t id);

static inline weft_win *wf_window_find(const struct wf_worker *worker, uint64_t id)
{
    return wf_map_find(&wf_context_of(worker)->windows, id);
}

/* Whether other ranks might reach any address in [low, high). Where that is unclear, they might. */
bool wf_may_lie_in_window(const struct wf_context *context, int64_t low, int64_t high);

/* Names it, as in "the window "halo"". */
void wf_window_describe(const weft_win *win, char *text, size_t room);

/* Keeps the first such error for wf_window_take_fault(). */
void wf_window_fault(weft_win *win, int error, const char *cause);
int wf_window_report_fault(weft_win *win, int error);

/* Ends a call whose own result is `error`. A fault may be its cause, so the text gives both. */
static inline int wf_window_take_fault(weft_win *win, int error)
{
    return WF_UNLIKELY(win->unflushed.fault) ? wf_window_report_fault(win, error) : error;
}

/* Waits until no handler uses this rank's memory outside the lock. */
void wf_window_quiesce(weft_win *win);

/* The newest message that a flush of this window waits for. */
static inline uint64_t wf_written(const weft_win *win, const struct wf_peer *peer)
{
    return WF_LIKELY(win->unflushed.messages) ? peer->out.written : 0;
}

static inline void wf_mark_dirty(weft_win *win, struct wf_target *target)
{
    if (WF_UNLIKELY(!(wf_state(target) & WF_LISTED))) {
        target->next_listed = atomic_load_explicit(&win->unflushed.listed, memory_order_relaxed);
        atomic_store_explicit(&win->unflushed.listed, target, memory_order_relaxed);
    }
    wf_state_change(target, WF_DIRTY | WF_LISTED, 0);
}

/* Sends a record of one value that nobody waits to send. It may be to this rank itself. */
void wf_notice(const weft_win *win, struct wf_peer *peer, enum wf_record_kind kind, unsigned op,
               int64_t value);

#endif
