/* Compiles a short item into moves of fixed sizes, which any CPU can run without deciding. */
#include <string.h>

#include "dtype/walk.h"

enum {
    UNIT_MAX = 32,
    UNROLLED = 4,       /* so many moves get a loop of their own */
    PERIODS_MIN = 64,   /* fewer do not repay finding one */
    SHUFFLED_BELOW = 8, /* bytes a move */
};

struct strided {
    char *to;
    const char *from;
    int64_t to_stride, from_stride, count;
    const struct wf_move *moves;
};

struct moves {
    struct wf_move *list;
    int count;
};

static bool add_move(struct moves *moves, int64_t to, int64_t from, int unit)
{
    int i = moves->count;

    if (moves->count++ == WF_MOVES_MAX)
        return false;
    for (; i > 0 && moves->list[i - 1].unit < unit; i--)
        moves->list[i] = moves->list[i - 1];
    moves->list[i] = (struct wf_move){to, from, unit};
    return true;
}

/* An odd remainder is one move that reaches back into the block. */
static bool add_block(struct moves *moves, int64_t to, int64_t from, int64_t length)
{
    for (int64_t done = 0; done < length;) {
        int unit = UNIT_MAX;

        while (unit > length || unit / 2 >= length - done)
            unit /= 2;
        done = wf_min(done, length - unit);
        if (!add_move(moves, to + done, from + done, unit))
            return false;
        done += unit;
    }
    return true;
}

static bool add_turn(struct moves *moves, const struct wf_walk *walk, int depth, int64_t to,
                     int64_t from)
{
    const struct wf_list *list = walk->list;
    bool fits = true;

    if (depth > 0) {
        const struct wf_level *level = &walk->levels[depth - 1];

        for (int64_t i = 0; fits && i < level->count; i++)
            fits = add_turn(moves, walk, depth - 1, to + i * level->to_stride,
                            from + i * level->from_stride);
        return fits;
    }
    if (!list)
        return add_block(moves, to, from, walk->leaf);
    for (int64_t i = 0; fits && i < list->count; i++)
        fits = add_block(moves, to + (walk->sides & WF_TO_LAID ? list->offsets : list->starts)[i],
                         from + (walk->sides & WF_FROM_LAID ? list->offsets : list->starts)[i],
                         wf_list_length(list, i));
    return fits;
}

bool wf_walk_compile(struct wf_walk *walk)
{
    struct moves moves = {walk->moves, 0};

    if (!add_turn(&moves, walk, walk->kernel_level, 0, 0))
        return false;
    walk->moves[moves.count].unit = 0;
    return true;
}

/* The units are constants, or 0 for no move, and the offsets stay in registers. */
WF_INLINE void run_unrolled(const struct strided *job, int a, int b, int c, int d)
{
    const struct wf_move *moves = job->moves;
    const int units[UNROLLED] = {a, b, c, d};
    int64_t to_stride = job->to_stride, from_stride = job->from_stride;
    int64_t to_offsets[UNROLLED], from_offsets[UNROLLED];
    char *to = wf_at(job->to, moves->to);
    const char *from = wf_at(job->from, moves->from);

#pragma GCC unroll 4
    for (int m = 0; m < UNROLLED; m++) {
        to_offsets[m] = units[m] ? moves[m].to - moves->to : 0;
        from_offsets[m] = units[m] ? moves[m].from - moves->from : 0;
    }
    for (int64_t left = job->count; left > 0; left--) {
#pragma GCC unroll 4
        for (int m = 0; m < UNROLLED; m++)
            memcpy(to + to_offsets[m], from + from_offsets[m], (size_t)units[m]);
        to = wf_at(to, to_stride);
        from = wf_at(from, from_stride);
    }
}

/* Every falling sequence of two to four moves of 16, 8 and 4 bytes. */
#define AFTER_16(X, ...) X(__VA_ARGS__, 16) AFTER_8(X, __VA_ARGS__)
#define AFTER_8(X, ...) X(__VA_ARGS__, 8) AFTER_4(X, __VA_ARGS__)
#define AFTER_4(X, ...) X(__VA_ARGS__, 4) X(__VA_ARGS__, 0)
#define THIRD_4(X, a, b) AFTER_4(X, a, b, 4) X(a, b, 0, 0)
#define THIRD_8(X, a, b) AFTER_8(X, a, b, 8) THIRD_4(X, a, b)
#define THIRD_16(X, a, b) AFTER_16(X, a, b, 16) THIRD_8(X, a, b)
#define SEQUENCES(X)                                                                               \
    THIRD_16(X, 16, 16)                                                                            \
    THIRD_8(X, 16, 8) THIRD_4(X, 16, 4) THIRD_8(X, 8, 8) THIRD_4(X, 8, 4) THIRD_4(X, 4, 4)

#define KEY(a, b, c, d) ((a) << 24 | (b) << 16 | (c) << 8 | (d))
#define RUN(a, b, c, d)                                                                            \
    case KEY(a, b, c, d):                                                                          \
        run_unrolled(&job, a, b, c, d);                                                            \
        return;

void wf_moves_run(const struct wf_move *moves, const struct wf_level *level, char *to,
                  const char *from, int64_t count)
{
    struct strided job = {to, from, level->to_stride, level->from_stride, count, moves};
    int key = 0, used = 0;

    for (int m = 0; m < UNROLLED; m++) {
        key = key << 8 | moves[used].unit;
        used += moves[used].unit != 0;
    }
    switch (moves[used].unit ? 0 : key) {
        SEQUENCES(RUN)
    default:
        wf_isa()->copier->moves(job.to, job.to_stride, job.from, job.from_stride, job.count, moves);
    }
}

/* Of two small positive numbers. */
static int64_t least_multiple(int64_t a, int64_t b)
{
    int64_t divisor = a, rest = b % a;

    while (rest > 0) {
        int64_t next = divisor % rest;

        divisor = rest;
        rest = next;
    }
    return a / divisor * b;
}

/* Cuts the first `size` packed bytes wherever a block of either side ends. */
static bool add_overlaps(struct moves *moves, const struct wf_view *to, const struct wf_view *from,
                         int64_t size)
{
    for (int64_t done = 0, length; done < size; done += length) {
        struct iovec target, source;

        wf_lower(to, done, size - done, &target, 1, &length);
        wf_lower(from, done, length, &source, 1, &length);
        if (!add_block(moves, (intptr_t)target.iov_base, (intptr_t)source.iov_base, length))
            return false;
    }
    return true;
}

bool wf_period_find(struct wf_period *period, const struct wf_walk *out, const struct wf_walk *in,
                    const struct wf_view *to, const struct wf_view *from, int64_t bytes)
{
    const struct wf_level *a = &out->levels[wf_max(out->depth - 1, 0)],
                          *b = &in->levels[wf_max(in->depth - 1, 0)];
    struct wf_view target = {wf_at(NULL, -to->type->shape.offset), to->count, to->type};
    struct wf_view source = {wf_at(NULL, -from->type->shape.offset), from->count, from->type};
    struct moves moves = {period->moves, 0};
    int64_t size;

    if (out->depth == 0 || in->depth == 0 || wf_max(a->size, b->size) > WF_MOVES_MAX * UNIT_MAX)
        return false;
    size = least_multiple(a->size, b->size);
    if (bytes / size < PERIODS_MIN || !add_overlaps(&moves, &target, &source, size))
        return false;
    /* Two passes of byte shuffles beat one of tiny moves. */
    if (size < moves.count * SHUFFLED_BELOW && out->method == WF_METHOD_PATTERN &&
        in->method == WF_METHOD_PATTERN)
        return false;
    period->moves[moves.count].unit = 0;
    period->level =
        (struct wf_level){0, size / a->size * a->to_stride, size / b->size * b->from_stride, size};
    return true;
}
