/* Seeded random MPI datatypes. */
#ifndef TEST_MPI_GENERATE_H
#define TEST_MPI_GENERATE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void seed_random(uint64_t seed);

/* From `least` to `most`, both included. */
int between(int least, int most);

void fill_random(void *bytes, size_t length);

/* A datatype, and where MPI's rules put its bytes, given the host's extents. */
struct sample {
    MPI_Datatype type;
    MPI_Aint extent;
    int size;
    MPI_Aint *places;
    bool has_empty_block;
};

/* Committed, of at most `depth` constructors. */
struct sample random_sample(int depth);

void free_sample(struct sample *sample);

/* Where byte `index` of the packed form of some items lies. */
MPI_Aint place_of(const struct sample *sample, int index);

/* The bytes of `count` items lie in [*first, *first + the result). */
size_t span_of(const struct sample *sample, int count, MPI_Aint *first);

#endif
