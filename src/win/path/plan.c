#include "win/path/plan.h"

#include "base/util.h"

static struct wf_plan choose(enum wf_path path, const char *reason)
{
    return (struct wf_plan){path, false, reason};
}

static struct wf_plan on_host(const struct wf_question *q)
{
    int64_t blocks = wf_max(q->origin_blocks, q->target_blocks);

    if (q->verb == WEFT_VERB_ACCUMULATE)
        return choose(WF_PATH_RING, "only the target can combine into its private memory");
    if (!q->may_cma)
        return choose(WF_PATH_RING, "cross-process copy is forbidden");
    if (q->one_sided)
        return choose(WF_PATH_CMA, "the target's CPU may not be used");
    if (q->force)
        return choose(q->force == WF_FORCE_IOVEC ? WF_PATH_CMA : WF_PATH_RING, "it is forced");
    if (q->bytes / blocks >= q->cma_block)
        return choose(WF_PATH_CMA, "the blocks are worth a cross-process copy each");
    /* Waking a thread costs about what the kernel charges for this many blocks. */
    if (q->target_asleep && blocks <= 64)
        return choose(WF_PATH_CMA, "the target is not polling");
    return choose(WF_PATH_RING, "the blocks are too small for cross-process copy");
}

static struct wf_plan contiguous(const struct wf_question *q)
{
    if (!q->one_sided && q->bytes <= q->costs->batch_max &&
        (!q->force || q->force == WF_FORCE_ASSISTED))
        return choose(WF_PATH_ASSISTED, "it is small enough to share a message");
    if (q->registers_local && q->bytes > WF_SHORT_MAX && q->bytes <= q->costs->copy_max)
        return choose(WF_PATH_BOUNCE, "copying it costs less than registering it");
    return choose(WF_PATH_DIRECT, "both sides are contiguous");
}

static bool worth_reading_holes(const struct wf_question *q)
{
    return q->verb == WEFT_VERB_GET && q->holes_readable && q->target_blocks > 1 &&
           q->target_span <= wf_min(q->costs->copy_max, q->costs->chunk) &&
           q->target_span <= 4 * q->bytes;
}

static struct wf_plan noncontiguous(const struct wf_question *q)
{
    static const enum wf_path forced[] = {[WF_FORCE_IOVEC] = WF_PATH_IOVEC,
                                          [WF_FORCE_BOUNCE] = WF_PATH_BOUNCE,
                                          [WF_FORCE_ASSISTED] = WF_PATH_ASSISTED};
    const struct wf_costs *costs = q->costs;

    if (q->force && !(q->one_sided && q->force == WF_FORCE_ASSISTED))
        return choose(forced[q->force], "it is forced");
    if (!q->one_sided && q->bytes <= costs->batch_max)
        return choose(WF_PATH_ASSISTED, "it is small enough to share a message");
    if (worth_reading_holes(q))
        return (struct wf_plan){WF_PATH_BOUNCE, true, "one read fetches the target, holes and all"};
    if (!q->one_sided && q->target_blocks > 1 && q->bytes / q->target_blocks < costs->remote_block)
        return choose(WF_PATH_ASSISTED,
                      "the target's blocks are too small for a remote range each");
    if (q->origin_blocks > 1 && q->bytes / q->origin_blocks < costs->iovec_block)
        return choose(WF_PATH_BOUNCE, "the origin's blocks are too small to post where they lie");
    return choose(WF_PATH_IOVEC, "the blocks are large on both sides");
}

struct wf_plan wf_plan(const struct wf_question *q)
{
    if (q->place == WF_PLACE_MAPPED)
        return choose(WF_PATH_MAPPED, "the target's memory is mapped here");
    if (q->place == WF_PLACE_HOST)
        return on_host(q);
    if (q->verb == WEFT_VERB_ACCUMULATE)
        return choose(WF_PATH_ASSISTED, "the target's CPU combines the elements");
    if (!q->keyed)
        return choose(WF_PATH_ASSISTED, "no one registration covers the target's memory");
    return q->origin_blocks == 1 && q->target_blocks == 1 ? contiguous(q) : noncontiguous(q);
}

int64_t wf_plan_cma_block(void)
{
    int64_t setting = wf_settings()->cma_block;

    /* Rings tie here if the two cores share a cache, and lose if they do not. */
    return setting == WF_AUTO ? 2 << 10 : setting;
}

const char *wf_path_name(enum wf_path path)
{
    static const char *const names[] = {"direct", "iovec", "bounce", "assisted", "atomic", "local"};

    return names[wf_min(path, WF_PATH_MAPPED)];
}
