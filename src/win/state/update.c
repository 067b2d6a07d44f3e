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

void wf_swap_element(void *element, const void *value, const void *compare, void *old, size_t bytes)
{
    char found[WF_ELEMENT_MAX];

    memcpy(found, element, bytes);
    if (memcmp(found, compare, bytes) == 0)
        memmove(element, value, bytes);
    memcpy(old, found, bytes);
}
