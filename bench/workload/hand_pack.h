/* Packing by hand: the plain C loops that a developer would write in place of a datatype. */
#ifndef BENCH_HAND_PACK_H
#define BENCH_HAND_PACK_H

#include <stddef.h>
#include <stdint.h>

struct block {
    int32_t offset, length;
};

struct blocks {
    struct block *list;
    size_t count;
    int64_t length; /* of every block, or 0 if they differ */
    int64_t stride; /* between all neighbours, or 0 if that varies */
};

/* Sets `length` and `stride` from the list. */
void hand_prepare(struct blocks *blocks);

void hand_pack(const struct blocks *blocks, char *memory, char *packed);
void hand_unpack(const struct blocks *blocks, char *memory, char *packed);

#endif
