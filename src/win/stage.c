/* Buffers on a GPU. Their data passes through host memory, so no path needs to know of them. */
#include "win/issue.h"

#include <stdlib.h>

enum { BATCH = 2048 }; /* pieces of a layout that are lowered at a time */

static int64_t bytes_of(const struct wf_view *view)
{
    return view->count * wf_facts(view->type)->size;
}

/* A buffer is one object, unless its type holds absolute addresses. */
static bool on_gpu(const struct wf_view *view)
{
    struct iovec piece;

    if (!view->type || !bytes_of(view))
        return false;
    if (view->base)
        return wf_is_device(wf_at(view->base, wf_facts(view->type)->true_lb));
    for (int64_t at = 0, covered; at < bytes_of(view); at += covered) {
        wf_lower(view, at, bytes_of(view) - at, &piece, 1, &covered);
        if (wf_is_device(piece.iov_base))
            return true;
    }
    return false;
}

bool wf_stage_needed(const struct wf_access *access)
{
    return access->rank != WEFT_PROC_NULL && (on_gpu(&access->source) || on_gpu(&access->result) ||
                                              (access->compare && wf_is_device(access->compare)));
}

/* Moves the first `bytes` of the view's packed stream. */
static int transfer(const struct wf_view *view, char *packed, int64_t bytes, bool to_gpu)
{
    struct iovec list[BATCH];
    int error = WEFT_OK;

    for (int64_t at = 0, covered; at < bytes && !error; at += covered) {
        const size_t entries = wf_lower(view, at, bytes - at, list, BATCH, &covered);

        error = to_gpu ? wf_device_scatter(packed + at, list, entries)
                       : wf_device_gather(packed + at, list, entries);
    }
    return error;
}

/* A buffer's stand-in on the host: its packed data, and the same as an array of its elements. */
struct copy {
    char *packed;
    struct wf_view array; /* at `packed`, unless the elements have padding */
};

static int make_copy(const struct wf_view *view, int64_t bytes, struct copy *copy)
{
    const struct wf_type_facts *facts = wf_facts(view->type);
    const bool typed = facts->basic < WF_BASIC_COUNT && bytes % facts->element_size == 0;
    const weft_type *element = typed ? weft_basic_types[facts->basic] : WEFT_BYTE;
    const int64_t count = bytes / wf_facts(element)->size;
    const int64_t padded = wf_facts(element)->dense ? 0 : count * wf_facts(element)->extent;
    char *memory = malloc((size_t)(padded + bytes));

    if (!memory)
        return wf_fail_memory("the host's copy of a GPU buffer");
    *copy = (struct copy){memory + padded, {memory, count, element}};
    return WEFT_OK;
}

static int fetch_source(struct wf_access *staged, int64_t bytes, struct copy *copy)
{
    int error;

    if ((error = make_copy(&staged->source, bytes, copy)) ||
        (error = transfer(&staged->source, copy->packed, bytes, false)))
        return error;
    if (copy->array.base != copy->packed)
        wf_unpack(&copy->array, 0, copy->packed, bytes);
    staged->source = copy->array;
    return WEFT_OK;
}

static int deliver_result(const struct wf_view *result, int64_t bytes, const struct copy *copy)
{
    if (copy->array.base != copy->packed)
        wf_pack(&copy->array, 0, copy->packed, bytes);
    return transfer(result, copy->packed, bytes, true);
}

int wf_stage_issue(const struct wf_access *access, int64_t disp, int64_t fetched)
{
    const int64_t sent = access->span.bytes;
    struct wf_access staged = *access;
    struct copy source = {0}, result = {0};
    weft_request *request = NULL;
    alignas(16) char compare[WF_ELEMENT_MAX];
    int error = on_gpu(&access->source) ? fetch_source(&staged, sent, &source) : WEFT_OK;

    if (!error && on_gpu(&access->result) &&
        !(error = make_copy(&access->result, fetched, &result)))
        staged.result = result.array;
    if (!error && access->compare) {
        error =
            wf_device_gather(compare, &(struct iovec){(void *)access->compare, (size_t)sent}, 1);
        staged.compare = compare;
    }
    staged.request = &request;
    if (!error && !(error = wf_issue(&staged, disp)))
        error = weft_request_wait(&request);
    /* The provider may still use the buffers of such an operation, so they are never freed. */
    if (error == WEFT_ERR_PEER || error == WEFT_ERR_FABRIC)
        return error; /* NOLINT(clang-analyzer-unix.Malloc) */
    if (!error && result.packed)
        error = deliver_result(&access->result, fetched, &result);
    free(source.array.base);
    free(result.array.base);
    return error;
}
