#include "win/serve.h"

#include "win/dynamic.h"
#include "win/link/layouts.h"
#include "win/link/pending.h"
#include "win/sync/claims.h"
#include "win/sync/sync.h"
#include "win/update.h"

#include <inttypes.h>
#include <string.h>

#define malformed(what) wf_fail(WEFT_ERR_PEER, "it sent " what)

static int out_of_range(int64_t offset)
{
    return wf_fail(WEFT_ERR_RANGE, "its access at offset %" PRId64 " leaves the window", offset);
}

/* Points `view` at `offset`, if the given part of its stream lies in memory that is exposed. */
static int locate(weft_win *win, int64_t offset, const struct wf_span *span, int64_t position,
                  int64_t bytes, struct wf_view *view)
{
    int64_t low, high;

    if (__builtin_add_overflow(offset, span->low, &low) ||
        __builtin_add_overflow(offset, span->high, &high) || low < 0)
        return out_of_range(offset);
    view->base = wf_at(win->base, offset);
    if (win->flavor == WF_FLAVOR_DYNAMIC)
        return wf_regions_cover(win, win->rank, view, span, position, bytes, NULL);
    return high <= win->size ? WEFT_OK : out_of_range(offset);
}

static int find_reducer(const struct wf_record *record, unsigned basic, wf_reduce_fn **reduce)
{
    *reduce = record->op < WF_OP_COUNT && basic <= WF_BASIC_MIXED
                  ? wf_reducer((enum weft_op)record->op, basic)
                  : NULL;
    return *reduce ? WEFT_OK : malformed("an operation that its type does not take");
}

static int serve_short(weft_win *win, const struct wf_short *message)
{
    const struct wf_record *record = &message->record;
    const int64_t bytes = record->length;
    struct wf_view view = {.count = bytes, .type = WEFT_BYTE};
    wf_reduce_fn *reduce;
    int error = locate(win, message->value, &(struct wf_span){bytes, 0, bytes}, 0, bytes, &view);

    if (error || !bytes)
        return error;
    if (record->kind == WF_RECORD_SHORT_STORE) {
        memcpy(view.base, message + 1, (size_t)bytes);
        return WEFT_OK;
    }
    if ((error = find_reducer(record, record->basic, &reduce)))
        return error;
    if (record->basic < WF_BASIC_COUNT &&
        record->length % wf_facts(weft_basic_types[record->basic])->element_size)
        return malformed("part of an element");
    wf_update_begin(win, win->control);
    reduce(view.base, message + 1, bytes);
    wf_update_end(win->control);
    return WEFT_OK;
}

static int find_layout(struct wf_peer *peer, const struct wf_long *message, struct wf_view *view,
                       struct wf_span *span)
{
    const struct wf_record *record = &message->record;

    view->count = message->count;
    if (record->slot != WF_SLOT_NONE)
        view->type = wf_layout_in(peer, record->slot);
    else
        view->type = record->basic < WF_BASIC_COUNT ? weft_basic_types[record->basic] : NULL;
    if (!view->type)
        return malformed("an operation on an unknown layout");
    return wf_type_span(view->type, view->count, span);
}

/* Checked a chunk at a time: regions come and go, and a layout may repeat without end. */
static int is_attached(void *owner, const struct wf_view *view, int64_t position, int64_t bytes)
{
    weft_win *win = owner;
    struct wf_span span;
    int error = wf_type_span(view->type, view->count, &span);

    return error ? error : wf_regions_cover(win, win->rank, view, &span, position, bytes, NULL);
}

static int serve_load(struct wf_peer *peer, weft_win *win, const struct wf_long *message,
                      bool nested)
{
    struct wf_view view;
    struct wf_span span;
    void *reply;
    int error = find_layout(peer, message, &view, &span);

    if (error)
        return error;
    if (!span.bytes || message->bytes < 1 || (nested && span.bytes > WF_SHORT_LOAD))
        return malformed("a load of a wrong size");
    if ((error = locate(win, message->offset, &span, 0, wf_min(span.bytes, WF_SHORT_LOAD), &view)))
        return error;
    if (span.bytes > WF_SHORT_LOAD)
        return wf_reply_stream(peer, message->cookie, win,
                               win->flavor == WF_FLAVOR_DYNAMIC ? is_attached : NULL, &view,
                               span.bytes, message->bytes);
    reply = wf_reply(peer, message->cookie, 0, span.bytes);
    if (!reply)
        return wf_peer_error(peer);
    wf_pack(&view, 0, reply, span.bytes);
    return WEFT_OK;
}

static int serve_update(struct wf_peer *peer, weft_win *win, const struct wf_long *message,
                        const struct wf_view *view)
{
    const struct wf_type_facts *facts = wf_facts(view->type);
    const int64_t position = message->position, bytes = message->bytes;
    const enum weft_op op = (enum weft_op)message->record.op;
    wf_reduce_fn *reduce;
    void *old = NULL;
    int error = find_reducer(&message->record, facts->basic, &reduce);

    if (error)
        return error;
    if (position % facts->element_size || bytes % facts->element_size)
        return malformed("part of an element");
    if (message->record.kind == WF_RECORD_FETCH &&
        !(old = wf_reply(peer, message->cookie, position, bytes)))
        return wf_peer_error(peer);
    wf_update_begin(win, win->control);
    if (old)
        wf_pack(view, position, old, bytes);
    if (op != WEFT_OP_NO_OP)
        wf_reduce_packed(view, position, message + 1, bytes, op);
    wf_update_end(win->control);
    return WEFT_OK;
}

static int serve_swap(struct wf_peer *peer, weft_win *win, const struct wf_long *message,
                      const struct wf_view *view)
{
    const struct wf_type_facts *facts = wf_facts(view->type);
    const char *value = (const char *)(message + 1);
    void *old;

    if (!facts->predefined || !wf_basic_swappable(facts->basic) || message->position ||
        message->bytes != facts->size)
        return malformed("a compare-and-swap of something else than one integer");
    old = wf_reply(peer, message->cookie, 0, facts->size);
    if (!old)
        return wf_peer_error(peer);
    wf_update_swap(win, win->control, view->base, value, value + facts->size, old,
                   (size_t)facts->size);
    return WEFT_OK;
}

static int serve_chunk(struct wf_peer *peer, weft_win *win, const struct wf_long *message)
{
    const struct wf_record *record = &message->record;
    const int64_t position = message->position, bytes = message->bytes;
    int64_t copies = record->kind == WF_RECORD_SWAP ? 2 : 1;
    struct wf_view view;
    struct wf_span span;
    int error = find_layout(peer, message, &view, &span);

    if (error)
        return error;
    if (record->kind == WF_RECORD_FETCH && record->op == WEFT_OP_NO_OP)
        copies = 0;
    if (bytes < 1 || bytes > wf_link_chunk(peer, INT64_MAX) || position < 0 ||
        position > span.bytes - bytes || record->length != copies * bytes)
        return malformed("a chunk that does not fit its layout");
    if ((error = locate(win, message->offset, &span, position, bytes, &view)))
        return error;
    if (record->kind == WF_RECORD_SWAP)
        return serve_swap(peer, win, message, &view);
    if (record->kind != WF_RECORD_STORE)
        return serve_update(peer, win, message, &view);
    wf_unpack(&view, position, message + 1, bytes);
    return WEFT_OK;
}

static int serve_record(struct wf_peer *peer, const void *message, bool nested)
{
    const struct wf_record *record = message;
    weft_win *win;

    if (nested && record->kind > WF_RECORD_SWAP)
        return malformed("something else than an operation with a lock request");
    if (record->kind == WF_RECORD_REPLY)
        return wf_pending_take_reply(peer, message);
    if (record->kind == WF_RECORD_LAYOUT)
        return wf_layout_take_part(peer, message);

    win = wf_window_find(record->id);
    /* Nobody waits for these two, so the window may be gone by the time that they arrive. */
    if (WF_UNLIKELY(!win) && (record->kind == WF_RECORD_UNLOCK || record->kind == WF_RECORD_SIGNAL))
        return WEFT_OK;
    if (WF_UNLIKELY(!win))
        return malformed("an operation on a window that this rank does not have");

    switch (record->kind) {
    case WF_RECORD_SHORT_STORE:
    case WF_RECORD_SHORT_UPDATE:
        return serve_short(win, message);
    case WF_RECORD_LOAD:
        return serve_load(peer, win, message, nested);
    case WF_RECORD_LOCK:
        return wf_claim_lock(peer, win, message);
    case WF_RECORD_UNLOCK:
        return wf_claim_unlock(peer, win);
    case WF_RECORD_SIGNAL:
        return wf_signal_take(win, message);
    case WF_RECORD_LOOKUP:
    case WF_RECORD_REGION:
    case WF_RECORD_FORGET:
        return wf_regions_serve(peer, win, message);
    default:
        return serve_chunk(peer, win, message);
    }
}

size_t wf_record_size(const void *record)
{
    const struct wf_record *start = record;
    size_t head = sizeof(struct wf_short);

    if (start->kind >= WF_RECORD_STORE && start->kind <= WF_RECORD_SWAP)
        head = sizeof(struct wf_long);
    else if (start->kind >= WF_RECORD_LOOKUP)
        head = sizeof(struct wf_region_record);
    return wf_padded(head + start->length);
}

int wf_serve(struct wf_peer *peer, const char *records, size_t length, bool nested)
{
    while (length) {
        size_t size;
        int error;

        if (length < sizeof(struct wf_short) || (uint8_t)*records >= WF_RECORD_KINDS ||
            (size = wf_record_size(records)) > length)
            return malformed("a record that is unknown or cut short");
        if ((error = serve_record(peer, records, nested)) || (error = wf_peer_check(peer)))
            return error;
        records += size;
        length -= size;
    }
    return WEFT_OK;
}
