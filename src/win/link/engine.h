/*
 * One lock covers the transports and all state that messages touch. Whoever holds it may poll:
 * an application thread that waits, or the helper thread. Nobody holds it while asleep.
 */
#ifndef WF_WIN_LINK_ENGINE_H
#define WF_WIN_LINK_ENGINE_H

#include "base/list.h"

#include <stdatomic.h>
#include <weft/team.h>

/* An application that polls less often than this in a millisecond needs help. */
enum { WF_BUSY_POLLS = 16 };

struct wf_engine {
    atomic_bool locked;
    atomic_uint contenders;
    atomic_uint polls; /* by application threads; tells the helper when it is not needed */
    bool watching;     /* the helper sleeps until a descriptor wakes it */
    bool stirred;      /* since then, something happened that no descriptor reports */
    bool has_helper;
    atomic_bool running;
    uint64_t id, host_id;
    struct weft_host host;
};

extern struct wf_engine wf_engine;

void wf_enter_contended(void);
void wf_helper_wake(void);

static inline bool wf_try_enter(void)
{
    return !atomic_exchange_explicit(&wf_engine.locked, true, memory_order_acquire);
}

static inline void wf_enter(void)
{
    if (WF_UNLIKELY(!wf_try_enter()))
        wf_enter_contended();
}

/* For a holder that has done nothing that the helper must hear of. */
static inline void wf_leave_unstirred(void)
{
    atomic_store_explicit(&wf_engine.locked, false, memory_order_release);
}

static inline void wf_leave(void)
{
    if (WF_UNLIKELY(wf_engine.watching) && wf_engine.stirred)
        wf_helper_wake();
    wf_leave_unstirred();
}

/* With the lock. Sends what is due, and applies what has come. */
void wf_poll(void);

/* The same from the helper thread. Returns how much happened. */
int wf_helper_poll(void);

/* Starts all zero. */
struct wf_wait {
    unsigned turns, idle_turns;
    int64_t next_check;
    bool on_host; /* what is awaited does not come through the fabric */
    bool saw_death;
};

/*
 * One turn of a wait: polls, and lets go of the lock for a moment, so anything may have changed on
 * return. Returns true a few times a second, when it is time to ask whether the others are alive.
 */
bool wf_wait_turn(struct wf_wait *wait);

/* Without the lock: what a program that spins on calls that never wait owes to everyone else. */
void wf_courtesy(void);

/* helper.c. Starting twice does nothing. Stop without the lock. */
int wf_helper_start(void);
void wf_helper_stop(void);

#endif
