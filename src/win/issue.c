#include "win/issue.h"

#include "win/stats.h"
#include "win/sync/sync.h"

static bool uses_nic_scheme(const struct wf_access *access)
{
    return access->win->nic_ops && access->verb >= WF_ACCUMULATE;
}

static struct wf_reach reach_of(const struct wf_target *target)
{
    return (struct wf_reach){wf_state(target) & WF_KEYED, (uintptr_t)target->base, target->key};
}

static struct wf_plan plan(const struct wf_access *access)
{
    const weft_win *win = access->win;
    const struct wf_target *target = &win->targets[access->rank];
    const struct wf_contact *contact = wf_contact_at(wf_peer_index(target));
    const struct wf_view *local = wf_local_view(access);
    const uint32_t state = wf_state(target);
    struct wf_question question = {
        .verb = (enum weft_verb)wf_min(access->verb, WF_ACCUMULATE),
        .bytes = access->span.bytes,
        .origin_blocks = local->type ? wf_plan_blocks(local->type, local->count) : 1,
        .target_blocks = wf_plan_blocks(access->remote.type, access->remote.count),
        .target_span = access->span.high - access->span.low,
        .place = state & WF_MAPPED ? WF_PLACE_MAPPED
                 : state & WF_NEAR ? WF_PLACE_HOST
                                   : WF_PLACE_FABRIC,
        .force = (enum wf_force)win->hints.path,
        .cma_block = win->hints.cma_block,
        .keyed = access->reach.keyed,
        .costs = &win->hints.costs,
    };

    if (uses_nic_scheme(access) &&
        (access->rank == win->rank ? win->exposure.registration != NULL : access->reach.keyed) &&
        wf_nic_takes(access))
        return (struct wf_plan){.path = WF_PATH_ATOMIC};
    if (question.place == WF_PLACE_HOST) {
        question.may_cma = !contact->cma_forbidden;
        question.target_asleep = !contact->has_helper || wf_mailbox_unattended(contact->mailbox);
    } else if (question.place == WF_PLACE_FABRIC) {
        question.registers_local = wf_fabric->registers_local;
        question.holes_readable = wf_fabric->registers_local || win->flavor == WF_FLAVOR_ALLOCATE;
    }
    return wf_plan(&question);
}

_Static_assert(WEFT_VERB_PUT == (int)WF_PUT && WEFT_VERB_GET == (int)WF_GET &&
                   WEFT_VERB_ACCUMULATE == (int)WF_ACCUMULATE,
               "the public verbs come first");

/* Returns WF_AGAIN if the kernel forbids it. */
static int copy_across(struct wf_access *access)
{
    struct wf_contact *contact = access->peer->contact;
    enum wf_cma_result result;

    wf_leave();
    result = wf_path_cma(access, wf_mailbox_pid(contact->mailbox));
    wf_enter();
    if (result == WF_CMA_FORBIDDEN) {
        contact->cma_forbidden = true;
        return WF_AGAIN;
    }
    if (result == WF_CMA_BAD_ADDRESS)
        return wf_fail(WEFT_ERR_BUFFER, "the origin buffer or rank %d's window is not all mapped",
                       access->rank);
    if (result == WF_CMA_GONE)
        wf_peer_fail(access->peer, WEFT_ERR_PEER, "its process has ended");
    return wf_peer_check(access->peer);
}

/* Keeps the operation from overtaking those that it must follow but that took another way. */
static int await_order(struct wf_access *access, enum wf_path path)
{
    struct wf_peer *peer = access->peer;
    uint64_t sequence = peer->fenced;
    int error = wf_peer_check(peer);

    if (!error && uses_nic_scheme(access) && access->win->hints.ordering) {
        error = wf_pending_drain(peer, false);
        sequence = peer->written;
    }
    if (error || path == WF_PATH_ASSISTED || path == WF_PATH_RING || peer->applied >= sequence)
        return error;
    return wf_link_confirm(peer, sequence);
}

static int take_path(struct wf_access *access, struct wf_plan chosen)
{
    switch (chosen.path) {
    case WF_PATH_DIRECT:
    case WF_PATH_IOVEC:
        return wf_path_rma(access);
    case WF_PATH_BOUNCE:
        return wf_path_bounce(access, 0, chosen.reads_holes);
    case WF_PATH_ATOMIC:
        return wf_path_nic(access);
    default:
        return wf_path_assisted(access);
    }
}

/* One thread at a time, so that none evicts a layout that another's chunks still name. */
static int send_as_issuer(struct wf_access *access, struct wf_plan chosen)
{
    struct wf_peer *peer = access->peer;
    weft_request *request = NULL;
    struct wf_wait wait = {0};
    int error = WEFT_OK;

    while (!error && peer->issuing)
        error = wf_wait_for(&wait, peer);
    if (error || (error = wf_mark_dirty(access->win, access->rank)))
        return error;
    if (access->request && !(request = wf_request_new(peer)))
        return wf_fail_memory("a request");
    peer->issuing = true;
    error = take_path(access, chosen);
    peer->issuing = false;
    if (request && !error && access->pending && access->pending->borrows)
        wf_pending_set_request(access->pending, *access->request = request);
    else if (request)
        wf_request_free(request);
    return error;
}

static bool may_ride(struct wf_access *access)
{
    weft_win *win = access->win;
    uintptr_t base = (uintptr_t)access->remote.base;

    return wf_deferred(win, access->rank) && !(access->request && access->result.type) &&
           !uses_nic_scheme(access) &&
           (win->hints.path == WF_FORCE_NONE || win->hints.path == WF_FORCE_ASSISTED) &&
           (win->flavor != WF_FLAVOR_DYNAMIC ||
            wf_regions_known(win, access->rank, base + (uintptr_t)access->span.low,
                             base + (uintptr_t)access->span.high));
}

static int open_target(struct wf_access *access)
{
    weft_win *win = access->win;
    const struct wf_target *target = &win->targets[access->rank];
    int error =
        wf_state_in_epoch(win, target) & WF_OPEN ? WEFT_OK : wf_epoch_open(win, access->rank);

    if (error || win->flavor != WF_FLAVOR_DYNAMIC)
        return error;
    error = wf_regions_cover(win, access->rank, &access->remote, &access->span, 0,
                             access->span.bytes, &access->reach);
    if (wf_state(target) & WF_NEAR)
        access->reach.shift = 0;
    return error;
}

/* Leaves a mapped operation to the caller, who can do it without the lock. */
static int issue_locked(struct wf_access *access, enum wf_path *path)
{
    const bool mapped = wf_state(&access->win->targets[access->rank]) & WF_MAPPED;
    struct wf_plan chosen;
    int error;

    if (mapped && !uses_nic_scheme(access))
        return open_target(access);
    access->peer = wf_peer_of(access->win, access->rank);
    *path = WF_PATH_ASSISTED;
    if (may_ride(access) && (error = wf_path_ride(access)) != WF_AGAIN)
        return error;
    if ((error = open_target(access)))
        return error;
    chosen = plan(access);
    *path = chosen.path;
    if ((error = await_order(access, chosen.path)) || chosen.path == WF_PATH_MAPPED)
        return error;
    if (chosen.path == WF_PATH_CMA && (error = copy_across(access)) != WF_AGAIN)
        return error;
    return send_as_issuer(access, chosen);
}

int wf_issue(struct wf_access *access, int64_t disp)
{
    weft_win *win = access->win;
    enum wf_path path = WF_PATH_MAPPED;
    const struct wf_target *target;
    int error = wf_check_access(access, disp);

    if (error || !access->span.bytes)
        return error;
    target = &win->targets[access->rank];
    access->reach = reach_of(target);
    if ((~wf_state_in_epoch(win, target) & (WF_MAPPED | WF_OPEN)) ||
        win->flavor == WF_FLAVOR_DYNAMIC || uses_nic_scheme(access)) {
        wf_enter();
        error = issue_locked(access, &path);
        if (access->pending)
            wf_pending_release(access->pending);
        wf_leave();
        if (error)
            return error;
    }
    if (path == WF_PATH_MAPPED)
        wf_path_mapped(access);
    if (WF_UNLIKELY(win->counts))
        wf_stats_count(path, access->span.bytes);
    return WEFT_OK;
}

int weft_win_path(weft_win *win, enum weft_verb verb, int64_t origin_count,
                  const weft_type *origin_type, int rank, int64_t target_count,
                  const weft_type *target_type, const char **path)
{
    const struct wf_view origin = {NULL, origin_count, origin_type};
    struct wf_access access = {.win = win,
                               .rank = rank,
                               .verb = (enum wf_verb)verb,
                               .op = WEFT_OP_SUM,
                               .source = origin,
                               .result = origin,
                               .remote = {NULL, target_count, target_type}};
    int error;

    if ((error = wf_check_rank(win, rank)) ||
        (error = wf_type_span(origin_type, origin_count, &access.span)) ||
        (error = wf_type_span(target_type, target_count, &access.span)))
        return error;
    if (!path || (unsigned)verb > WEFT_VERB_ACCUMULATE)
        return wf_fail(WEFT_ERR_ARG, "weft_win_path needs a verb, and a place for the name");
    *path = "none";
    if (rank == WEFT_PROC_NULL || !access.span.bytes)
        return WEFT_OK;
    wf_enter();
    access.reach = reach_of(&win->targets[rank]);
    access.reach.keyed |= win->flavor == WF_FLAVOR_DYNAMIC;
    *path = wf_path_name(plan(&access).path);
    wf_leave();
    return WEFT_OK;
}
