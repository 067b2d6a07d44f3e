/*
 * The parts of the lock scheme that needs no CPU but the caller's. All of its words lie in an
 * annex, and change only by a NIC's 64-bit addition and compare-and-swap. That goes for a rank's
 * own words too, since a NIC is not atomic against the CPU, which only reads them.
 *
 *   gate.c        Each rank has a fair lock for readers and writers, its gate.
 *   gate_queue.c  Those who must wait for a gate form a queue, in which only the first polls.
 *   gate_mode.c   The window is in a mode for exclusive locks or in one for lock_all.
 *   gate_words.c  Reaches the words.
 *   lock_nic.c    Puts those together, by the rules of locks.h, with the gate as the rwlock.
 */
#ifndef WF_WIN_SCHEME_GATE_H
#define WF_WIN_SCHEME_GATE_H

#include "win/scheme/locks.h"

enum wf_gate_name {
    WF_GATE_LOCK,    /* a rank's lock */
    WF_GATE_UPDATES, /* held while its elements are combined elsewhere */
    WF_GATES,
};

struct wf_gate {
    uint64_t state;
    uint64_t tails[2]; /* of the readers' queue and the writers' */
    uint64_t turns;    /* counts the writers that have come in from their queue */
    uint64_t lost;     /* a death that has broken a queue, as wf_control records it */
};

/* What each rank's annex holds. It starts all zero. */
struct wf_gate_words {
    uint64_t mode;
    struct wf_gate gates[WF_GATES];
    uint64_t cells[32]; /* one for each of its threads that is in a queue */
};

struct wf_nic_locks {
    struct wf_locks locks;
    uint32_t cells_in_use; /* a bit for each */

    /* The threads of a process are inside a mode as one. */
    unsigned users, entrants;
    uintptr_t last_user; /* the thread that came in last */
    struct wf_queue turns;
};

static inline struct wf_nic_locks *wf_nic_locks_of(const weft_win *win)
{
    return WF_CONTAINER(win->locks, struct wf_nic_locks, locks);
}

/* gate_words.c. A spot is a rank and an offset in its wf_gate_words. */
struct wf_spot {
    int rank;
    size_t offset;
};

/* An addition and a compare-and-swap. Each stores what the word held in `old`. */
int wf_spot_add(weft_win *win, struct wf_spot spot, uint64_t operand, uint64_t *old);
int wf_spot_swap(weft_win *win, struct wf_spot spot, uint64_t expected, uint64_t value,
                 uint64_t *old);

/* Neither waits nor minds a rank that has failed. */
void wf_spot_increment(const weft_win *win, struct wf_spot spot);

/* What these find may be out of date. The second is a load from this rank's own words. */
int wf_spot_read(weft_win *win, struct wf_spot first, void *words, size_t bytes);
uint64_t wf_spot_peek(const weft_win *win, size_t offset);

/* About that of an atomic. It only paces the waits. */
enum { WF_ROUND_TRIP_NS = 4000 };

/* Waits at least one turn. Returns whether a check has come due, as wf_wait_turn() does. */
bool wf_pause_for(const weft_win *win, struct wf_wait *wait, int64_t nanoseconds);

/* The pause between two polls, in a wait that began at `since`. */
int64_t wf_poll_pause(const weft_win *win, int64_t since);

/* For a rank that fails while others count on it. Spreads a death, its own if need be. */
int wf_drop_out(weft_win *win);

/* gate_queue.c */
struct wf_queuer {
    struct wf_spot tail;
    int cell;
    uint64_t empty;     /* the cell's value when it was taken */
    uint64_t last_seen; /* the tail's */
    int ahead;          /* the rank before it, or WEFT_PROC_NULL */
    bool is_followed;
};

/* Returns false if this rank has no cell left. */
bool wf_queuer_init(weft_win *win, struct wf_queuer *queuer, struct wf_spot tail);

/* Returns WF_AGAIN if others came in between. */
int wf_queuer_join(weft_win *win, struct wf_queuer *queuer);
bool wf_queuer_is_first(const weft_win *win, const struct wf_queuer *queuer);

/* For the first. Returns WF_AGAIN while the one that follows has not said who it is. */
int wf_queuer_leave(weft_win *win, struct wf_queuer *queuer);

/* gate.c. A process has at most one pass for a gate at a time. */
struct wf_pass {
    weft_win *win;
    int rank;
    enum wf_gate_name gate;
    bool exclusive;
    struct wf_wait wait;
    int (*meanwhile)(struct wf_pass *pass); /* null, or called again and again while it waits */
};

int wf_gate_enter(struct wf_pass *pass);
int wf_gate_leave(const struct wf_pass *pass);

/* gate_mode.c. Each entry is matched by one leave. With a null `wait`, it may return WF_AGAIN. */
int wf_gate_mode_enter(weft_win *win, enum wf_mode mode, struct wf_wait *wait);
int wf_gate_mode_leave(weft_win *win);

/* Whether the other mode is waiting for this process to leave. */
bool wf_gate_mode_is_closing(const weft_win *win);

#endif
