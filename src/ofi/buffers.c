/* The bounce pool. It grows a buffer at a time, up to WEFT_BUFFER_MEMORY or what can be pinned. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/util.h"

#include <stdlib.h>

/* Enough for a pipeline to run; without these the endpoint does not open. */
enum { LEAST_BUFFERS = 2 };

struct pooled {
    struct wf_buffer buffer;
    struct wf_block block;
    struct pooled *next_idle, *next;
};

static struct {
    struct pooled *idle; /* a stack, so that the next one out is still in the cache */
    struct pooled *all;
    size_t count, most;
} pool;

static int grow(void)
{
    struct pooled *pooled = calloc(1, sizeof *pooled);
    int error;

    if (!pooled)
        return wf_fail_memory("bounce buffers");
    error = wf_block_open((size_t)wf_fabric->chunk_max + WF_MESSAGE_OVERHEAD, &pooled->block);
    if (error) {
        free(pooled);
        return error;
    }
    pooled->buffer.data = pooled->block.data;
    pooled->next = pool.all;
    pool.all = pooled;
    pool.count++;
    wf_ofi_buffer_return(&pooled->buffer);
    return WEFT_OK;
}

int wf_buffers_open(void)
{
    int error = WEFT_OK;

    pool.most = (size_t)(wf_settings()->buffer_memory / wf_fabric->chunk_max);
    while (!error && pool.count < LEAST_BUFFERS)
        error = grow();
    return error;
}

void wf_buffers_each(void (*visit)(struct wf_block *block))
{
    for (struct pooled *pooled = pool.all; pooled; pooled = pooled->next)
        visit(&pooled->block);
}

void wf_buffers_close(void)
{
    wf_buffers_each(wf_block_close);
    while (pool.all) {
        struct pooled *next = pool.all->next;

        free(pool.all);
        pool.all = next;
    }
    pool.idle = NULL;
    pool.count = 0;
}

struct wf_buffer *wf_ofi_buffer_take(void)
{
    struct pooled *pooled;

    if (WF_UNLIKELY(!pool.idle) && pool.count < pool.most && grow())
        pool.most = pool.count;
    pooled = pool.idle;
    if (!pooled)
        return NULL;
    pool.idle = pooled->next_idle;
    return &pooled->buffer;
}

void wf_ofi_buffer_return(struct wf_buffer *buffer)
{
    struct pooled *pooled = WF_CONTAINER(buffer, struct pooled, buffer);

    pooled->next_idle = pool.idle;
    pool.idle = pooled;
}

void *wf_buffer_descriptor(const struct wf_buffer *buffer)
{
    return WF_CONTAINER(buffer, struct pooled, buffer)->block.descriptor;
}
