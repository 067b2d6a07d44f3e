/* The assisted path: messages, over the fabric or a mailbox, that the target unpacks or answers. */
#include "win/path/paths.h"

#include "win/path/encode.h"
#include "win/state/layouts.h"

enum {
    FETCH_BYTES_MAX = 1 << 20, /* of replies that a target may have to hold for this rank */
    SEND_AT_ONCE = 4 << 10,    /* a larger transfer gains nothing by sharing its message */
};

/* The records of one operation. */
struct sending {
    struct wf_access *access;
    struct wf_long head;
    bool flat; /* the target is one run, so short records will do */
};

static void *reserve(const struct sending *sending, size_t size)
{
    struct wf_peer *peer = sending->access->peer;
    const uint64_t before = peer->out.opened;
    void *record = wf_link_await_room(peer, size);

    if (peer->out.opened != before)
        wf_count_post(sending->access->win->stats, sending->access->path, false);
    return record;
}

static void pack(const struct sending *sending, int64_t position, void *packed, int64_t bytes)
{
    const struct wf_access *access = sending->access;
    struct wf_call call;

    if (bytes < WF_SLOW_BYTES) {
        wf_pack(&access->source, position, packed, bytes);
        return;
    }
    call = wf_link_fill_begin(access->peer);
    wf_pack(&access->source, position, packed, bytes);
    wf_link_fill_end(access->peer, call);
}

/* Describes the target as an array of a predefined type, if it is one. */
static bool describe_plainly(struct sending *sending)
{
    static const uint8_t kinds[] = {[WF_PUT] = WF_RECORD_STORE,
                                    [WF_GET] = WF_RECORD_LOAD,
                                    [WF_ACCUMULATE] = WF_RECORD_UPDATE,
                                    [WF_FETCH] = WF_RECORD_FETCH,
                                    [WF_SWAP] = WF_RECORD_SWAP};
    const struct wf_access *access = sending->access;
    const struct wf_type_facts *facts = wf_facts(access->remote.type);
    bool as_bytes = access->verb <= WF_GET || facts->basic == WF_BASIC_MIXED;
    struct wf_long *head = &sending->head;

    *head = (struct wf_long){
        .record = wf_operation_record(access->win, kinds[access->verb], access->op, facts->basic),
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
    sending->head.record.kind =
        access->verb == WF_PUT ? WF_RECORD_SHORT_STORE : WF_RECORD_SHORT_UPDATE;
    pack(sending, position,
         wf_encode_short(access->peer, message, sending->head.record,
                         sending->head.offset + position, bytes),
         bytes);
    return WEFT_OK;
}

static int write_long(struct sending *sending, int64_t position, int64_t bytes)
{
    const struct wf_access *access = sending->access;
    const size_t payload = wf_long_payload(access->source.type, access->compare, bytes);
    void *room = reserve(sending, sizeof sending->head + payload);
    struct wf_long head = sending->head;

    if (!room)
        return wf_peer_error(access->peer);
    head.position = position;
    head.bytes = bytes;
    room = wf_encode_long(access->peer, room, &head, payload, access->compare);
    if (payload)
        pack(sending, position, room, bytes);
    return WEFT_OK;
}

static int expect_result(struct sending *sending)
{
    struct wf_access *access = sending->access;
    int error = wf_pending_begin(access->win, access->peer, false, &access->pending);

    if (error)
        return error;
    wf_pending_set_result(access->pending, &access->result, access->span.bytes);
    wf_pending_expect_reply(access->pending);
    access->pending->metered = access->verb == WF_FETCH;
    sending->head.cookie = access->pending->serial;
    return WEFT_OK;
}

static int meter(struct wf_peer *peer, int64_t bytes)
{
    struct wf_operations *operations = &wf_partner_of(peer)->operations;
    struct wf_wait wait = {0};
    int error = WEFT_OK;

    while (!error && operations->fetch_bytes + bytes > FETCH_BYTES_MAX)
        error = wf_wait_for(&wait, peer);
    operations->fetch_bytes += bytes;
    return error;
}

static int write_fragment(struct sending *sending, int64_t position, int64_t bytes)
{
    const struct wf_access *access = sending->access;
    int error;

    if (!access->result.type)
        return (sending->flat ? write_short : write_long)(sending, position, bytes);
    if (access->pending->metered && (error = meter(access->peer, bytes)))
        return error;
    return write_long(sending, position, bytes);
}

/* Another thread's layouts may take this one's slot meanwhile. */
static int pause_between_fragments(struct sending *sending)
{
    const struct wf_access *access = sending->access;
    struct wf_peer *peer = access->peer;
    uint8_t *slot = &sending->head.record.slot;
    const unsigned turn = peer->out.turn;
    int error;

    wf_link_send(peer);
    if (wf_layout_is_huge(peer, *slot)) {
        wf_poll(peer->worker, false);
        return WEFT_OK;
    }
    error = wf_path_pause(peer);
    return error || peer->out.turn == turn || *slot == WF_SLOT_NONE
               ? error
               : wf_layout_slot(peer, access->remote.type, slot);
}

int wf_path_assisted(struct wf_access *access, struct wf_part part)
{
    struct wf_peer *peer = access->peer;
    const int64_t total = part.end - part.position;
    const int64_t element = wf_facts(access->remote.type)->element_size;
    const int64_t size = wf_by_rings(peer)
                             ? wf_fragment_size(total, peer->chunk_max, element)
                             : wf_fabric_fragment_size(access, total, peer->chunk_max, element);
    struct sending sending = {.access = access};
    int error = WEFT_OK;

    if (!describe_plainly(&sending))
        error = wf_layout_slot(peer, access->remote.type, &sending.head.record.slot);
    if (!error && access->result.type)
        error = expect_result(&sending);
    while (!error) {
        const int64_t bytes = access->verb == WF_GET ? size
                                                     : wf_next_fragment(part.end - part.position,
                                                                        size, peer->chunk_max);

        error = write_fragment(&sending, part.position, bytes);
        if (error || access->verb == WF_GET || (part.position += bytes) == part.end)
            break;
        error = pause_between_fragments(&sending);
    }
    /* Where a send is a system call, it pays to wait for more records. */
    if (!error && total > SEND_AT_ONCE && peer->cheap_poll && !access->notifies)
        wf_link_ask(peer);
    return error;
}
