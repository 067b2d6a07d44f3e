/*
 * The transfer calls. Each first tries an inline path for a correct, contiguous operation on a
 * target that is open; anything else, every error included, goes the general way.
 */
#include "win/issue.h"
#include "win/sync/sync.h"
#include "win/update.h"

#include <string.h>

#define VIEW(base, count, type) ((struct wf_view){(char *)(base), count, type})

/* Where a flat operation lands. */
struct spot {
    const struct wf_target *target;
    uint32_t state;
    uint64_t offset, bytes;
};

WF_INLINE bool find_spot(const weft_win *win, unsigned fast_ranks, const void *buffer,
                         int64_t origin_count, const weft_type *origin_type, int rank, int64_t disp,
                         int64_t target_count, const weft_type *target_type, struct spot *spot)
{
    int64_t bytes, other, offset;

    if (WF_UNLIKELY(
            (unsigned)rank >= fast_ranks || !buffer || !target_type ||
            __builtin_mul_overflow(wf_facts(target_type)->flat_size, target_count, &bytes) ||
            bytes <= 0))
        return false;
    if (WF_UNLIKELY(origin_type != target_type || origin_count != target_count) &&
        (!origin_type ||
         __builtin_mul_overflow(wf_facts(origin_type)->flat_size, origin_count, &other) ||
         other != bytes))
        return false;
    spot->target = &win->targets[rank];
    if (WF_UNLIKELY(__builtin_mul_overflow(disp, (int64_t)spot->target->unit, &offset) ||
                    offset < 0 || offset > spot->target->size - bytes))
        return false;
    spot->offset = (uint64_t)offset;
    spot->bytes = (uint64_t)bytes;
    spot->state = wf_state_in_epoch(win, spot->target);
    return true;
}

WF_INLINE bool is_mapped(const struct spot *spot)
{
    return (spot->state & (WF_OPEN | WF_MAPPED)) == (WF_OPEN | WF_MAPPED);
}

WF_INLINE char *address(const struct spot *spot)
{
    return wf_at(spot->target->base, (int64_t)spot->offset);
}

static WF_NOINLINE int move_any(void *to, const void *from, size_t bytes)
{
    memmove(to, from, bytes);
    return WEFT_OK;
}

WF_INLINE int move(void *to, const void *from, size_t bytes)
{
    if (WF_LIKELY(bytes == 8))
        memmove(to, from, 8);
    else if (bytes == 4)
        memmove(to, from, 4);
    else
        return move_any(to, from, bytes);
    return WEFT_OK;
}

/* Adds a short record to the open message. Returns false if that would mean waiting. */
WF_INLINE bool batch(weft_win *win, int rank, const struct spot *spot, struct wf_record record,
                     const void *origin)
{
    struct wf_peer *peer = wf_peer_slot(spot->state >> WF_STATE_BITS);
    struct wf_short *message = NULL;

    if (!wf_try_enter())
        return false;
    if (WF_LIKELY(peer->contact) && !wf_mark_dirty(win, rank))
        message = wf_link_reserve(peer, sizeof *message + spot->bytes);
    if (WF_LIKELY(message)) {
        record.length = (uint32_t)spot->bytes;
        record.id = win->id;
        *message = (struct wf_short){record, (int64_t)spot->offset};
        move(message + 1, origin, spot->bytes);
        peer->written = peer->opened;
    }
    wf_leave();
    return message;
}

WF_INLINE bool may_batch(const weft_win *win, const struct spot *spot)
{
    return (int64_t)spot->bytes <= atomic_load_explicit(&win->batch_max, memory_order_relaxed);
}

/* Null unless the inline path may combine elements of these two types by `op`. */
WF_INLINE wf_reduce_fn *find_reducer(const weft_type *origin, const weft_type *target,
                                     enum weft_op op, const struct spot *spot)
{
    unsigned basic = wf_facts(target)->basic;

    if ((unsigned)op >= WF_OP_COUNT || wf_facts(origin)->basic != basic ||
        spot->bytes > WF_UPDATE_CHUNK)
        return NULL;
    return wf_reducer(op, basic);
}

static int issue_with_request(struct wf_access *access, int64_t disp, weft_request **request)
{
    if (!request)
        return wf_fail(WEFT_ERR_ARG, "the place for the request is null");
    *request = NULL;
    access->request = request;
    return wf_issue(access, disp);
}

#define ACCESS(what, ...)                                                                          \
    (&(struct wf_access){.win = win,                                                               \
                         .rank = rank,                                                             \
                         .verb = (what),                                                           \
                         .remote = VIEW(NULL, target_count, target_type),                          \
                         __VA_ARGS__})
#define ORIGIN VIEW(origin, origin_count, origin_type)
#define FIND_SPOT(ranks, buffer)                                                                   \
    (WF_LIKELY(win) && find_spot(win, win->ranks, buffer, origin_count, origin_type, rank, disp,   \
                                 target_count, target_type, &spot))

static WF_NOINLINE int put_generally(weft_win *win, const void *origin, int64_t origin_count,
                                     const weft_type *origin_type, int rank, int64_t disp,
                                     int64_t target_count, const weft_type *target_type)
{
    return wf_issue(ACCESS(WF_PUT, .source = ORIGIN), disp);
}

/* Apart from weft_put(), which then needs no stack frame. */
static WF_NOINLINE int put_far(weft_win *win, const void *origin, int rank, uint64_t offset,
                               uint64_t bytes, int64_t disp)
{
    const struct spot spot = {NULL, wf_state(&win->targets[rank]), offset, bytes};

    if (batch(win, rank, &spot, (struct wf_record){.kind = WF_RECORD_SHORT_STORE}, origin))
        return WEFT_OK;
    return put_generally(win, origin, (int64_t)bytes, WEFT_BYTE, rank, disp, (int64_t)bytes,
                         WEFT_BYTE);
}

int weft_put(weft_win *win, const void *origin, int64_t origin_count, const weft_type *origin_type,
             int rank, int64_t disp, int64_t target_count, const weft_type *target_type)
{
    struct spot spot;

    if (FIND_SPOT(fast_ranks, origin)) {
        if (WF_LIKELY(is_mapped(&spot)))
            return move(address(&spot), origin, spot.bytes);
        if ((spot.state & (WF_OPEN | WF_NEAR)) == WF_OPEN && may_batch(win, &spot))
            return put_far(win, origin, rank, spot.offset, spot.bytes, disp);
    }
    return put_generally(win, origin, origin_count, origin_type, rank, disp, target_count,
                         target_type);
}

static WF_NOINLINE int get_generally(weft_win *win, void *origin, int64_t origin_count,
                                     const weft_type *origin_type, int rank, int64_t disp,
                                     int64_t target_count, const weft_type *target_type)
{
    return wf_issue(ACCESS(WF_GET, .result = ORIGIN), disp);
}

int weft_get(weft_win *win, void *origin, int64_t origin_count, const weft_type *origin_type,
             int rank, int64_t disp, int64_t target_count, const weft_type *target_type)
{
    struct spot spot;

    if (FIND_SPOT(fast_ranks, origin) && WF_LIKELY(is_mapped(&spot)))
        return move(origin, address(&spot), spot.bytes);
    return get_generally(win, origin, origin_count, origin_type, rank, disp, target_count,
                         target_type);
}

int weft_accumulate(weft_win *win, const void *origin, int64_t origin_count,
                    const weft_type *origin_type, int rank, int64_t disp, int64_t target_count,
                    const weft_type *target_type, enum weft_op op)
{
    wf_reduce_fn *reduce;
    struct spot spot;

    if (FIND_SPOT(fast_update_ranks, origin) && (spot.state & WF_OPEN) && op != WEFT_OP_NO_OP &&
        (reduce = find_reducer(origin_type, target_type, op, &spot))) {
        const struct wf_record record = {.kind = WF_RECORD_SHORT_UPDATE,
                                         .op = (uint8_t)op,
                                         .basic = wf_facts(target_type)->basic};

        if (is_mapped(&spot)) {
            wf_update_begin(win, spot.target->control);
            reduce(address(&spot), origin, (int64_t)spot.bytes);
            wf_update_end(spot.target->control);
            return WEFT_OK;
        }
        if (spot.bytes <= WF_CHUNK_MIN && batch(win, rank, &spot, record, origin))
            return WEFT_OK;
    }
    return wf_issue(ACCESS(WF_ACCUMULATE, .op = op, .source = ORIGIN), disp);
}

int weft_get_accumulate(weft_win *win, const void *origin, int64_t origin_count,
                        const weft_type *origin_type, void *result, int64_t result_count,
                        const weft_type *result_type, int rank, int64_t disp, int64_t target_count,
                        const weft_type *target_type, enum weft_op op)
{
    return wf_issue(ACCESS(WF_FETCH, .op = op, .source = ORIGIN,
                           .result = VIEW(result, result_count, result_type)),
                    disp);
}

static int check_predefined(const weft_type *type, const char *call)
{
    if (type && !wf_facts(type)->predefined)
        return wf_fail(WEFT_ERR_TYPE, "%s takes only predefined types", call);
    return WEFT_OK;
}

int weft_fetch_and_op(weft_win *win, const void *origin, void *result, const weft_type *type,
                      int rank, int64_t disp, enum weft_op op)
{
    const weft_type *origin_type = type, *target_type = type;
    const int64_t origin_count = 1, target_count = 1;
    wf_reduce_fn *reduce;
    struct spot spot;
    int error = check_predefined(type, "fetch-and-op");

    if (error)
        return error;
    if (FIND_SPOT(fast_update_ranks, result) && is_mapped(&spot) &&
        (origin || op == WEFT_OP_NO_OP) && (reduce = find_reducer(type, type, op, &spot))) {
        char old[WF_ELEMENT_MAX];

        wf_update_begin(win, spot.target->control);
        move(old, address(&spot), spot.bytes);
        if (op != WEFT_OP_NO_OP)
            reduce(address(&spot), origin, (int64_t)spot.bytes);
        wf_update_end(spot.target->control);
        return move(result, old, spot.bytes);
    }
    return wf_issue(ACCESS(WF_FETCH, .op = op, .source = ORIGIN, .result = VIEW(result, 1, type)),
                    disp);
}

int weft_compare_and_swap(weft_win *win, const void *origin, const void *compare, void *result,
                          const weft_type *type, int rank, int64_t disp)
{
    const weft_type *origin_type = type, *target_type = type;
    const int64_t origin_count = 1, target_count = 1;
    struct spot spot;
    int error = check_predefined(type, "compare-and-swap");

    if (error)
        return error;
    if (FIND_SPOT(fast_update_ranks, result) && is_mapped(&spot) && origin && compare &&
        wf_basic_swappable(wf_facts(type)->basic)) {
        wf_update_swap(win, spot.target->control, address(&spot), origin, compare, result,
                       spot.bytes);
        return WEFT_OK;
    }
    return wf_issue(
        ACCESS(WF_SWAP, .source = ORIGIN, .compare = compare, .result = VIEW(result, 1, type)),
        disp);
}

int weft_rput(weft_win *win, const void *origin, int64_t origin_count, const weft_type *origin_type,
              int rank, int64_t disp, int64_t target_count, const weft_type *target_type,
              weft_request **request)
{
    return issue_with_request(ACCESS(WF_PUT, .source = ORIGIN), disp, request);
}

int weft_rget(weft_win *win, void *origin, int64_t origin_count, const weft_type *origin_type,
              int rank, int64_t disp, int64_t target_count, const weft_type *target_type,
              weft_request **request)
{
    return issue_with_request(ACCESS(WF_GET, .result = ORIGIN), disp, request);
}

int weft_raccumulate(weft_win *win, const void *origin, int64_t origin_count,
                     const weft_type *origin_type, int rank, int64_t disp, int64_t target_count,
                     const weft_type *target_type, enum weft_op op, weft_request **request)
{
    return issue_with_request(ACCESS(WF_ACCUMULATE, .op = op, .source = ORIGIN), disp, request);
}

int weft_rget_accumulate(weft_win *win, const void *origin, int64_t origin_count,
                         const weft_type *origin_type, void *result, int64_t result_count,
                         const weft_type *result_type, int rank, int64_t disp, int64_t target_count,
                         const weft_type *target_type, enum weft_op op, weft_request **request)
{
    return issue_with_request(ACCESS(WF_FETCH, .op = op, .source = ORIGIN,
                                     .result = VIEW(result, result_count, result_type)),
                              disp, request);
}
