#include "win/issue.h"

#include "win/state/counters.h"
#include "win/sync/sync.h"

static bool is_update(const struct wf_access *access)
{
    return access->verb >= WF_ACCUMULATE;
}

static bool by_cpu(const struct wf_access *access)
{
    return !is_update(access) || !access->win->atomics;
}

/* Whether it goes through mapped memory, with nothing to plan or to wait for. */
static bool is_plainly_mapped(const struct wf_access *access)
{
    const uint32_t state = wf_state(access->target);

    return (state & (WF_MAPPED | WF_UNORDERED)) == WF_MAPPED && by_cpu(access) &&
           !(access->verb == WF_PUT &&
             wf_put_needs_plan(access->win, access->notifies, &access->remote));
}

static struct wf_reach reach_of(const struct wf_target *target)
{
    return (struct wf_reach){
        .keyed = wf_state(target) & WF_KEYED, .shift = (uintptr_t)target->base, .key = target->key};
}

static int open_target(struct wf_access *access)
{
    weft_win *win = access->win;
    struct wf_target *target = access->target;
    int error = wf_state_in_epoch(win, target) & WF_OPEN ? WEFT_OK : wf_epoch_open(win, target);

    if (error || win->flavor != WF_FLAVOR_DYNAMIC || !access->span.bytes)
        return error;
    error = wf_regions_cover(win, access->rank, &access->remote, &access->span, 0,
                             access->span.bytes, &access->reach);
    if (wf_state(target) & WF_NEAR)
        access->reach.shift = 0;
    return error;
}

/* Whether the operation is over once it is issued, and its counter is within reach. */
static bool counts_here(const struct wf_access *access)
{
    return !wf_path_is_message(access->path) && (wf_state(access->target) & WF_NEAR);
}

/* Whether the operation is a message that need not wait for its target's post. */
static bool goes_ahead(const struct wf_access *access, struct wf_plan *plan)
{
    weft_win *win = access->win;

    if (access->result.type || !by_cpu(access) || win->flavor == WF_FLAVOR_DYNAMIC ||
        !wf_may_go_ahead(win, access->target))
        return false;
    *plan = wf_route_plan(access);
    return wf_path_is_message(plan->path) && !plan->mixed &&
           wf_go_ahead(win, access->target, access);
}

/* Leaves a mapped operation to the caller, who can do it without the lock. */
static int carry(struct wf_access *access)
{
    weft_win *win = access->win;
    struct wf_plan plan;
    int error;

    if (is_plainly_mapped(access))
        return open_target(access);
    access->peer = access->target->peer;
    if (goes_ahead(access, &plan))
        return wf_route_take(access, plan);
    if ((error = open_target(access)))
        return error;
    if (!access->span.bytes)
        return WEFT_OK;
    return by_cpu(access) ? wf_route(access) : win->atomics->ops->update(access);
}

static int carry_with_request(struct wf_access *access)
{
    weft_request *request = wf_request_new(access->target->peer, access->win->id);
    int error = request ? carry(access) : wf_fail_memory("a request");

    if (!error && access->peer)
        wf_note_released(access->target);
    if (!error && access->pending && access->pending->borrows)
        wf_pending_set_request(access->pending, *access->request = request);
    else if (request)
        wf_request_free(request);
    return error;
}

static int issue(struct wf_access *access)
{
    static const char *const calls[] = {"Put", "Get", "Accumulate", "Get_accumulate",
                                        "Compare_and_swap"};
    weft_win *win = access->win;
    struct wf_target *target = access->target;
    int error;

    access->reach = reach_of(target);
    access->path = WF_PATH_MAPPED;
    if (!is_plainly_mapped(access) || !(wf_state_in_epoch(win, target) & WF_OPEN) ||
        win->flavor == WF_FLAVOR_DYNAMIC) {
        wf_call_begin(win, calls[access->verb]);
        error = access->request ? carry_with_request(access) : carry(access);
        if (access->pending)
            wf_pending_release(access->pending);
        if (!error && access->notifies && !counts_here(access))
            error = wf_notify(access);
        if (wf_call_end(win, error))
            return error;
    }
    if (access->path == WF_PATH_MAPPED && access->span.bytes)
        wf_path_mapped(access);
    if (access->notifies && counts_here(access))
        wf_counter_add(win->counters->annex, wf_place_of(win, target->control), access->counter);
    return WEFT_OK;
}

/* An origin that is shorter than the target updates its start, and all of it is fetched. */
static WF_NOINLINE int fetch_beyond_origin(struct wf_access *access, int64_t bytes)
{
    struct wf_access whole = *access;

    whole.op = WEFT_OP_NO_OP;
    whole.source.type = NULL;
    whole.span.bytes = bytes;
    /* Replies come in order, so a later operation's request covers this one. */
    if (access->span.bytes) {
        whole.request = NULL;
        whole.notifies = false;
    } else {
        access->notifies = false;
    }
    return issue(&whole);
}

int wf_issue(struct wf_access *access, int64_t disp)
{
    int64_t fetched;
    int error = wf_check_access(access, disp, &fetched);

    if (!error && WF_UNLIKELY(access->win->target_state & WF_MAY_BE_GPU) && wf_stage_needed(access))
        return wf_stage_issue(access, disp, fetched);
    if (!error && WF_UNLIKELY(fetched > access->span.bytes))
        error = fetch_beyond_origin(access, fetched);
    if (error || !(access->span.bytes || access->notifies) || (error = issue(access)) ||
        !access->span.bytes)
        return error;
    wf_count_operation(access->win->stats, access->path, access->span.bytes - access->diverted);
    return WEFT_OK;
}

int wf_issue_with_request(struct wf_access *access, int64_t disp, weft_request **request)
{
    int error;

    if (!request)
        return wf_fail(WEFT_ERR_ARG, "the place for the request is null");
    *request = NULL;
    access->request = request;
    if (!(error = wf_issue(access, disp)))
        return wf_tick(access->win);
    weft_request_notify(*request, NULL, NULL);
    *request = NULL;
    return error;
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
    (verb == WEFT_VERB_GET ? &access.source : &access.result)->type = NULL;
    wf_enter(wf_worker_of(win), (struct wf_call){0});
    if (!(access.target = wf_target_of(win, rank)))
        return wf_call_end(win, WEFT_ERR_NOMEM);
    access.peer = access.target->peer;
    access.reach = reach_of(access.target);
    *path = wf_path_name((by_cpu(&access) ? wf_route_plan : win->atomics->ops->plan)(&access).path);
    return wf_call_end(win, WEFT_OK);
}
