/*
 * The inline paths' share of checking: a correct, contiguous operation on a target that is open.
 * Anything else, every error included, goes the general way. The tests stand one to a line, since
 * the compiler turns a joint condition into more instructions.
 */
#ifndef WF_WIN_QUICK_H
#define WF_WIN_QUICK_H

#include "win/window.h"

#include <string.h>

/* Where a flat operation lands. */
struct wf_spot {
    struct wf_target *target;
    uint32_t state;
    uint64_t offset, bytes;
};

WF_INLINE bool wf_spot_target(weft_win *win, const unsigned *fast_ranks, int rank,
                              struct wf_spot *spot)
{
    if (WF_UNLIKELY((unsigned)rank >= *fast_ranks))
        return false;
    spot->target = win->targets + (unsigned)rank;
    spot->state = wf_state_in_epoch(win, spot->target);
    return true;
}

WF_INLINE bool wf_spot_range(const void *buffer, int64_t disp, int64_t count, const weft_type *type,
                             struct wf_spot *spot)
{
    int64_t bytes, offset;

    if (WF_UNLIKELY(!type))
        return false;
    if (WF_UNLIKELY(__builtin_mul_overflow(wf_facts(type)->flat_size, count, &bytes)))
        return false;
    if (WF_UNLIKELY(bytes <= 0))
        return false;
    if (WF_UNLIKELY(__builtin_mul_overflow(disp, (int64_t)spot->target->unit, &offset)))
        return false;
    if (WF_UNLIKELY(offset < 0))
        return false;
    spot->offset = (uint64_t)offset;
    spot->bytes = (uint64_t)bytes;
    return WF_LIKELY(spot->offset + spot->bytes <= (uint64_t)spot->target->size) &&
           WF_LIKELY(buffer);
}

/* Whether the origin is flat too, and as long. */
WF_INLINE bool wf_spot_matches(const struct wf_spot *spot, int64_t count, const weft_type *type)
{
    int64_t bytes;

    if (WF_UNLIKELY(!type))
        return false;
    if (WF_UNLIKELY(__builtin_mul_overflow(wf_facts(type)->flat_size, count, &bytes)))
        return false;
    return WF_LIKELY((uint64_t)bytes == spot->bytes);
}

WF_INLINE bool wf_spot_is_mapped(const struct wf_spot *spot)
{
    return WF_LIKELY(!(~spot->state & (WF_OPEN | WF_MAPPED)));
}

WF_INLINE char *wf_spot_address(const struct wf_spot *spot)
{
    return wf_at(spot->target->base, (int64_t)spot->offset);
}

#endif
