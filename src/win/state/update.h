/*
 * Atomics by the CPU: whoever changes a rank's elements holds that range of its update lock, for at
 * most a chunk at a time. That covers every type and alignment alike.
 *
 * A rank that polls a word would keep taking the lock from the rank that it waits for. So it may
 * peek, which is to read without the lock, while every update is a single store of one word:
 *
 * - A reader moves `peeks` from BARRED to ASKED, and on to ALLOWED if it then finds no holder.
 * - Any other update takes its range, and then moves `peeks` to BARRED before its first store.
 * - A peek counts if `peeks` is ALLOWED before it, and has not moved after it.
 */
#ifndef WF_WIN_STATE_UPDATE_H
#define WF_WIN_STATE_UPDATE_H

#include "win/state/window.h"

enum { WF_UPDATE_CHUNK = 1 << 20 };

/* These are the low bits of a count that only rises. */
enum { WF_PEEKS_ASKED = 0, WF_PEEKS_ALLOWED = 1, WF_PEEKS_BARRED = 3, WF_PEEKS_PHASE = 3 };

/* For the offsets [low, high) of a window. An element is known by its first byte. */
static inline uint64_t wf_update_range(const weft_win *win, uint64_t low, uint64_t high)
{
    return wf_range(low >> win->updates.shift, (high - 1) >> win->updates.shift,
                    win->updates.owner);
}

/* Never waits long. Returns the holding, or null. */
_Atomic uint64_t *wf_update_retry(const weft_win *win, struct wf_control *control, uint64_t range,
                                  struct wf_range_attempt *attempt);

/* Without the worker's lock, since it waits for as long as a holder is stopped. */
_Atomic uint64_t *wf_update_wait(weft_win *win, struct wf_control *control, uint64_t range);

static inline _Atomic uint64_t *wf_update_begin(weft_win *win, struct wf_control *control,
                                                uint64_t range)
{
    return WF_LIKELY(wf_range_seize(&control->updates, range))
               ? &control->updates.sole
               : wf_update_wait(win, control, range);
}

/* With a range held. */
static inline void wf_update_bar_peeks(struct wf_control *control)
{
    if (WF_UNLIKELY((atomic_load(&control->peeks) & WF_PEEKS_PHASE) != WF_PEEKS_BARRED))
        atomic_fetch_or(&control->peeks, WF_PEEKS_BARRED);
    atomic_thread_fence(memory_order_release);
}

/* Reads an aligned word of 4 or 8 bytes. False leaves that to a holder of the lock. */
bool wf_update_peek(weft_win *win, struct wf_control *control, const void *word, void *value,
                    size_t bytes);

static inline void wf_update_end(struct wf_control *control, _Atomic uint64_t *holding)
{
    wf_range_release(&control->updates, holding);
}

/* Whether `bytes` is one number of that type, which is stored in one piece if it is aligned. */
WF_INLINE bool wf_is_word(unsigned basic, uint64_t bytes)
{
    return bytes == 8 ? basic == WEFT_BASIC_INT64 || basic == WEFT_BASIC_DOUBLE ||
                            basic == WEFT_BASIC_UINT64
                      : bytes == 4 && (basic == WEFT_BASIC_INT32 || basic == WEFT_BASIC_FLOAT ||
                                       basic == WEFT_BASIC_UINT32);
}

/* Counters, which most small atomics are, spare the search for a reducer and the call. */
WF_INLINE bool wf_is_word_sum(enum weft_op op, unsigned basic, uint64_t bytes)
{
    return op == WEFT_OP_SUM && bytes == 8 && wf_is_word(basic, bytes);
}

WF_INLINE void wf_add_word(void *element, const void *operand, unsigned basic)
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
}

/* With the range held. `old` may be the same memory as `value` or `compare`. */
void wf_swap_element(void *element, const void *value, const void *compare, void *old,
                     size_t bytes);

#endif
