/*
 * The transfer calls. Each tries its quickest case first, without a stack frame, and hands its
 * arguments on to the next: mapped memory, then a message, then the general way.
 */
#include "win/fast.h"
#include "win/sync/sync.h"

#define IS_FLAT                                                                                    \
    (wf_fast_target(win, rank, &at) &&                                                             \
     wf_fast_alike(origin_count, origin_type, target_count, target_type) &&                        \
     wf_fast_run(origin, disp, target_count, target_type, &at))
#define IS_ELEMENT                                                                                 \
    (wf_fast_target(win, rank, &at) && wf_fast_run(result, disp, 1, type, &at) &&                  \
     wf_facts(type)->predefined)
#define MAPPED_TARGET VIEW(wf_fast_address(&at), target_count, target_type)

/* Keeps a function's arguments where they are, so that its caller can jump to it. */
#if defined(__clang__)
#define NEXT_TRY static WF_NOINLINE
#else
#define NEXT_TRY static __attribute__((noipa))
#endif

NEXT_TRY int move_any(void *to, const void *from, size_t bytes)
{
    memmove(to, from, bytes);
    return WEFT_OK;
}

WF_INLINE int move_mapped(const weft_win *win, void *to, const void *from, size_t bytes)
{
    wf_count_operation(win->stats, WF_PATH_MAPPED, (int64_t)bytes);
    if (WF_UNLIKELY(bytes != 8) && bytes != 4)
        return move_any(to, from, bytes);
    wf_move(to, from, bytes);
    return WEFT_OK;
}

WF_INLINE int copy_generally(PARAMETERS(const void *), enum wf_verb verb)
{
    struct wf_landing at;

    if (!wf_fast_target(win, rank, &at) ||
        (wf_state(at.target) & (WF_MAPPED | WF_UNORDERED)) != WF_MAPPED ||
        !wf_fast_span(&ORIGIN, disp, target_count, target_type, &at) ||
        !wf_fast_may_touch(win, &at, wf_at(origin, wf_facts(origin_type)->true_lb)) ||
        (verb == WF_PUT && wf_put_needs_plan(win, false, &MAPPED_TARGET)) ||
        !(wf_fast_is_mapped(win, &at, 0) || wf_fence_open(win)))
        return wf_issue(verb == WF_PUT ? ACCESS(WF_PUT, .source = ORIGIN)
                                       : ACCESS(WF_GET, .result = ORIGIN),
                        disp);
    wf_count_operation(win->stats, WF_PATH_MAPPED, (int64_t)at.bytes);
    if (verb == WF_PUT)
        wf_copy_mapped(&MAPPED_TARGET, &ORIGIN, (int64_t)at.bytes);
    else
        wf_copy_mapped(&ORIGIN, &MAPPED_TARGET, (int64_t)at.bytes);
    return WEFT_OK;
}

NEXT_TRY int put_generally(PARAMETERS(const void *))
{
    return copy_generally(ARGUMENTS, WF_PUT);
}

NEXT_TRY int get_generally(PARAMETERS(void *))
{
    return copy_generally(ARGUMENTS, WF_GET);
}

NEXT_TRY int put_bytes_generally(weft_win *win, const void *origin, struct wf_target *target,
                                 uint64_t offset, int64_t bytes)
{
    return put_generally(win, origin, bytes, WEFT_BYTE, target->rank,
                         (int64_t)offset / target->unit, bytes, WEFT_BYTE);
}

WF_INLINE int put_flat(weft_win *win, const void *origin, const struct wf_landing *at)
{
    if (wf_fast_may_touch(win, at, origin) &&
        wf_fast_send(win, at, (struct wf_small){WF_RECORD_SHORT_STORE, .operand = origin}))
        return WEFT_OK;
    return put_bytes_generally(win, origin, at->target, at->offset, (int64_t)at->bytes);
}

/* The compiler makes much less of the same code when it knows the size. */
NEXT_TRY int put_word(weft_win *win, const void *origin, struct wf_target *target, uint64_t offset)
{
    return put_flat(win, origin, &(struct wf_landing){target, offset, sizeof(uint64_t)});
}

NEXT_TRY int put_bytes(weft_win *win, const void *origin, struct wf_target *target, uint64_t offset,
                       uint64_t bytes)
{
    return put_flat(win, origin, &(struct wf_landing){target, offset, bytes});
}

NEXT_TRY int put_alike(weft_win *win, const void *origin, int64_t count, const weft_type *type,
                       int rank, int64_t disp)
{
    return put_generally(win, origin, count, type, rank, disp, count, type);
}

int weft_put(PARAMETERS(const void *))
{
    struct wf_landing at;

    if (!wf_fast_alike(origin_count, origin_type, target_count, target_type))
        return put_generally(ARGUMENTS);
    if (!wf_fast_target(win, rank, &at) ||
        !wf_fast_run(origin, disp, origin_count, origin_type, &at))
        return put_alike(win, origin, origin_count, origin_type, rank, disp);
    if (wf_fast_is_mapped(win, &at, WF_MAY_BE_GPU))
        return move_mapped(win, wf_fast_address(&at), origin, at.bytes);
    if (at.bytes == sizeof(uint64_t))
        return put_word(win, origin, at.target, at.offset);
    return put_bytes(win, origin, at.target, at.offset, at.bytes);
}

NEXT_TRY int get_unmapped(PARAMETERS(void *))
{
    struct wf_landing at;

    if (IS_FLAT && wf_fast_may_touch(win, &at, origin) &&
        wf_fast_send(win, &at,
                     (struct wf_small){WF_RECORD_LOAD, .basic = WEFT_BASIC_BYTE, .result = origin}))
        return WEFT_OK;
    return get_generally(ARGUMENTS);
}

int weft_get(PARAMETERS(void *))
{
    struct wf_landing at;

    if (IS_FLAT && wf_fast_is_mapped(win, &at, WF_MAY_BE_GPU))
        return move_mapped(win, origin, wf_fast_address(&at), at.bytes);
    return get_unmapped(ARGUMENTS);
}

/* Whether this is the sum of one mapped word, whose lock was free and is now held. */
WF_INLINE bool seize_word(const weft_win *win, struct wf_landing *at, struct wf_small what)
{
    WF_REQUIRE(wf_fast_is_mapped(win, at, WF_MAY_BE_GPU | WF_SCHEME_UPDATES));
    WF_REQUIRE(wf_is_word_sum(what.op, what.basic, at->bytes));
    return wf_range_seize(&at->target->control->updates,
                          wf_update_range(win, at->offset, at->offset + 1));
}

/* Returns false if the update is for neither fast path, or is wrong. */
WF_INLINE bool update_fast(weft_win *win, const struct wf_landing *at, struct wf_small what)
{
    wf_reduce_fn *reduce = NULL;

    WF_REQUIRE(wf_fast_may_touch(win, at, what.operand) &&
               wf_fast_may_touch(win, at, what.compare) && wf_fast_may_touch(win, at, what.result));
    WF_REQUIRE(what.compare ? wf_basic_swappable(what.basic)
                            : (unsigned)what.op < WF_OP_COUNT && at->bytes <= WF_UPDATE_CHUNK &&
                                  (reduce = wf_reducer(what.op, what.basic)));
    if (!wf_fast_is_mapped(win, at, WF_SCHEME_UPDATES))
        return wf_fast_send(win, at, what);
    wf_fast_update(win, at, what, reduce,
                   wf_update_begin(win, at->target->control, wf_fast_lock_range(win, at)));
    return true;
}

#define ACCUMULATE                                                                                 \
    ((struct wf_small){WF_RECORD_SHORT_UPDATE, op, wf_facts(target_type)->basic, origin, NULL,     \
                       NULL})

NEXT_TRY int accumulate_any(PARAMETERS(const void *), enum weft_op op)
{
    struct wf_landing at;

    if (IS_FLAT && op != WEFT_OP_NO_OP && update_fast(win, &at, ACCUMULATE))
        return WEFT_OK;
    return wf_issue(ACCESS(WF_ACCUMULATE, .op = op, .source = ORIGIN), disp);
}

int weft_accumulate(PARAMETERS(const void *), enum weft_op op)
{
    struct wf_landing at;

    if (IS_FLAT && seize_word(win, &at, ACCUMULATE))
        return wf_fast_update(win, &at, ACCUMULATE, NULL, &at.target->control->updates.sole);
    return accumulate_any(ARGUMENTS, op);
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

static int issue_element(weft_win *win, const weft_type *type, int rank, int64_t disp,
                         struct wf_small what)
{
    const bool swaps = what.kind == WF_RECORD_SWAP;

    if (type && !wf_facts(type)->predefined)
        return wf_fail(WEFT_ERR_TYPE, "%s takes only predefined types",
                       swaps ? "compare-and-swap" : "fetch-and-op");
    return wf_issue(&(struct wf_access){.win = win,
                                        .rank = rank,
                                        .verb = swaps ? WF_SWAP : WF_FETCH,
                                        .op = what.op,
                                        .source = VIEW(what.operand, 1, type),
                                        .result = VIEW(what.result, 1, type),
                                        .remote = VIEW(NULL, 1, type),
                                        .compare = what.compare},
                    disp);
}

WF_INLINE bool peek(weft_win *win, const struct wf_landing *at, unsigned basic, void *result)
{
    WF_REQUIRE(wf_fast_is_mapped(win, at, WF_MAY_BE_GPU | WF_SCHEME_UPDATES));
    WF_REQUIRE(wf_is_word(basic, at->bytes) && !((uintptr_t)wf_fast_address(at) & (at->bytes - 1)));
    WF_REQUIRE(wf_update_peek(win, at->target->control, wf_fast_address(at), result, at->bytes));
    wf_count_operation(win->stats, WF_PATH_MAPPED, (int64_t)at->bytes);
    return true;
}

#define FETCH(basic) ((struct wf_small){WF_RECORD_FETCH, op, basic, origin, NULL, result})

NEXT_TRY int fetch_any(weft_win *win, const void *origin, void *result, const weft_type *type,
                       int rank, int64_t disp, enum weft_op op)
{
    struct wf_landing at;

    if (op == WEFT_OP_NO_OP)
        origin = NULL;
    if (IS_ELEMENT && (origin || op == WEFT_OP_NO_OP) &&
        ((!origin && peek(win, &at, wf_facts(type)->basic, result)) ||
         update_fast(win, &at, FETCH(wf_facts(type)->basic))))
        return WEFT_OK;
    return issue_element(win, type, rank, disp, FETCH(0));
}

int weft_fetch_and_op(weft_win *win, const void *origin, void *result, const weft_type *type,
                      int rank, int64_t disp, enum weft_op op)
{
    struct wf_landing at;

    if (IS_ELEMENT && origin && seize_word(win, &at, FETCH(wf_facts(type)->basic)))
        return wf_fast_update(win, &at, FETCH(wf_facts(type)->basic), NULL,
                              &at.target->control->updates.sole);
    return fetch_any(win, origin, result, type, rank, disp, op);
}

#define SWAP(basic)                                                                                \
    ((struct wf_small){WF_RECORD_SWAP, WEFT_OP_REPLACE, basic, origin, compare, result})

int weft_compare_and_swap(weft_win *win, const void *origin, const void *compare, void *result,
                          const weft_type *type, int rank, int64_t disp)
{
    struct wf_landing at;

    if (IS_ELEMENT && origin && compare && update_fast(win, &at, SWAP(wf_facts(type)->basic)))
        return WEFT_OK;
    return issue_element(win, type, rank, disp, SWAP(0));
}

int weft_rput(weft_win *win, const void *origin, int64_t origin_count, const weft_type *origin_type,
              int rank, int64_t disp, int64_t target_count, const weft_type *target_type,
              weft_request **request)
{
    return wf_issue_with_request(ACCESS(WF_PUT, .source = ORIGIN), disp, request);
}

int weft_rget(weft_win *win, void *origin, int64_t origin_count, const weft_type *origin_type,
              int rank, int64_t disp, int64_t target_count, const weft_type *target_type,
              weft_request **request)
{
    return wf_issue_with_request(ACCESS(WF_GET, .result = ORIGIN), disp, request);
}

int weft_raccumulate(weft_win *win, const void *origin, int64_t origin_count,
                     const weft_type *origin_type, int rank, int64_t disp, int64_t target_count,
                     const weft_type *target_type, enum weft_op op, weft_request **request)
{
    return wf_issue_with_request(ACCESS(WF_ACCUMULATE, .op = op, .source = ORIGIN), disp, request);
}

int weft_rget_accumulate(weft_win *win, const void *origin, int64_t origin_count,
                         const weft_type *origin_type, void *result, int64_t result_count,
                         const weft_type *result_type, int rank, int64_t disp, int64_t target_count,
                         const weft_type *target_type, enum weft_op op, weft_request **request)
{
    return wf_issue_with_request(ACCESS(WF_FETCH, .op = op, .source = ORIGIN,
                                        .result = VIEW(result, result_count, result_type)),
                                 disp, request);
}
