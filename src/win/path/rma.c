/* The direct and iovec paths: both layouts are lowered a post at a time, and nothing is copied. */
#include "win/path/paths.h"

#include "win/path/estimate.h"
#include "win/path/post.h"

/*
 * Memory that stays registered until its posts are over. Nothing is kept beyond that: only
 * libfabric's cache, which makes the next registration a lookup, hears of munmap.
 */
struct pins {
    struct wf_completion completion;
    struct wf_pending *pending;
    unsigned holds; /* the issuer's, and one for each post */
    size_t count;
    struct wf_region regions[];
};

static void pins_release(struct pins *pins)
{
    struct wf_worker *worker = pins->pending->peer->worker;
    struct wf_call call;

    if (--pins->holds)
        return;
    call = wf_step_out(worker);
    while (pins->count)
        wf_region_deregister(&pins->regions[--pins->count]);
    free(pins);
    wf_enter(worker, call);
}

static void pinned_post_done(struct wf_completion *completion, int error, const char *cause)
{
    struct pins *pins = WF_CONTAINER(completion, struct pins, completion);
    struct wf_pending *pending = pins->pending;

    pins_release(pins);
    wf_pending_post_done(pending, error, cause);
}

static int register_list(const struct wf_access *access, const struct iovec *list, size_t count,
                         struct pins *pins, void **descriptors)
{
    /* Pieces with less than this between them cannot have an unmapped page between them. */
    enum { SMALLEST_PAGE = 4096 };
    struct wf_endpoint *endpoint = wf_fabric_of(access->win->context);

    for (size_t first = 0, next; first < count; first = next) {
        struct wf_region *region = &pins->regions[pins->count];
        uintptr_t low = (uintptr_t)list[first].iov_base, high = low + list[first].iov_len;
        int error;

        for (next = first + 1;
             next < count && (uintptr_t)list[next].iov_base - high < SMALLEST_PAGE; next++)
            high = (uintptr_t)list[next].iov_base + list[next].iov_len;
        *region = (struct wf_region){.base = list[first].iov_base, .size = high - low};
        error = wf_region_register(region, endpoint,
                                   access->verb == WF_GET ? WF_ACCESS_RESULT : WF_ACCESS_SOURCE);
        if (error)
            return error == WEFT_ERR_BUFFER ? error : WF_UNREGISTERED;
        pins->count++;
        for (size_t i = first; i < next; i++)
            descriptors[i] = region->key.descriptor;
    }
    return WEFT_OK;
}

/* Sets a descriptor for each entry. The caller has one hold on the pins. */
static int pin(struct wf_access *access, const struct iovec *list, size_t count, void **descriptors,
               struct pins **pinned)
{
    struct wf_worker *worker = access->peer->worker;
    struct pins *pins = malloc(sizeof *pins + count * sizeof *pins->regions);
    struct wf_call call;
    int result;

    if (!pins)
        return WF_UNREGISTERED;
    *pins = (struct pins){{.done = pinned_post_done, .whole = &access->pending->completion},
                          access->pending,
                          .holds = 1};
    call = wf_step_out(worker);
    result = register_list(access, list, count, pins, descriptors);
    wf_enter(worker, call);
    if (result)
        pins_release(pins);
    else
        *pinned = pins;
    return result;
}

/* The one range that is worth registering for all of a part; empty if there is none. */
static struct iovec range_to_pin(const struct wf_access *access, struct wf_part part)
{
    const struct wf_view *local = wf_local_view(access);
    const struct wf_outline outline = wf_outline_of(local->type, local->count);
    const int64_t total = part.end - part.position;
    struct iovec range;
    struct wf_span span;
    int64_t bytes;

    wf_lower(local, part.position, total, &range, 1, &bytes);
    if (bytes == total)
        return range;
    if (!wf_registers_span(total, &outline) || wf_type_span(local->type, local->count, &span))
        return (struct iovec){0};
    return (struct iovec){wf_at(local->base, span.low), (size_t)outline.span};
}

/* How one part's posts come by their descriptors. */
struct pinning {
    struct wf_part part;
    enum { UNTRIED, ONCE, EACH_POST } how;
    struct pins *pins; /* null if the window's own registration serves */
    void *descriptors[WF_IOV_MAX];
};

/* A range with an unmapped hole, or too large to pin, is left to each post. */
static void pin_once(struct wf_access *access, struct pinning *pinning)
{
    void *const *of_window = wf_window_descriptor(access);
    const struct iovec range = range_to_pin(access, pinning->part);
    void *descriptor = of_window ? *of_window : NULL;

    pinning->how =
        of_window || (range.iov_len && !pin(access, &range, 1, &descriptor, &pinning->pins))
            ? ONCE
            : EACH_POST;
    for (size_t i = 0; i < WF_IOV_MAX; i++)
        pinning->descriptors[i] = descriptor;
}

static int post_pinned(struct wf_access *access, struct wf_transfer transfer,
                       struct pinning *pinning)
{
    struct pins *pins;
    int result;

    if (pinning->how == UNTRIED)
        pin_once(access, pinning);
    pins = pinning->pins;
    if (pinning->how == EACH_POST) {
        transfer.more = false;
        result = pin(access, transfer.local, transfer.local_count, pinning->descriptors, &pins);
        if (result)
            return result;
    }
    transfer.descriptors = pinning->descriptors;
    if (pins)
        transfer.completion = &pins->completion;
    result = wf_post_transfer(access, &transfer);
    if (pins)
        pins->holds += !result;
    if (pins != pinning->pins)
        pins_release(pins);
    return result;
}

/* Cuts a list down to its first `bytes`. */
static size_t trim(struct iovec *list, int64_t bytes)
{
    size_t last = 0;

    while ((int64_t)list[last].iov_len < bytes)
        bytes -= (int64_t)list[last++].iov_len;
    list[last].iov_len = (size_t)bytes;
    return last + 1;
}

int wf_path_rma(struct wf_access *access, struct wf_part part)
{
    const struct wf_traits *traits = wf_traits_of(access);
    const struct wf_view target = wf_reached_view(access);
    struct iovec local[WF_IOV_MAX], remote[WF_IOV_MAX];
    struct wf_transfer transfer = {
        .key = access->reach.key, .local = local, .remote = remote, .read = access->verb == WF_GET};
    struct pinning pinning;
    int result;

    /* Staging memory is freed even if the peer fails, so a post must never refer to it. */
    if (WF_UNLIKELY(access->staged))
        return wf_path_bounce(access, part, false);
    result = wf_post_begin(access);
    pinning.part = part;
    pinning.how = UNTRIED;
    pinning.pins = NULL;
    while (!result && part.position < part.end) {
        int64_t bytes = wf_post_bytes(part.end - part.position, transfer.read, traits,
                                      &access->win->hints.costs);

        wf_lower(&target, part.position, bytes, remote, traits->remote_entries, &bytes);
        transfer.local_count = wf_lower(wf_local_view(access), part.position, bytes, local,
                                        traits->local_entries, &bytes);
        transfer.remote_count = trim(remote, bytes);
        transfer.last = part.position + bytes == part.end;
        transfer.more = !transfer.last && wf_turn_takers(access->peer) == 1;
        transfer.completion = &access->pending->completion;
        transfer.copied = false;
        result = traits->registers_local && bytes > WF_SHORT_MAX
                     ? post_pinned(access, transfer, &pinning)
                     : wf_post_transfer(access, &transfer);
        if (result)
            break;
        access->pending->borrows |= !transfer.copied;
        part.position += bytes;
        if (!transfer.last && !transfer.more)
            result = wf_turn_pass(access->peer);
    }
    if (pinning.pins)
        pins_release(pinning.pins);
    return result == WF_UNREGISTERED ? wf_path_bounce(access, part, false) : result;
}
