/*
 * The origin combines: it locks the target's elements, gets them, and puts them back, a fragment at
 * a time. That needs nothing of the target's CPU. Where the hints allow, the NIC still does its
 * part.
 */
#include "win/path/estimate.h"
#include "win/path/post.h"
#include "win/scheme/gate.h"
#include "win/scheme/scheme.h"
#include "win/state/update.h"

enum { NEAR_STAGE_MAX = 64 << 10, SMALL_STAGE = 512 };

static bool is_for_nic(const struct wf_access *access)
{
    return wf_nic_takes(access, access->win->atomics->nic_ops);
}

static struct wf_plan plan(const struct wf_access *access)
{
    const uint32_t state = wf_state(access->target);

    if (is_for_nic(access))
        return wf_atomic_nic.plan(access);
    if ((state & WF_MAPPED) || !((state & WF_NEAR) || access->reach.keyed))
        return wf_route_plan(access);
    if (!(state & WF_NEAR) && wf_nic_has(access))
        return (struct wf_plan){.path = WF_PATH_ATOMIC, .reason = "it saves the get and the put"};
    return (struct wf_plan){.path = state & WF_NEAR ? WF_PATH_CMA : WF_PATH_BOUNCE,
                            .reason = "the origin combines the elements"};
}

static int complete(struct wf_access *access, int error)
{
    if (access->pending)
        wf_pending_release(access->pending);
    access->pending = NULL;
    return error ? error : wf_post_deliver(access->win, access->peer);
}

/* Moves the bytes from `position` on between the target and `packed`, and waits for that. */
static int move(const struct wf_access *access, enum wf_verb verb, int64_t position, char *packed,
                int64_t bytes)
{
    const struct wf_view view = {wf_at(packed, -position), position + bytes, WEFT_BYTE};
    struct wf_access part = *access;

    part.verb = verb;
    part.source = verb == WF_PUT ? view : (struct wf_view){0};
    part.result = verb == WF_GET ? view : (struct wf_view){0};
    part.first = position;
    part.span.bytes = position + bytes;
    return complete(&part, wf_route_take(&part, plan(access)));
}

/* `room` holds twice `bytes`. */
static int combine(const struct wf_access *access, int64_t position, int64_t bytes, char *room)
{
    const bool overwrites = access->op == WEFT_OP_REPLACE && !access->result.type;
    char *operand = room + bytes;
    struct wf_call call;
    int error = overwrites ? WEFT_OK : move(access, WF_GET, position, room, bytes);

    if (error)
        return error;
    call = wf_step_out(access->peer->worker);
    if (access->source.type)
        wf_pack(&access->source, position, operand, bytes);
    if (access->verb == WF_SWAP) {
        wf_swap_element(room, operand, access->compare, access->result.base, (size_t)bytes);
    } else {
        if (access->result.type)
            wf_unpack(&access->result, position, room, bytes);
        if (access->source.type)
            wf_reducer(access->op, wf_facts(access->remote.type)->basic)(room, operand, bytes);
    }
    wf_enter(access->peer->worker, call);
    return access->source.type ? move(access, WF_PUT, position, room, bytes) : WEFT_OK;
}

/* Within a host, the target's own updates take the same lock. */
static int combine_near(const struct wf_access *access, int64_t position, int64_t bytes, char *room)
{
    weft_win *win = access->win;
    struct wf_control *control = access->target->control;
    const int64_t offset = (intptr_t)access->remote.base;
    const struct wf_call call = wf_step_out(wf_worker_of(win));
    _Atomic uint64_t *holding =
        wf_update_begin(win, control,
                        wf_update_range(win, (uint64_t)(offset + access->span.low),
                                        (uint64_t)(offset + access->span.high)));
    int error;

    wf_enter(wf_worker_of(win), call);
    error = combine(access, position, bytes, room);
    wf_update_end(control, holding);
    return error;
}

/* The paths that do a whole operation: an atomic, on own memory, or across dynamic regions. */
static int apply_whole(struct wf_access *access)
{
    struct wf_call call;
    int error = complete(access, wf_route_take(access, plan(access)));

    if (error || access->path != WF_PATH_MAPPED)
        return error;
    call = wf_step_out(access->peer->worker);
    wf_path_mapped(access);
    wf_enter(access->peer->worker, call);
    access->path = WF_PATH_CMA; /* as local, but with nothing left for the caller to do */
    return WEFT_OK;
}

/* Without `room`, the whole operation. An exclusive lock keeps the other ranks out already. */
static int combine_far(struct wf_access *access, int64_t position, int64_t bytes, char *room)
{
    struct wf_queue *threads = &wf_partner_of(access->peer)->combiners;
    struct wf_pass pass = {
        .win = access->win, .rank = access->rank, .gate = WF_GATE_UPDATES, .exclusive = true};
    const bool alone = wf_state(access->target) & WF_EXCLUSIVE;
    int error, result = WEFT_OK;

    wf_queue_join(access->peer->worker, threads);
    if (alone || !(error = wf_gate_enter(&pass))) {
        error = room ? combine(access, position, bytes, room) : apply_whole(access);
        if (!alone)
            result = wf_gate_leave(&pass);
    }
    wf_queue_leave(threads);
    return error ? error : result;
}

static int update(struct wf_access *access)
{
    const int64_t total = access->span.bytes;
    const int64_t fragment =
        wf_fragment_size(total, access->win->fabric ? WF_COMBINE_MAX : NEAR_STAGE_MAX,
                         wf_facts(access->remote.type)->element_size);
    char small[2 * SMALL_STAGE], *room;
    int error;

    if (is_for_nic(access))
        return wf_atomic_nic.update(access);
    /* Which keeps this update behind earlier ones, whatever way they took. */
    if ((error = wf_post_deliver(access->win, access->peer)) || (error = wf_route_refresh(access)))
        return error;
    access->path = plan(access).path;
    if (access->path != WF_PATH_CMA && access->path != WF_PATH_BOUNCE)
        return access->win->fabric ? combine_far(access, 0, total, NULL) : WEFT_OK;
    if (!(room = fragment <= SMALL_STAGE ? small : malloc(2 * (size_t)fragment)))
        return wf_fail_memory("an accumulate");
    for (int64_t position = 0; !error && position < total; position += fragment) {
        const int64_t bytes = wf_min(fragment, total - position);

        error = access->win->fabric ? combine_far(access, position, bytes, room)
                                    : combine_near(access, position, bytes, room);
    }
    if (room != small)
        free(room);
    return error;
}

const struct wf_atomic_ops wf_atomic_origin = {"origin", plan, update};
