/* The assisted path: messages, over the fabric or a mailbox, that the target unpacks or answers. */
#include "win/path/paths.h"

#include "win/link/layouts.h"
#include "win/sync/sync.h"

#include <string.h>

enum {
    FETCH_BYTES_MAX = 1 << 20, /* of replies that a target may have to hold for this rank */
    SEND_AT_ONCE = 4 << 10,    /* a larger transfer gains nothing by waiting for company */
};

/* The records of one operation. */
struct sending {
    struct wf_access *access;
    struct wf_long head;
    bool flat;   /* the target is one run, so short records will do */
    bool riding; /* on a deferred lock request */
};

static void *reserve(const struct sending *sending, size_t size)
{
    return sending->riding ? wf_deferred_reserve(size)
                           : wf_link_await_room(sending->access->peer, size);
}

/* Describes the target as an array of a predefined type, if it is one. */
static bool describe_plainly(struct sending *sending)
{
    const struct wf_access *access = sending->access;
    const struct wf_type_facts *facts = wf_facts(access->remote.type);
    bool as_bytes = access->verb <= WF_GET || facts->basic == WF_BASIC_MIXED;
    struct wf_long *head = &sending->head;

    *head = (struct wf_long){.record = {.op = (uint8_t)access->op,
                                        .basic = facts->basic,
                                        .slot = WF_SLOT_NONE,
                                        .id = access->win->id},
                             .offset = (intptr_t)access->remote.base,
                             .count = access->remote.count};
    if (!wf_is_one_run(&access->remote) ||
        !(as_bytes || wf_facts(weft_basic_types[facts->basic])->dense))
        return facts->predefined;
    head->offset += access->span.low;
    head->count = as_bytes ? access->span.bytes : access->span.bytes / facts->element_size;
    if (as_bytes)
        head->record.basic = WEFT_BASIC_BYTE;
    sending->flat = true;
    return true;
}

static int write_short(struct sending *sending, int64_t position, int64_t bytes)
{
    const struct wf_access *access = sending->access;
    struct wf_short *message = reserve(sending, sizeof *message + (size_t)bytes);

    if (!message)
        return wf_peer_error(access->peer);
    *message = (struct wf_short){sending->head.record, sending->head.offset + position};
    message->record.kind = access->verb == WF_PUT ? WF_RECORD_SHORT_STORE : WF_RECORD_SHORT_UPDATE;
    message->record.length = (uint32_t)bytes;
    wf_pack(&access->source, position, message + 1, bytes);
    return WEFT_OK;
}

static int write_long(struct sending *sending, int64_t position, int64_t bytes)
{
    static const uint8_t kinds[] = {[WF_PUT] = WF_RECORD_STORE,
                                    [WF_GET] = WF_RECORD_LOAD,
                                    [WF_ACCUMULATE] = WF_RECORD_UPDATE,
                                    [WF_FETCH] = WF_RECORD_FETCH,
                                    [WF_SWAP] = WF_RECORD_SWAP};
    const struct wf_access *access = sending->access;
    size_t length = !access->source.type ? 0 : (size_t)bytes * (access->compare ? 2 : 1);
    struct wf_long *message = reserve(sending, sizeof *message + length);

    if (!message)
        return wf_peer_error(access->peer);
    *message = sending->head;
    message->record.kind = kinds[access->verb];
    message->record.length = (uint32_t)length;
    message->position = position;
    message->bytes = bytes;
    if (length)
        wf_pack(&access->source, position, message + 1, bytes);
    if (access->compare)
        memcpy((char *)(message + 1) + bytes, access->compare, (size_t)bytes);
    return WEFT_OK;
}

static int expect_result(struct sending *sending)
{
    struct wf_access *access = sending->access;
    int error = wf_pending_begin(access->peer, sending->riding, &access->pending);

    if (error)
        return error;
    wf_pending_set_result(access->pending, &access->result, access->span.bytes);
    wf_pending_expect_reply(access->pending);
    access->pending->metered = access->verb == WF_FETCH && !sending->riding;
    sending->head.cookie = access->pending->serial;
    return WEFT_OK;
}

static int meter(struct wf_peer *peer, int64_t bytes)
{
    struct wf_wait wait = {0};
    int error = WEFT_OK;

    while (!error && peer->fetch_bytes + bytes > FETCH_BYTES_MAX)
        error = wf_wait_for(&wait, peer);
    peer->fetch_bytes += bytes;
    return error;
}

static int write_stage(struct sending *sending, int64_t position, int64_t bytes)
{
    const struct wf_access *access = sending->access;
    int error;

    if (!access->result.type)
        return (sending->flat ? write_short : write_long)(sending, position, bytes);
    if (access->pending->metered && (error = meter(access->peer, bytes)))
        return error;
    return write_long(sending, position, bytes);
}

int wf_path_assisted(struct wf_access *access)
{
    struct wf_peer *peer = access->peer;
    const int64_t total = access->span.bytes;
    const int64_t size = wf_stage_size(total, wf_link_chunk(peer, access->win->hints.costs.chunk),
                                       wf_facts(access->remote.type)->element_size);
    struct sending sending = {.access = access};
    int error = WEFT_OK;

    if (!describe_plainly(&sending))
        error = wf_layout_slot(peer, access->remote.type, &sending.head.record.slot);
    if (!error && access->result.type)
        error = expect_result(&sending);
    for (int64_t position = 0; !error; position += size) {
        error = write_stage(&sending, position, wf_min(size, total - position));
        if (!access->result.type)
            peer->written = peer->opened;
        if (access->verb == WF_GET || position + size >= total)
            break;
        wf_link_send(peer);
        wf_poll();
    }
    if (!error && total > SEND_AT_ONCE)
        wf_link_ask(peer);
    return error;
}

int wf_path_ride(struct wf_access *access)
{
    const int64_t bytes = access->span.bytes;
    struct sending sending = {.access = access, .riding = true};
    int error = WEFT_OK;

    if (bytes > WF_SHORT_LOAD || !describe_plainly(&sending) ||
        !wf_deferred_fits(access->win, access->rank,
                          sizeof(struct wf_long) + (access->compare ? 2 : 1) * (size_t)bytes))
        return WF_AGAIN;
    if (access->result.type)
        error = expect_result(&sending);
    return error ? error : write_stage(&sending, 0, bytes);
}
