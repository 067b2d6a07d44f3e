/*
 * A profile as the ranks collect and merge it, and as weft-info then reads it. It has a fixed size
 * and no pointers. Times are nanoseconds, summed over the ranks.
 */
#ifndef WF_PROFILE_RECORD_H
#define WF_PROFILE_RECORD_H

#include <stdint.h>
#include <weft/observe.h>

/* clang-format off */
#define WF_TRANSFER_FORMS(X, Name, name) X(Name) X(R##name) X(Name##_notify) X(R##name##_notify)

/* The calls are named as in MPI, but for the prefix. Wait stands for all the waits on requests. */
#define WF_PROFILED_CALLS(X)                                                                       \
    WF_TRANSFER_FORMS(X, Put, put) WF_TRANSFER_FORMS(X, Get, get)                                  \
    WF_TRANSFER_FORMS(X, Accumulate, accumulate)                                                   \
    WF_TRANSFER_FORMS(X, Get_accumulate, get_accumulate)                                           \
    X(Fetch_and_op) X(Compare_and_swap) X(Wait) X(Test)                                            \
    X(Win_fence) X(Win_post) X(Win_start) X(Win_complete) X(Win_wait) X(Win_test)                  \
    X(Win_lock) X(Win_unlock) X(Win_lock_all) X(Win_unlock_all)                                    \
    X(Win_flush) X(Win_flush_all) X(Win_flush_local) X(Win_flush_local_all) X(Win_sync)            \
    X(Win_create) X(Win_allocate) X(Win_allocate_shared) X(Win_create_dynamic) X(Win_free)         \
    X(Win_attach) X(Win_detach)                                                                    \
    X(Win_set_num_notify) X(Win_get_notify_value) X(Win_wait_notify_value) X(Win_notify_threshold)

#define WF_CALL_NUMBER(name) WF_CALL_##name,
enum wf_profiled_call { WF_PROFILED_CALLS(WF_CALL_NUMBER) WF_PROFILED_CALL_COUNT };
/* clang-format on */

enum {
    WF_PROFILE_WINDOWS = 32,
    WF_PROFILE_TYPES = 32,
    WF_PROFILE_PEERS = 64,
    WF_PROFILE_GROUPS = 64, /* of neighbouring ranks, in the table of who talks to whom */
    WF_PROFILE_SIZES = 48,
    WF_PROFILE_NAME = 64,
    WF_PROFILE_LAYOUT = WEFT_FORMAT_ROOM,
    WF_SMALL_TRANSFER = 4096,
    WF_FENCE_CYCLE = 60, /* a multiple of most programs' fences in a step */
};

struct wf_tally {
    int64_t count, time, bytes;
};

/* This holds all the windows of one name. */
struct wf_window_record {
    char name[WF_PROFILE_NAME];
    int64_t windows;        /* counted on each rank */
    struct wf_tally calls;  /* all of them, with creation and freeing */
    struct wf_tally lone;   /* flushes and unlocks that complete one small transfer */
    int64_t completions;    /* flushes and unlocks that complete anything */
    struct wf_tally remade; /* creations just like a recent one that was freed, and their freeing */

    /*
     * A fence can be dropped only if all ranks drop it. So fences are counted by their number
     * within a cycle, and a bit is set where one followed a transfer on any rank.
     */
    uint64_t fences_that_complete;
    struct wf_tally plain_fences[WF_FENCE_CYCLE]; /* whose assertions leave the barrier in */
    int64_t fences;
};

/* This holds the transfers with one verb, pair of layouts and kind of target. */
struct wf_type_record {
    uint64_t key; /* 0 if the record is empty */
    struct wf_tally transfers;
    char verb[16], path[16];
    char origin[WF_PROFILE_LAYOUT], target[WF_PROFILE_LAYOUT];
    int32_t is_exact;
};

/* This holds what the others did about one rank. */
struct wf_peer_record {
    int64_t rank_plus_one; /* 0 if the record is empty */
    int64_t waited;
    int64_t served; /* the part of that in transfers and flushes */
    int64_t queued; /* the part in its lock, beyond what the messages take */
    int64_t clients, lockers, exclusive_lockers; /* the ranks that were served, or took its lock */
};

struct wf_extreme {
    int64_t rank, time;
};

struct wf_record {
    int64_t size; /* of this struct, which tells a writer of another release */
    int64_t job_ranks, ranks, ranks_with_windows;
    char program[WF_PROFILE_NAME];
    int64_t run, in_calls, waited;
    struct wf_extreme least_in_calls, most_in_calls;

    /* Of the ranks that wait in fences, for posts, completes or notifications. */
    int64_t meeting_ranks, meeting_time;
    struct wf_extreme least_meeting[2];

    struct wf_tally calls[WF_PROFILED_CALL_COUNT];
    struct wf_tally sizes[WF_PROFILE_SIZES]; /* bin i holds transfers of up to 2^i bytes */
    struct wf_tally type_building;           /* counted by commits */
    int64_t derived_transfers,
        repeated_transfers; /* the latter had a layout that was seen before */

    /* These keep the costliest. The last window stands for all names that did not fit. */
    struct wf_window_record windows[WF_PROFILE_WINDOWS];
    struct wf_type_record types[WF_PROFILE_TYPES];
    struct wf_peer_record peers[WF_PROFILE_PEERS];

    struct wf_traffic {
        int64_t count, bytes;
    } traffic[WF_PROFILE_GROUPS][WF_PROFILE_GROUPS]; /* by origin, then target */
};

static inline int64_t wf_ranks_per_group(int64_t job_ranks)
{
    return job_ranks > WF_PROFILE_GROUPS ? (job_ranks - 1) / WF_PROFILE_GROUPS + 1 : 1;
}

static inline void wf_tally_add(struct wf_tally *sum, struct wf_tally more)
{
    sum->count += more.count;
    sum->time += more.time;
    sum->bytes += more.bytes;
}

/* merge.c. Each adds its second argument to the record. */
void wf_record_add_window(struct wf_record *record, const struct wf_window_record *window);
void wf_record_add_type(struct wf_record *record, const struct wf_type_record *type);
void wf_record_add_peer(struct wf_record *record, const struct wf_peer_record *peer);
void wf_record_merge(struct wf_record *record, const struct wf_record *other);

#endif
