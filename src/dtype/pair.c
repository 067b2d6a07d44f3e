/* Compares the layouts of two sides, and lines their loops up into one walk. */
#include <string.h>

#include "dtype/walk.h"

enum {
    SPLIT_LENGTH = 64, /* a block is cut to match the other side's if those are this long */
    SPLIT_PIECES = 16, /* or if the loop over the pieces is */
    COMPARED_MAX = 64, /* entries of two lists that any call may compare */
};

WF_INLINE bool same_numbers(const int64_t *a, const int64_t *b, int64_t count)
{
    int64_t differences = 0;

    if (count > 8)
        return memcmp(a, b, (size_t)count * sizeof *a) == 0;
    for (int64_t i = 0; i < count; i++)
        differences |= a[i] ^ b[i];
    return differences == 0;
}

/* Gives up after *budget entries, so that comparing never costs more than the call's own work. */
WF_INLINE bool same_lengths(const struct wf_list *a, const struct wf_list *b, int64_t *budget)
{
    if (!a || !b || !a->parts != !b->parts || a->count != b->count || a->length != b->length)
        return false;
    if (a->scattered && b->scattered)
        return a->measure.size == b->measure.size;
    return a->length ||
           ((*budget -= a->count) >= 0 && same_numbers(a->starts + 1, b->starts + 1, a->count));
}

static bool same_parts(const struct wf_list *a, const struct wf_list *b, int64_t *budget);

WF_INLINE bool same_list(const struct wf_list *a, const struct wf_list *b, int64_t *budget)
{
    return a == b || (same_lengths(a, b, budget) && (*budget -= a->count) >= 0 &&
                      same_numbers(a->offsets, b->offsets, a->count) &&
                      (!a->parts || same_parts(a, b, budget)));
}

WF_INLINE bool same_shape(const struct wf_shape *x, const struct wf_shape *y, int64_t *budget)
{
    if (x->leaf != y->leaf || x->depth != y->depth)
        return false;
    for (int d = 0; d < x->depth; d++) {
        if (x->loops[d].count != y->loops[d].count || x->loops[d].stride != y->loops[d].stride)
            return false;
    }
    return same_list(x->list, y->list, budget);
}

/* The lists' entries are known to have the same sizes. */
static bool same_parts(const struct wf_list *a, const struct wf_list *b, int64_t *budget)
{
    int64_t count = a->scattered && b->scattered ? 1 : a->count;

    for (const struct wf_part *x = a->parts, *y = b->parts; x < a->parts + count; x++, y++) {
        bool again = x > a->parts && x[-1].type == x->type && y[-1].type == y->type;

        if ((x->count > 1 && x->type->facts.extent != y->type->facts.extent) ||
            (!again && !same_shape(&x->type->shape, &y->type->shape, budget)))
            return false;
    }
    return true;
}

bool wf_same_layout(const struct wf_view *to, const struct wf_view *from)
{
    int64_t budget = 2 * COMPARED_MAX;

    return (to->count == 1 || to->type->facts.extent == from->type->facts.extent) &&
           same_shape(&to->type->shape, &from->type->shape, &budget);
}

bool wf_same_lengths(const struct wf_list *a, const struct wf_list *b, int64_t bytes)
{
    int64_t budget = COMPARED_MAX + (a && bytes >= a->measure.size ? 2 * a->count : 0);

    return a == b || (same_lengths(a, b, &budget) && (!a->parts || same_parts(a, b, &budget)));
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
    const struct wf_list *list = to->type->shape.list, *other = from->type->shape.list;
    struct wf_nest a, b;
    int64_t longer;
    bool same;

    if (!wf_same_lengths(list, other, bytes))
        return false;
    /* A long list runs as fast from two sets of offsets, which then need no comparing. */
    same = list == other || (list->count <= COMPARED_MAX &&
                             same_numbers(list->offsets, other->offsets, list->count));
    wf_nest_of(to->type, to->count, &a);
    wf_nest_of(from->type, from->count, &b);
    if (same && same_loops(&a, &b)) {
        wf_walk_plan(walk, mover, to->type, to->count, WF_BOTH_LAID, bytes);
        return true;
    }
    walk->mover = mover;
    walk->list = list;
    if (list)
        walk->entries = (struct wf_entries){list->offsets, same ? list->offsets : other->offsets,
                                            list->starts, list->length};
    walk->leaf = wf_min(a.leaf, b.leaf);
    walk->sides = WF_BOTH_LAID;
    longer = wf_max(a.leaf, b.leaf);
    if (longer != walk->leaf && (longer % walk->leaf != 0 ||
                                 (walk->leaf < SPLIT_LENGTH && longer / walk->leaf < SPLIT_PIECES)))
        return false;
    if (!line_up(walk, &a, &b))
        return false;
    wf_walk_choose(walk, NULL, bytes);
    return true;
}
