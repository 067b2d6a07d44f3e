/* The public calls on the packed stream, which check what the internal ones trust. */
#include <inttypes.h>

#include "dtype/layout.h"

static int check_position(int64_t count, const weft_type *type, int64_t position, int64_t bytes,
                          struct wf_span *span)
{
    int status = wf_type_span(type, count, span);

    if (status)
        return status;
    if (bytes < 0)
        return wf_fail(WEFT_ERR_ARG, "the number of bytes, %" PRId64 ", is negative", bytes);
    if (position < 0 || position > span->bytes)
        return wf_fail(WEFT_ERR_ARG, "position %" PRId64 " is outside the %" PRId64 " packed bytes",
                       position, span->bytes);
    return WEFT_OK;
}

static int check_transfer(const struct wf_view *view, int64_t position, const void *packed,
                          int64_t bytes)
{
    struct wf_span span;
    int status = check_position(view->count, view->type, position, bytes, &span);

    if (status || bytes == 0)
        return status;
    if (bytes > span.bytes - position)
        return wf_fail(WEFT_ERR_ARG,
                       "%" PRId64 " bytes from position %" PRId64 " pass the end of the %" PRId64
                       " packed bytes",
                       bytes, position, span.bytes);
    if (!packed)
        return wf_fail(WEFT_ERR_BUFFER, "the packed buffer is null");
    if (wf_is_null_buffer(view, &span))
        return wf_fail(WEFT_ERR_BUFFER,
                       "the buffer is null, and the datatype holds no absolute addresses");
    return WEFT_OK;
}

int weft_pack(const void *buffer, int64_t count, const weft_type *type, int64_t position,
              void *packed, int64_t bytes)
{
    struct wf_view view = {(char *)buffer, count, type};
    int status = check_transfer(&view, position, packed, bytes);

    if (!status)
        wf_pack(&view, position, packed, bytes);
    return status;
}

int weft_unpack(void *buffer, int64_t count, const weft_type *type, int64_t position,
                const void *packed, int64_t bytes)
{
    struct wf_view view = {buffer, count, type};
    int status = check_transfer(&view, position, packed, bytes);

    if (!status)
        wf_unpack(&view, position, packed, bytes);
    return status;
}

int weft_lower(const void *buffer, int64_t count, const weft_type *type, int64_t *position,
               int64_t max_bytes, struct iovec *list, size_t *entries)
{
    struct wf_view view = {(char *)buffer, count, type};
    struct wf_span span;
    int64_t covered;
    int status;

    if (!position || !entries || (!list && *entries > 0))
        return wf_fail(WEFT_ERR_ARG, "the position, the list or its length is null");
    status = check_position(count, type, *position, max_bytes, &span);
    if (status)
        return status;
    *entries = wf_lower(&view, *position, wf_min(max_bytes, span.bytes - *position), list, *entries,
                        &covered);
    *position += covered;
    return WEFT_OK;
}
