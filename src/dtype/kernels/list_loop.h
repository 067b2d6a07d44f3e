/* The loop over a list of equal blocks, for copies and reductions alike. */
#ifndef WF_DTYPE_LIST_LOOP_H
#define WF_DTYPE_LIST_LOOP_H

#include "dtype/kernels/kernels.h"

/* `move` is an expression that moves one block from `f` to `t`. */
#define MOVE_AT(to, from, move)                                                                    \
    do {                                                                                           \
        char *t = (to);                                                                            \
        const char *f = (from);                                                                    \
                                                                                                   \
        (move);                                                                                    \
    } while (0)

/*
 * The hardware prefetcher cannot predict a list's addresses, and out-of-order execution looks too
 * few blocks ahead to hide their cache misses.
 */
enum { PREFETCH_AHEAD = 32, PREFETCH_ENTRIES = 512, PREFETCH_DISTANCE = 2 * WF_CACHE_LINE };

WF_INLINE bool is_long_and_sparse(const int64_t *offsets, int64_t first, int64_t end)
{
    return end - first >= PREFETCH_ENTRIES &&
           (uint64_t)offsets[end - 1] - (uint64_t)offsets[first] >=
               (uint64_t)(end - first) * PREFETCH_DISTANCE;
}

/* Moves a wf_list_fn's blocks, of at most `longest` bytes, and prefetches on the side `laid`. */
#define EACH_ENTRY(to_offset, from_offset, move, longest, laid, offsets)                           \
    do {                                                                                           \
        int64_t i = first;                                                                         \
                                                                                                   \
        if ((longest) <= WF_CACHE_LINE && is_long_and_sparse(offsets, first, end)) {               \
            for (; i < end - PREFETCH_AHEAD; i++) {                                                \
                __builtin_prefetch(wf_at(laid, (offsets)[i + PREFETCH_AHEAD]));                    \
                MOVE_AT(wf_at(to, to_offset), wf_at(from, from_offset), move);                     \
            }                                                                                      \
        }                                                                                          \
        _Pragma("GCC unroll 4") for (; i < end; i++)                                               \
            MOVE_AT(wf_at(to, to_offset), wf_at(from, from_offset), move);                         \
    } while (0)

#endif
