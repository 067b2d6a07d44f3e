/* What each vendor's runtime fills in. Its functions are declared from the vendor's manual. */
#ifndef WF_MEM_GPU_H
#define WF_MEM_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wf_allocation {
    const struct wf_gpu_runtime *runtime;
    uintptr_t start, end;
    void *context;
    int device;
};

/* Rows of `width` bytes within one allocation. Each pitch is at least the width. */
struct wf_rows {
    char *device, *host;
    size_t device_pitch, host_pitch, width, count;
};

struct wf_symbol {
    const char *name;
    void *place; /* of a function pointer */
};

struct wf_gpu_runtime {
    const char *kind;                /* as MPI names its memory */
    const char *library;             /* how its file's name starts */
    const struct wf_symbol *symbols; /* up to a null name */
    /* False for host memory, pinned or not. Managed memory counts as the device's. */
    bool (*find)(const void *address, struct wf_allocation *allocation);
    /* Returns once the data is in place: 0, or the vendor's error code. */
    int (*copy)(const struct wf_allocation *allocation, const struct wf_rows *rows, bool to_device);
};

extern const struct wf_gpu_runtime wf_cuda, wf_hip;

/* Notices the runtimes that are loaded, and from then on those that come. */
void wf_gpu_look(void);

/* The noticed runtimes, with their symbols in place: the first, or the one after `previous`. */
const struct wf_gpu_runtime *wf_gpu_next(const struct wf_gpu_runtime *previous);

#endif
