/*
 * A short item that repeats is copied a strip at a time, in passes. A pass is a loop over the strip
 * that makes up to four moves of fixed sizes in each item, so nothing is decided for each block.
 */
#ifndef WF_DTYPE_PASSES_H
#define WF_DTYPE_PASSES_H

#include "dtype/kernels.h"

enum {
    WF_MOVE_MAX = 16, /* bytes; a move is a power of two */
    WF_PASS_MOVES = 4,
    WF_PASSES_MAX = 20,
    WF_STRIP_BYTES = 4096, /* of memory that stays in the first cache for all its passes */
    WF_STRIP_MIN = 16,
};

typedef void wf_pass_fn(char *to, const char *from, const struct wf_level *level, int64_t count,
                        const struct wf_pass *pass);

/* A list of them ends with a null `run`. */
struct wf_pass {
    wf_pass_fn *run;
    int64_t to[WF_PASS_MOVES], from[WF_PASS_MOVES]; /* the first in the item, the rest from there */
    int64_t length;                                 /* only for wf_pass_block() */
};

/* moves.c: the loop for two to four sizes, which fall and are padded with 0; and for one block. */
wf_pass_fn *wf_pass_of_moves(const int sizes[WF_PASS_MOVES]);
wf_pass_fn wf_pass_block;

struct wf_move {
    int64_t to, from;
    int size;
};

struct wf_compiler {
    struct wf_pass *passes; /* with room for WF_PASSES_MAX and the end */
    int pass_count, move_count;
    struct wf_move moves[WF_PASSES_MAX * WF_PASS_MOVES];
};

static inline void wf_compile_begin(struct wf_compiler *compiler, struct wf_pass *passes)
{
    compiler->passes = passes;
    compiler->pass_count = compiler->move_count = 0;
}

/* False if the item needs too many passes. */
bool wf_compile_block(struct wf_compiler *compiler, int64_t to, int64_t from, int64_t length);
void wf_compile_end(struct wf_compiler *compiler);

/* Leaves a copy with the list, unless memory is short. Any thread may. */
void wf_keep_passes(const struct wf_list *list, enum wf_sides sides,
                    const struct wf_compiler *compiler);

static inline const struct wf_pass *wf_known_passes(const struct wf_list *list, enum wf_sides sides)
{
    return atomic_load_explicit(&((struct wf_list *)list)->passes[sides - 1], memory_order_acquire);
}

/* How many of `count` turns of a level make a strip. */
int64_t wf_strip(const struct wf_level *level, int64_t count);

void wf_passes_run(const struct wf_pass *passes, const struct wf_level *level, char *to,
                   const char *from, int64_t count);

#endif
