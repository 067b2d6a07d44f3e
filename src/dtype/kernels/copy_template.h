/*
 * The copy kernels. The including file defines TARGET (a function attribute), WIDTH (bytes in a
 * vector) and TABLE (the name of the result). With vectors of 32 bytes it also supplies
 * move_tile(), and with 64 bytes move_short() too, which copies 1 to 64 bytes.
 */
#include <string.h>

#include "dtype/kernels/list_loop.h"

/* From this length on, memcpy() is faster than an inline loop, despite the call. */
enum { LIBRARY_LENGTH = 4096 };

typedef char vector __attribute__((vector_size(WIDTH), aligned(1), may_alias));

/* `unit` must be a compile-time constant, as must `head` and `tail` below. */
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

/* Copies a block's first `head` and last `tail` bytes, which may overlap. */
WF_INLINE TARGET void move_ends(char *to, const char *from, int64_t length, int head, int tail)
{
    move_unit(to, from, head);
    move_unit(to + length - tail, from + length - tail, tail);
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
            move_ends(to, from, length, 32, 32);
        else
            move_ends(to, from, length, 16, 16);
    } else if (length >= 8) {
        move_ends(to, from, length, 8, 8);
    } else if (length >= 4) {
        move_ends(to, from, length, 4, 4);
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

/* Copies more than 64 bytes. All stores but the first and the last fill whole cache lines. */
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

/*
 * Each range of block lengths has its own loops, so that no loop tests the length for every block.
 * An entry is X(name, longest length, move), and the second list omits the lengths of the first.
 */
#define EXACT_LENGTHS(X)                                                                           \
    X(of_1, 1, move_unit(t, f, 1))                                                                 \
    X(of_2, 2, move_unit(t, f, 2))                                                                 \
    X(of_3, 3, move_two(t, f, 2, 1))                                                               \
    X(of_4, 4, move_unit(t, f, 4))                                                                 \
    X(of_8, 8, move_unit(t, f, 8))                                                                 \
    X(of_12, 12, move_two(t, f, 8, 4))                                                             \
    X(of_16, 16, move_unit(t, f, 16))                                                              \
    X(of_24, 24, move_two(t, f, 16, 8))                                                            \
    X(of_32, 32, move_unit(t, f, 32))                                                              \
    X(of_40, 40, move_two(t, f, 32, 8))                                                            \
    X(of_48, 48, move_two(t, f, 32, 16))                                                           \
    X(of_64, 64, move_unit(t, f, 64))
#define OTHER_LENGTHS(X)                                                                           \
    X(to_7, 7, move_ends(t, f, length, 4, 4))                                                      \
    X(to_15, 15, move_ends(t, f, length, 8, 8))                                                    \
    X(to_31, 31, move_ends(t, f, length, 16, 16))                                                  \
    X(to_63, 63, move_ends(t, f, length, 32, 32))                                                  \
    X(to_96, 96, move_ends(t, f, length, 64, 32))                                                  \
    X(to_128, 128, move_ends(t, f, length, 64, 64))                                                \
    X(longer, INT64_MAX, move_long(t, f, length))

/*
 * Adds to a pointer in a way that the compiler cannot see through. Otherwise it would give every
 * row of an unrolled loop its own registers.
 */
WF_INLINE char *step(const char *at, int64_t bytes)
{
    char *next = wf_at(at, bytes);

    __asm__("" : "+r"(next));
    return next;
}

#define TWO_ROWS(move)                                                                             \
    do {                                                                                           \
        MOVE_AT(to, from, move);                                                                   \
        MOVE_AT(wf_at(to, to_stride), wf_at(from, from_stride), move);                             \
        to = step(to, 2 * to_stride);                                                              \
        from = step(from, 2 * from_stride);                                                        \
    } while (0)

/*
 * Loops over short blocks are unrolled, since pointer updates and branches would cost more than the
 * copies.
 */
#define DEFINE_CLASS(name, longest, move)                                                          \
    WF_INLINE TARGET void each_##name(char *to, int64_t to_stride, const char *from,               \
                                      int64_t from_stride, int64_t count, int64_t length)          \
    {                                                                                              \
        (void)length;                                                                              \
        for (; (longest) <= 128 && count >= 4; count -= 4) {                                       \
            TWO_ROWS(move);                                                                        \
            TWO_ROWS(move);                                                                        \
        }                                                                                          \
        for (; count > 0; count--, to = step(to, to_stride), from = step(from, from_stride))       \
            MOVE_AT(to, from, move);                                                               \
    }                                                                                              \
                                                                                                   \
    static WF_NOINLINE TARGET void rows_##name(char *to, int64_t to_stride, const char *from,      \
                                               int64_t from_stride, int64_t count, int64_t length) \
    {                                                                                              \
        each_##name(to, to_stride, from, from_stride, count, length);                              \
    }                                                                                              \
                                                                                                   \
    static WF_NOINLINE TARGET void box_##name(char *to, const char *from,                          \
                                              const struct wf_level *levels, int64_t count)        \
    {                                                                                              \
        struct wf_level inner = levels[0];                                                         \
                                                                                                   \
        for (; count > 0; count--) {                                                               \
            each_##name(to, inner.to_stride, from, inner.from_stride, inner.count, inner.size);    \
            to = step(to, levels[1].to_stride);                                                    \
            from = step(from, levels[1].from_stride);                                              \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    static WF_NOINLINE TARGET void list_##name(                                                    \
        char *to, const char *from, const struct wf_entries *entries, int64_t first, int64_t end)  \
    {                                                                                              \
        const int64_t *to_offsets = entries->to, *from_offsets = entries->from;                    \
        int64_t length = entries->length;                                                          \
                                                                                                   \
        if (from_offsets == entries->starts)                                                       \
            EACH_ENTRY(to_offsets[i], (i * length), move, longest, to, to_offsets);                \
        else if (to_offsets == entries->starts)                                                    \
            EACH_ENTRY((i * length), from_offsets[i], move, longest, from, from_offsets);          \
        else                                                                                       \
            EACH_ENTRY(to_offsets[i], from_offsets[i], move, longest, from, from_offsets);         \
    }

EXACT_LENGTHS(DEFINE_CLASS)
OTHER_LENGTHS(DEFINE_CLASS)

struct loops {
    wf_rows_fn *rows;
    wf_box_fn *box;
    wf_list_fn *list;
};

#define LOOPS(name)                                                                                \
    {                                                                                              \
        rows_##name, box_##name, list_##name                                                       \
    }
#define EXACT_ENTRY(name, longest, move) [longest] = LOOPS(name),
#define OTHER_ENTRY(name, longest, move) {longest, LOOPS(name)},

WF_INLINE const struct loops *loops_for(int64_t length)
{
    static const struct loops exact[] = {EXACT_LENGTHS(EXACT_ENTRY)};
    static const struct {
        int64_t longest;
        struct loops loops;
    } other[] = {OTHER_LENGTHS(OTHER_ENTRY)};
    int i = 0;

    if (length < (int64_t)WF_COUNT(exact) && exact[length].rows)
        return &exact[length];
#pragma GCC unroll 8
    for (size_t shorter = 0; shorter < WF_COUNT(other) - 1; shorter++)
        i += length > other[shorter].longest;
    return &other[i].loops;
}

/*
 * Tiny blocks that are adjacent at the destination are gathered in a register, and stored together.
 */
#define DEFINE_GATHER(name, Unit)                                                                  \
    static WF_NOINLINE TARGET void name(char *to, const char *from, int64_t stride, int64_t count) \
    {                                                                                              \
        typedef Unit Units __attribute__((vector_size(16), aligned(1), may_alias));                \
        typedef Unit Loose __attribute__((aligned(1), may_alias));                                 \
        enum { LANES = 16 / sizeof(Unit) };                                                        \
                                                                                                   \
        for (; count >= LANES; count -= LANES, to += 16) {                                         \
            Units units = {0};                                                                     \
                                                                                                   \
            _Pragma("GCC unroll 4") for (int lane = 0; lane < LANES; lane += 4)                    \
            {                                                                                      \
                _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++) units[lane + i] =              \
                    *(const Loose *)wf_at(from, i * stride);                                       \
                from = wf_at(from, 4 * stride);                                                    \
            }                                                                                      \
            *(Units *)to = units;                                                                  \
        }                                                                                          \
        for (int64_t i = 0; i < count; i++)                                                        \
            ((Loose *)to)[i] = *(const Loose *)wf_at(from, i * stride);                            \
    }

#if defined(__SSE2__) && WIDTH == 16
/*
 * SSE2 cannot insert a byte into a vector, and the compiler's substitute goes through the stack,
 * which is 15 times as slow as a plain loop.
 */
#define gather_1(to, from, stride, count) rows_of_1(to, 1, from, stride, count, 1)
#else
DEFINE_GATHER(gather_1, uint8_t)
#endif
DEFINE_GATHER(gather_2, uint16_t)
DEFINE_GATHER(gather_4, uint32_t)

static TARGET void copy_rows(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t count, int64_t length)
{
    if (length > 4 || to_stride != length || length == 3)
        loops_for(length)->rows(to, to_stride, from, from_stride, count, length);
    else if (length == 4)
        gather_4(to, from, from_stride, count);
    else if (length == 2)
        gather_2(to, from, from_stride, count);
    else
        gather_1(to, from, from_stride, count);
}

static TARGET void copy_box(char *to, const char *from, const struct wf_level *levels,
                            int64_t count)
{
    loops_for(levels[0].size)->box(to, from, levels, count);
}

static WF_NOINLINE TARGET void copy_ragged(char *to, const char *from,
                                           const struct wf_entries *entries, int64_t first,
                                           int64_t end)
{
    const int64_t *to_offsets = entries->to, *from_offsets = entries->from;
    const int64_t *starts = entries->starts;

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

static TARGET void copy_list(char *to, const char *from, const struct wf_entries *entries,
                             int64_t first, int64_t end)
{
    if (entries->length)
        loops_for(entries->length)->list(to, from, entries, first, end);
    else
        copy_ragged(to, from, entries, first, end);
}

/* A tile's side is as many blocks of `unit` bytes as fill a cache line. */
#define TILE_SIDE(unit) (WF_CACHE_LINE / (unit))

enum {
    /* Lines that are a multiple of this apart fall into at most an eighth of a cache's sets. */
    ALIASING_STRIDE = 8 * WF_CACHE_LINE,
    /* A larger matrix comes from so far that it needs the prefetcher, which follows no diagonal. */
    DIAGONAL_BYTES = 4 << 20,
};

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

/*
 * Tiles go down the source's columns. If its stride puts a column into few of the cache's sets,
 * they go along diagonals instead, unless the target's stride makes neighbours share its lines.
 */
WF_INLINE TARGET void transpose_units(char *to, int64_t to_stride, const char *from,
                                      int64_t from_stride, int64_t rows, int64_t columns, int unit)
{
    const int64_t side = TILE_SIDE(unit);
    const int64_t first_wide = wf_first_tile(from, from_stride, columns, side, unit);
    const int64_t first_high = wf_first_tile(to, to_stride, rows, side, unit);
    const bool diagonal = from_stride % ALIASING_STRIDE == 0 && to_stride % WF_CACHE_LINE == 0 &&
                          rows * columns * unit <= DIAGONAL_BYTES;

    for (int64_t top = 0; top < columns; top += top ? side : first_wide) {
        int64_t c = top;

        for (int64_t r = 0, high = first_high; r < rows; r += high, high = wf_min(side, rows - r)) {
            const int64_t wide = c ? wf_min(side, columns - c) : first_wide;
            char *t = wf_at(to, c * to_stride + r * unit);
            const char *f = wf_at(from, r * from_stride + c * unit);

            if (high == side && wide == side)
                move_tile(t, to_stride, f, from_stride, side, side, unit);
            else
                move_tile(t, to_stride, f, from_stride, high, wide, unit);
            if (diagonal)
                c = c + wide < columns ? c + wide : 0;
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

const struct wf_copier TABLE = {{copy_run, copy_rows, copy_box, copy_list}, transpose};
