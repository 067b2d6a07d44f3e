/* The part of AMD's HIP runtime that Weft and these tests use. */
#ifndef TESTS_DEVICE_HIP_H
#define TESTS_DEVICE_HIP_H

#include "standin.h"

enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 };

struct attributes {
    int type, device;
    void *device_address, *host_address;
    int is_managed;
    unsigned flags;
};

EXPORT int hipRuntimeGetVersion(int *version);
EXPORT int hipGetLastError(void);
EXPORT int hipMalloc(void **start, size_t size);
EXPORT int hipMallocManaged(void **start, size_t size, unsigned flags);
EXPORT int hipHostMalloc(void **start, size_t size, unsigned flags);
EXPORT int hipFree(void *start);
EXPORT int hipHostFree(void *start);
EXPORT int hipPointerGetAttributes(struct attributes *attributes, const void *address);
EXPORT int hipMemGetAddressRange(void **start, size_t *size, const void *address);
EXPORT int hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, int direction);
EXPORT int hipStreamSynchronize(void *stream);

#endif
