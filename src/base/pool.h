/* Recycles objects of one size, so that the steady state allocates nothing. Not thread-safe. */
#ifndef WF_BASE_POOL_H
#define WF_BASE_POOL_H

#include <stdlib.h>

struct wf_pool {
    size_t object_size;
    size_t idle_count;
    void *idle; /* each idle object starts with a pointer to the next */
};

/* A burst's surplus goes back to the allocator. */
enum { WF_POOL_KEEP = 1024 };

/* The object is not cleared. Null if memory is out. */
static inline void *wf_pool_get(struct wf_pool *pool)
{
    void *object = pool->idle;

    if (!object)
        return malloc(pool->object_size);
    __builtin_memcpy(&pool->idle, object, sizeof pool->idle);
    pool->idle_count--;
    return object;
}

static inline void wf_pool_put(struct wf_pool *pool, void *object)
{
    if (pool->idle_count == WF_POOL_KEEP) {
        free(object);
        return;
    }
    __builtin_memcpy(object, &pool->idle, sizeof pool->idle);
    pool->idle = object;
    pool->idle_count++;
}

static inline void wf_pool_drain(struct wf_pool *pool)
{
    while (pool->idle)
        free(wf_pool_get(pool));
}

#endif
