/*
 * When a waiter lets those behind it go ahead. It must at times, since a holder may be waiting for
 * them. So it holds them back and lets them through by turns, which double in length. In the end
 * one of the former outlasts every holder, and the latter keep the others' delay within a factor.
 */
#ifndef WF_WIN_STATE_PATIENCE_H
#define WF_WIN_STATE_PATIENCE_H

#include "base/util.h"

enum { WF_FIRST_PATIENCE = 10 * WF_MILLISECOND };

/* Of the time up to each doubling of its wait, it holds them back for the last 1/share. */
enum wf_share { WF_FIRM = 4, WF_MILD = 16 };

/* The first moment from `time` on at which it lets them through, if it began to wait at `since`. */
static inline int64_t wf_patience_ends(int64_t since, int64_t time, int64_t first,
                                       enum wf_share share)
{
    const int64_t waited = time - since;
    int64_t end = first;

    while (end <= waited)
        end *= 2;
    return end > first && waited < end - end / share ? time : since + end;
}

#endif
