#include "win/dynamic.h"

#include "win/link/pending.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

struct region {
    int rank;
    uintptr_t low, high;
    bool keyed;
    struct wf_exposure exposure;
    struct wf_ranks askers; /* of this rank's own */
};

struct wf_regions {
    void *tree; /* this rank's, and those learnt from others */
    struct region *latest;
    int64_t empty; /* attached with size 0; they overlap nothing */
};

/* Regions that overlap count as equal. */
static int compare(const void *left, const void *right)
{
    const struct region *a = left, *b = right;

    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->high <= b->low ? -1 : b->high <= a->low;
}

static struct region *find(weft_win *win, int rank, uintptr_t low, uintptr_t high)
{
    struct wf_regions *regions = win->regions;
    const struct region key = {.rank = rank, .low = low, .high = high};
    struct region **node;

    if (!regions)
        return NULL;
    if (regions->latest && compare(&key, regions->latest) == 0)
        return regions->latest;
    node = tfind(&key, &regions->tree, compare);
    return node ? regions->latest = *node : NULL;
}

static int prepare(weft_win *win)
{
    if (!win->regions && !(win->regions = calloc(1, sizeof *win->regions)))
        return wf_fail_memory("a window's regions");
    return WEFT_OK;
}

static int insert(weft_win *win, const struct region *model, struct region **region)
{
    int error = prepare(win);

    if (error)
        return error;
    *region = malloc(sizeof **region);
    if (*region)
        **region = *model;
    if (*region && tsearch(*region, &win->regions->tree, compare))
        return WEFT_OK;
    free(*region);
    return wf_fail_memory("a region");
}

static void unlink_region(weft_win *win, struct region *region)
{
    tdelete(region, &win->regions->tree, compare);
    win->regions->latest = NULL;
}

static void destroy(void *node)
{
    struct region *region = node;

    wf_ofi_withdraw(&region->exposure);
    free(region->askers.at);
    free(region);
}

void wf_regions_drop(weft_win *win)
{
    if (win->regions)
        tdestroy(win->regions->tree, destroy);
    free(win->regions);
}

static struct wf_region_record describe(const weft_win *win, enum wf_record_kind kind,
                                        uintptr_t low, uintptr_t high, int64_t cookie)
{
    return (struct wf_region_record){.record = {.kind = (uint8_t)kind, .id = win->id},
                                     .base = (int64_t)low,
                                     .size = (int64_t)(high - low),
                                     .rank = win->rank,
                                     .cookie = cookie};
}

/* Behind the replies, so that a FORGET cannot overtake the REGION that it takes back. */
static int ask(weft_win *win, int rank, enum wf_record_kind kind, uintptr_t low, uintptr_t high,
               struct wf_pending **pending)
{
    struct wf_peer *peer = wf_peer_of(win, rank);
    struct wf_region_record *message;
    int error = wf_pending_begin(peer, true, pending);

    if (error)
        return error;
    message = wf_reply_reserve(peer, sizeof *message);
    if (message) {
        *message = describe(win, kind, low, high, (*pending)->serial);
        wf_pending_expect_reply(*pending);
    }
    return WEFT_OK;
}

static int find_or_ask(weft_win *win, int rank, uintptr_t address, struct region **region)
{
    struct wf_pending *pending;
    int error;

    *region = find(win, rank, address, address + 1);
    if (!*region && rank != win->rank) {
        if ((error = ask(win, rank, WF_RECORD_LOOKUP, address, address + 1, &pending)) ||
            (error = wf_pending_finish(pending)))
            return error;
        *region = find(win, rank, address, address + 1);
    }
    if (!*region)
        return wf_fail(WEFT_ERR_RANGE, "rank %d has attached no memory at address 0x%" PRIxPTR,
                       rank, address);
    return WEFT_OK;
}

static int cover_run(weft_win *win, int rank, const struct iovec *run)
{
    uintptr_t address = (uintptr_t)run->iov_base, end = address + run->iov_len;

    for (struct region *region; address < end; address = region->high) {
        int error = find_or_ask(win, rank, address, &region);

        if (error)
            return error;
    }
    return WEFT_OK;
}

int wf_regions_cover(weft_win *win, int rank, const struct wf_view *view,
                     const struct wf_span *span, int64_t position, int64_t bytes,
                     struct wf_reach *reach)
{
    uintptr_t low = (uintptr_t)wf_at(view->base, span->low);
    struct region *region;
    int error = find_or_ask(win, rank, low, &region);
    bool whole = !error && (uintptr_t)wf_at(view->base, span->high) <= region->high;

    if (reach && whole)
        *reach = (struct wf_reach){region->keyed, region->exposure.address - region->low,
                                   region->exposure.key};
    for (int64_t covered; !error && !whole && bytes; position += covered, bytes -= covered) {
        struct iovec runs[64];
        size_t count = wf_lower(view, position, bytes, runs, WF_COUNT(runs), &covered);

        for (size_t i = 0; i < count && !error; i++)
            error = cover_run(win, rank, &runs[i]);
    }
    return error;
}

bool wf_regions_known(weft_win *win, int rank, uintptr_t low, uintptr_t high)
{
    const struct region *region = find(win, rank, low, high);

    return region && region->low <= low && high <= region->high;
}

static int answer(struct wf_peer *peer, weft_win *win, int asker, struct region *region)
{
    struct wf_region_record *message;
    int error = wf_ranks_add(&region->askers, asker);

    if (error)
        return error;
    message = wf_reply_reserve(peer, sizeof *message);
    if (!message)
        return wf_peer_error(peer);
    *message = describe(win, WF_RECORD_REGION, region->low, region->high, 0);
    message->address = region->exposure.address;
    message->key = region->exposure.key;
    message->has_key = region->keyed;
    return WEFT_OK;
}

int wf_regions_serve(struct wf_peer *peer, weft_win *win, const struct wf_region_record *message)
{
    const struct region told = {.rank = message->rank,
                                .low = (uintptr_t)message->base,
                                .high = (uintptr_t)message->base + (uintptr_t)message->size,
                                .keyed = message->has_key,
                                .exposure = {NULL, message->address, message->key}};
    struct region *region;
    int error = WEFT_OK;

    if (win->flavor != WF_FLAVOR_DYNAMIC || told.rank < 0 || told.rank >= win->ranks ||
        told.rank == win->rank || wf_peer_of(win, told.rank) != peer || told.high <= told.low)
        return wf_fail(WEFT_ERR_PEER, "it sent a message about a region that cannot exist");
    if (message->record.kind == WF_RECORD_LOOKUP) {
        if ((region = find(win, win->rank, told.low, told.low + 1)))
            error = answer(peer, win, told.rank, region);
    } else {
        while ((region = find(win, told.rank, told.low, told.high))) {
            unlink_region(win, region);
            destroy(region);
        }
        if (message->record.kind == WF_RECORD_REGION)
            return insert(win, &told, &region);
    }
    return error || wf_reply(peer, message->cookie, 0, 0) ? error : wf_peer_error(peer);
}

static int check_dynamic(const weft_win *win)
{
    if (win && win->flavor != WF_FLAVOR_DYNAMIC)
        return wf_fail(WEFT_ERR_FLAVOR, "only a dynamic window has regions to attach and detach");
    return wf_check_window(win);
}

static int attach(weft_win *win, void *base, int64_t size)
{
    const struct region model = {
        .rank = win->rank, .low = (uintptr_t)base, .high = (uintptr_t)base + (uintptr_t)size};
    struct region *region = find(win, win->rank, model.low, model.high);
    int error;

    if (!size) {
        if (!(error = prepare(win)))
            win->regions->empty++;
        return error;
    }
    if (region)
        return wf_fail(WEFT_ERR_ATTACH,
                       "the %" PRId64 " bytes at %p overlap the region attached at 0x%" PRIxPTR,
                       size, base, region->low);
    if ((error = insert(win, &model, &region)))
        return error;
    wf_window_expose(win, base, size, &region->exposure);
    region->keyed = region->exposure.registration;
    return WEFT_OK;
}

int weft_win_attach(weft_win *win, void *base, int64_t size)
{
    int error = check_dynamic(win);

    if (error)
        return error;
    if (size < 0 || (uintptr_t)base > (uintptr_t)(INT64_MAX - size))
        return wf_fail(WEFT_ERR_SIZE, "a region at %p cannot have size %" PRId64, base, size);
    wf_enter();
    error = attach(win, base, size);
    wf_leave();
    return error;
}

/* Ranks that have died need not forget. */
static int retract(weft_win *win, const struct region *region)
{
    struct wf_pending *asked[64];
    int error = WEFT_OK;

    for (int next = 0; next < region->askers.count;) {
        size_t count = 0;

        for (; next < region->askers.count && count < WF_COUNT(asked); next++) {
            int result = ask(win, region->askers.at[next], WF_RECORD_FORGET, region->low,
                             region->high, &asked[count]);

            count += !result;
            error = result == WEFT_ERR_NOMEM ? result : error;
        }
        while (count)
            wf_pending_finish(asked[--count]);
    }
    return error;
}

int weft_win_detach(weft_win *win, const void *base)
{
    struct region *region;
    int error = check_dynamic(win);

    if (error)
        return error;
    wf_enter();
    region = find(win, win->rank, (uintptr_t)base, (uintptr_t)base + 1);
    if (region && region->low == (uintptr_t)base) {
        unlink_region(win, region);
        error = retract(win, region);
        destroy(region);
    } else if (win->regions && win->regions->empty) {
        win->regions->empty--;
    } else {
        error = wf_fail(WEFT_ERR_ATTACH, "no region is attached at %p", base);
    }
    wf_leave();
    return error;
}
