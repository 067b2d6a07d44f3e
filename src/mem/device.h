/*
 * Memory on a GPU, which the CPU may not touch. Weft never loads a GPU runtime: it uses one that
 * the process has, and a process that has none pays nothing.
 */
#ifndef WF_MEM_DEVICE_H
#define WF_MEM_DEVICE_H

#include "base/list.h"

#include <sys/uio.h>

/* Code that touches buffers unasked has one of these, to hear that it no longer may. All zero at
 * first. */
struct wf_device_watch {
    struct wf_list link;
    void (*alert)(struct wf_device_watch *watch);
};

/* `alert` is called if there is a runtime, or when one comes: inside dlopen(), so it takes no lock.
 */
void wf_device_watch(struct wf_device_watch *watch, void (*alert)(struct wf_device_watch *watch));
void wf_device_unwatch(struct wf_device_watch *watch);

/* Among the runtimes that have been noticed. weft_on_gpu() looks for them first. */
bool wf_is_device(const void *address);

/* Copy between packed host memory and pieces of any memory, and spoil the list. */
int wf_device_gather(void *packed, struct iovec *list, size_t entries);
int wf_device_scatter(const void *packed, struct iovec *list, size_t entries);

#endif
