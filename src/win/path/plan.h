/* The planner: a pure function from two layouts and a fabric's costs to the quickest path. */
#ifndef WF_WIN_PATH_PLAN_H
#define WF_WIN_PATH_PLAN_H

#include "base/costs.h"
#include "base/settings.h"
#include "base/util.h"
#include "dtype/dtype.h"
#include "win/state/stats.h"

#include <weft/rma.h>

struct wf_traits;

enum wf_place { WF_PLACE_MAPPED, WF_PLACE_HOST, WF_PLACE_FABRIC };

/* All that the planner asks of one side's layout. */
struct wf_outline {
    int64_t blocks;
    int64_t span; /* from its first byte to its last, holes included */
    struct wf_texture texture;
};

struct wf_question {
    enum weft_verb verb;
    int64_t bytes;
    struct wf_outline origin, target;
    enum wf_place place;
    enum wf_force force;
    bool no_target_cpu;   /* a put or get may not use the target's CPU, whatever is forced */
    bool behind_messages; /* earlier updates are in messages, which only a message can follow */
    bool checks_region;   /* RMA must ask the target whether the memory is still attached */
    bool before_signal;   /* A message to the target ends the epoch, and must wait for RMA. */
    bool awaited;  /* The target is about to read it, after a notification, a fence or a wait. */
    bool notifies; /* something follows it, which can follow posts or messages, not both */
    const struct wf_costs *costs;
    uint32_t costs_number; /* differs wherever the costs may, for those who remember answers */

    /* Within a host. */
    bool may_cma, target_asleep;
    bool in_fence;
    int64_t ring_room; /* bytes that the rings to the target would take now */

    /* On the fabric. */
    bool keyed;         /* RMA reaches the target's memory */
    bool origin_pinned; /* it lies in memory that is registered already */
    const struct wf_traits *traits;
};

struct wf_plan {
    enum wf_path path;
    bool reads_holes; /* a bounce that fetches the target's holes too */
    bool mixed;       /* `path` is for the small blocks alone, and the large go by iovec */
    bool shares_copy; /* a cross-process copy of which the target may do half */
    const char *reason;
};

struct wf_plan wf_plan(const struct wf_question *question);

/* What the model has decided for a worker's windows. All zero when empty. */
struct wf_decisions {
    struct wf_decision {
        struct wf_outline origin, target;
        int64_t bytes;
        uint64_t circumstances;
        struct wf_plan plan;
    } recent[128];
};

/* The same answer, at the price of a lookup if the question is a recent one. */
struct wf_plan wf_plan_remembering(const struct wf_question *question,
                                   struct wf_decisions *decisions);

/* Of `count` items, which wf_type_span() has accepted and found not to be empty. */
static inline struct wf_outline wf_outline_of(const weft_type *type, int64_t count)
{
    const struct wf_type_facts *facts = wf_facts(type);
    struct wf_outline outline = {facts->blocks, facts->true_ub - facts->true_lb, facts->texture};

    if (facts->dense)
        return (struct wf_outline){1, count * facts->size,
                                   wf_texture_of_block(count * facts->size)};
    if (count > 1) {
        const int64_t item = outline.span;

        outline.blocks *= count;
        outline.span += (count - 1) * (facts->extent < 0 ? -facts->extent : facts->extent);
        wf_texture_repeat(&outline.texture, count, facts->extent, item, outline.span);
    }
    return outline;
}

/* The contiguous runs in `count` items. */
static inline int64_t wf_plan_blocks(const weft_type *type, int64_t count)
{
    return wf_facts(type)->dense ? 1 : wf_facts(type)->blocks * count;
}

/*
 * Whether a target's cache lines far outnumber those of its packed data. Whoever stores to them
 * takes each from the owner's core, and the owner takes it back when it reads.
 */
static inline bool wf_is_scattered(int64_t bytes, int64_t blocks, int64_t span)
{
    enum { BLOCKS_LEAST = 64 };

    return blocks >= BLOCKS_LEAST && bytes / (WF_CACHE_LINE / 2) <= blocks &&
           span / WF_CACHE_LINE >= blocks;
}

const char *wf_path_name(enum wf_path path);

#endif
