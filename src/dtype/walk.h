/* A walk moves a range of the packed stream between two sides that share one nest of loops. */
#ifndef WF_DTYPE_WALK_H
#define WF_DTYPE_WALK_H

#include "dtype/kernels.h"

struct wf_level {
    int64_t count, to_stride, from_stride;
    int64_t size; /* packed bytes in one turn */
};

static inline struct wf_level wf_level_of(const struct wf_loop *loop, int64_t size,
                                          enum wf_sides sides)
{
    return (struct wf_level){loop->count, sides & WF_TO_LAID ? loop->stride : size,
                             sides & WF_FROM_LAID ? loop->stride : size, size};
}

/* How the turns of the kernel's level are moved. */
enum wf_method {
    WF_METHOD_LEAVES,  /* one leaf at a time */
    WF_METHOD_ROWS,    /* the leaf is a block */
    WF_METHOD_FIELDS,  /* a strip of items at a time, block by block */
    WF_METHOD_MOVES,   /* a few items at a time, by a list of fixed moves */
    WF_METHOD_PATTERN, /* masks and shuffles */
    WF_METHOD_TILES,   /* this level and the innermost one are a transposition */
};

enum { WF_MOVES_MAX = 32 };

struct wf_walk {
    const struct wf_mover *mover;
    const struct wf_list *list;
    const struct wf_pattern *pattern;
    int64_t leaf;
    enum wf_sides sides;
    enum wf_method method;
    int depth, kernel_level;
    struct wf_level levels[2 * (WF_LOOPS + 1)]; /* innermost first */
    struct wf_move moves[WF_MOVES_MAX + 1];
};

/* Lists the moves of one turn of the kernel's level, or returns false if they are too many. */
bool wf_walk_compile(struct wf_walk *walk);

/* Runs a list of moves for `count` turns of a level. */
void wf_moves_run(const struct wf_move *moves, const struct wf_level *level, char *to,
                  const char *from, int64_t count);

/* The stretch of the stream after which two unlike layouts both repeat. */
struct wf_period {
    struct wf_level level;
    struct wf_move moves[WF_MOVES_MAX + 1];
};

/* `out` unpacks `to`, and `in` packs `from`. False unless a period pays for copying `bytes`. */
bool wf_period_find(struct wf_period *period, const struct wf_walk *out, const struct wf_walk *in,
                    const struct wf_view *to, const struct wf_view *from, int64_t bytes);

/* Plans `count` items of `type` on the given sides, of which about `bytes` will be moved. */
void wf_walk_plan(struct wf_walk *walk, const struct wf_mover *mover, const weft_type *type,
                  int64_t count, enum wf_sides sides, int64_t bytes);

/* Plans two different layouts, or returns false if no one nest of loops describes both. */
bool wf_walk_plan_pair(struct wf_walk *walk, const struct wf_mover *mover, const struct wf_view *to,
                       const struct wf_view *from, int64_t bytes);

/* `to` and `from` are where each side has, or would have, byte 0 of the stream. `bytes` is not 0.
 */
void wf_walk_run(const struct wf_walk *walk, char *to, const char *from, int64_t position,
                 int64_t bytes);

/* Plans and runs. */
void wf_walk_planned(const struct wf_mover *mover, const weft_type *type, int64_t count,
                     enum wf_sides sides, char *to, const char *from, int64_t position,
                     int64_t bytes);

static inline bool wf_is_one_run(const weft_type *type, int64_t count)
{
    return type->facts.dense || (type->facts.contiguous && count == 1);
}

/* A loop of at most this many blocks is done before a better kernel could be chosen. */
enum { WF_FEW_BLOCKS = 64 };

/* Whether the items are a single short loop over a block, and if so that loop. */
static inline bool wf_is_few_rows(const weft_type *type, int64_t count, struct wf_loop *loop)
{
    const struct wf_shape *shape = &type->shape;

    if (shape->list || shape->depth + (count > 1) != 1)
        return false;
    loop->count = shape->depth ? shape->loops[0].count : count;
    loop->stride = shape->depth ? shape->loops[0].stride : type->facts.extent;
    return loop->count <= WF_FEW_BLOCKS;
}

/* The same as wf_walk_planned(), but the simplest cases go straight to their kernel. */
WF_INLINE void wf_walk_items(const struct wf_mover *mover, const weft_type *type, int64_t count,
                             enum wf_sides sides, char *to, const char *from, int64_t position,
                             int64_t bytes)
{
    int64_t length = type->shape.leaf;
    struct wf_loop loop;

    if (wf_is_one_run(type, count))
        mover->run(wf_at(to, position), wf_at(from, position), bytes);
    else if (wf_is_few_rows(type, count, &loop) && bytes == loop.count * length)
        mover->rows(to, sides & WF_TO_LAID ? loop.stride : length, from,
                    sides & WF_FROM_LAID ? loop.stride : length, loop.count, length);
    else
        wf_walk_planned(mover, type, count, sides, to, from, position, bytes);
}

#endif
