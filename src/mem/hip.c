/* AMD's HIP runtime, from ROCm 5 on. */
#include "mem/gpu.h"

enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, VERSION_6 = 60000000 };

/* hipPointerAttribute_t, with room for what later versions may add. */
struct attributes {
    int type, device;
    void *device_address, *host_address;
    int is_managed;
    unsigned flags;
    long spare[16];
};

static struct {
    int (*version)(int *version);
    int (*attributes)(struct attributes *attributes, const void *address);
    int (*range)(void **start, size_t *size, const void *address);
    int (*take_last_error)(void);
    int (*copy)(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                size_t height, int direction);
    int (*synchronize)(void *stream);
} hip;

/* A question that fails must not look to the program like a failure of its own. */
static bool answered(int code)
{
    if (code)
        hip.take_last_error();
    return !code;
}

static bool find(const void *address, struct wf_allocation *allocation)
{
    struct attributes attributes = {0};
    void *start = NULL;
    size_t size = 0;
    int version;

    /* Version 6 renumbered the types of memory. Before it, the question fails for plain memory. */
    if (!answered(hip.attributes(&attributes, address)) || !answered(hip.version(&version)) ||
        (attributes.type != (version >= VERSION_6 ? 2 : 1) && !attributes.is_managed))
        return false;
    const bool bounded =
        answered(hip.range(&start, &size, address)) && (uintptr_t)address - (uintptr_t)start < size;
    allocation->start = (uintptr_t)(bounded ? start : address);
    allocation->end = bounded ? (uintptr_t)start + size : INT64_MAX;
    return true;
}

static int copy(const struct wf_allocation *allocation, const struct wf_rows *rows, bool to_device)
{
    const int code = to_device
                         ? hip.copy(rows->device, rows->device_pitch, rows->host, rows->host_pitch,
                                    rows->width, rows->count, HOST_TO_DEVICE)
                         : hip.copy(rows->host, rows->host_pitch, rows->device, rows->device_pitch,
                                    rows->width, rows->count, DEVICE_TO_HOST);

    (void)allocation;
    return code ? code : hip.synchronize(NULL);
}

static const struct wf_symbol symbols[] = {
    {"hipRuntimeGetVersion", &hip.version},
    {"hipPointerGetAttributes", &hip.attributes},
    {"hipMemGetAddressRange", &hip.range},
    {"hipGetLastError", &hip.take_last_error},
    {"hipMemcpy2D", &hip.copy},
    {"hipStreamSynchronize", &hip.synchronize},
    {0},
};

const struct wf_gpu_runtime wf_hip = {"rocm", "libamdhip64", symbols, find, copy};
