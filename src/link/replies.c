/* The queue stays short, since an origin limits the operations and bytes that it waits for. */
#include "link/link.h"

#include <stdlib.h>
#include <string.h>

struct queued {
    struct wf_stream stream;
    size_t size;
    char record[];
};

static int pump_record(struct wf_peer *peer, struct wf_stream *stream)
{
    const struct queued *queued = WF_CONTAINER(stream, struct queued, stream);
    void *record = wf_link_reserve(peer, queued->size);

    if (!record)
        return WF_AGAIN;
    memcpy(record, queued->record, queued->size);
    return WEFT_OK;
}

static void free_record(struct wf_stream *stream)
{
    free(WF_CONTAINER(stream, struct queued, stream));
}

void *wf_reply_reserve(struct wf_peer *peer, size_t size)
{
    void *record = wf_reply_is_open(peer) ? wf_link_reserve(peer, size) : NULL;
    struct queued *queued;

    if (record)
        return record;
    queued = peer->error ? NULL : malloc(sizeof *queued + size);
    if (!queued) {
        wf_peer_fail(peer, WEFT_ERR_NOMEM, "out of memory for a reply");
        return NULL;
    }
    *queued = (struct queued){{.pump = pump_record, .free = free_record}, size};
    wf_reply_stream(peer, &queued->stream);
    return queued->record;
}

void wf_reply_stream(struct wf_peer *peer, struct wf_stream *stream)
{
    wf_assert(!peer->error);
    wf_list_append(&peer->out.replies, &stream->link);
    wf_link_attend(peer);
}

static void free_first(struct wf_peer *peer)
{
    struct wf_stream *stream =
        WF_CONTAINER(wf_list_take(&peer->out.replies), struct wf_stream, link);

    stream->free(stream);
}

void wf_replies_pump(struct wf_peer *peer)
{
    struct wf_outgoing *out = &peer->out;
    int result = WEFT_OK;

    if (out->pumping)
        return;
    out->pumping = true;
    /* Replies and our own operations take turns at the credits. */
    out->replies_yield = wf_turn_takers(peer) && !out->replies_yield;
    while (result != WF_AGAIN && !out->replies_yield && !peer->error &&
           !wf_list_empty(&out->replies)) {
        struct wf_stream *stream = WF_CONTAINER(out->replies.next, struct wf_stream, link);

        result = stream->pump(peer, stream);
        if (result == WEFT_OK)
            free_first(peer);
        else if (result == WF_MORE)
            wf_link_send(peer);
    }
    out->pumping = false;
    if (WF_UNLIKELY(peer->error))
        wf_replies_drop(peer);
}

void wf_replies_drop(struct wf_peer *peer)
{
    while (!peer->out.pumping && !wf_list_empty(&peer->out.replies))
        free_first(peer);
}
