/* A walk moves a range of the packed stream between two sides that share one nest of loops. */
#ifndef WF_DTYPE_WALK_H
#define WF_DTYPE_WALK_H

#include "dtype/kernels.h"

struct wf_level {
    int64_t count, to_stride, from_stride;
    int64_t size; /* packed bytes in one turn */
};

/* How the turns of the kernel's level are moved. */
enum wf_method {
    WF_METHOD_LEAVES,  /* one leaf at a time */
    WF_METHOD_ROWS,    /* the leaf is a block */
    WF_METHOD_FIELDS,  /* a strip of items at a time, block by block */
    WF_METHOD_PATTERN, /* masks and shuffles */
    WF_METHOD_TILES,   /* this level and the one inside it are a transposition */
};

struct wf_walk {
    const struct wf_mover *mover;
    const struct wf_list *list;
    const struct wf_pattern *pattern;
    int64_t leaf;
    enum wf_sides sides;
    enum wf_method method;
    int depth, kernel_level;
    struct wf_level levels[2 * (WF_LOOPS + 1)]; /* innermost first */
};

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

#endif
