/* Compiles an item's blocks into passes, and runs those over strips of items. */
#include <stdlib.h>
#include <string.h>

#include "dtype/passes.h"

/* A longer block gets a pass of its own, which has the widest vectors. */
enum { MOVED_MAX = 4 * WF_MOVE_MAX };

static int passes_for(int moves)
{
    return (moves + WF_PASS_MOVES - 1) / WF_PASS_MOVES;
}

static bool has_room(const struct wf_compiler *compiler, int passes, int moves)
{
    return compiler->pass_count + passes + passes_for(compiler->move_count + moves) <=
           WF_PASSES_MAX;
}

static void add_block_pass(struct wf_compiler *compiler, int64_t to, int64_t from, int64_t length)
{
    compiler->passes[compiler->pass_count++] =
        (struct wf_pass){wf_pass_block, {to}, {from}, length};
}

/* An odd remainder is one move that reaches back into the block. */
bool wf_compile_block(struct wf_compiler *compiler, int64_t to, int64_t from, int64_t length)
{
    if (length > MOVED_MAX) {
        if (!has_room(compiler, 1, 0))
            return false;
        add_block_pass(compiler, to, from, length);
        return true;
    }
    for (int64_t done = 0; done < length;) {
        int size = WF_MOVE_MAX;

        while (size > length || size / 2 >= length - done)
            size /= 2;
        if (!has_room(compiler, 0, 1))
            return false;
        done = wf_min(done, length - size);
        compiler->moves[compiler->move_count++] = (struct wf_move){to + done, from + done, size};
        done += size;
    }
    return true;
}

static void sort_by_falling_size(struct wf_move *moves, int count)
{
    for (int sorted = 1; sorted < count; sorted++) {
        struct wf_move move = moves[sorted];
        int i = sorted;

        for (; i > 0 && moves[i - 1].size < move.size; i--)
            moves[i] = moves[i - 1];
        moves[i] = move;
    }
}

static void add_pass(struct wf_compiler *compiler, struct wf_move *moves, int count)
{
    int sizes[WF_PASS_MOVES] = {0};
    struct wf_pass *pass;

    if (count == 1) {
        add_block_pass(compiler, moves->to, moves->from, moves->size);
        return;
    }
    sort_by_falling_size(moves, count);
    pass = &compiler->passes[compiler->pass_count++];
    for (int m = 0; m < count; m++) {
        sizes[m] = moves[m].size;
        pass->to[m] = moves[m].to - (m ? moves->to : 0);
        pass->from[m] = moves[m].from - (m ? moves->from : 0);
    }
    pass->run = wf_pass_of_moves(sizes);
}

/* Neighbours share a pass, since a CPU retires stores to one cache line together. */
void wf_compile_end(struct wf_compiler *compiler)
{
    for (int left = passes_for(compiler->move_count), done = 0; left > 0; left--) {
        int count = (compiler->move_count - done) / left;

        add_pass(compiler, compiler->moves + done, count);
        done += count;
    }
    compiler->passes[compiler->pass_count].run = NULL;
}

void wf_keep_passes(const struct wf_list *list, enum wf_sides sides,
                    const struct wf_compiler *compiler)
{
    size_t bytes = (size_t)(compiler->pass_count + 1) * sizeof(struct wf_pass);
    struct wf_pass *copy = malloc(bytes), *none = NULL;

    if (!copy)
        return;
    memcpy(copy, compiler->passes, bytes);
    if (!atomic_compare_exchange_strong(&((struct wf_list *)list)->passes[sides - 1], &none, copy))
        free(copy);
}

static int64_t reach(int64_t stride)
{
    return stride > WF_STRIP_BYTES || stride < -WF_STRIP_BYTES ? WF_STRIP_BYTES
                                                               : wf_max(stride, -stride);
}

int64_t wf_strip(const struct wf_level *level, int64_t count)
{
    int64_t stride;

    if (count <= WF_STRIP_MIN)
        return count;
    stride = wf_max(1, wf_max(reach(level->to_stride), reach(level->from_stride)));
    return wf_max(WF_STRIP_MIN, WF_STRIP_BYTES / stride);
}

void wf_passes_run(const struct wf_pass *passes, const struct wf_level *level, char *to,
                   const char *from, int64_t count)
{
    int64_t strip = passes[1].run ? wf_strip(level, count) : count;

    for (int64_t i = 0; i < count; i += strip) {
        for (const struct wf_pass *pass = passes; pass->run; pass++)
            pass->run(wf_at(to, i * level->to_stride), wf_at(from, i * level->from_stride), level,
                      wf_min(strip, count - i), pass);
    }
}
