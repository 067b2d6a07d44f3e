/* A stand-in for libamdhip64.so, of ROCm 6 or, with TEST_ROCM_5 set, of ROCm 5. */
#include "hip.h"

#include <stdlib.h>

static _Thread_local int last_error;

static int outcome(int code)
{
    last_error = code ? code : last_error;
    return code;
}

static bool is_old(void)
{
    return getenv("TEST_ROCM_5");
}

int hipRuntimeGetVersion(int *version)
{
    *version = is_old() ? 50200000 : 60200000;
    return 0;
}

int hipGetLastError(void)
{
    const int code = last_error;

    last_error = 0;
    return code;
}

int hipMalloc(void **start, size_t size)
{
    return outcome(block_new(DEVICE, size, start));
}

int hipMallocManaged(void **start, size_t size, unsigned flags)
{
    (void)flags;
    return outcome(block_new(MANAGED, size, start));
}

int hipHostMalloc(void **start, size_t size, unsigned flags)
{
    (void)flags;
    return outcome(block_new(PINNED, size, start));
}

int hipFree(void *start)
{
    return outcome(block_free(start));
}

int hipHostFree(void *start)
{
    return outcome(block_free(start));
}

int hipPointerGetAttributes(struct attributes *attributes, const void *address)
{
    static const int types[2][MEMORIES] = {{[DEVICE] = 2, [MANAGED] = 3, [PINNED] = 1},
                                           {[DEVICE] = 1, [MANAGED] = 0, [PINNED] = 0}};
    struct block block;
    const bool known = block_find(address, &block);

    *attributes = (struct attributes){.type = known ? types[is_old()][block.memory] : 0,
                                      .is_managed = block.memory == MANAGED};
    return outcome(!known && is_old() ? INVALID_VALUE : 0);
}

int hipMemGetAddressRange(void **start, size_t *size, const void *address)
{
    struct block block;
    const bool known = block_find(address, &block);

    *start = block.start;
    *size = block.size;
    return outcome(known ? 0 : INVALID_VALUE);
}

int hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                size_t height, int direction)
{
    return outcome(
        copy_rows(to, to_pitch, from, from_pitch, width, height, direction == HOST_TO_DEVICE));
}

int hipStreamSynchronize(void *stream)
{
    (void)stream;
    return land_copies();
}
