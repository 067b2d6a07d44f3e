/* The bounce path: the origin packs or unpacks one registered buffer while others are on the wire.
 */
#include "win/path/paths.h"

#include "win/path/post.h"

/* For one peer, so that one that is silent cannot keep the whole pool. */
enum { MOST_STAGES = 8 };

/* It lives at the start of its buffer, where a message has its headers. */
struct stage {
    struct wf_completion completion;
    struct wf_pending *pending;
    struct wf_buffer *buffer;
    unsigned holds; /* the issuer's, and one for each post */
    bool failed;
    int64_t position, bytes;
    struct wf_view sparse; /* if it has a type, the buffer holds the target's span in this layout */
};

_Static_assert(sizeof(struct stage) <= WF_MESSAGE_OVERHEAD, "a stage fits before its data");

static char *stage_data(struct stage *stage)
{
    return (char *)stage + WF_MESSAGE_OVERHEAD;
}

static void unpack(struct stage *stage)
{
    const struct wf_pending *pending = stage->pending;
    const struct wf_call call = wf_step_out(pending->peer->worker);

    if (stage->sparse.type)
        wf_copy(&pending->result, &stage->sparse, 0, pending->result_bytes);
    else
        wf_unpack(&pending->result, stage->position, stage_data(stage), stage->bytes);
    wf_enter(pending->peer->worker, call);
}

static void stage_release(struct stage *stage, int error)
{
    struct wf_peer *peer = stage->pending->peer;

    stage->failed |= error;
    if (--stage->holds)
        return;
    /* After a failure the caller has its buffer back. */
    if (stage->pending->result.type && !stage->failed && !peer->error)
        unpack(stage);
    weft_type_free((weft_type *)stage->sparse.type);
    wf_buffer_return(peer->worker->rma_port, stage->buffer);
}

static void post_done(struct wf_completion *completion, int error, const char *cause)
{
    struct stage *stage = WF_CONTAINER(completion, struct stage, completion);
    struct wf_pending *pending = stage->pending;

    stage_release(stage, error);
    wf_pending_post_done(pending, error, cause);
}

static int stage_begin(struct wf_access *access, int64_t position, int64_t bytes,
                       struct stage **stage)
{
    struct wf_peer *peer = access->peer;
    unsigned *stages = &wf_partner_of(peer)->stages;
    struct wf_wait wait = {0};
    struct wf_buffer *buffer;

    while (*stages >= MOST_STAGES || !(buffer = wf_buffer_take(peer->worker->rma_port, stages))) {
        if (peer->error)
            return wf_peer_error(peer);
        if (wf_wait_turn(peer->worker, &wait))
            wf_wait_check(&wait, peer);
    }
    *stage = (struct stage *)(void *)buffer->data;
    **stage = (struct stage){.completion.done = post_done,
                             .pending = access->pending,
                             .buffer = buffer,
                             .holds = 1,
                             .position = position,
                             .bytes = bytes};
    return WEFT_OK;
}

/* Posts the stage's bytes from or to `target`, and gives up the issuer's hold. */
static int stage_post(struct wf_access *access, struct stage *stage, const struct wf_view *target,
                      bool last)
{
    struct iovec local, remote[WF_IOV_MAX];
    struct wf_transfer transfer = {.key = access->reach.key,
                                   .local = &local,
                                   .local_count = 1,
                                   .remote = remote,
                                   .descriptors = &stage->buffer->descriptor,
                                   .completion = &stage->completion,
                                   .read = access->verb == WF_GET};
    int error = WEFT_OK;

    for (int64_t done = 0, bytes; !error && done < stage->bytes; done += bytes) {
        transfer.remote_count = wf_lower(target, stage->position + done, stage->bytes - done,
                                         remote, wf_traits_of(access)->remote_entries, &bytes);
        local = (struct iovec){stage_data(stage) + done, (size_t)bytes};
        transfer.last = last && done + bytes == stage->bytes;
        error = wf_post_transfer(access, &transfer);
        stage->holds += !error;
    }
    stage_release(stage, error);
    return error;
}

static int read_with_holes(struct wf_access *access, const struct wf_view *target)
{
    const struct wf_span *span = &access->span;
    const struct wf_view whole = {wf_at(target->base, span->low), span->high - span->low,
                                  WEFT_BYTE};
    struct stage *stage;
    int error = stage_begin(access, 0, whole.count, &stage);

    if (error)
        return error;
    stage->sparse = (struct wf_view){wf_at(stage_data(stage), -span->low), target->count,
                                     weft_type_retain((weft_type *)target->type)};
    return stage_post(access, stage, &whole, true);
}

int wf_path_bounce(struct wf_access *access, int64_t position, bool read_holes)
{
    const struct wf_view target = wf_reached_view(access);
    const int64_t total = access->span.bytes;
    const int64_t size = wf_stage_size(total - position, access->win->hints.costs.chunk, 1);
    int error = access->pending ? WEFT_OK : wf_post_begin(access);

    access->path = WF_PATH_BOUNCE;
    if (!error && access->verb == WF_GET)
        wf_pending_set_result(access->pending, &access->result, total);
    if (!error && read_holes)
        return read_with_holes(access, &target);
    for (; !error && position < total; position += size) {
        int64_t bytes = wf_min(size, total - position);
        struct stage *stage;

        if ((error = stage_begin(access, position, bytes, &stage)))
            break;
        if (access->verb == WF_PUT) {
            const struct wf_call call = wf_step_out(access->peer->worker);

            wf_pack(&access->source, position, stage_data(stage), bytes);
            wf_enter(access->peer->worker, call);
        }
        error = stage_post(access, stage, &target, position + bytes == total);
        /* Buffers that come back now are reused while they are still in the cache. */
        if (!error && position + bytes < total)
            error = wf_path_pause(access->peer);
    }
    return error;
}
