/*
 * The two fast paths, for a correct operation on a target that is open: one works on mapped memory,
 * and the other adds a small record to a message. Anything else, every error included, is left to
 * the general way. All of it is inlined into the transfer calls, where most arguments are
 * constants.
 */
#ifndef WF_WIN_FAST_H
#define WF_WIN_FAST_H

#include "win/issue.h"
#include "win/path/encode.h"
#include "win/path/post.h"
#include "win/state/update.h"

/* Where an operation lands. */
struct wf_landing {
    struct wf_target *target;
    uint64_t offset, bytes;
};

/* What an operation does to one run of a predefined type. It has the members that it needs. */
struct wf_small {
    enum wf_record_kind kind;
    enum weft_op op;
    unsigned basic;
    const void *operand, *compare;
    void *result;
};

/* The empty statement keeps the compiler from joining tests, which takes more instructions. */
#define WF_REQUIRE(condition)                                                                      \
    do {                                                                                           \
        if (WF_UNLIKELY(!(condition)))                                                             \
            return false;                                                                          \
        __asm__ volatile("");                                                                      \
    } while (0)

WF_INLINE bool wf_fast_target(weft_win *win, int rank, struct wf_landing *at)
{
    WF_REQUIRE(win);
    WF_REQUIRE(at->target = wf_target_find(win, rank));
    return true;
}

WF_INLINE bool wf_fast_alike(int64_t count, const weft_type *type, int64_t other_count,
                             const weft_type *other_type)
{
    WF_REQUIRE(type == other_type);
    WF_REQUIRE(count == other_count);
    return true;
}

/* For `count` items of a flat type on both sides. */
WF_INLINE bool wf_fast_run(const void *buffer, int64_t disp, int64_t count, const weft_type *type,
                           struct wf_landing *at)
{
    int64_t bytes, offset;

    WF_REQUIRE(type);
    WF_REQUIRE(buffer);
    WF_REQUIRE(!wf_multiply(wf_facts(type)->flat_size, count, &bytes));
    WF_REQUIRE(bytes > 0);
    WF_REQUIRE(!wf_multiply(disp, at->target->unit, &offset));
    WF_REQUIRE(offset >= 0);
    at->offset = (uint64_t)offset;
    at->bytes = (uint64_t)bytes;
    WF_REQUIRE(at->offset + at->bytes <= (uint64_t)at->target->size);
    return true;
}

/* For any two types. The offset is that of the target's first item, and may be negative. */
WF_INLINE bool wf_fast_span(const struct wf_view *origin, int64_t disp, int64_t count,
                            const weft_type *type, struct wf_landing *at)
{
    struct wf_span span;
    int64_t offset, low, high;

    WF_REQUIRE(origin->base);
    WF_REQUIRE(!wf_type_span(type, count, &span));
    WF_REQUIRE(span.bytes > 0);
    WF_REQUIRE(!wf_multiply(disp, at->target->unit, &offset));
    WF_REQUIRE(!wf_add(offset, span.low, &low) && low >= 0);
    WF_REQUIRE(!wf_add(offset, span.high, &high) && high <= at->target->size);
    at->offset = (uint64_t)offset;
    at->bytes = (uint64_t)span.bytes;
    if (origin->type == type && origin->count == count)
        return true;
    return !wf_type_span(origin->type, origin->count, &span) && (uint64_t)span.bytes == at->bytes;
}

/* Whether the target is open and mapped, and has none of the states in `obstacles`. */
WF_INLINE bool wf_fast_is_mapped(const weft_win *win, const struct wf_landing *at,
                                 uint32_t obstacles)
{
    return WF_LIKELY((wf_state_in_epoch(win, at->target) &
                      (WF_OPEN | WF_MAPPED | WF_UNORDERED | obstacles)) == (WF_OPEN | WF_MAPPED));
}

/* Whether the CPU may touch that buffer. One that the operation does not have is null. */
WF_INLINE bool wf_fast_may_touch(const weft_win *win, const struct wf_landing *at,
                                 const void *buffer)
{
    return WF_LIKELY(!(wf_state(at->target) & WF_MAY_BE_GPU)) || !buffer ||
           wf_is_host_buffer(win, buffer, WEFT_BYTE);
}

WF_INLINE char *wf_fast_address(const struct wf_landing *at)
{
    return wf_at(at->target->base, (int64_t)at->offset);
}

WF_INLINE uint64_t wf_fast_lock_range(const weft_win *win, const struct wf_landing *at)
{
    return wf_update_range(win, at->offset, at->offset + at->bytes);
}

/*
 * Updates mapped memory and releases `holding`. Without `reduce` it is a swap or the sum of one
 * word. The result is stored last, since programs pass one variable as both operand and result.
 */
WF_INLINE int wf_fast_update(const weft_win *win, const struct wf_landing *at, struct wf_small what,
                             wf_reduce_fn *reduce, _Atomic uint64_t *holding)
{
    char *elements = wf_fast_address(at), old[WF_ELEMENT_MAX];

    if (what.result)
        wf_move(old, elements, at->bytes);
    if (what.op != WEFT_OP_NO_OP && !wf_is_word(what.basic, at->bytes))
        wf_update_bar_peeks(at->target->control);
    if (reduce && what.op == WEFT_OP_REPLACE)
        wf_move(elements, what.operand, at->bytes);
    else if (reduce)
        reduce(elements, what.operand, (int64_t)at->bytes);
    else if (what.compare)
        wf_swap_element(elements, what.operand, what.compare, old, at->bytes);
    else
        wf_add_word(elements, what.operand, what.basic);
    wf_update_end(at->target->control, holding);
    if (what.result)
        wf_move(what.result, old, at->bytes);
    wf_count_operation(win->stats, WF_PATH_MAPPED, (int64_t)at->bytes);
    return WEFT_OK;
}

/* With the lock: whether the planner would send a copy of this size to a near rank as a message. */
static inline bool wf_fast_prefers_ring(const weft_win *win, const struct wf_peer *peer,
                                        uint64_t bytes)
{
    struct wf_endpoint *host = wf_local_of(win->context);

    return win->hints.path == WF_FORCE_NONE && (int64_t)bytes < win->hints.costs.cma_block &&
           peer->contact->has_helper && !host->local->is_asleep(host, peer->address);
}

/* With the lock. Returns false if there is no room without waiting. */
WF_INLINE bool wf_fast_write(weft_win *win, const struct wf_landing *at, struct wf_small what,
                             int64_t cookie)
{
    const struct wf_record record = wf_operation_record(win, what.kind, what.op, what.basic);
    const bool is_short = what.kind <= WF_RECORD_SHORT_UPDATE;
    const int64_t offset = (int64_t)at->offset, bytes = (int64_t)at->bytes;
    const size_t payload = wf_long_payload(is_short || what.operand, what.compare, bytes);
    struct wf_peer *peer = at->target->peer;
    const uint64_t opened = peer->out.opened;
    void *room;

    WF_REQUIRE(!wf_turn_takers(peer));
    WF_REQUIRE(room = wf_link_reserve(
                   peer, (is_short ? sizeof(struct wf_short) : sizeof(struct wf_long)) + payload));
    if (WF_UNLIKELY(!(wf_state(at->target) & WF_DIRTY)))
        wf_mark_dirty(win, at->target);
    room = is_short ? wf_encode_short(peer, room, record, offset, bytes)
                    : wf_encode_long(peer, room,
                                     &(struct wf_long){record, offset,
                                                       what.kind == WF_RECORD_LOAD ? bytes : 1,
                                                       .bytes = bytes, .cookie = cookie},
                                     payload, what.compare);
    if (what.operand)
        wf_move(room, what.operand, at->bytes);
    if (WF_UNLIKELY(win->stats->counting)) {
        const enum wf_path path = wf_by_rings(peer) ? WF_PATH_RING : WF_PATH_ASSISTED;

        wf_count_operation(win->stats, path, bytes);
        if (peer->out.opened != opened)
            wf_count_post(win->stats, path, false);
    }
    return true;
}

/* With the lock. A record with a result must follow every post, so none may be under way. */
WF_INLINE bool wf_fast_ask(weft_win *win, const struct wf_landing *at, struct wf_small what)
{
    struct wf_peer *peer = at->target->peer;
    struct wf_pending *pending;
    bool written;

    peer->worker->call =
        (struct wf_call){what.kind == WF_RECORD_LOAD ? "Get" : "Get_accumulate", win};
    if (wf_pending_begin(win, peer, false, &pending))
        return false;
    written = !peer->posts && !wf_posts_undelivered(peer) &&
              wf_fast_write(win, at, what, pending->serial);
    if (written) {
        wf_pending_set_result(pending,
                              &(struct wf_view){what.result, (int64_t)at->bytes, WEFT_BYTE},
                              (int64_t)at->bytes);
        wf_pending_expect_reply(pending);
    }
    wf_pending_release(pending);
    return written;
}

/* Adds the operation to a message, if that is its path and means no waiting. */
WF_INLINE bool wf_fast_send(weft_win *win, const struct wf_landing *at, struct wf_small what)
{
    const bool copies = what.kind == WF_RECORD_SHORT_STORE || what.kind == WF_RECORD_LOAD;
    const uint32_t state = wf_state_in_epoch(win, at->target);
    const uint32_t obstacles =
        WF_MAPPED | WF_UNORDERED | (!copies || (state & WF_NEAR) ? WF_SCHEME_UPDATES : 0);
    struct wf_worker *worker = wf_worker_of(win);
    bool sent;

    WF_REQUIRE((state & (WF_OPEN | obstacles)) == WF_OPEN);
    WF_REQUIRE((int64_t)at->bytes <=
               (copies && !(state & WF_NEAR)
                    ? atomic_load_explicit(&win->batch_max, memory_order_relaxed)
                    : WF_SHORT_LOAD));
    WF_REQUIRE(wf_mutex_try(&worker->lock));
    sent =
        (!copies || !(state & WF_NEAR) || wf_fast_prefers_ring(win, at->target->peer, at->bytes)) &&
        (what.kind <= WF_RECORD_SHORT_UPDATE ? wf_fast_write(win, at, what, 0)
                                             : wf_fast_ask(win, at, what));
    wf_leave(worker);
    return sent;
}

#endif
