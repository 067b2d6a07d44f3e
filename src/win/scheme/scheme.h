/*
 * How a window locks and updates atomically. It picks one scheme of each kind at creation, the same
 * on all its ranks, and each scheme owns its state. Unless said, calls are with the worker's lock.
 */
#ifndef WF_WIN_SCHEME_SCHEME_H
#define WF_WIN_SCHEME_SCHEME_H

#include "win/path/paths.h"

struct wf_lock_ops {
    const char *name;
    /* Returns once the lock is held, of the kind that the target's state says. */
    int (*acquire)(weft_win *win, struct wf_target *target);
    /* With `unconfirmed`, it also waits until the target has applied the epoch's messages. */
    int (*release)(weft_win *win, struct wf_target *target, bool unconfirmed);
    int (*acquire_all)(weft_win *win);
    int (*release_all)(weft_win *win);
    bool confirms_messages; /* A far release follows them, so one acknowledgement covers both. */

    /* These may be null. The first takes a lock request or a notice. */
    int (*serve)(weft_win *win, struct wf_peer *peer, const struct wf_short *message);
    /* Ends what the scheme has under way, before the window is destroyed. */
    void (*drop)(weft_win *win);
};

/* The first member of a scheme's state, which is one allocation. */
struct wf_locks {
    const struct wf_lock_ops *ops;
    weft_win *annex; /* null, or the scheme's own */
};

/* Without the lock. Each returns null if memory is out. */
struct wf_locks *wf_lock_host_new(void);             /* All ranks share memory. */
struct wf_locks *wf_lock_message_new(weft_win *win); /* Targets queue for far ranks. */
struct wf_locks *wf_lock_nic_new(void);              /* Targets take no part. */

/* A window with none of these leaves each update to whichever CPU can reach the memory. */
struct wf_atomic_ops {
    const char *name;
    /* The path for an accumulate, a fetch or a swap, and the way to carry it out. */
    struct wf_plan (*plan)(const struct wf_access *access);
    int (*update)(struct wf_access *access);
};

struct wf_atomic_scheme {
    const struct wf_atomic_ops *ops;
    uint16_t nic_ops[WF_BASIC_COUNT]; /* For each basic type, what the NIC executes. */
};

extern const struct wf_atomic_ops wf_atomic_nic;    /* the NIC, where the hints allow it */
extern const struct wf_atomic_ops wf_atomic_origin; /* lock, get, combine, put */

/* lease.c. Gives back and forgets the leases on `win`, or on all windows if that is null. */
void wf_leases_forget(struct wf_context *context, const weft_win *win);
void wf_leases_close(struct wf_context *context); /* without the lock */

/* death.c. The first death that a word like wf_control's `dead` hears of stays. */
void wf_record_death(atomic_int *dead, int rank_plus_one);

/* Checks on a peer, and records its death there. */
void wf_note_if_dead(atomic_int *dead, struct wf_peer *peer);

/* Checks on those ranks, and fails if one is dead. */
int wf_check_ranks(weft_win *win, const int *ranks, int count);

/* The error for a death that was recorded. Passes the news on. */
int wf_fail_death(weft_win *win, int dead);

/* One turn of a wait for some ranks: an error if one is dead, WF_AGAIN if it is time to tell. */
int wf_watch(weft_win *win, struct wf_wait *wait, const int *ranks, int count);

/* roll_call.c. For a wait that is due, and that any rank could end: fails once a death is known. */
int wf_check_anyone(weft_win *win, const struct wf_wait *wait);

/* Makes the connections that such waits use, so that they need not. */
void wf_ring_connect(weft_win *win);

int wf_roll_call_serve(weft_win *win, int64_t value);

/* Passes a recorded death on to those who have called the roll, if anybody has. */
void wf_ring_spread_death(weft_win *win);

#endif
