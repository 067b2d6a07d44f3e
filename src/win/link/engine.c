#include "win/link/engine.h"

#include "base/spin.h"
#include "ofi/legacy.h"
#include "shm/mailbox.h"
#include "win/link/link.h"
#include "win/link/pending.h"
#include "win/sync/claims.h"

struct wf_engine wf_engine;

/* Counts down from the last time that yielding let someone else run. */
static atomic_int crowded;

void wf_enter_contended(void)
{
    unsigned spins = 0;

    atomic_fetch_add(&wf_engine.contenders, 1);
    while (atomic_load_explicit(&wf_engine.locked, memory_order_relaxed) || !wf_try_enter())
        wf_spin(&spins);
    atomic_fetch_sub(&wf_engine.contenders, 1);
}

static int poll_transports(bool fabric_too)
{
    int events;

    wf_link_service();
    events = wf_mailbox_poll();
    if (wf_fabric && fabric_too)
        events += wf_ofi_poll();
    events += wf_claims_poll();
    if (events) {
        wf_engine.stirred = true;
        wf_link_service();
    }
    return events;
}

int wf_helper_poll(void)
{
    return poll_transports(true);
}

/* A poll that finds work may take long, so it counts for many. */
static int application_poll(bool fabric_too)
{
    int events = poll_transports(fabric_too);
    unsigned polls = atomic_load_explicit(&wf_engine.polls, memory_order_relaxed);

    atomic_store_explicit(&wf_engine.polls, polls + (events ? WF_BUSY_POLLS / 2 : 1),
                          memory_order_relaxed);
    return events;
}

void wf_poll(void)
{
    application_poll(true);
}

static void drive_host(void)
{
    if (wf_engine.host.progress)
        wf_engine.host.progress(wf_engine.host.context);
}

static void yield(void)
{
    enum { SWITCHED_NS = 10000, MEMORY = 256 };
    int64_t before = wf_now();
    int memory = atomic_load_explicit(&crowded, memory_order_relaxed);

    sched_yield();
    if (wf_now() - before > SWITCHED_NS)
        atomic_store_explicit(&crowded, MEMORY, memory_order_relaxed);
    else if (memory)
        atomic_store_explicit(&crowded, memory - 1, memory_order_relaxed);
}

static bool check_is_due(struct wf_wait *wait)
{
    int64_t now = wf_now();
    bool due = wait->next_check && now >= wait->next_check;

    if (due || !wait->next_check)
        wait->next_check = now + wf_health_period();
    return due;
}

bool wf_wait_turn(struct wf_wait *wait)
{
    /* Longer than a round trip, so that the usual wait pays for neither the host nor a yield. */
    enum { PATIENCE = 256, CROWDED_PATIENCE = 8, SLOW_WORK_EVERY = 16 };
    unsigned patience =
        atomic_load_explicit(&crowded, memory_order_relaxed) ? CROWDED_PATIENCE : PATIENCE;
    static unsigned all_turns; /* so that many short waits do not starve the fabric either */
    bool slow_work = ++wait->turns % SLOW_WORK_EVERY == 0;
    bool long_wait = wait->turns > patience;
    bool contended = atomic_load_explicit(&wf_engine.contenders, memory_order_relaxed);

    if (application_poll(!wait->on_host || long_wait || ++all_turns % SLOW_WORK_EVERY == 0))
        wait->idle_turns = 0;
    else
        wait->idle_turns++;
    if (!contended && wait->idle_turns <= patience && !(long_wait && slow_work))
        return false;
    wf_leave();
    if (slow_work)
        drive_host();
    if (contended || wait->idle_turns > patience)
        yield();
    wf_enter();
    return slow_work && check_is_due(wait);
}

int weft_progress(void)
{
    int events;

    if (!atomic_load_explicit(&wf_engine.running, memory_order_acquire))
        return 0;
    /* A thread that waits for the lock has work to do, and this one may be called in a loop. */
    if (atomic_load_explicit(&wf_engine.contenders, memory_order_relaxed) || !wf_try_enter()) {
        sched_yield();
        wf_enter();
    }
    events = application_poll(true);
    wf_pending_watch();
    return events + wf_request_leave_and_notify();
}

void wf_courtesy(void)
{
    weft_progress();
    drive_host();
    yield();
}
