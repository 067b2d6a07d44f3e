/* The bounce path: the origin packs or unpacks one registered buffer while others are on the wire.
 */
#include "win/path/paths.h"

#include "win/path/post.h"

/* For one peer, so that one that is silent cannot keep the whole pool. */
enum { MOST_FRAGMENTS = 8 };

/* It lives at the start of its buffer, where a message has its headers. */
struct fragment {
    struct wf_completion completion;
    struct wf_pending *pending;
    struct wf_buffer *buffer;
    unsigned holds; /* the issuer's, and one for each post */
    bool failed;
    int64_t position, bytes;
    struct wf_view sparse; /* if it has a type, the buffer holds those bytes in this layout */
};

_Static_assert(sizeof(struct fragment) <= WF_MESSAGE_OVERHEAD, "a fragment fits before its data");

static char *fragment_data(struct fragment *fragment)
{
    return (char *)fragment + WF_MESSAGE_OVERHEAD;
}

static void unpack(struct fragment *fragment)
{
    const struct wf_pending *pending = fragment->pending;
    const struct wf_call call = wf_step_out(pending->peer->worker);

    if (fragment->sparse.type)
        wf_copy(&pending->result, &fragment->sparse, fragment->position, fragment->bytes);
    else
        wf_unpack(&pending->result, fragment->position, fragment_data(fragment), fragment->bytes);
    wf_enter(pending->peer->worker, call);
}

static void fragment_release(struct fragment *fragment, int error)
{
    struct wf_peer *peer = fragment->pending->peer;

    fragment->failed |= error;
    if (--fragment->holds)
        return;
    /* After a failure the caller has its buffer back. */
    if (fragment->pending->result.type && !fragment->failed && !peer->error) {
        wf_partner_of(peer)->operations.unpackers++;
        unpack(fragment);
        wf_partner_of(peer)->operations.unpackers--;
    }
    weft_type_free((weft_type *)fragment->sparse.type);
    wf_buffer_return(peer->worker->rma_port, fragment->buffer);
}

static void post_done(struct wf_completion *completion, int error, const char *cause)
{
    struct fragment *fragment = WF_CONTAINER(completion, struct fragment, completion);
    struct wf_pending *pending = fragment->pending;

    fragment_release(fragment, error);
    wf_pending_post_done(pending, error, cause);
}

/* Null if the peer has failed. */
static struct fragment *fragment_begin(struct wf_access *access, struct wf_part part)
{
    struct wf_peer *peer = access->peer;
    unsigned *fragments = &wf_partner_of(peer)->fragments;
    struct wf_wait wait = {0};
    struct wf_buffer *buffer;
    struct fragment *fragment;

    while (*fragments >= MOST_FRAGMENTS ||
           !(buffer = wf_buffer_take(peer->worker->rma_port, fragments))) {
        if (peer->error)
            return NULL;
        if (wf_wait_turn(peer->worker, &wait))
            wf_wait_check(&wait, peer);
    }
    fragment = (struct fragment *)(void *)buffer->data;
    *fragment = (struct fragment){.completion.done = post_done,
                                  .pending = access->pending,
                                  .buffer = buffer,
                                  .holds = 1,
                                  .position = part.position,
                                  .bytes = part.end - part.position};
    return fragment;
}

/* Fills or empties the buffer with a part of `target`, and gives up the issuer's hold. */
static int fragment_post(struct wf_access *access, struct fragment *fragment,
                         const struct wf_view *target, struct wf_part part, bool last)
{
    struct iovec local, remote[WF_IOV_MAX];
    struct wf_transfer transfer = {.key = access->reach.key,
                                   .local = &local,
                                   .local_count = 1,
                                   .remote = remote,
                                   .descriptors = &fragment->buffer->descriptor,
                                   .completion = &fragment->completion,
                                   .read = access->verb == WF_GET};
    int error = WEFT_OK;

    for (int64_t position = part.position, bytes; !error && position < part.end;
         position += bytes) {
        transfer.remote_count = wf_lower(target, position, part.end - position, remote,
                                         wf_traits_of(access)->remote_entries, &bytes);
        local = (struct iovec){fragment_data(fragment) + (position - part.position), (size_t)bytes};
        transfer.more = position + bytes < part.end;
        transfer.last = last && !transfer.more;
        error = wf_post_transfer(access, &transfer);
        fragment->holds += !error;
    }
    fragment_release(fragment, error);
    return error;
}

static int move_packed(struct wf_access *access, struct wf_part part, bool last)
{
    const struct wf_view target = wf_reached_view(access);
    struct fragment *fragment = fragment_begin(access, part);

    if (!fragment)
        return wf_peer_error(access->peer);
    if (access->verb == WF_PUT) {
        const struct wf_call call = wf_step_out(access->peer->worker);

        wf_pack(&access->source, fragment->position, fragment_data(fragment), fragment->bytes);
        wf_enter(access->peer->worker, call);
    }
    return fragment_post(access, fragment, &target, part, last);
}

/* Of the target's byte at a packed position, from the target's base. */
static int64_t offset_at(const struct wf_access *access, int64_t position)
{
    const struct wf_view target = {NULL, access->remote.count, access->remote.type};
    struct iovec byte;

    wf_lower(&target, position, 1, &byte, 1, &(int64_t){0});
    return (intptr_t)byte.iov_base;
}

/*
 * Shortens a part until its range at the target fits a chunk, and returns that range. No byte lies
 * more than `backtrack` below an earlier one, so the part's first and last bound all of them.
 */
static struct wf_span fit_range(const struct wf_access *access, struct wf_part *part)
{
    const struct wf_span *span = &access->span;
    const int64_t chunk = access->win->hints.costs.chunk;
    const int64_t backtrack =
        wf_outline_of(access->remote.type, access->remote.count).texture.backtrack;
    const int64_t low = wf_max(offset_at(access, part->position) - backtrack, span->low);
    int64_t fits = part->position, beyond = part->end + 1, high = low;

    for (int64_t end = part->end; end > fits; end = fits + (beyond - fits) / 2) {
        const int64_t reach = wf_min(offset_at(access, end - 1) + 1 + backtrack, span->high);

        *(reach - low <= chunk ? &fits : &beyond) = end;
        high = fits == end ? reach : high;
    }
    part->end = fits;
    return (struct wf_span){high - low, low, high};
}

/* Reads as much from the start of `part` as one buffer holds, and cuts `part` down to that. */
static int read_with_holes(struct wf_access *access, struct wf_part *part)
{
    const struct wf_view target = wf_reached_view(access);
    const struct wf_span range = fit_range(access, part);
    const struct wf_view whole = {wf_at(target.base, range.low), range.bytes, WEFT_BYTE};
    struct fragment *fragment;

    /* Only if another thread has made the chunk smaller since the plan was made. */
    if (WF_UNLIKELY(!range.bytes)) {
        part->end++;
        return move_packed(access, *part, true);
    }
    if (!(fragment = fragment_begin(access, *part)))
        return wf_peer_error(access->peer);
    fragment->sparse = (struct wf_view){wf_at(fragment_data(fragment), -range.low), target.count,
                                        weft_type_retain((weft_type *)target.type)};
    return fragment_post(access, fragment, &whole, (struct wf_part){0, range.bytes}, true);
}

int wf_path_bounce(struct wf_access *access, struct wf_part part, bool read_holes)
{
    const int64_t room = wf_traits_of(access)->chunk_max;
    const int64_t size = wf_fabric_fragment_size(access, part.end - part.position, room, 1);
    int error = wf_post_begin(access);

    access->path = WF_PATH_BOUNCE;
    if (!error && access->verb == WF_GET && !access->pending->result.type)
        wf_pending_set_result(access->pending, &access->result, access->span.bytes);
    while (!error && part.position < part.end) {
        struct wf_part next = part;

        if (read_holes) {
            error = read_with_holes(access, &next);
        } else {
            next.end = part.position + wf_next_fragment(part.end - part.position, size, room);
            error = move_packed(access, next, next.end == part.end);
        }
        part.position = next.end;
        /* Buffers that come back now are reused while they are still in the cache. */
        if (!error && part.position < part.end)
            error = wf_path_pause(access->peer);
    }
    return error;
}
