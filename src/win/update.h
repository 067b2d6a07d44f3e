/*
 * The CPU's scheme for atomics: whoever changes a rank's elements holds that rank's update lock,
 * for at most a chunk at a time. It covers every type and alignment alike.
 */
#ifndef WF_WIN_UPDATE_H
#define WF_WIN_UPDATE_H

#include "win/window.h"

enum { WF_UPDATE_CHUNK = 128 << 10 };

void wf_update_wait(const weft_win *win, struct wf_control *control);

static inline void wf_update_begin(const weft_win *win, struct wf_control *control)
{
    int idle = 0;

    if (WF_UNLIKELY(!atomic_compare_exchange_strong_explicit(
            &control->updater, &idle, win->rank + 1, memory_order_acquire, memory_order_relaxed)))
        wf_update_wait(win, control);
}

static inline void wf_update_end(struct wf_control *control)
{
    atomic_store_explicit(&control->updater, 0, memory_order_release);
}

/* `old` may be the same memory as `value` or `compare`. */
void wf_update_swap(const weft_win *win, struct wf_control *control, void *element,
                    const void *value, const void *compare, void *old, size_t bytes);

#endif
