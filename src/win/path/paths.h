/* One checked operation, and the ways to carry it out. Each returns once it has issued it all. */
#ifndef WF_WIN_PATH_PATHS_H
#define WF_WIN_PATH_PATHS_H

#include "win/path/plan.h"
#include "win/state/pending.h"
#include "win/state/regions.h"

#include <string.h>

enum wf_verb { WF_PUT, WF_GET, WF_ACCUMULATE, WF_FETCH, WF_SWAP };

struct wf_access {
    /* What the caller asked for. A view that the verb does not use has no type. */
    weft_win *win;
    int rank;
    enum wf_verb verb;
    enum weft_op op;
    struct wf_view source, result;
    struct wf_view remote; /* its base is an offset in the window */
    const void *compare;
    weft_request **request;
    bool notifies;
    bool staged; /* Its buffers are the host's copies of GPU buffers. */
    int counter;

    struct wf_target *target;
    struct wf_span span; /* of `remote`, but `bytes` is what moves, which may be less */
    int64_t first;       /* the bytes before this are left out; only for bounce and CMA */
    struct wf_reach reach;
    struct wf_peer *peer;
    enum wf_path path;          /* that it took */
    int64_t diverted;           /* bytes that took a second path, and were counted there */
    struct wf_pending *pending; /* begun by the path that needs one; released by its caller */
};

/* A stretch of an operation's packed bytes. */
struct wf_part {
    int64_t position, end;
};

static inline struct wf_part wf_whole(const struct wf_access *access)
{
    return (struct wf_part){access->first, access->span.bytes};
}

/* The caller's side of a put or a get. */
static inline const struct wf_view *wf_local_view(const struct wf_access *access)
{
    return access->verb == WF_GET ? &access->result : &access->source;
}

/* The target's side, at the address that `reach` gives it. */
static inline struct wf_view wf_reached_view(const struct wf_access *access)
{
    struct wf_view view = access->remote;

    view.base = wf_at(view.base, (int64_t)access->reach.shift);
    return view;
}

static inline bool wf_is_passive(const weft_win *win)
{
    return atomic_load_explicit(&win->epoch.passive, memory_order_relaxed);
}

/*
 * Whether a put to mapped memory needs the planner: its target waits for it, and so may unpack it
 * sooner than the origin can store it. Takes any type and count.
 */
static inline bool wf_put_needs_plan(const weft_win *win, bool notifies, const struct wf_view *view)
{
    struct wf_span span;

    return (notifies || !wf_is_passive(win)) && !wf_type_span(view->type, view->count, &span) &&
           wf_is_scattered(span.bytes, wf_plan_blocks(view->type, view->count),
                           span.high - span.low);
}

/* Splits `bytes` into even fragments of whole elements, each of at most `chunk` bytes. */
static inline int64_t wf_fragment_size(int64_t bytes, int64_t chunk, int64_t element)
{
    int64_t unit = element * WF_CACHE_LINE <= chunk ? element * WF_CACHE_LINE : element, fragments;

    if (bytes <= chunk)
        return bytes;
    chunk -= chunk % unit;
    fragments = (bytes - 1) / chunk + 1;
    return ((bytes - 1) / fragments / unit + 1) * unit;
}

/* A socket's packet holds half a chunk, and even fragments would leave many nearly empty. */
static inline int64_t wf_fabric_fragment_size(const struct wf_access *access, int64_t bytes,
                                              int64_t room, int64_t element)
{
    const struct wf_costs *costs = &access->win->hints.costs;
    int64_t chunk = wf_min(room, costs->chunk);

    if (!costs->cpu_drives_wire || bytes <= chunk)
        return wf_fragment_size(bytes, chunk, element);
    if (bytes - chunk <= chunk / 2)
        chunk /= 2;
    return chunk - chunk % element;
}

/* Contiguous sides may overlap, as when a rank puts from its window into itself. */
static inline void wf_copy_mapped(const struct wf_view *to, const struct wf_view *from,
                                  int64_t bytes)
{
    if (wf_is_one_run(to) && wf_is_one_run(from))
        memmove(wf_at(to->base, wf_facts(to->type)->true_lb),
                wf_at(from->base, wf_facts(from->type)->true_lb), (size_t)bytes);
    else
        wf_copy(to, from, 0, bytes);
}

/* Without the lock. */
void wf_path_mapped(const struct wf_access *access);

/* Without the turn. Returns WF_AGAIN if the kernel forbids it. */
int wf_path_cma(const struct wf_access *access, bool shares_copy);

/* route.c. The path that a put, a get or a CPU's update would take with nothing before it. */
struct wf_plan wf_route_plan(const struct wf_access *access);

/* Takes a path, behind what it must not overtake. A mapped one is left to the caller. */
int wf_route_take(struct wf_access *access, struct wf_plan plan);

/* Makes sure that a dynamic window's `reach` is not stale, before RMA uses it. */
int wf_route_refresh(struct wf_access *access);

/* Plans, refreshes if the plan needs that, and takes the path. */
int wf_route(struct wf_access *access);

/* The rest with the peer's turn. wf_path_rma() is both the direct and the iovec path. */
int wf_path_rma(struct wf_access *access, struct wf_part part);
int wf_path_bounce(struct wf_access *access, struct wf_part part, bool read_holes);
int wf_path_assisted(struct wf_access *access, struct wf_part part); /* all of it, but for a put */

/* The large blocks by iovec, and the rest by the plan's path. */
int wf_path_mixed(struct wf_access *access, struct wf_plan plan);

static inline bool wf_path_is_message(enum wf_path path)
{
    return path == WF_PATH_ASSISTED || path == WF_PATH_RING;
}

/* notify.c. Without the turn: has the target's counter move after the path that was taken. */
int wf_notify(struct wf_access *access);

/* Between two parts of a long transfer: lets other threads send, and buffers come back. */
static inline int wf_path_pause(struct wf_peer *peer)
{
    wf_poll(peer->worker, peer->cheap_poll && !peer->posts);
    return wf_turn_takers(peer) > 1 ? wf_turn_pass(peer) : WEFT_OK;
}

/* Whether an update is one of those `ops`; and whether one atomic of the NIC's would do. */
bool wf_nic_takes(const struct wf_access *access, const uint16_t ops[WF_BASIC_COUNT]);
bool wf_nic_has(const struct wf_access *access);
int wf_path_nic(struct wf_access *access);

/* For each basic type, the operations that this rank's NIC may take, given the window's hints. */
void wf_nic_offer(struct wf_endpoint *endpoint, int64_t which_ops, bool same_op,
                  uint16_t ops[WF_BASIC_COUNT]);

#endif
