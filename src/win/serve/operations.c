#include "win/serve/serve.h"

#include "base/log.h"
#include "win/state/layouts.h"
#include "win/state/rounding.h"
#include "win/state/update.h"

#include <inttypes.h>
#include <string.h>

/* One operation, as far as it has been checked. */
struct served {
    struct wf_peer *peer;
    weft_win *win;
    const struct wf_record *record;
    struct wf_early *early;
    struct wf_rounding_scope *rounding;
    struct wf_view view;
    struct wf_span span;
    int64_t offset, position, bytes, cookie;
};

/* The reply to a long load. */
struct load {
    struct wf_stream stream;
    struct wf_list of_window;
    struct served served; /* its `bytes` are those of one reply */
};

/* Not an error of the sender's, which cannot know of every detach. */
enum { DETACHED = WF_MORE + 1 };

/* Points the view at the offset, if that many bytes from the position on are exposed. */
WF_INLINE int locate(struct served *s, int64_t bytes)
{
    weft_win *win = s->win;
    int64_t low, high;

    s->view.base = wf_at(win->base, s->offset);
    if (!wf_add(s->offset, s->span.low, &low) && !wf_add(s->offset, s->span.high, &high) &&
        low >= 0) {
        if (win->flavor == WF_FLAVOR_DYNAMIC)
            return wf_regions_cover(win, win->rank, &s->view, &s->span, s->position, bytes, NULL)
                       ? DETACHED
                       : WEFT_OK;
        if (high <= win->size)
            return WEFT_OK;
    }
    return wf_fail(WEFT_ERR_RANGE, "its access at offset %" PRId64 " leaves the window", s->offset);
}

/* Stands for the reply to that many bytes, if one is awaited. */
static struct wf_long detached(const struct served *s, int64_t bytes)
{
    return (struct wf_long){.record = {.kind = WF_RECORD_DETACHED, .id = s->win->id},
                            .offset = s->offset,
                            .position = s->position,
                            .bytes = bytes,
                            .cookie = s->cookie};
}

/* Lets go of the lock if the work is slow. With `filling`, it writes into the open message. */
WF_INLINE bool step_out(const struct served *s, bool filling, struct wf_call *call)
{
    if (s->bytes < WF_SLOW_BYTES || s->win->service.withdrawing || s->early)
        return false;
    s->win->service.active++;
    *call = filling ? wf_link_fill_begin(s->peer) : wf_step_out(s->peer->worker);
    return true;
}

static void step_in(const struct served *s, bool filling, struct wf_call call)
{
    if (filling)
        wf_link_fill_end(s->peer, call);
    else
        wf_enter(s->peer->worker, call);
    s->win->service.active--;
}

WF_INLINE int store(const struct served *s, const void *data)
{
    struct wf_call call;
    const bool outside = step_out(s, false, &call);

    if (s->record->kind == WF_RECORD_SHORT_STORE)
        wf_move(s->view.base, data, (size_t)s->bytes);
    else
        wf_unpack(&s->view, s->position, data, s->bytes);
    if (outside)
        step_in(s, false, call);
    return WEFT_OK;
}

static int check_update(const struct served *s, unsigned basic, wf_reduce_fn **reduce)
{
    const struct wf_type_facts *facts = wf_facts(s->view.type);
    int64_t element = facts->element_size;

    if (s->record->kind == WF_RECORD_SWAP)
        return facts->predefined && wf_basic_swappable(basic) && !s->position &&
                       s->bytes == facts->size
                   ? WEFT_OK
                   : wf_malformed("a compare-and-swap of something else than one integer");
    *reduce = s->record->op < WF_OP_COUNT && basic <= WF_BASIC_MIXED
                  ? wf_reducer((enum weft_op)s->record->op, basic)
                  : NULL;
    if (!*reduce)
        return wf_malformed("an operation that its type does not take");
    if (s->record->kind == WF_RECORD_SHORT_UPDATE && basic < WF_BASIC_COUNT)
        element = wf_facts(weft_basic_types[basic])->element_size;
    return s->position % element || s->bytes % element ? wf_malformed("part of an element")
                                                       : WEFT_OK;
}

static void combine(const struct served *s, wf_reduce_fn *reduce, const char *data, void *old)
{
    const enum weft_op op = (enum weft_op)s->record->op;

    if (s->record->kind == WF_RECORD_SHORT_UPDATE) {
        reduce(s->view.base, data, s->bytes);
    } else if (s->record->kind == WF_RECORD_SWAP) {
        wf_swap_element(s->view.base, data, data + s->bytes, old, (size_t)s->bytes);
    } else {
        if (old)
            wf_pack(&s->view, s->position, old, s->bytes);
        if (op != WEFT_OP_NO_OP)
            wf_reduce_packed(&s->view, s->position, data, s->bytes, op);
    }
}

/* A holder may be stopped, so this never waits for one: the worker has others to serve. */
static int update(const struct served *s, unsigned basic, const char *data)
{
    struct wf_control *control = s->win->control;
    const uint64_t range = wf_update_range(s->win, (uint64_t)(s->offset + s->span.low),
                                           (uint64_t)(s->offset + s->span.high));
    struct wf_range_attempt *attempt =
        s->early ? &s->early->attempt : &wf_partner_of(s->peer)->attempt;
    _Atomic uint64_t *holding = &control->updates.sole;
    wf_reduce_fn *reduce = NULL;
    struct wf_call call;
    void *old = NULL;
    bool outside;
    int error = check_update(s, basic, &reduce);

    if (error)
        return error;
    if ((attempt->since || !wf_range_seize(&control->updates, range)) &&
        !(holding = wf_update_retry(s->win, control, range, attempt)))
        return WF_AGAIN;
    if (s->record->kind >= WF_RECORD_FETCH &&
        !(old = wf_reply(s->peer, s->cookie, s->position, s->bytes))) {
        wf_update_end(control, holding);
        return wf_peer_error(s->peer);
    }
    outside = (!old || wf_reply_is_open(s->peer)) && step_out(s, old, &call);
    if (wf_basic_is_floating(basic))
        wf_rounding_enter(s->rounding, s->record->rounding);
    wf_update_bar_peeks(control);
    combine(s, reduce, data, old);
    wf_update_end(control, holding);
    if (outside)
        step_in(s, old, call);
    return WEFT_OK;
}

/* Checked a chunk at a time: regions come and go, and a layout may repeat without end. */
static int pump_load(struct wf_peer *peer, struct wf_stream *stream)
{
    struct served *s = &WF_CONTAINER(stream, struct load, stream)->served;
    const int64_t left = s->span.bytes - s->position,
                  bytes = wf_next_fragment(left, s->bytes, peer->chunk_max);
    const bool attached = s->win->flavor != WF_FLAVOR_DYNAMIC || !locate(s, bytes);
    void *reply = wf_link_reserve(peer, attached ? sizeof(struct wf_short) + (size_t)bytes
                                                 : sizeof(struct wf_long));
    struct wf_call call;
    bool outside;

    if (!reply)
        return WF_AGAIN;
    if (!attached) {
        *(struct wf_long *)reply = detached(s, left);
        return WEFT_OK;
    }
    reply = wf_reply_fill(reply, s->cookie, s->position, bytes);
    outside = step_out(s, true, &call);
    wf_pack(&s->view, s->position, reply, bytes);
    if (outside)
        step_in(s, true, call);
    s->position += bytes;
    return bytes == left ? WEFT_OK : WF_MORE;
}

static void free_load(struct wf_stream *stream)
{
    struct load *load = WF_CONTAINER(stream, struct load, stream);

    wf_list_remove(&load->of_window);
    weft_type_free((weft_type *)load->served.view.type);
    free(load);
}

void wf_streams_revoke(weft_win *win)
{
    while (!wf_list_empty(&win->service.streams)) {
        struct load *load =
            WF_CONTAINER(wf_list_take(&win->service.streams), struct load, of_window);
        struct wf_peer *peer = load->served.peer;

        wf_peer_fail(peer, WEFT_ERR_RANGE, "memory was withdrawn while it was reading it");
        wf_link_pong(peer);
    }
}

static int load(struct served *s)
{
    struct load *load;
    void *reply;
    int error;

    if (!s->span.bytes || s->bytes < 1)
        return wf_malformed("a load of a wrong size");
    s->position = 0;
    s->bytes = s->span.bytes > WF_SHORT_LOAD ? wf_min(s->bytes, s->peer->chunk_max) : s->span.bytes;
    if ((error = locate(s, wf_min(s->span.bytes, WF_SHORT_LOAD))))
        return error;
    if (s->span.bytes <= WF_SHORT_LOAD) {
        if (!(reply = wf_reply(s->peer, s->cookie, 0, s->bytes)))
            return wf_peer_error(s->peer);
        wf_pack(&s->view, 0, reply, s->bytes);
        return WEFT_OK;
    }
    if (!(load = malloc(sizeof *load)))
        return wf_fail_memory("a reply");
    *load = (struct load){.stream = {.pump = pump_load, .free = free_load}, .served = *s};
    weft_type_retain((weft_type *)s->view.type);
    wf_list_append(&s->win->service.streams, &load->of_window);
    wf_reply_stream(s->peer, &load->stream);
    return WEFT_OK;
}

WF_INLINE int serve_short(struct served *s, const struct wf_short *message)
{
    int error;

    s->offset = message->value;
    s->bytes = message->record.length;
    s->position = s->cookie = 0;
    s->view = (struct wf_view){.count = s->bytes, .type = WEFT_BYTE};
    s->span = (struct wf_span){s->bytes, 0, s->bytes};
    if ((error = locate(s, s->bytes)) || !s->bytes)
        return error;
    return message->record.kind == WF_RECORD_SHORT_STORE
               ? store(s, message + 1)
               : update(s, message->record.basic, (const char *)(message + 1));
}

static WF_NOINLINE int serve_long(struct served *s, const struct wf_long *message)
{
    const struct wf_record *record = s->record;
    int64_t copies = record->kind == WF_RECORD_SWAP ? 2 : 1;
    int error;

    s->offset = message->offset;
    s->position = message->position;
    s->bytes = message->bytes;
    s->cookie = record->kind >= WF_RECORD_LOAD ? message->cookie : 0;
    s->view.count = message->count;
    if (record->slot != WF_SLOT_NONE)
        s->view.type = s->early ? s->early->layout : wf_store_find(s->peer, record->slot);
    else
        s->view.type = record->basic < WF_BASIC_COUNT ? weft_basic_types[record->basic] : NULL;
    if (!s->view.type)
        return wf_malformed("an operation on an unknown layout");
    if ((error = wf_type_span(s->view.type, s->view.count, &s->span)))
        return error;
    if (record->kind == WF_RECORD_LOAD)
        return load(s);
    if (record->kind == WF_RECORD_FETCH && record->op == WEFT_OP_NO_OP)
        copies = 0;
    if (s->bytes < 1 || s->bytes > s->peer->chunk_max || s->position < 0 ||
        s->position > s->span.bytes - s->bytes || record->length != copies * s->bytes)
        return wf_malformed("a chunk that does not fit its layout");
    if ((error = locate(s, s->bytes)))
        return error;
    return record->kind == WF_RECORD_STORE
               ? store(s, message + 1)
               : update(s, wf_facts(s->view.type)->basic, (const char *)(message + 1));
}

static WF_NOINLINE int report_detached(const struct served *s)
{
    struct wf_long *notice = wf_reply_reserve(s->peer, sizeof *notice);

    if (!notice)
        return wf_peer_error(s->peer);
    *notice = detached(s, s->record->kind == WF_RECORD_LOAD ? s->span.bytes : s->bytes);
    return WEFT_OK;
}

int wf_serve_operations(struct wf_peer *peer, weft_win *win, const char *records, size_t length,
                        size_t *done, struct wf_early *early)
{
    const char *next = records + *done, *const end = records + length;
    const struct wf_record *record = (const void *)next;
    struct wf_rounding_scope rounding;
    struct served s;
    int result;

    rounding.entered = 0;
    s.peer = peer;
    s.win = win;
    s.early = early;
    s.rounding = &rounding;
    do {
        wf_trace("serves rank %d an operation of kind %d, with op %d and %u bytes",
                 peer->contact->world_rank, record->kind, record->op, record->length);
        s.record = record;
        result = record->kind <= WF_RECORD_SHORT_UPDATE ? serve_short(&s, (const void *)record)
                                                        : serve_long(&s, (const void *)record);
        if (WF_UNLIKELY(result == DETACHED))
            result = report_detached(&s);
        if (WF_UNLIKELY(result || (result = wf_peer_check(peer))))
            break;
        next += wf_record_size(record);
        record = (const void *)next;
    } while (wf_is_framed(next, (size_t)(end - next)) && record->kind <= WF_RECORD_SWAP &&
             record->id == win->id);
    *done = (size_t)(next - records);
    wf_rounding_leave(&rounding);
    return result;
}
