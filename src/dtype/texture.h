/* How a layout's blocks differ in size and order. Each constructor derives it from its parts'. */
#ifndef WF_DTYPE_TEXTURE_H
#define WF_DTYPE_TEXTURE_H

#include "base/util.h"

enum { WF_LARGE_BLOCK = 32 << 10 };

struct wf_texture {
    int64_t large_bytes, large_blocks; /* in blocks of at least WF_LARGE_BLOCK */
    int64_t backtrack;                 /* no byte lies further than this below an earlier one */
};

static inline struct wf_texture wf_texture_of_block(int64_t length)
{
    return length < WF_LARGE_BLOCK ? (struct wf_texture){0} : (struct wf_texture){length, 1, 0};
}

/* Makes it that of `count` copies, `stride` apart, of which one spans `item` and all `whole`. */
static inline void wf_texture_repeat(struct wf_texture *texture, int64_t count, int64_t stride,
                                     int64_t item, int64_t whole)
{
    texture->large_bytes *= count;
    texture->large_blocks *= count;
    if (count > 1)
        texture->backtrack = wf_max(texture->backtrack, stride < 0 ? whole : item - stride);
}

/* Appends a part whose lowest byte lies `overlap` below the end of all before it. */
static inline void wf_texture_append(struct wf_texture *texture, const struct wf_texture *part,
                                     int64_t overlap)
{
    texture->large_bytes += part->large_bytes;
    texture->large_blocks += part->large_blocks;
    texture->backtrack = wf_max(texture->backtrack, wf_max(part->backtrack, overlap));
}

#endif
