/* A range of memory, its kind, and the key that each NIC knows it by. */
#ifndef WF_MEM_REGION_H
#define WF_MEM_REGION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WF_NICS_MAX = 2 };

enum wf_memory_kind { WF_MEMORY_HOST, WF_MEMORY_DEVICE };

enum wf_region_access {
    WF_ACCESS_SOURCE = 1, /* of this process's writes */
    WF_ACCESS_RESULT = 2, /* of its reads */
    WF_ACCESS_REMOTE = 4, /* peers read and write it */
    WF_ACCESS_ALL = 7,
};

/* All zero if the region is not registered with that NIC. */
struct wf_key {
    struct wf_endpoint *endpoint;
    void *registration;
    void *descriptor;         /* for this process's posts */
    uint64_t address, remote; /* for peers': where the first byte is, and the key to give */
};

struct wf_region {
    char *base;
    size_t size;
    enum wf_memory_kind kind;
    struct wf_key keys[WF_NICS_MAX];
};

/* Both may be slow, so hold no lock. `access` is enum wf_region_access. */
int wf_region_register(struct wf_region *region, struct wf_endpoint *endpoint, unsigned access);
void wf_region_deregister(struct wf_region *region);

static inline bool wf_region_holds(const struct wf_region *region, const void *base, size_t size)
{
    return size <= region->size && (uintptr_t)base - (uintptr_t)region->base <= region->size - size;
}

/* Null if the region is not registered there. */
const struct wf_key *wf_region_key(const struct wf_region *region,
                                   const struct wf_endpoint *endpoint);

#endif
