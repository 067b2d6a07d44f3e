#include "win/path/plan.h"

#include "base/util.h"
#include "win/path/estimate.h"

#include <string.h>

static struct wf_plan choose(enum wf_path path, const char *reason)
{
    return (struct wf_plan){.path = path, .reason = reason};
}

static bool is_contiguous(const struct wf_question *q)
{
    return q->origin.blocks == 1 && q->target.blocks == 1;
}

static struct wf_plan mapped(const struct wf_question *q)
{
    if (q->awaited && q->verb == WEFT_VERB_PUT && !q->target_asleep && !q->no_target_cpu &&
        !q->force && wf_is_scattered(q->bytes, q->target.blocks, q->target.span))
        return choose(WF_PATH_RING,
                      "the target is polling, and has the scattered lines in its cache");
    return choose(WF_PATH_MAPPED, "the target's memory is mapped here");
}

/*
 * Two copies on two cores beat the kernel's one. The origin must not wait longer for that: a fence
 * needs the target's next call anyway, and a complete needs no answer to a put. A target that many
 * ranks send to gives each less room, so those copy for themselves.
 */
static bool target_can_share_work(const struct wf_question *q)
{
    return (q->in_fence || (q->verb == WEFT_VERB_PUT && q->before_signal)) && !q->target_asleep &&
           q->bytes <= q->ring_room;
}

static struct wf_plan path_on_host(const struct wf_question *q)
{
    const int64_t blocks = wf_max(q->origin.blocks, q->target.blocks);

    if (q->verb == WEFT_VERB_ACCUMULATE)
        return choose(WF_PATH_RING, "only the target can combine into its private memory");
    if (!q->may_cma)
        return choose(WF_PATH_RING, "cross-process copy is forbidden");
    if (q->no_target_cpu)
        return choose(WF_PATH_CMA, "the target's CPU may not be used");
    if (q->force)
        return choose(q->force == WF_FORCE_IOVEC ? WF_PATH_CMA : WF_PATH_RING, "it is forced");
    /* A round trip through the rings costs about as much as their second copy of four blocks. */
    if ((q->behind_messages || q->checks_region) && q->bytes / 4 < q->costs->cma_block)
        return choose(WF_PATH_RING, "a copy would first have to wait for the target");
    if (target_can_share_work(q))
        return choose(WF_PATH_RING, "the target can do its part as it ends the epoch");
    if (q->bytes / blocks >= q->costs->cma_block)
        return choose(WF_PATH_CMA, "the blocks are worth a cross-process copy each");
    /* Waking a thread costs about what the kernel charges for this many blocks. */
    if (q->target_asleep && blocks <= 64)
        return choose(WF_PATH_CMA, "the target is not polling");
    return choose(WF_PATH_RING, "the blocks are too small for cross-process copy");
}

static struct wf_plan on_host(const struct wf_question *q)
{
    struct wf_plan plan = path_on_host(q);

    plan.shares_copy = plan.path == WF_PATH_CMA && !q->no_target_cpu;
    return plan;
}

/* Contiguous data has no holes or small blocks, and is copied only to save a registration. */
static bool is_candidate(const struct wf_question *q, enum wf_way way)
{
    if (!is_contiguous(q) || way == WF_WAY_IN_PLACE)
        return true;
    if (way == WF_WAY_BOUNCE)
        return q->traits->registers_local && q->bytes > WF_SHORT_MAX;
    return way == WF_WAY_ASSISTED && !q->force;
}

static struct wf_plan quickest(const struct wf_question *q)
{
    static const struct wf_plan plans[] = {
        [WF_WAY_IN_PLACE] = {WF_PATH_IOVEC, .reason = "the blocks are best posted where they lie"},
        [WF_WAY_BOUNCE] = {WF_PATH_BOUNCE, .reason = "copying beats posting the origin in place"},
        [WF_WAY_HOLES] = {WF_PATH_BOUNCE, .reads_holes = true,
                          .reason = "the target is best read holes and all"},
        [WF_WAY_ASSISTED] = {WF_PATH_ASSISTED, .reason = "the target's CPU is quicker than RMA"},
        [WF_WAY_MIXED_BOUNCE] = {WF_PATH_BOUNCE, .mixed = true,
                                 .reason = "for the small blocks; the large go by iovec"},
        [WF_WAY_MIXED_HOLES] = {WF_PATH_BOUNCE, .reads_holes = true, .mixed = true,
                                .reason = "for the small blocks; the large go by iovec"},
        [WF_WAY_MIXED_ASSISTED] = {WF_PATH_ASSISTED, .mixed = true,
                                   .reason = "for the small blocks; the large go by iovec"},
    };
    enum wf_way best = WF_WAY_IN_PLACE;
    double least = -1;

    for (enum wf_way way = WF_WAY_IN_PLACE; way < WF_WAY_COUNT; way++) {
        if (is_candidate(q, way) && wf_way_applies(q, way)) {
            const struct wf_work work = wf_way_work(q, way);
            const double time = wf_work_time(&work, q->costs) + wf_work_stolen(&work, q);

            if (least < 0 || time < least) {
                least = time;
                best = way;
            }
        }
    }
    if (best == WF_WAY_IN_PLACE && is_contiguous(q))
        return choose(WF_PATH_DIRECT, "both sides are contiguous");
    return plans[best];
}

static struct wf_plan look_up(const struct wf_question *q, struct wf_decisions *decisions)
{
    const uint64_t circumstances = (uint64_t)q->costs_number << 32 | q->verb | q->force << 2 |
                                   q->no_target_cpu << 4 | q->behind_messages << 5 |
                                   q->checks_region << 6 | q->origin_pinned << 7 |
                                   q->notifies << 8 | q->before_signal << 9;
    const uint64_t sum = (uint64_t)q->bytes + 3 * (uint64_t)q->origin.span +
                         5 * (uint64_t)q->target.span + 7 * (uint64_t)q->target.blocks;
    const uint64_t hash = (sum ^ circumstances) * UINT64_C(0x9e3779b97f4a7c15);
    struct wf_decision *decision = &decisions->recent[(hash >> 56) % WF_COUNT(decisions->recent)];

    if (decision->bytes != q->bytes || decision->circumstances != circumstances ||
        memcmp(&decision->origin, &q->origin, sizeof q->origin) != 0 ||
        memcmp(&decision->target, &q->target, sizeof q->target) != 0)
        *decision =
            (struct wf_decision){q->origin, q->target, q->bytes, circumstances, quickest(q)};
    return decision->plan;
}

struct wf_plan wf_plan_remembering(const struct wf_question *q, struct wf_decisions *decisions)
{
    static const enum wf_path forced[] = {[WF_FORCE_IOVEC] = WF_PATH_IOVEC,
                                          [WF_FORCE_BOUNCE] = WF_PATH_BOUNCE,
                                          [WF_FORCE_ASSISTED] = WF_PATH_ASSISTED};
    const bool forces_rma = q->force == WF_FORCE_IOVEC || q->force == WF_FORCE_BOUNCE;

    if (q->place == WF_PLACE_MAPPED)
        return mapped(q);
    if (q->place == WF_PLACE_HOST)
        return on_host(q);
    if (q->verb == WEFT_VERB_ACCUMULATE)
        return choose(WF_PATH_ASSISTED, "the target's CPU combines the elements");
    if (!q->keyed)
        return choose(WF_PATH_ASSISTED, "no one registration covers the target's memory");
    if (q->verb == WEFT_VERB_PUT && q->traits->unconfirmed_writes && !forces_rma)
        return choose(WF_PATH_ASSISTED, "the provider cannot confirm that a write is delivered");
    if (q->verb == WEFT_VERB_GET && q->traits->unreported_faults && !forces_rma)
        return choose(WF_PATH_ASSISTED, "the provider could not report a read that fails");
    if (!is_contiguous(q) && (forces_rma || (q->force && !q->no_target_cpu)))
        return choose(forced[q->force], "it is forced");
    if (q->bytes <= q->costs->batch_max && !forces_rma && !q->no_target_cpu)
        return choose(WF_PATH_ASSISTED, "it is small enough to share a message");
    return decisions ? look_up(q, decisions) : quickest(q);
}

struct wf_plan wf_plan(const struct wf_question *question)
{
    return wf_plan_remembering(question, NULL);
}

const char *wf_path_name(enum wf_path path)
{
    static const char *const names[] = {"direct", "iovec", "bounce", "assisted", "atomic", "local"};

    return names[wf_min(path, WF_PATH_MAPPED)];
}
