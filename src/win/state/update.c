#include "win/state/update.h"

#include "base/spin.h"

#include <string.h>

static const struct wf_contact *holder_of(const weft_win *win, uint64_t range)
{
    const unsigned owner = wf_range_owner(range);

    return owner && owner <= (unsigned)win->host.ranks.count
               ? win->group->mates[win->host.first + (int)owner - 1].contact
               : NULL;
}

_Atomic uint64_t *wf_update_retry(const weft_win *win, struct wf_control *control, uint64_t range,
                                  struct wf_range_attempt *attempt)
{
    enum { LOOK_EVERY_NS = 100 * WF_MILLISECOND };
    const struct wf_worker *worker = wf_worker_of(win);
    struct wf_range_lock *lock = &control->updates;
    const struct wf_contact *holder;
    _Atomic uint64_t *holding;

    /* Most holders are gone within the time that it takes to try the slow path. */
    for (unsigned spins = 0; !attempt->since && spins < worker->platform->spins / 4; spins++) {
        if (atomic_load_explicit(&lock->contenders, memory_order_relaxed))
            break;
        if (!atomic_load_explicit(&lock->sole, memory_order_relaxed) && wf_range_seize(lock, range))
            return &lock->sole;
        wf_pause();
    }
    if ((holding = wf_range_try(lock, range, attempt, worker->platform)) ||
        wf_clock(worker) - wf_max(attempt->since, attempt->looked) < LOOK_EVERY_NS)
        return holding;
    attempt->looked = wf_clock(worker);
    holder = holder_of(win, attempt->blocker);
    if (holder && wf_range_owner(attempt->blocker) != win->updates.owner &&
        !wf_local_of(win->context)->local->is_alive(holder->addresses[WF_HOST_PORT]))
        wf_range_break(lock, attempt->blocker);
    return NULL;
}

_Atomic uint64_t *wf_update_wait(weft_win *win, struct wf_control *control, uint64_t range)
{
    enum { SPINS_PER_COURTESY = 256 };
    struct wf_worker *worker = wf_worker_of(win);
    struct wf_range_attempt attempt = {0};
    struct wf_wait wait = {0};
    _Atomic uint64_t *holding;

    for (unsigned spins = 1; !(holding = wf_update_retry(win, control, range, &attempt));
         wf_spin(worker->platform, &spins)) {
        const struct wf_contact *holder = holder_of(win, attempt.blocker);

        if (spins % SPINS_PER_COURTESY)
            continue;
        wf_drive_others(win->context->instance, NULL);
        if (!wf_wait_is_due(worker, &wait) || !holder)
            continue;
        wf_enter(worker, (struct wf_call){"Accumulate", win});
        wf_wait_tell(worker, &wait, "rank %d, which is halfway through updating the same elements",
                     holder->world_rank);
        wf_leave(worker);
    }
    return holding;
}

/* Each change of the count costs all others a cache miss, so only a rank that keeps reading asks.
 */
static void ask_for_peeks(weft_win *win, struct wf_control *control, unsigned peeks)
{
    enum { READS = 32 };
    const unsigned reads = atomic_load_explicit(&win->locked_reads, memory_order_relaxed) + 1;

    atomic_store_explicit(&win->locked_reads, reads, memory_order_relaxed);
    if (reads % READS)
        return;
    if ((peeks & WF_PEEKS_PHASE) == WF_PEEKS_BARRED)
        atomic_compare_exchange_strong(&control->peeks, &peeks, peeks + 1);
    else if (wf_range_is_idle(&control->updates))
        atomic_compare_exchange_strong(&control->peeks, &peeks, peeks + WF_PEEKS_ALLOWED);
}

/* The load races with updates by design. */
__attribute__((no_sanitize("thread"))) bool wf_update_peek(weft_win *win,
                                                           struct wf_control *control,
                                                           const void *word, void *value,
                                                           size_t bytes)
{
    const unsigned peeks = atomic_load(&control->peeks);
    union {
        uint64_t eight;
        uint32_t four;
    } found;

    if ((peeks & WF_PEEKS_PHASE) != WF_PEEKS_ALLOWED) {
        ask_for_peeks(win, control, peeks);
        return false;
    }
    if (bytes == 8)
        found.eight = *(const volatile uint64_t *)word;
    else
        found.four = *(const volatile uint32_t *)word;
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load_explicit(&control->peeks, memory_order_relaxed) != peeks)
        return false;
    wf_move(value, &found, bytes);
    return true;
}

void wf_swap_element(void *element, const void *value, const void *compare, void *old, size_t bytes)
{
    char found[WF_ELEMENT_MAX];

    memcpy(found, element, bytes);
    if (memcmp(found, compare, bytes) == 0)
        wf_move(element, value, bytes);
    memcpy(old, found, bytes);
}
