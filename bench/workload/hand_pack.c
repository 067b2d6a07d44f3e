#include "workload/hand_pack.h"

#include "base/util.h"

#include <stdbool.h>
#include <string.h>

/* Sizes that the developer would have written as constants. */
#define EACH_SMALL_SIZE(X) X(1) X(2) X(4) X(8) X(12) X(16) X(24) X(32) X(48) X(64)

void hand_prepare(struct blocks *blocks)
{
    const struct block *list = blocks->list;

    blocks->length = list[0].length;
    blocks->stride = blocks->count > 1 ? list[1].offset - list[0].offset : 0;
    for (size_t i = 1; i < blocks->count; i++) {
        if (list[i].length != blocks->length)
            blocks->length = 0;
        if (list[i].offset - list[i - 1].offset != blocks->stride)
            blocks->stride = 0;
    }
}

WF_INLINE void copy(char *memory, char *packed, size_t length, bool packing)
{
    memcpy(packing ? packed : memory, packing ? memory : packed, length);
}

WF_INLINE void copy_equal(const struct blocks *blocks, char *memory, char *packed, size_t length,
                          bool packing)
{
    const struct block *list = blocks->list;
    int64_t count = (int64_t)blocks->count, stride = blocks->stride, first = list[0].offset;

    if (stride) {
        for (int64_t i = 0; i < count; i++, packed += length)
            copy(memory + first + i * stride, packed, length, packing);
    } else {
        for (int64_t i = 0; i < count; i++, packed += length)
            copy(memory + list[i].offset, packed, length, packing);
    }
}

WF_INLINE void copy_unequal(const struct blocks *blocks, char *memory, char *packed, bool packing)
{
    for (const struct block *at = blocks->list, *end = at + blocks->count; at < end; at++) {
        struct block block = *at;

        if (block.length == 4)
            copy(memory + block.offset, packed, 4, packing);
        else if (block.length == 8)
            copy(memory + block.offset, packed, 8, packing);
        else
            copy(memory + block.offset, packed, (size_t)block.length, packing);
        packed += block.length;
    }
}

WF_INLINE void copy_blocks(const struct blocks *blocks, char *memory, char *packed, bool packing)
{
#define CASE(size)                                                                                 \
    case size:                                                                                     \
        copy_equal(blocks, memory, packed, size, packing);                                         \
        break;

    switch (blocks->length) {
        EACH_SMALL_SIZE(CASE)
    case 0:
        copy_unequal(blocks, memory, packed, packing);
        break;
    default:
        copy_equal(blocks, memory, packed, (size_t)blocks->length, packing);
    }
}

void hand_pack(const struct blocks *blocks, char *memory, char *packed)
{
    copy_blocks(blocks, memory, packed, true);
}

void hand_unpack(const struct blocks *blocks, char *memory, char *packed)
{
    copy_blocks(blocks, memory, packed, false);
}
