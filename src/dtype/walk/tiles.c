/* Runs a walk whose innermost level and kernel's level are a transposition. */
#include "dtype/walk/walk.h"

enum {
    TILE_BYTES = 16384, /* of a source, transposed for a reduction */
    BAND = 32,
};

/*
 * To combine, this first transposes the source into a temporary tile that has the target's order.
 */
static WF_NOINLINE void reduce_tiles(const struct wf_walk *walk, struct wf_place at,
                                     const struct wf_level *rows, const struct wf_level *columns)
{
    _Alignas(WF_CACHE_LINE) char tile[TILE_BYTES];
    int64_t length = walk->leaf, width = length <= 8 ? 16 : 8;
    int64_t pitch = TILE_BYTES / width, height = pitch / length;
    int64_t first_high = wf_first_tile(at.to, columns->to_stride, rows->count, height, length);
    int64_t wide = wf_first_tile(at.from, rows->from_stride, columns->count, width, length);

    for (int64_t c = 0; c < columns->count; c += wide, wide = wf_min(width, columns->count - c)) {
        for (int64_t r = 0, high = first_high; r < rows->count;
             r += high, high = wf_min(height, rows->count - r)) {
            struct wf_place corner = wf_iteration(wf_iteration(at, rows, r), columns, c);

            wf_isa()->copier->transpose(tile, pitch, corner.from, rows->from_stride, high, wide,
                                        length);
            walk->mover->rows(corner.to, columns->to_stride, tile, pitch, wide, high * length);
        }
    }
}

/*
 * Moves iterations [first, end) of the inner loop, in each of `count` iterations of the outer one.
 */
static void move_tiles(const struct wf_walk *walk, struct wf_place at, int64_t first, int64_t end,
                       int64_t count)
{
    struct wf_level rows = walk->levels[0], columns = walk->levels[walk->kernel_level];
    int64_t length = walk->leaf;

    if (first == end || count <= 0)
        return;
    at = wf_iteration(at, &rows, first);
    rows.count = end - first;
    columns.count = count;
    if (columns.to_stride == length && columns.from_stride == length) {
        /* Both sides are dense along the same loop, so there is nothing to transpose. */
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
        for (int64_t c = 0; c < columns.count; c += BAND) {
            for (int64_t r = 0; r < rows.count; r++)
                wf_move_rows(walk, wf_iteration(wf_iteration(at, &columns, c), &rows, r), &columns,
                             wf_min(BAND, columns.count - c));
        }
    } else if (walk->mover == wf_copying()) {
        wf_isa()->copier->transpose(at.to, columns.to_stride, at.from, rows.from_stride, rows.count,
                                    columns.count, length);
    } else {
        reduce_tiles(walk, at, &rows, &columns);
    }
}

/*
 * Runs one transposition for each iteration of the `between` loops that lie between the two
 * transposed ones.
 */
static void move_planes(const struct wf_walk *walk, int between, struct wf_place at, int64_t count)
{
    if (between == 0)
        move_tiles(walk, at, 0, walk->levels[0].count, count);
    for (int64_t i = 0; between > 0 && i < walk->levels[between].count; i++)
        move_planes(walk, between - 1, wf_iteration(at, &walk->levels[between], i), count);
}

void wf_tiles_run(const struct wf_walk *walk, struct wf_place at, int64_t count)
{
    move_planes(walk, walk->kernel_level - 1, at, count);
}

/*
 * The range is moved as at most three rectangles, so that no cache line is fetched for a single
 * column.
 */
void wf_tiles_run_blocks(const struct wf_walk *walk, struct wf_place at, int64_t first, int64_t end)
{
    const struct wf_level *outer = &walk->levels[1];
    int64_t height = walk->levels[0].count;
    int64_t head = first % height, tail = end % height, left = first / height, right = end / height;
    int64_t low = wf_min(head, tail), high = wf_max(head, tail);

    move_tiles(walk, wf_iteration(at, outer, left + (head > tail)), low, high,
               right - left + (head > tail ? -1 : 1));
    move_tiles(walk, wf_iteration(at, outer, left + 1), 0, low, right - left);
    move_tiles(walk, wf_iteration(at, outer, left), high, height, right - left);
}
