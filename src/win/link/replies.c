/* The queue stays short, since an origin limits the operations and bytes that it waits for. */
#include "win/link/link.h"

#include <stdlib.h>
#include <string.h>

struct queued {
    struct wf_list link;
    size_t size; /* of `record`; 0 for a stream */
    struct wf_list stream_link;
    struct wf_peer *peer;
    void *owner;
    wf_readable_fn *readable;
    struct wf_view view;
    int64_t cookie, position, bytes, chunk;
    char record[];
};

static struct wf_list streams = WF_LIST_INIT(streams);

static struct queued *enqueue(struct wf_peer *peer, size_t size)
{
    struct queued *queued = peer->error ? NULL : malloc(sizeof *queued + size);

    if (!queued) {
        wf_peer_fail(peer, WEFT_ERR_NOMEM, "out of memory for a reply");
        return NULL;
    }
    queued->size = size;
    wf_list_append(&peer->replies, &queued->link);
    wf_link_attend(peer);
    return queued;
}

/* Frees the first in the queue. */
static void dequeue(struct wf_peer *peer)
{
    struct queued *queued = WF_CONTAINER(wf_list_take(&peer->replies), struct queued, link);

    if (!queued->size) {
        wf_list_remove(&queued->stream_link);
        weft_type_free((weft_type *)queued->view.type);
    }
    free(queued);
}

void *wf_reply_reserve(struct wf_peer *peer, size_t size)
{
    void *record = wf_list_empty(&peer->replies) ? wf_link_reserve(peer, size) : NULL;
    struct queued *queued;

    if (record)
        return record;
    queued = enqueue(peer, size);
    return queued ? queued->record : NULL;
}

static void *fill_reply(struct wf_short *reply, int64_t cookie, int64_t position, int64_t bytes)
{
    *reply = (struct wf_short){
        {.kind = WF_RECORD_REPLY, .length = (uint32_t)bytes, .id = (uint64_t)cookie}, position};
    return reply + 1;
}

void *wf_reply(struct wf_peer *peer, int64_t cookie, int64_t position, int64_t bytes)
{
    struct wf_short *reply = wf_reply_reserve(peer, sizeof *reply + (size_t)bytes);

    return reply ? fill_reply(reply, cookie, position, bytes) : NULL;
}

int wf_reply_stream(struct wf_peer *peer, int64_t cookie, void *owner, wf_readable_fn *readable,
                    const struct wf_view *view, int64_t bytes, int64_t chunk)
{
    struct queued *stream = enqueue(peer, 0);

    if (!stream)
        return wf_peer_error(peer);
    stream->peer = peer;
    stream->owner = owner;
    stream->readable = readable;
    stream->view = *view;
    stream->cookie = cookie;
    stream->position = 0;
    stream->bytes = bytes;
    stream->chunk = wf_link_chunk(peer, chunk);
    weft_type_retain((weft_type *)view->type);
    wf_list_append(&streams, &stream->stream_link);
    return WEFT_OK;
}

/* Drops the queue, and tells the peer why. */
static void refuse(struct wf_peer *peer, const char *cause)
{
    wf_peer_fail(peer, WEFT_ERR_RANGE, cause);
    peer->pong_due = true;
    wf_link_attend(peer);
}

/* Each returns false when there is no room; the queue may be gone then, with the peer. */
static bool pump_record(struct wf_peer *peer, struct queued *queued)
{
    void *record = wf_link_reserve(peer, queued->size);

    if (!record)
        return false;
    memcpy(record, queued->record, queued->size);
    dequeue(peer);
    return true;
}

static bool pump_stream(struct wf_peer *peer, struct queued *stream)
{
    int64_t bytes = wf_min(stream->chunk, stream->bytes - stream->position);
    struct wf_short *reply = wf_link_reserve(peer, sizeof *reply + (size_t)bytes);

    if (!reply)
        return false;
    if (stream->readable &&
        stream->readable(stream->owner, &stream->view, stream->position, bytes)) {
        refuse(peer, weft_last_error());
        return false;
    }
    wf_pack(&stream->view, stream->position,
            fill_reply(reply, stream->cookie, stream->position, bytes), bytes);
    stream->position += bytes;
    if (stream->position == stream->bytes)
        dequeue(peer);
    else
        wf_link_send(peer);
    return true;
}

void wf_replies_pump(struct wf_peer *peer)
{
    bool room = true;

    /* Replies and our own operations take turns at the credits. */
    peer->replies_yield = peer->awaiting_room && !peer->replies_yield;
    while (room && !peer->replies_yield && !wf_list_empty(&peer->replies)) {
        struct queued *queued = WF_CONTAINER(peer->replies.next, struct queued, link);

        room = queued->size ? pump_record(peer, queued) : pump_stream(peer, queued);
    }
}

void wf_replies_drop(struct wf_peer *peer)
{
    while (!wf_list_empty(&peer->replies))
        dequeue(peer);
}

static struct queued *find_stream(const void *owner)
{
    WF_LIST_EACH (link, &streams) {
        struct queued *stream = WF_CONTAINER(link, struct queued, stream_link);

        if (stream->owner == owner)
            return stream;
    }
    return NULL;
}

void wf_replies_revoke(const void *owner)
{
    for (struct queued *stream; (stream = find_stream(owner));)
        refuse(stream->peer, "memory was withdrawn while it was reading it");
}
