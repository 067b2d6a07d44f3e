/*
 * The canonical layout. A shape is a nest of strided loops over one leaf, and a leaf is a block of
 * bytes or a list. A list's entries are blocks, or else "parts": some items of another type.
 * Every offset inside a shape or list counts from its first packed byte.
 */
#ifndef WF_DTYPE_LAYOUT_H
#define WF_DTYPE_LAYOUT_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/util.h"
#include "dtype/dtype.h"

enum {
    WF_LOOPS = 8,          /* in one shape; a deeper nest becomes a part of a list */
    WF_NESTING_MAX = 100,  /* lists within lists, which bounds every recursion here */
    WF_DIMENSIONS_MAX = 64 /* of a subarray or darray */
};

struct wf_loop {
    int64_t count, stride;
};

/*
 * A measure has the packed size, the offsets [low, high) that hold data, and the number of
 * contiguous runs.
 */
struct wf_measure {
    int64_t size, low, high, blocks;
    struct wf_texture texture;
};

struct wf_part {
    int64_t count;
    weft_type *type;
};

/* A list is shared between types, and does not change once it is sealed. No entry is empty. */
struct wf_blocklist {
    atomic_long references;
    struct wf_measure measure;
    int64_t count;
    int64_t length; /* of every block; 0 if they differ or are parts */
    int nesting;
    bool scattered; /* every part is one item of the same type, which wf_is_scatterable() */
    int64_t *offsets;
    int64_t *starts;       /* each entry's packed position, and then the size */
    struct wf_part *parts; /* null if every entry is a block */
    _Atomic(struct wf_struct_loop *)
        struct_loops[3]; /* for each enum wf_sides, built at first use */
};

struct wf_shape {
    int64_t offset; /* of the first packed byte, from the buffer's address */
    struct wf_measure measure;
    int64_t leaf; /* packed bytes in the block or list */
    struct wf_blocklist *list;
    int depth;
    struct wf_loop loops[WF_LOOPS]; /* innermost first; each count is at least 2 */
};

struct weft_type {
    struct wf_type_facts facts;
    atomic_long references;
    int64_t lb;
    uint8_t alignment;
    bool marked; /* the bounds are MPI's explicit markers, and do not follow from the data */
    _Atomic(struct wf_wire *) wire;
    _Atomic(struct wf_shuffle *) shuffle;
    _Atomic(struct wf_pairing *) pairings; /* with the types that have been moved into this one */
    uint64_t serial; /* from its commit, unique in this process; 0 if it is predefined */
    struct wf_shape shape;
};

#define wf_fail_overflow() wf_fail(WEFT_ERR_COUNT, "the datatype's size or bounds overflow 64 bits")

/*
 * Returns whether an outer loop of this stride can be merged into `inner`, by multiplying the
 * counts.
 */
static inline bool wf_continues(const struct wf_loop *inner, int64_t stride)
{
    int64_t reach;

    return !wf_multiply(inner->count, inner->stride, &reach) && reach == stride;
}

/* A nest has the loops for several items of a type: the type's own, and one over the items. */
struct wf_nest {
    int64_t leaf;
    int depth;
    struct wf_loop loops[WF_LOOPS + 1];
};

static inline void wf_nest_of(const weft_type *type, int64_t count, struct wf_nest *nest)
{
    const struct wf_shape *shape = &type->shape;
    int depth = 0;

    nest->leaf = shape->leaf;
    for (; depth < shape->depth; depth++)
        nest->loops[depth] = shape->loops[depth];
    if (count > 1) {
        if (type->facts.dense)
            nest->leaf *= count;
        else if (depth > 0 && wf_continues(&nest->loops[depth - 1], type->facts.extent))
            nest->loops[depth - 1].count *= count;
        else
            nest->loops[depth++] = (struct wf_loop){count, type->facts.extent};
    }
    nest->depth = depth;
}

static inline char *wf_first_byte(const struct wf_view *view)
{
    return wf_at(view->base, view->type->shape.offset);
}

/* A view whose addresses are offsets from its first packed byte. */
static inline struct wf_view wf_offsets_view(const weft_type *type, int64_t count)
{
    return (struct wf_view){(char *)-(uintptr_t)type->shape.offset, count, type};
}

/* build/type.c. A draft is a type under construction; weft_type_free() discards one. */
weft_type *wf_draft(const weft_type *like); /* a copy, or empty for null; null without memory */
int wf_draft_begin(const weft_type *old, weft_type **type, weft_type **draft); /* checks first */
int wf_draft_repeat(weft_type *draft, int64_t count, int64_t stride);
int wf_draft_resize(weft_type *draft, int64_t lb, int64_t extent);

/*
 * Derives the draft's facts and stores it in *type. If that fails, or `status` is already an error,
 * frees the draft instead.
 */
int wf_draft_finish(weft_type *draft, int status, weft_type **type);

/* walk/pieces.c */
void wf_pairings_free(struct wf_pairing *first);

/* build/shape.c */
void wf_shape_of_block(struct wf_shape *shape, int64_t length);
void wf_shape_of_list(struct wf_shape *shape, struct wf_blocklist *list); /* takes the reference */
void wf_shape_copy(struct wf_shape *shape, const struct wf_shape *from);
int wf_shape_repeat(struct wf_shape *shape, int64_t count, int64_t stride);
int wf_measure_items(const weft_type *type, int64_t count, struct wf_measure *measure);

/* build/blocklist.c. Entries are appended within the capacity; their size must not overflow. */
struct wf_blocklist *wf_blocklist_new(int64_t capacity, bool parts);
void wf_blocklist_add_part(struct wf_blocklist *list, int64_t offset, int64_t count,
                           weft_type *type);
int wf_blocklist_seal(struct wf_blocklist *list);
void wf_blocklist_release(struct wf_blocklist *list);

/* Makes the simplest shape that equals an unsealed list, and releases the list. */
int wf_blocklist_to_shape(struct wf_blocklist *list, struct wf_shape *shape);

static inline void wf_blocklist_add_block(struct wf_blocklist *list, int64_t offset, int64_t length)
{
    list->offsets[list->count] = offset;
    list->starts[list->count + 1] = list->starts[list->count] + length;
    list->count++;
}

static inline int64_t wf_blocklist_length(const struct wf_blocklist *list, int64_t entry)
{
    return list->starts[entry + 1] - list->starts[entry];
}

enum { WF_SCATTERED_BLOCKS = 16, WF_SCATTERED_LENGTH = 64 };

/* Returns whether many items at irregular places are best moved one block of the type at a time. */
static inline bool wf_is_scatterable(const weft_type *type)
{
    const struct wf_type_facts *facts = &type->facts;

    return !facts->contiguous && facts->blocks <= WF_SCATTERED_BLOCKS &&
           facts->size <= facts->blocks * WF_SCATTERED_LENGTH;
}

/* Returns the index of the entry that holds a packed position. */
int64_t wf_blocklist_find(const struct wf_blocklist *list, int64_t position);

#endif
