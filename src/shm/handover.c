#include "shm/handover.h"

#include "base/spin.h"
#include "base/util.h"

#include <stdbool.h>
#include <string.h>

#ifdef __x86_64__
#include <emmintrin.h>

enum {
    SHORTEST_TIMED = 1 << 10,
    TRIAL_SHARE = 64, /* trying the slower way takes one part in so many of the time */
    WORST_RATIO = 8,  /* a copy that was slower than that was interrupted */
};

static void stream(char *to, const char *from, size_t length)
{
    for (size_t line = 0; line < length; line += WF_CACHE_LINE)
#pragma GCC unroll 4
        for (size_t at = line; at < line + WF_CACHE_LINE; at += sizeof(__m128i))
            _mm_stream_si128((void *)(to + at), _mm_load_si128((const void *)(from + at)));
    _mm_sfence();
}

/* Returns nanoseconds for each KiB, at least 1. */
static uint32_t timed_copy(char *to, const char *from, size_t length, bool streaming)
{
    const int64_t began = wf_now();

    if (streaming)
        stream(to, from, length);
    else
        memcpy(to, from, length);
    wf_full_fence();
    return 1 + (uint32_t)wf_min((wf_now() - began) * 1024 / (int64_t)length, WF_MILLISECOND);
}

void wf_hand_over(struct wf_handover *handover, char *to, const char *from, size_t length)
{
    struct wf_handover_costs *costs =
        &handover->by_length[(length >= 4 * SHORTEST_TIMED) + (length >= 16 * SHORTEST_TIMED)];
    const bool streams = costs->ns_per_kib[true] < costs->ns_per_kib[false];
    uint32_t *better = &costs->ns_per_kib[streams], *worse = &costs->ns_per_kib[!streams], cost;

    if (length < SHORTEST_TIMED) {
        memcpy(to, from, length);
    } else if (costs->spent > TRIAL_SHARE * wf_min(*worse, WORST_RATIO * (int64_t)*better)) {
        *worse = timed_copy(to, from, length, !streams);
        costs->spent = 0;
    } else {
        cost = timed_copy(to, from, length, streams);
        *better =
            *better ? (3 * *better + (uint32_t)wf_min(cost, 2 * (int64_t)*better) + 3) / 4 : cost;
        costs->spent += *better;
    }
}
#else
void wf_hand_over(struct wf_handover *handover, char *to, const char *from, size_t length)
{
    (void)handover;
    memcpy(to, from, length);
}
#endif
