/* Plans a walk: lines up the loops of its two sides, and picks the kernel. */
#include <string.h>

#include "dtype/walk.h"

enum {
    PATTERN_ITEMS = 8, /* fewer do not repay a pattern's set-up */
    FIELDS_MAX = 16,   /* blocks in an item that is moved field by field */
    FIELD_LENGTH = 64, /* and their mean length */
    TILE_BLOCK = 32,   /* larger blocks use enough of each cache line without tiles */
    TILE_TURNS = 16,   /* a shorter inner loop stays in the cache without them */
    SPLIT_LENGTH = 64, /* a block is cut to match the other side's if those are this long */
    SPLIT_PIECES = 16, /* or if the loop over the pieces is */
    COMPARED_MAX = 64, /* entries of two lists that any call may compare */
};

static bool is_near(int64_t stride)
{
    return stride > -WF_CACHE_LINE && stride < WF_CACHE_LINE;
}

/* The outer level that steps within the cache lines that the innermost one jumps between, or 0. */
static int transposed_level(const struct wf_walk *walk)
{
    const struct wf_level *inner = &walk->levels[0];

    if (walk->list || walk->leaf > TILE_BLOCK || inner->count < TILE_TURNS)
        return 0;
    for (int d = 1; d < walk->depth; d++) {
        if ((is_near(walk->levels[d].to_stride) && !is_near(inner->to_stride)) ||
            (is_near(walk->levels[d].from_stride) && !is_near(inner->from_stride)))
            return d;
    }
    return 0;
}

static bool choose_pattern(struct wf_walk *walk, const weft_type *type, int64_t bytes)
{
    const struct wf_isa *isa = wf_isa();
    const struct wf_pattern *pattern;

    if (walk->mover != &isa->copier->mover || !isa->pattern || bytes / PATTERN_ITEMS < walk->leaf)
        return false;
    pattern = wf_type_pattern(type);
    if (!pattern || pattern->level >= walk->depth)
        return false;
    walk->pattern = pattern;
    walk->kernel_level = pattern->level;
    return true;
}

/* Short inner loops join the item, so that the kernel runs along a long one. */
static enum wf_method choose_loops(struct wf_walk *walk, int64_t bytes)
{
    const struct wf_list *list = walk->list;
    const struct wf_level *levels = walk->levels;
    int64_t blocks = list ? list->count : 1;
    int level = 0;

    if (walk->leaf > blocks * FIELD_LENGTH || blocks > FIELDS_MAX || (list && list->parts))
        return list ? WF_METHOD_LEAVES : WF_METHOD_ROWS;
    while (level + 1 < walk->depth && blocks * levels[level].count <= FIELDS_MAX &&
           levels[level + 1].count > levels[level].count)
        blocks *= levels[level++].count;
    walk->kernel_level = level;
    if (blocks == 1)
        return WF_METHOD_ROWS;
    if (bytes / PATTERN_ITEMS < levels[level].size) {
        walk->kernel_level = 0;
        return list ? WF_METHOD_LEAVES : WF_METHOD_ROWS;
    }
    return walk->mover == wf_copying() && wf_walk_compile(walk) ? WF_METHOD_MOVES
                                                                : WF_METHOD_FIELDS;
}

/* Patterns are tried only with a `type`, whose very loops every laid side must have. */
static void choose_method(struct wf_walk *walk, const weft_type *type, int64_t bytes)
{
    walk->kernel_level = walk->depth > 1 ? transposed_level(walk) : 0;
    if (walk->depth == 0) {
        walk->method = WF_METHOD_LEAVES;
    } else if (walk->kernel_level > 0) {
        walk->method = WF_METHOD_TILES;
    } else if (type && choose_pattern(walk, type, bytes)) {
        walk->method = WF_METHOD_PATTERN;
    } else {
        walk->method = choose_loops(walk, bytes);
    }
}

void wf_walk_plan(struct wf_walk *walk, const struct wf_mover *mover, const weft_type *type,
                  int64_t count, enum wf_sides sides, int64_t bytes)
{
    struct wf_nest nest;
    int64_t size;

    wf_nest_of(type, count, &nest);
    walk->mover = mover;
    walk->list = type->shape.list;
    walk->leaf = size = nest.leaf;
    walk->sides = sides;
    walk->depth = nest.depth;
    for (int d = 0; d < nest.depth; d++) {
        walk->levels[d] = wf_level_of(&nest.loops[d], size, sides);
        size *= nest.loops[d].count;
    }
    choose_method(walk, count * type->facts.blocks > WF_FEW_BLOCKS ? type : NULL, bytes);
}

static bool same_list(const struct wf_list *a, const struct wf_list *b, int64_t *budget);

static bool same_part(const struct wf_part *a, const struct wf_part *b, int64_t *budget)
{
    const struct wf_shape *x = &a->type->shape, *y = &b->type->shape;

    return a->count == b->count &&
           (a->count == 1 || a->type->facts.extent == b->type->facts.extent) &&
           x->leaf == y->leaf && x->depth == y->depth &&
           memcmp(x->loops, y->loops, (size_t)x->depth * sizeof *x->loops) == 0 &&
           same_list(x->list, y->list, budget);
}

/* Gives up after *budget entries, so that comparing never costs more than the call's own work. */
static bool same_list(const struct wf_list *a, const struct wf_list *b, int64_t *budget)
{
    size_t room;

    if (a == b)
        return true;
    if (!a || !b || !a->parts != !b->parts || a->count != b->count || a->length != b->length ||
        (*budget -= a->count) < 0)
        return false;
    room = (size_t)a->count * sizeof(int64_t);
    if (memcmp(a->offsets, b->offsets, room) != 0 ||
        (!a->length && memcmp(a->starts + 1, b->starts + 1, room) != 0))
        return false;
    for (int64_t i = 0; a->parts && i < a->count; i++) {
        if (!same_part(&a->parts[i], &b->parts[i], budget))
            return false;
    }
    return true;
}

/* One side's loops, used up from the inside. */
struct loops {
    struct wf_loop current;
    const struct wf_loop *next, *end;
};

static bool advance(struct loops *loops)
{
    if (loops->current.count > 1)
        return true;
    if (loops->next == loops->end)
        return false;
    loops->current = *loops->next++;
    return true;
}

/* Takes `count` turns as one. Only the outermost loop may be left with an incomplete turn. */
static bool take(struct loops *loops, int64_t count)
{
    struct wf_loop *loop = &loops->current;

    if (loop->count == count) {
        loop->count = 1;
        return true;
    }
    if (loop->count % count != 0 && loops->next != loops->end)
        return false;
    *loop = (struct wf_loop){(loop->count - 1) / count + 1, loop->stride * count};
    return true;
}

/* Cuts the loops of both sides until they have the same counts. */
static bool line_up(struct wf_walk *walk, const struct wf_nest *to, const struct wf_nest *from)
{
    int64_t size = walk->leaf;
    struct loops a = {
        {to->leaf == size ? 1 : to->leaf / size, size}, to->loops, to->loops + to->depth};
    struct loops b = {
        {from->leaf == size ? 1 : from->leaf / size, size}, from->loops, from->loops + from->depth};

    for (walk->depth = 0; advance(&a) && advance(&b); walk->depth++) {
        int64_t count = wf_min(a.current.count, b.current.count);

        if (walk->depth == (int)WF_COUNT(walk->levels))
            return false;
        walk->levels[walk->depth] =
            (struct wf_level){count, a.current.stride, b.current.stride, size};
        if (!take(&a, count) || !take(&b, count) || wf_multiply(size, count, &size))
            return false;
    }
    return true;
}

static bool same_loops(const struct wf_nest *a, const struct wf_nest *b)
{
    if (a->leaf != b->leaf || a->depth != b->depth)
        return false;
    for (int d = 0; d < a->depth; d++) {
        if (a->loops[d].stride != b->loops[d].stride ||
            (a->loops[d].count != b->loops[d].count && d < a->depth - 1))
            return false;
    }
    return true;
}

bool wf_walk_plan_pair(struct wf_walk *walk, const struct wf_mover *mover, const struct wf_view *to,
                       const struct wf_view *from, int64_t bytes)
{
    struct wf_nest a, b;
    const struct wf_list *list = to->type->shape.list;
    int64_t budget = COMPARED_MAX + (list && bytes >= list->measure.size ? list->count : 0), longer;

    if (!same_list(list, from->type->shape.list, &budget))
        return false;
    wf_nest_of(to->type, to->count, &a);
    wf_nest_of(from->type, from->count, &b);
    if (same_loops(&a, &b)) {
        wf_walk_plan(walk, mover, to->type, to->count, WF_BOTH_LAID, bytes);
        return true;
    }
    walk->mover = mover;
    walk->list = to->type->shape.list;
    walk->leaf = wf_min(a.leaf, b.leaf);
    walk->sides = WF_BOTH_LAID;
    longer = wf_max(a.leaf, b.leaf);
    if (longer != walk->leaf && (longer % walk->leaf != 0 ||
                                 (walk->leaf < SPLIT_LENGTH && longer / walk->leaf < SPLIT_PIECES)))
        return false;
    if (!line_up(walk, &a, &b))
        return false;
    choose_method(walk, NULL, bytes);
    return true;
}
