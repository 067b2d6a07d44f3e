/* The memory of the stand-in GPU drivers. The CPU faults if it touches what is the device's own. */
#ifndef TESTS_DEVICE_STANDIN_H
#define TESTS_DEVICE_STANDIN_H

#include <stdbool.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

enum memory { DEVICE, POOLED, MANAGED, PINNED, MEMORIES };
enum { INVALID_VALUE = 1 }; /* both vendors' */

struct block {
    char *start, *data; /* the address that the program has, and where the bytes really are */
    size_t size;
    enum memory memory;
};

int block_new(enum memory memory, size_t size, void **start);
int block_free(void *start);

/* False for memory that the driver does not know. */
bool block_find(const void *address, struct block *block);

/* One side must lie within a block. A copy to it lands only at this thread's next land_copies(). */
int copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
              size_t rows, bool to_device);
int land_copies(void);

/* The calls of block_find() and copy_rows() so far, for tests that count them. */
EXPORT extern _Atomic long standin_questions, standin_copies;

#endif
