/*
 * The CPU's scheme for atomics: whoever changes a rank's elements holds that rank's update lock,
 * for at most a chunk at a time. It covers every type and alignment alike.
 */
#ifndef WF_WIN_UPDATE_H
#define WF_WIN_UPDATE_H

#include "win/window.h"

enum { WF_UPDATE_CHUNK = 1 << 20 };

void wf_update_wait(const weft_win *win, struct wf_control *control);

static inline bool wf_update_try(const weft_win *win, struct wf_control *control)
{
    int idle = 0;

    return atomic_compare_exchange_strong_explicit(&control->updater, &idle, win->rank + 1,
                                                   memory_order_acquire, memory_order_relaxed);
}

static inline void wf_update_begin(const weft_win *win, struct wf_control *control)
{
    if (WF_UNLIKELY(!wf_update_try(win, control)))
        wf_update_wait(win, control);
}

static inline void wf_update_end(struct wf_control *control)
{
    atomic_store_explicit(&control->updater, 0, memory_order_release);
}

/* Counters, which most small atomics are, spare the search for a reducer and the call. */
WF_INLINE bool wf_is_word_sum(enum weft_op op, unsigned basic, uint64_t bytes)
{
    return op == WEFT_OP_SUM && bytes == 8 &&
           (basic == WEFT_BASIC_INT64 || basic == WEFT_BASIC_DOUBLE || basic == WEFT_BASIC_UINT64);
}

/* Returns the old bits. */
WF_INLINE uint64_t wf_add_word(void *element, const void *operand, unsigned basic)
{
    union {
        uint64_t whole;
        double real;
    } old, sum;

    __builtin_memcpy(&old, element, sizeof old);
    __builtin_memcpy(&sum, operand, sizeof sum);
    if (basic == WEFT_BASIC_DOUBLE)
        sum.real += old.real;
    else
        sum.whole += old.whole;
    __builtin_memcpy(element, &sum, sizeof sum);
    return old.whole;
}

/* `old` may be the same memory as `value` or `compare`. */
void wf_update_swap(const weft_win *win, struct wf_control *control, void *element,
                    const void *value, const void *compare, void *old, size_t bytes);

#endif
