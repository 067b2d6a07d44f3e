/*
 * The copy kernels. The including file defines TARGET (a function attribute), WIDTH (bytes in a
 * vector) and TABLE (the name of the result). With vectors of 32 bytes it also supplies
 * move_tile(), and with 64 bytes move_short() too, which copies 1 to 64 bytes.
 */
#include <string.h>

#include "dtype/kernels.h"

/* From here on the C library's choice of instructions is worth its call. */
enum { LIBRARY_LENGTH = 4096 };

typedef char vector __attribute__((vector_size(WIDTH), aligned(1), may_alias));

/* `unit` is a constant. A block of at most two units is its first and its last, which may overlap.
 */
WF_INLINE TARGET void move_unit(char *to, const char *from, int unit)
{
    if (unit < WIDTH) {
        memcpy(to, from, (size_t)unit);
        return;
    }
#pragma GCC unroll 4
    for (int i = 0; i < unit; i += WIDTH)
        *(vector *)(to + i) = *(const vector *)(from + i);
}

WF_INLINE TARGET void move_ends(char *to, const char *from, int64_t length, int unit)
{
    move_unit(to, from, unit);
    move_unit(to + length - unit, from + length - unit, unit);
}

WF_INLINE TARGET void move_two(char *to, const char *from, int first, int second)
{
    move_unit(to, from, first);
    move_unit(to + first, from + first, second);
}

WF_INLINE TARGET void move_by_size(char *to, const char *from, int64_t length)
{
    if (length >= 16) {
        if (length > 32)
            move_ends(to, from, length, 32);
        else
            move_ends(to, from, length, 16);
    } else if (length >= 8) {
        move_ends(to, from, length, 8);
    } else if (length >= 4) {
        move_ends(to, from, length, 4);
    } else {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

#if WIDTH == 64
WF_INLINE TARGET void move_short(char *to, const char *from, int64_t length);
#else
#define move_short move_by_size
#endif

/* More than 64 bytes. The stores between the first and the last fill whole cache lines. */
WF_INLINE TARGET void move_long(char *to, const char *from, int64_t length)
{
    if (length >= LIBRARY_LENGTH) {
        memcpy(to, from, (size_t)length);
        return;
    }
    move_unit(to, from, 64);
    for (int64_t i = 64 - (int64_t)((uintptr_t)to % 64); i < length - 64; i += 64)
        move_unit(to + i, from + i, 64);
    move_unit(to + length - 64, from + length - 64, 64);
}

static TARGET void copy_run(void *to, const void *from, int64_t bytes)
{
    if (bytes > 64)
        memcpy(to, from, (size_t)bytes);
    else if (bytes > 0)
        move_by_size(to, from, bytes);
}

#define EXACTLY(bytes, RETURN, move)                                                               \
    case bytes:                                                                                    \
        RETURN(move)

#define ABOVE(bytes, RETURN, move)                                                                 \
    if (length > (bytes))                                                                          \
    RETURN(move)

/* Expands RETURN(move) once for each class of `length`, so that no loop decides per block. */
#define BY_LENGTH(RETURN)                                                                          \
    do {                                                                                           \
        switch (length) {                                                                          \
            EXACTLY(1, RETURN, move_unit(t, f, 1));                                                \
            EXACTLY(2, RETURN, move_unit(t, f, 2));                                                \
            EXACTLY(3, RETURN, move_two(t, f, 2, 1));                                              \
            EXACTLY(4, RETURN, move_unit(t, f, 4));                                                \
            EXACTLY(8, RETURN, move_unit(t, f, 8));                                                \
            EXACTLY(12, RETURN, move_two(t, f, 8, 4));                                             \
            EXACTLY(16, RETURN, move_unit(t, f, 16));                                              \
            EXACTLY(24, RETURN, move_two(t, f, 16, 8));                                            \
            EXACTLY(32, RETURN, move_unit(t, f, 32));                                              \
            EXACTLY(40, RETURN, move_two(t, f, 32, 8));                                            \
            EXACTLY(48, RETURN, move_two(t, f, 32, 16));                                           \
            EXACTLY(64, RETURN, move_unit(t, f, 64));                                              \
        default:                                                                                   \
            ABOVE(128, RETURN, move_long(t, f, length));                                           \
            ABOVE(64, RETURN, move_ends(t, f, length, 64));                                        \
            ABOVE(32, RETURN, move_ends(t, f, length, 32));                                        \
            ABOVE(16, RETURN, move_ends(t, f, length, 16));                                        \
            ABOVE(8, RETURN, move_ends(t, f, length, 8));                                          \
            ABOVE(4, RETURN, move_ends(t, f, length, 4));                                          \
        }                                                                                          \
    } while (0)

#define RETURN_ROWS(move)                                                                          \
    do {                                                                                           \
        WF_UNROLL_TWICE                                                                            \
        for (; count > 0; count--, t = wf_at(t, to_stride), f = wf_at(f, from_stride))             \
            (move);                                                                                \
        return;                                                                                    \
    } while (0)

static TARGET void copy_rows(char *t, int64_t to_stride, const char *f, int64_t from_stride,
                             int64_t count, int64_t length)
{
    BY_LENGTH(RETURN_ROWS);
}

#define RETURN_INDEXED(move)                                                                       \
    do {                                                                                           \
        WF_UNROLL_TWICE                                                                            \
        for (int64_t i = first; i < end; i++) {                                                    \
            char *t = wf_at(to, sides & WF_TO_LAID ? offsets[i] : i * length);                     \
            const char *f = wf_at(from, sides & WF_FROM_LAID ? offsets[i] : i * length);           \
                                                                                                   \
            (move);                                                                                \
        }                                                                                          \
        return;                                                                                    \
    } while (0)

WF_INLINE TARGET void copy_indexed(char *to, const char *from, const struct wf_list *list,
                                   int64_t first, int64_t end, enum wf_sides sides)
{
    const int64_t *offsets = list->offsets;
    int64_t length = list->length;

    BY_LENGTH(RETURN_INDEXED);
}

static TARGET void copy_ragged(char *to, const char *from, const struct wf_list *list,
                               int64_t first, int64_t end, enum wf_sides sides)
{
    const int64_t *starts = list->starts;
    const int64_t *to_offsets = sides & WF_TO_LAID ? list->offsets : starts;
    const int64_t *from_offsets = sides & WF_FROM_LAID ? list->offsets : starts;

    for (int64_t i = first; i < end; i++) {
        int64_t length = starts[i + 1] - starts[i];
        char *t = wf_at(to, to_offsets[i]);
        const char *f = wf_at(from, from_offsets[i]);

        if (length <= 64)
            move_short(t, f, length);
        else
            move_long(t, f, length);
    }
}

static TARGET void copy_list(char *to, const char *from, const struct wf_list *list, int64_t first,
                             int64_t end, enum wf_sides sides)
{
    if (!list->length)
        copy_ragged(to, from, list, first, end, sides);
    else if (sides == WF_TO_LAID)
        copy_indexed(to, from, list, first, end, WF_TO_LAID);
    else if (sides == WF_FROM_LAID)
        copy_indexed(to, from, list, first, end, WF_FROM_LAID);
    else
        copy_indexed(to, from, list, first, end, WF_BOTH_LAID);
}

/* Every move of one size, in `items` items. Both `unit` and `items` are constants. */
WF_INLINE TARGET const struct wf_move *take_moves(char *to, int64_t to_stride, const char *from,
                                                  int64_t from_stride, const struct wf_move *move,
                                                  int unit, int items)
{
    for (; move->unit == unit; move++) {
        char *t = wf_at(to, move->to);
        const char *f = wf_at(from, move->from);

#pragma GCC unroll 8
        for (int i = 0; i < items; i++)
            move_unit(wf_at(t, i * to_stride), wf_at(f, i * from_stride), unit);
    }
    return move;
}

WF_INLINE TARGET void move_items(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                 const struct wf_move *move, int items)
{
    move = take_moves(to, to_stride, from, from_stride, move, 32, items);
    move = take_moves(to, to_stride, from, from_stride, move, 16, items);
    move = take_moves(to, to_stride, from, from_stride, move, 8, items);
    move = take_moves(to, to_stride, from, from_stride, move, 4, items);
    if (move->unit) {
        move = take_moves(to, to_stride, from, from_stride, move, 2, items);
        take_moves(to, to_stride, from, from_stride, move, 1, items);
    }
}

/* A few items at a time share the cost of reading the moves, and still stream through memory. */
static TARGET void copy_moves(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                              int64_t count, const struct wf_move *moves)
{
    enum { GROUP = 8 };
    int64_t i = 0;

    for (; i + GROUP <= count; i += GROUP)
        move_items(wf_at(to, i * to_stride), to_stride, wf_at(from, i * from_stride), from_stride,
                   moves, GROUP);
    for (; i < count; i++)
        move_items(wf_at(to, i * to_stride), to_stride, wf_at(from, i * from_stride), from_stride,
                   moves, 1);
}

/* Blocks of `unit` bytes along the side of a tile: a cache line of them. */
#define TILE_SIDE(unit) (WF_CACHE_LINE / (unit))

/* `unit` is a constant, and so are `rows` and `columns` except at the edges. */
WF_INLINE TARGET void move_tile_plainly(char *to, int64_t to_stride, const char *from,
                                        int64_t from_stride, int64_t rows, int64_t columns,
                                        int unit)
{
    for (int64_t c = 0; c < columns; c++) {
#pragma GCC unroll 8
        for (int64_t r = 0; r < rows; r++)
            move_unit(wf_at(to, c * to_stride + r * unit), wf_at(from, r * from_stride + c * unit),
                      unit);
    }
}

#if WIDTH > 16
WF_INLINE TARGET void move_tile(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                int64_t rows, int64_t columns, int unit);
#else
#define move_tile move_tile_plainly
#endif

WF_INLINE TARGET void transpose_units(char *to, int64_t to_stride, const char *from,
                                      int64_t from_stride, int64_t rows, int64_t columns, int unit)
{
    int64_t side = TILE_SIDE(unit), wide = wf_first_tile(from, from_stride, columns, side, unit);
    int64_t first_high = wf_first_tile(to, to_stride, rows, side, unit);

    for (int64_t c = 0; c < columns; c += wide, wide = wf_min(side, columns - c)) {
        for (int64_t r = 0, high = first_high; r < rows; r += high, high = wf_min(side, rows - r)) {
            char *t = wf_at(to, c * to_stride + r * unit);
            const char *f = wf_at(from, r * from_stride + c * unit);

            if (high == side && wide == side)
                move_tile(t, to_stride, f, from_stride, side, side, unit);
            else
                move_tile(t, to_stride, f, from_stride, high, wide, unit);
        }
    }
}

static TARGET void transpose(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t rows, int64_t columns, int64_t length)
{
    enum { BAND = 32 };

    if (length == 8) {
        transpose_units(to, to_stride, from, from_stride, rows, columns, 8);
    } else if (length == 4) {
        transpose_units(to, to_stride, from, from_stride, rows, columns, 4);
    } else if (length == 16) {
        transpose_units(to, to_stride, from, from_stride, rows, columns, 16);
    } else {
        for (int64_t r = 0; r < rows; r += BAND) {
            for (int64_t c = 0; c < columns; c++)
                copy_rows(wf_at(to, c * to_stride + r * length), length,
                          wf_at(from, r * from_stride + c * length), from_stride,
                          wf_min(BAND, rows - r), length);
        }
    }
}

const struct wf_copier TABLE = {{copy_run, copy_rows, copy_list}, copy_moves, transpose};
