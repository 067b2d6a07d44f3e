/* The MPI standard's definitions, taken literally: a type is a list of all its elements. */
#ifndef TESTS_DTYPE_MODEL_H
#define TESTS_DTYPE_MODEL_H

#include "support.h"

/* The places of the packed bytes, and a Weft type that should mean the same. */
struct model {
    weft_type *type;
    int64_t *places;
    int64_t size, capacity;
    int64_t lb, ub, alignment;
    bool marked;
    unsigned basic;
};

/* A committed type from a random tree of constructors, over `basic` or WF_BASIC_MIXED. */
struct model model_random(unsigned basic);

/* The same with larger holes: from one seed, the two have like blocks in other places. */
struct model model_spread(unsigned basic, int64_t extra);

void model_free(struct model *model);

int64_t model_extent(const struct model *model);

/* The offsets [*low, *high) that hold the data of `count` items. */
void model_span(const struct model *model, int64_t count, int64_t *low, int64_t *high);

/* The offset of a byte of the packed stream. */
int64_t model_place(const struct model *model, int64_t position);

#endif
