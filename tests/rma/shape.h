/* Datatypes, each with a naive list of where its bytes lie, to check transfers against. */
#ifndef TESTS_RMA_SHAPE_H
#define TESTS_RMA_SHAPE_H

#include "support.h"

struct shape {
    weft_type *type; /* committed */
    int64_t count;   /* of `type`, in a transfer */
    int64_t extent;
    int64_t bytes;
    int32_t *map;      /* the offset of each byte, in order */
    int64_t low, high; /* the least offset, and one past the greatest */
};

/* Each takes over the shapes that it is given. */
struct shape shape_basic(weft_type *type);
struct shape shape_contiguous(int64_t count, struct shape old);
struct shape shape_vector(int64_t count, int64_t length, int64_t stride, struct shape old);
struct shape shape_hvector(int64_t count, int64_t length, int64_t stride, struct shape old);
struct shape shape_hindexed(int64_t count, const int64_t *lengths, const int64_t *displacements,
                            struct shape old);
struct shape shape_struct(int count, const int64_t *displacements, struct shape *members);
struct shape shape_resized(int64_t lower_bound, int64_t extent, struct shape old);
struct shape shape_plane(const int64_t sizes[2], const int64_t subsizes[2], const int64_t starts[2],
                         struct shape old);

/* The last step: the same type with a count. */
struct shape shape_times(int64_t count, struct shape old);

/*
 * A nested type of `elements` of `basic`, none overlapping, all at multiples of `alignment`.
 * Without `basic`, of that many bytes in mixed types.
 */
struct shape shape_random(uint64_t *random, int64_t elements, weft_type *basic, int64_t alignment);

void shape_free(struct shape *shape);

static inline int64_t shape_span(const struct shape *shape)
{
    return shape->high - shape->low;
}

/* `span` is where the shape's lowest byte lies. */
void shape_gather(const struct shape *shape, const char *span, char *packed);
void shape_scatter(const struct shape *shape, char *span, const char *packed);

/* The buffer argument that puts the shape's lowest byte at `span`. */
static inline void *shape_buffer(const struct shape *shape, const char *span)
{
    return (void *)((uintptr_t)span - (uintptr_t)shape->low);
}

#endif
