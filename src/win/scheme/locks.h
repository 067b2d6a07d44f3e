/*
 * The parts of the lock schemes that use CPUs. Each rank has a fair lock for readers and writers in
 * its control block, and whoever holds that lock holds the rank's lock in MPI's sense.
 *
 *   lock_near.c     A rank of the same host takes that lock itself.
 *   lock_owner.c    A rank of another host asks the lock's owner, which takes it on its behalf.
 *   lease.c         Such a rank may keep an uncontended lock between its epochs.
 *   lock_host.c     On one host, a lock_all takes every rank's lock as a reader.
 *   lock_mode.c     Across hosts it takes none. The whole window is in one of two modes instead,
 *                   for exclusive locks or for lock_all, and changes mode when someone needs that.
 *   lock_message.c  Puts those together for a window that spans hosts.
 *
 * So these always hold:
 *
 * - A shared lock on a target is held by holding its rwlock as a reader, in either mode.
 * - An exclusive lock is held by holding its rwlock as the writer, and, across hosts, by also being
 *   inside the mode for exclusive locks.
 * - Across hosts, a lock_all is held by being inside the mode for lock_all.
 *
 * A writer that only waits leaves its mode if that is closing. Should it then be granted the rwlock
 * and find the mode shut, it gives the rwlock back and starts over.
 */
#ifndef WF_WIN_SCHEME_LOCKS_H
#define WF_WIN_SCHEME_LOCKS_H

#include "win/scheme/scheme.h"

static inline void wf_lock_notice(const weft_win *win, struct wf_peer *peer,
                                  enum wf_lock_notice notice, int64_t value)
{
    wf_notice(win, peer, WF_RECORD_LOCK_NOTICE, notice, value);
}

/*
 * How long a writer that only waits stays in a mode that is closing. It must not keep a lock_all
 * out, since the reader that it waits for may be waiting for that lock_all. Starts all zero.
 */
struct wf_tenure {
    int64_t length, end;
};

/* Each is twice as long as the last, so one outlasts the wait. */
static inline void wf_tenure_renew(struct wf_tenure *tenure)
{
    *tenure = (struct wf_tenure){.length = wf_max(2 * tenure->length, WF_MILLISECOND)};
}

/* It runs from the first of these calls. */
static inline bool wf_tenure_is_over(const weft_win *win, struct wf_tenure *tenure)
{
    const int64_t now = wf_clock(wf_worker_of(win));

    if (!tenure->end)
        tenure->end = now + tenure->length;
    return now >= tenure->end;
}

/* lock_near.c */

/* An attempt on the lock of a near rank. It cannot be withdrawn. */
struct wf_near_attempt {
    struct wf_control *control;
    struct wf_attempt attempt;
    bool told_owner;
};

/* Returns whether the lock is held now. If not, wf_near_await() must follow. */
bool wf_near_begin(weft_win *win, struct wf_control *control, enum wf_hold hold,
                   struct wf_near_attempt *attempt);

/* Returns WF_AGAIN once `deadline` has passed, unless that is 0. */
int wf_near_await(weft_win *win, enum wf_hold hold, struct wf_near_attempt *attempt,
                  struct wf_wait *wait, int64_t deadline);
void wf_near_release(weft_win *win, struct wf_control *control);

static inline enum wf_hold wf_hold_of(const struct wf_target *target)
{
    return wf_state(target) & WF_EXCLUSIVE ? WF_HOLD_EXCLUSIVE : WF_HOLD_SHARED;
}

/* A wf_holder for the near rank that is most in the way of that lock, or 0. Notes dead ones. */
int64_t wf_near_check_holders(weft_win *win, struct wf_control *control, int asker);

/* Tells for whom a wait for the lock of `rank` is. With WEFT_PROC_NULL it is for all locks. */
void wf_lock_tell(weft_win *win, struct wf_wait *wait, int rank, int64_t holder);

/* lock_owner.c */
struct wf_owner {
    struct wf_task task; /* runs while a request waits, or anybody waits behind a lease */
    weft_win *win;
    struct wf_list waiting[2]; /* readers and writers; only the first of each can be next */
    struct wf_list leased;     /* the requests in that state */
    struct wf_list granted;    /* the others that are past waiting */
    int64_t next_lease, next_look;
    int64_t next_check, holder; /* for inquiries */
};

void wf_owner_init(struct wf_owner *owner, weft_win *win);
int wf_owner_lock(struct wf_owner *owner, struct wf_peer *peer, const struct wf_short *message);
int wf_owner_unlock(struct wf_owner *owner, struct wf_peer *peer);

/* Has polls look after the lock for as long as anybody waits who needs this rank to act. */
void wf_owner_attend(struct wf_owner *owner);

/* Tells `peer` who holds the lock. If a holder is dead, refuses all that wait. */
void wf_owner_inquire(struct wf_owner *owner, struct wf_peer *peer, int asker);
void wf_owner_drop(struct wf_owner *owner);

/* lock_mode.c */
enum wf_mode { WF_MODE_EXCLUSIVE, WF_MODE_ALL };

/* A phase is a mode and whether that is closing. The rest of it counts its changes. */
enum { WF_PHASE_MODE = 1, WF_PHASE_CLOSING = 2, WF_PHASE_STEP = 4 };

static inline bool wf_phase_is_open(uint64_t phase, enum wf_mode mode)
{
    return (phase & (WF_PHASE_CLOSING | WF_PHASE_MODE)) == mode;
}

struct wf_modes {
    weft_win *win;
    struct wf_mode_words *host; /* the leader's */
    int number, hosts;          /* of this host in the tree */

    /* The rest is only the leader's. */
    struct wf_task task;
    uint32_t undrained; /* a bit for each child that has not reported in the latest closing */
    bool wanted;        /* A rank here or below waits in this phase. */
    bool told_wanted, told_drained;
    bool must_look;        /* The stances or the reports may have changed. */
    bool has_blocker;      /* One has been heard of since the latest closing began. */
    int64_t closing_since; /* when this mode was first closed; 0 if it has not been */
    int64_t next_check;
};

void wf_modes_init(struct wf_modes *modes, weft_win *win);

/* A process is inside one mode or none. Its threads may all wait to enter, and leave as one. */
int wf_mode_enter(struct wf_modes *modes, enum wf_mode mode, struct wf_wait *wait);
void wf_mode_leave(struct wf_modes *modes);

/* Whether the other mode is waiting for those inside this one to leave. */
bool wf_mode_is_closing(const struct wf_modes *modes);

/* Enters without waiting or queueing, if the mode is open. */
bool wf_mode_try(struct wf_modes *modes, enum wf_mode mode);

/* One turn of a wait on account of the modes. */
int wf_mode_wait(struct wf_modes *modes, struct wf_wait *wait);

/* Has the leader reopen the mode in time, for a thread that waits while its process is inside. */
void wf_mode_ask_to_reopen(struct wf_modes *modes);

int wf_mode_serve(struct wf_modes *modes, struct wf_peer *peer, const struct wf_short *message);
void wf_modes_drop(struct wf_modes *modes);

/* lease.c */
enum {
    WF_LEASE_TERM = 2 * WF_MILLISECOND,   /* from the request, in which epochs may start unasked */
    WF_LEASE_GRACE = 50 * WF_MILLISECOND, /* after which the owner counts on that being over */
};

/* Starts an epoch under a lease, if this rank has one. */
bool wf_lease_resume(weft_win *win, int rank, bool exclusive);

/* The beacon to name in a lock request that should ask for a lease, or null. May step out. */
const struct wf_beacon *wf_lease_apply(weft_win *win, int rank, bool exclusive);
void wf_lease_refused(weft_win *win, int rank);

/* Whether the current epoch on `rank` has a lease that is still running. */
bool wf_lease_runs(const weft_win *win, int rank);

/* Ends an epoch. Returns false if the caller must release the lock, as it must without `keep`. */
bool wf_lease_suspend(weft_win *win, int rank, bool exclusive, bool keep);

void wf_lease_recalled(weft_win *win, int rank);

#endif
