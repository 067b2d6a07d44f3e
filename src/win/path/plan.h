/* The planner: a pure function from two layouts and a fabric's costs to a path. */
#ifndef WF_WIN_PATH_PLAN_H
#define WF_WIN_PATH_PLAN_H

#include "base/costs.h"
#include "base/settings.h"
#include "dtype/dtype.h"

#include <weft/rma.h>

enum wf_path {
    WF_PATH_DIRECT,
    WF_PATH_IOVEC,
    WF_PATH_BOUNCE,
    WF_PATH_ASSISTED,
    WF_PATH_ATOMIC,
    /* Within a host; all three go by the name "local". */
    WF_PATH_MAPPED,
    WF_PATH_CMA,
    WF_PATH_RING,
};

enum wf_place { WF_PLACE_MAPPED, WF_PLACE_HOST, WF_PLACE_FABRIC };

struct wf_question {
    enum weft_verb verb;
    int64_t bytes, origin_blocks, target_blocks;
    int64_t target_span; /* from its first byte to its last, holes included */
    enum wf_place place;
    enum wf_force force;
    bool one_sided;       /* a put or get may not use the target's CPU, whatever is forced */
    bool behind_messages; /* earlier updates are in messages, which only a message can follow */
    bool checks_region;   /* RMA must ask the target whether the memory is still attached */

    bool may_cma, target_asleep;
    int64_t cma_block;

    bool keyed;           /* RMA reaches the target's memory */
    bool holes_readable;  /* all of the span is surely backed by memory */
    bool registers_local; /* the provider wants the origin's buffer registered */
    const struct wf_costs *costs;
};

struct wf_plan {
    enum wf_path path;
    bool reads_holes; /* a bounce that fetches the target's whole span */
    const char *reason;
};

struct wf_plan wf_plan(const struct wf_question *question);

/* The contiguous runs in `count` items. */
static inline int64_t wf_plan_blocks(const weft_type *type, int64_t count)
{
    return wf_facts(type)->dense ? 1 : wf_facts(type)->blocks * count;
}

/* The setting, or else Weft's own figure. */
int64_t wf_plan_cma_block(void);

const char *wf_path_name(enum wf_path path);

#endif
