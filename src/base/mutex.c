#include "base/mutex.h"

#include "base/spin.h"

static bool is_free(const struct wf_mutex *mutex)
{
    return !atomic_load_explicit(&mutex->locked, memory_order_relaxed);
}

static void queue(struct wf_mutex *mutex)
{
    const unsigned ticket = atomic_fetch_add(&mutex->next_ticket, 1);
    unsigned spins = 0;

    atomic_fetch_add(&mutex->starving, 1);
    while (atomic_load(&mutex->serving) != ticket || !is_free(mutex) || !wf_mutex_seize(mutex))
        wf_spin(&spins);
    atomic_fetch_add(&mutex->serving, 1);
    atomic_fetch_sub(&mutex->starving, 1);
}

void wf_mutex_wait(struct wf_mutex *mutex)
{
    const int64_t starves_at = wf_now() + WF_MILLISECOND;

    atomic_fetch_add(&mutex->contenders, 1);
    for (unsigned spins = 0; !is_free(mutex) || !wf_mutex_try(mutex); wf_spin(&spins)) {
        if (spins >= WF_SPINS_BEFORE_YIELD && wf_now() > starves_at) {
            queue(mutex);
            break;
        }
    }
    atomic_fetch_sub(&mutex->contenders, 1);
}
