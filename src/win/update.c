#include "win/update.h"

#include "base/spin.h"

#include <string.h>

static bool is_dead(const weft_win *win, int rank)
{
    return rank != win->rank && rank >= 0 && rank < win->ranks &&
           !wf_process_alive(wf_contact_at(wf_peer_index(&win->targets[rank]))->id);
}

void wf_update_wait(const weft_win *win, struct wf_control *control)
{
    enum { SPINS_PER_CHECK = 1 << 14 };

    for (unsigned spins = 0;; wf_spin(&spins)) {
        int holder = atomic_load_explicit(&control->updater, memory_order_relaxed);

        if (holder && !(spins % SPINS_PER_CHECK == SPINS_PER_CHECK - 1 && is_dead(win, holder - 1)))
            continue;
        if (atomic_compare_exchange_strong(&control->updater, &holder, win->rank + 1))
            return;
    }
}

void wf_update_swap(const weft_win *win, struct wf_control *control, void *element,
                    const void *value, const void *compare, void *old, size_t bytes)
{
    char found[WF_ELEMENT_MAX];

    wf_update_begin(win, control);
    memcpy(found, element, bytes);
    if (memcmp(found, compare, bytes) == 0)
        memmove(element, value, bytes);
    wf_update_end(control);
    memcpy(old, found, bytes);
}
