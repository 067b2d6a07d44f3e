/* Runs a walk: seeks, deals with the ragged ends of a range, and hands whole turns to kernels. */
#include "dtype/walk.h"

enum {
    STRIP_BYTES = 8192, /* of memory that stays in the first cache while its fields are moved */
    STRIP_MIN = 16,
    TILE_BYTES = 16384, /* of a source, transposed for a reduction */
};

/* A place on both sides. */
struct place {
    char *to;
    const char *from;
};

WF_INLINE struct place turn(struct place at, const struct wf_level *level, int64_t index)
{
    return (struct place){wf_at(at.to, index * level->to_stride),
                          wf_at(at.from, index * level->from_stride)};
}

WF_INLINE struct place ahead(struct place at, int64_t bytes)
{
    return (struct place){wf_at(at.to, bytes), wf_at(at.from, bytes)};
}

WF_INLINE struct place entry(const struct wf_walk *walk, struct place at, int64_t i)
{
    int64_t laid = walk->list->offsets[i], packed = walk->list->starts[i];

    return (struct place){wf_at(at.to, walk->sides & WF_TO_LAID ? laid : packed),
                          wf_at(at.from, walk->sides & WF_FROM_LAID ? laid : packed)};
}

WF_INLINE void move_run(const struct wf_walk *walk, struct place at, int64_t bytes)
{
    walk->mover->run(at.to, at.from, bytes);
}

WF_INLINE void move_rows(const struct wf_walk *walk, struct place at, const struct wf_level *along,
                         int64_t count)
{
    walk->mover->rows(at.to, along->to_stride, at.from, along->from_stride, count, walk->leaf);
}

static void move_parts(const struct wf_walk *walk, struct place at, int64_t position, int64_t bytes)
{
    const struct wf_list *list = walk->list;
    int64_t i = wf_list_find(list, position);

    for (position -= list->starts[i]; bytes > 0; i++, position = 0) {
        int64_t length = wf_min(bytes, wf_list_length(list, i) - position);
        const struct wf_part *part = &list->parts[i];
        struct place first = entry(walk, at, i);

        wf_walk_items(walk->mover, part->type, part->count, walk->sides, first.to, first.from,
                      position, length);
        bytes -= length;
    }
}

static void move_blocks(const struct wf_walk *walk, struct place at, int64_t position,
                        int64_t bytes)
{
    const struct wf_list *list = walk->list;
    int64_t stop = position + bytes, first = wf_list_find(list, position);
    int64_t end = stop == walk->leaf ? list->count : wf_list_find(list, stop);
    int64_t skip = position - list->starts[first];

    if (skip > 0 || first == end) {
        move_run(walk, ahead(entry(walk, at, first), skip),
                 wf_min(bytes, wf_list_length(list, first) - skip));
        if (first++ == end)
            return;
    }
    walk->mover->list(at.to, at.from, list, first, end, walk->sides);
    if (stop > list->starts[end])
        move_run(walk, entry(walk, at, end), stop - list->starts[end]);
}

static void move_leaf(const struct wf_walk *walk, struct place at, int64_t position, int64_t bytes)
{
    if (!walk->list)
        move_run(walk, ahead(at, position), bytes);
    else if (walk->list->parts)
        move_parts(walk, at, position, bytes);
    else
        move_blocks(walk, at, position, bytes);
}

/* Runs the rows kernel along `along`, once for each block of the `depth` loops inside it. */
static void move_fields(const struct wf_walk *walk, int depth, struct place at,
                        const struct wf_level *along, int64_t count)
{
    if (depth > 0) {
        for (int64_t i = 0; i < walk->levels[depth - 1].count; i++)
            move_fields(walk, depth - 1, turn(at, &walk->levels[depth - 1], i), along, count);
    } else if (!walk->list) {
        move_rows(walk, at, along, count);
    } else {
        for (int64_t i = 0; i < walk->list->count; i++) {
            struct place field = entry(walk, at, i);

            walk->mover->rows(field.to, along->to_stride, field.from, along->from_stride, count,
                              wf_list_length(walk->list, i));
        }
    }
}

static int64_t reach(int64_t stride)
{
    return stride > STRIP_BYTES || stride < -STRIP_BYTES ? STRIP_BYTES : wf_max(stride, -stride);
}

static void move_strips(const struct wf_walk *walk, struct place at, int64_t count)
{
    const struct wf_level *level = &walk->levels[walk->kernel_level];
    int64_t stride = wf_max(1, wf_max(reach(level->to_stride), reach(level->from_stride)));
    int64_t strip = count <= STRIP_MIN ? count : wf_max(STRIP_MIN, STRIP_BYTES / stride);

    for (int64_t i = 0; i < count; i += strip)
        move_fields(walk, walk->kernel_level, turn(at, level, i), level, wf_min(strip, count - i));
}

/* Combining transposes the source into a tile that has the target's order. */
static WF_NOINLINE void reduce_tiles(const struct wf_walk *walk, struct place at,
                                     const struct wf_level *rows, const struct wf_level *columns)
{
    _Alignas(WF_CACHE_LINE) char tile[TILE_BYTES];
    int64_t length = walk->leaf, width = length <= 4 ? 16 : length <= 8 ? 8 : 4;
    int64_t pitch = TILE_BYTES / width, height = pitch / length;
    int64_t first_high = wf_first_tile(at.to, columns->to_stride, rows->count, height, length);
    int64_t wide = wf_first_tile(at.from, rows->from_stride, columns->count, width, length);

    for (int64_t c = 0; c < columns->count; c += wide, wide = wf_min(width, columns->count - c)) {
        for (int64_t r = 0, high = first_high; r < rows->count;
             r += high, high = wf_min(height, rows->count - r)) {
            struct place corner = turn(turn(at, rows, r), columns, c);

            wf_isa()->copier->transpose(tile, pitch, corner.from, rows->from_stride, high, wide,
                                        length);
            walk->mover->rows(corner.to, columns->to_stride, tile, pitch, wide, high * length);
        }
    }
}

/* Turns [first, end) of the inner loop, in each of `count` turns of the outer one. */
static void move_tiles(const struct wf_walk *walk, struct place at, int64_t first, int64_t end,
                       int64_t count)
{
    struct wf_level rows = walk->levels[0], columns = walk->levels[walk->kernel_level];
    int64_t length = walk->leaf;

    if (first == end || count <= 0)
        return;
    at = turn(at, &rows, first);
    rows.count = end - first;
    columns.count = count;
    if (columns.to_stride == length && columns.from_stride == length) {
        /* Transposed alike on both sides, which is not at all. */
        walk->mover->rows(at.to, rows.to_stride, at.from, rows.from_stride, rows.count,
                          count * length);
        return;
    }
    if (rows.to_stride != length || columns.from_stride != length) {
        struct wf_level inner = rows;

        rows = columns;
        columns = inner;
    }
    if (rows.to_stride != length || columns.from_stride != length) {
        /* Neither order is dense on both sides, so only the blocking helps. */
        for (int64_t c = 0; c < columns.count; c += STRIP_MIN * 2) {
            for (int64_t r = 0; r < rows.count; r++)
                move_rows(walk, turn(turn(at, &columns, c), &rows, r), &columns,
                          wf_min(STRIP_MIN * 2, columns.count - c));
        }
    } else if (walk->mover == wf_copying()) {
        wf_isa()->copier->transpose(at.to, columns.to_stride, at.from, rows.from_stride, rows.count,
                                    columns.count, length);
    } else {
        reduce_tiles(walk, at, &rows, &columns);
    }
}

/* One transposition for each turn of the `between` loops that lie between its two. */
static void move_planes(const struct wf_walk *walk, int between, struct place at, int64_t count)
{
    if (between == 0)
        move_tiles(walk, at, 0, walk->levels[0].count, count);
    for (int64_t i = 0; between > 0 && i < walk->levels[between].count; i++)
        move_planes(walk, between - 1, turn(at, &walk->levels[between], i), count);
}

/* `count` whole turns of a level. */
static void move_turns(const struct wf_walk *walk, int index, struct place at, int64_t count)
{
    const struct wf_level *level = &walk->levels[index];

    switch (index == walk->kernel_level ? walk->method : WF_METHOD_LEAVES) {
    case WF_METHOD_PATTERN:
        wf_isa()->pattern(at.to, at.from, walk->pattern, count, walk->sides);
        return;
    case WF_METHOD_MOVES:
        wf_moves_run(walk->moves, level, at.to, at.from, count);
        return;
    case WF_METHOD_FIELDS:
        move_strips(walk, at, count);
        return;
    case WF_METHOD_TILES:
        move_planes(walk, index - 1, at, count);
        return;
    default:
        break;
    }
    if (index == 0 && !walk->list) {
        move_rows(walk, at, level, count);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        if (index == 1 && walk->method == WF_METHOD_ROWS)
            move_rows(walk, turn(at, level, i), &level[-1], level[-1].count);
        else if (index > 0)
            move_turns(walk, index - 1, turn(at, level, i), level[-1].count);
        else
            move_leaf(walk, turn(at, level, i), 0, walk->leaf);
    }
}

static void move_range(const struct wf_walk *walk, int depth, struct place at, int64_t position,
                       int64_t bytes);

/*
 * A range that starts and ends inside turns of the outer loop is still at most three rectangles, so
 * no cache line is fetched for a lone column.
 */
static void move_tile_range(const struct wf_walk *walk, struct place at, int64_t position,
                            int64_t bytes)
{
    const struct wf_level *outer = &walk->levels[1];
    int64_t length = walk->leaf, height = walk->levels[0].count;
    int64_t first = (position + length - 1) / length, end = (position + bytes) / length;
    int64_t head = first % height, tail = end % height, left = first / height, right = end / height;
    int64_t low = wf_min(head, tail), high = wf_max(head, tail);

    if (first * length > position)
        move_range(walk, 2, at, position, first * length - position);
    move_tiles(walk, turn(at, outer, left + (head > tail)), low, high,
               right - left + (head > tail ? -1 : 1));
    move_tiles(walk, turn(at, outer, left + 1), 0, low, right - left);
    move_tiles(walk, turn(at, outer, left), high, height, right - left);
    if (end * length < position + bytes)
        move_range(walk, 2, at, end * length, position + bytes - end * length);
}

/* A range within the `depth` innermost loops. */
static void move_range(const struct wf_walk *walk, int depth, struct place at, int64_t position,
                       int64_t bytes)
{
    const struct wf_level *level;
    int64_t index = 0, whole;

    if (depth == 0) {
        move_leaf(walk, at, position, bytes);
        return;
    }
    level = &walk->levels[depth - 1];
    if (position == 0 && bytes == level->count * level->size) {
        move_turns(walk, depth - 1, at, level->count);
        return;
    }
    if (depth == 2 && walk->method == WF_METHOD_TILES && walk->kernel_level == 1 &&
        bytes / 2 >= level->size) {
        move_tile_range(walk, at, position, bytes);
        return;
    }
    if (position > 0) {
        index = position / level->size;
        position %= level->size;
    }
    if (position > 0) {
        int64_t head = wf_min(bytes, level->size - position);

        move_range(walk, depth - 1, turn(at, level, index++), position, head);
        bytes -= head;
    }
    whole = bytes / level->size;
    if (whole > 0)
        move_turns(walk, depth - 1, turn(at, level, index), whole);
    if (bytes % level->size > 0)
        move_range(walk, depth - 1, turn(at, level, index + whole), 0, bytes % level->size);
}

void wf_walk_run(const struct wf_walk *walk, char *to, const char *from, int64_t position,
                 int64_t bytes)
{
    move_range(walk, walk->depth, (struct place){to, from}, position, bytes);
}

static void move_small_box(const struct wf_mover *mover, const struct wf_shape *shape,
                           enum wf_sides sides, struct place at)
{
    struct wf_level inner = wf_level_of(&shape->loops[0], shape->leaf, sides);
    struct wf_level outer = wf_level_of(&shape->loops[1], shape->leaf * inner.count, sides);

    for (int64_t i = 0; i < outer.count; i++, at = turn(at, &outer, 1))
        mover->rows(at.to, inner.to_stride, at.from, inner.from_stride, inner.count, shape->leaf);
}

void wf_walk_planned(const struct wf_mover *mover, const weft_type *type, int64_t count,
                     enum wf_sides sides, char *to, const char *from, int64_t position,
                     int64_t bytes)
{
    const struct wf_shape *shape = &type->shape;
    const struct wf_list *list = shape->list;
    struct wf_walk walk;

    if (count == 1 && bytes == type->facts.size) {
        if (shape->depth == 0 && list && !list->parts) {
            mover->list(to, from, list, 0, list->count, sides);
            return;
        }
        if (shape->depth == 2 && !list && type->facts.blocks <= WF_FEW_BLOCKS) {
            move_small_box(mover, shape, sides, (struct place){to, from});
            return;
        }
    }
    wf_walk_plan(&walk, mover, type, count, sides, bytes);
    wf_walk_run(&walk, to, from, position, bytes);
}
