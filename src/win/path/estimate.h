/* The cost model: what a put or get and its flush take on the fabric, by each way there is. */
#ifndef WF_WIN_PATH_ESTIMATE_H
#define WF_WIN_PATH_ESTIMATE_H

#include "base/transport.h"
#include "win/path/plan.h"

/* Of two that take the same time, the earlier is chosen. */
enum wf_way {
    WF_WAY_IN_PLACE,
    WF_WAY_BOUNCE,
    WF_WAY_HOLES,
    WF_WAY_ASSISTED,
    WF_WAY_MIXED_BOUNCE,
    WF_WAY_MIXED_HOLES,
    WF_WAY_MIXED_ASSISTED,
    WF_WAY_COUNT,
};

/*
 * The bytes for the next post, of those that are left. The bound is on what a ping, or a flush of
 * something else, has to queue behind. A socket takes chunks: TCP holds back part of a longer
 * write, and that can halve its rate. A short tail is not worth a post: a read takes it along,
 * and a write leaves half a chunk to go with it.
 */
static inline int64_t wf_post_bytes(int64_t left, bool reads, const struct wf_traits *traits,
                                    const struct wf_costs *costs)
{
    enum { MOST = 2 << 20 };

    if (costs->cpu_drives_wire && left - costs->chunk > costs->chunk / 2)
        left = costs->chunk;
    else if (costs->cpu_drives_wire && left > costs->chunk && !reads)
        left = costs->chunk / 2;
    return wf_min(left, wf_min(traits->transfer_max, MOST));
}

/* What an origin combines under one lock. Each such fragment takes four round trips. */
enum { WF_COMBINE_MAX = 4 << 20 };

/* What a way is made of. The counts are real numbers, so that no layout overflows them. */
struct wf_work {
    double posts;   /* RMA posts and messages that carry data */
    double entries; /* in their lists, besides the first of each */
    double ranges;  /* that the origin registers */
    double sent;    /* bytes on the wire */
    double bulk;    /* those of them in large blocks, which hide no posts of small ones */
    double chunks;  /* stages of the pipeline */
    struct wf_packing {
        double bytes, blocks;
    } origin, target;
    int round_trips; /* one after the other */
    bool target_cpu;
};

/* Whether the way can move these layouts at all, whatever it costs. */
bool wf_way_applies(const struct wf_question *question, enum wf_way way);

struct wf_work wf_way_work(const struct wf_question *question, enum wf_way way);

/* Nanoseconds, if the target computes meanwhile. */
double wf_work_time(const struct wf_work *work, const struct wf_costs *costs);

/* What the work takes from the target's own computing, where the NIC would have taken nothing. */
double wf_work_stolen(const struct wf_work *work, const struct wf_question *question);

enum wf_way wf_way_of(const struct wf_plan *plan);
const char *wf_way_name(const struct wf_question *question, enum wf_way way);

/* Whether an origin is registered as one range. That pins its holes, so they must be modest. */
static inline bool wf_registers_span(int64_t bytes, const struct wf_outline *origin)
{
    return origin->span / 4 <= bytes || (origin->span - bytes) / origin->blocks < 1024;
}

#endif
