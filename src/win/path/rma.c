/* The direct and iovec paths: both layouts are lowered a post at a time, and nothing is copied. */
#include "win/path/paths.h"

#include "win/path/post.h"

/* Bounds what a ping or a flush of something else has to queue behind. */
enum { POST_BYTES_MAX = 2 << 20 };

/* Cuts a list down to its first `bytes`. */
static size_t trim(struct iovec *list, int64_t bytes)
{
    size_t last = 0;

    while ((int64_t)list[last].iov_len < bytes)
        bytes -= (int64_t)list[last++].iov_len;
    list[last].iov_len = (size_t)bytes;
    return last + 1;
}

/* The memory that one post needs registered. Holes of a page or more are left out. */
struct pins {
    struct wf_completion completion;
    struct wf_pending *pending;
    size_t count;
    struct wf_region regions[];
};

static void unpin(struct wf_worker *worker, struct pins *pins)
{
    const struct wf_call call = wf_step_out(worker);

    while (pins->count)
        wf_region_deregister(&pins->regions[--pins->count]);
    free(pins);
    wf_enter(worker, call);
}

static void pinned_post_done(struct wf_completion *completion, int error, const char *cause)
{
    struct pins *pins = WF_CONTAINER(completion, struct pins, completion);
    struct wf_pending *pending = pins->pending;

    unpin(pending->peer->worker, pins);
    wf_pending_post_done(pending, error, cause);
}

static int pin(struct wf_endpoint *endpoint, const struct wf_transfer *transfer, struct pins *pins,
               void **descriptors)
{
    /* Pieces with less than this between them cannot have an unmapped page between them. */
    enum { SMALLEST_PAGE = 4096 };
    const struct iovec *list = transfer->local;

    for (size_t first = 0, next; first < transfer->local_count; first = next) {
        struct wf_region *region = &pins->regions[pins->count];
        uintptr_t low = (uintptr_t)list[first].iov_base, high = low + list[first].iov_len;
        int error;

        for (next = first + 1;
             next < transfer->local_count && (uintptr_t)list[next].iov_base - high < SMALLEST_PAGE;
             next++)
            high = (uintptr_t)list[next].iov_base + list[next].iov_len;
        *region = (struct wf_region){.base = list[first].iov_base, .size = high - low};
        error = wf_region_register(region, endpoint,
                                   transfer->read ? WF_ACCESS_RESULT : WF_ACCESS_SOURCE);
        if (error)
            return error == WEFT_ERR_BUFFER ? error : WF_UNREGISTERED;
        pins->count++;
        for (size_t i = first; i < next; i++)
            descriptors[i] = wf_region_key(region, endpoint)->descriptor;
    }
    return WEFT_OK;
}

static int post_pinned(struct wf_access *access, struct wf_transfer transfer)
{
    struct wf_worker *worker = access->peer->worker;
    struct pins *pins = malloc(sizeof *pins + transfer.local_count * sizeof *pins->regions);
    void *descriptors[WF_IOV_MAX];
    struct wf_call call;
    int result;

    if (!pins)
        return WF_UNREGISTERED;
    *pins = (struct pins){{.done = pinned_post_done}, access->pending, 0};
    transfer.descriptors = descriptors;
    transfer.completion = &pins->completion;
    call = wf_step_out(worker);
    result = pin(worker->rma_port->endpoint, &transfer, pins, descriptors);
    wf_enter(worker, call);
    if (result || (result = wf_post_transfer(access, &transfer)))
        unpin(worker, pins);
    return result;
}

int wf_path_rma(struct wf_access *access)
{
    const struct wf_traits *traits = wf_traits_of(access);
    const struct wf_view target = wf_reached_view(access);
    const int64_t total = access->span.bytes;
    struct iovec local[WF_IOV_MAX], remote[WF_IOV_MAX];
    struct wf_transfer transfer = {
        .key = access->reach.key, .local = local, .remote = remote, .read = access->verb == WF_GET};
    int result = wf_post_begin(access);

    for (int64_t position = 0, bytes; !result && position < total; position += bytes) {
        bytes = wf_min(total - position, wf_min(traits->transfer_max, POST_BYTES_MAX));
        wf_lower(&target, position, bytes, remote, traits->remote_entries, &bytes);
        transfer.local_count =
            wf_lower(wf_local_view(access), position, bytes, local, traits->local_entries, &bytes);
        transfer.remote_count = trim(remote, bytes);
        transfer.last = position + bytes == total;
        transfer.completion = &access->pending->completion;
        transfer.copied = false;
        result = traits->registers_local && bytes > WF_SHORT_MAX
                     ? post_pinned(access, transfer)
                     : wf_post_transfer(access, &transfer);
        if (result == WF_UNREGISTERED)
            return wf_path_bounce(access, position, false);
        access->pending->borrows |= !transfer.copied;
        if (!result && !transfer.last && wf_turn_takers(access->peer) > 1)
            result = wf_turn_pass(access->peer);
    }
    return result;
}
