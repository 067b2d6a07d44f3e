/* From a checked operation to its path: the planner's question, the order to keep, and the turn. */
#include "win/path/post.h"

#include "base/log.h"

#include <inttypes.h>
#include <stdlib.h>

_Static_assert(WEFT_VERB_PUT == (int)WF_PUT && WEFT_VERB_GET == (int)WF_GET &&
                   WEFT_VERB_ACCUMULATE == (int)WF_ACCUMULATE,
               "the public verbs come first");

static uint32_t target_state(const struct wf_access *access)
{
    return wf_state(access->target);
}

/*
 * MPI lets a get overtake an update, but programs count on what MPIs do: a rank sees its own. So a
 * read follows every earlier update, and an update follows those that were flushed locally.
 */
static uint64_t message_to_follow(const struct wf_access *access)
{
    const struct wf_peer *peer = access->peer;

    if (WF_UNLIKELY(!access->win->unflushed.messages))
        return 0;
    if (!(target_state(access) & WF_DIRTY))
        return peer->out.covered;
    return access->result.type ? peer->out.written
                               : (uint64_t)wf_max((int64_t)peer->out.covered,
                                                  (int64_t)wf_partner_of(peer)->released);
}

static bool must_follow_posts(const struct wf_access *access, unsigned order)
{
    const struct wf_undelivered *undelivered = &wf_partner_of(access->peer)->undelivered;
    const int64_t offset = (intptr_t)access->remote.base;

    if (!(target_state(access) & (access->result.type ? WF_DIRTY : WF_UNORDERED)) ||
        !wf_posts_may_be_overtaken(access->peer, order))
        return false;
    return !undelivered->window || (undelivered->window == access->win->id &&
                                    offset + access->span.low < undelivered->high &&
                                    undelivered->low < offset + access->span.high);
}

static bool is_rma(enum wf_path path)
{
    return path <= WF_PATH_BOUNCE;
}

static int await_order(struct wf_access *access, enum wf_path path)
{
    const unsigned order = wf_path_is_message(path) ? WF_SENDS_FOLLOW
                           : !is_rma(path)          ? 0
                           : access->verb == WF_GET ? WF_READS_FOLLOW
                                                    : WF_WRITES_FOLLOW;
    struct wf_peer *peer = access->peer;
    int error = wf_peer_check(peer);

    if (!error && WF_UNLIKELY(must_follow_posts(access, order))) {
        if (wf_partner_of(peer)->undelivered.flush_read.due)
            error = wf_post_flush_read(access->win, peer);
        if (!error)
            error = wf_pending_drain(peer, false);
    }
    if (error || wf_path_is_message(path) || peer->out.applied >= message_to_follow(access))
        return error;
    return wf_link_confirm(peer, message_to_follow(access));
}

static struct wf_plan plan_on_fabric(const struct wf_access *access, struct wf_question *question)
{
    weft_win *win = access->win;

    question->traits = wf_traits_of(access);
    question->costs_number = win->hints.costs_number;
    question->origin_pinned = wf_window_descriptor(access);
    if (WF_UNLIKELY(!win->context->decisions))
        win->context->decisions = calloc(1, sizeof *win->context->decisions);
    return wf_plan_remembering(question, win->context->decisions);
}

/*
 * A get's data takes none of this rank's credits, so those under way share the room instead. One
 * that is staged for a GPU waits in its call, and so must not depend on the target.
 */
static int64_t ring_room(const struct wf_access *access)
{
    if (access->verb != WF_GET)
        return wf_link_room(access->peer);
    return access->staged
               ? 0
               : wf_link_room(access->peer) / (1 + wf_partner_of(access->peer)->operations.count);
}

static struct wf_plan ask_planner(const struct wf_access *access, bool behind_messages)
{
    const weft_win *win = access->win;
    const struct wf_contact *contact = access->peer->contact;
    const struct wf_view *local = wf_local_view(access);
    const struct wf_view *origin = local->type ? local : &access->remote;
    const uint32_t state = target_state(access);
    struct wf_question question = {
        .verb = (enum weft_verb)wf_min(access->verb, WF_ACCUMULATE),
        .bytes = access->span.bytes,
        .origin = wf_outline_of(origin->type, origin->count),
        .target = wf_outline_of(access->remote.type, access->remote.count),
        .place = state & WF_MAPPED ? WF_PLACE_MAPPED
                 : state & WF_NEAR ? WF_PLACE_HOST
                                   : WF_PLACE_FABRIC,
        .force = (enum wf_force)win->hints.path,
        .no_target_cpu = wf_spares_target_cpu(win),
        .behind_messages = behind_messages,
        .checks_region = win->flavor == WF_FLAVOR_DYNAMIC && !access->reach.fresh,
        .keyed = access->reach.keyed && (win->flavor != WF_FLAVOR_DYNAMIC || (state & WF_KEYED)),
        .before_signal = (win->epoch.kind == WF_EPOCH_FENCE && win->ranks == 2) ||
                         win->epoch.kind == WF_EPOCH_START,
        .awaited = access->notifies || win->epoch.kind == WF_EPOCH_FENCE ||
                   win->epoch.kind == WF_EPOCH_START,
        .notifies = access->notifies,
        .costs = &win->hints.costs,
    };

    if (question.place == WF_PLACE_FABRIC)
        return plan_on_fabric(access, &question);
    if (access->rank == win->rank || win->flavor == WF_FLAVOR_SHARED) {
        question.target_asleep = true;
    } else {
        struct wf_endpoint *host = wf_local_of(win->context);
        const uint64_t mailbox = contact->addresses[WF_HOST_PORT];

        question.may_cma =
            host->local->can_copy(mailbox) && !wf_partner_of(access->peer)->cma_forbidden;
        question.target_asleep = !contact->has_helper || host->local->is_asleep(host, mailbox);
        question.in_fence = win->epoch.kind == WF_EPOCH_FENCE;
        if (question.bytes >= question.costs->cma_block)
            question.ring_room = ring_room(access);
    }
    return wf_plan(&question);
}

struct wf_plan wf_route_plan(const struct wf_access *access)
{
    return ask_planner(access, false);
}

/* The inline paths may be used again once there is nothing left for them to overtake. */
static void reopen_mapping(const struct wf_access *access)
{
    const struct wf_peer *peer = access->peer;

    if (peer->out.applied >= peer->out.written && !wf_turn_takers(peer) && !peer->posts &&
        !wf_posts_undelivered(peer))
        wf_state_change(access->target, 0, WF_UNORDERED);
}

static int take_path(struct wf_access *access, struct wf_plan plan)
{
    if (plan.path == WF_PATH_RING && (target_state(access) & WF_MAPPED))
        wf_state_change(access->target, WF_UNORDERED, 0);
    if (plan.mixed)
        return wf_path_mixed(access, plan);
    switch (plan.path) {
    case WF_PATH_DIRECT:
    case WF_PATH_IOVEC:
        return wf_path_rma(access, wf_whole(access));
    case WF_PATH_BOUNCE:
        return wf_path_bounce(access, wf_whole(access), plan.reads_holes);
    case WF_PATH_ATOMIC:
        return wf_path_nic(access);
    default:
        access->win->unflushed.messages = true;
        return wf_path_assisted(access, wf_whole(access));
    }
}

int wf_route_take(struct wf_access *access, struct wf_plan plan)
{
    int error;

    wf_trace("moves %" PRId64 " bytes %s rank %d by the path %s: %s", access->span.bytes,
             access->verb == WF_GET ? "from" : "to", access->peer->contact->world_rank,
             wf_path_name(plan.path), plan.reason);
    access->path = plan.path;
    if ((error = await_order(access, plan.path)))
        return error;
    if (plan.path == WF_PATH_MAPPED) {
        reopen_mapping(access);
        return WEFT_OK;
    }
    if (plan.mixed && (error = await_order(access, WF_PATH_IOVEC)))
        return error;
    if (plan.path == WF_PATH_CMA) {
        if ((error = wf_path_cma(access, plan.shares_copy)) != WF_AGAIN)
            return error;
        if (access->first)
            return wf_fail(WEFT_ERR_SYSTEM, "the kernel no longer allows cross-process copy");
        access->path = plan.path = WF_PATH_RING;
    }
    if (!(error = wf_turn_take(access->peer))) {
        wf_mark_dirty(access->win, access->target);
        error = take_path(access, plan);
    }
    wf_turn_end(access->peer);
    return error;
}

/* Sets `fresh`, by reading the owner's count of detaches and asking again if that has changed. */
int wf_route_refresh(struct wf_access *access)
{
    weft_win *win = access->win;
    const struct wf_target *target = access->target;
    const struct wf_word count = {
        access->peer, (uintptr_t)target->base + offsetof(struct wf_control, detaches), target->key};
    uint64_t detaches = 0;
    int error;

    if (win->flavor != WF_FLAVOR_DYNAMIC || access->reach.fresh || !(wf_state(target) & WF_KEYED))
        return WEFT_OK;
    error = wf_words_read(win, count, &detaches, sizeof detaches);
    access->reach.fresh = true;
    if (error || detaches == access->reach.detaches)
        return error;
    if ((error = wf_regions_ask(win, access->rank,
                                (uintptr_t)wf_at(access->remote.base, access->span.low))))
        return error;
    return wf_regions_cover(win, access->rank, &access->remote, &access->span, 0,
                            access->span.bytes, &access->reach);
}

int wf_route(struct wf_access *access)
{
    const bool behind_messages = access->peer->out.applied < message_to_follow(access);
    struct wf_plan plan = ask_planner(access, behind_messages);

    if (WF_UNLIKELY(access->win->flavor == WF_FLAVOR_DYNAMIC) &&
        (is_rma(plan.path) || plan.mixed) && !access->reach.fresh) {
        int error = wf_route_refresh(access);

        if (error)
            return error;
        if (!access->reach.keyed)
            plan = wf_route_plan(access);
    }
    return wf_route_take(access, plan);
}
