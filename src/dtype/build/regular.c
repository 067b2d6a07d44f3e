/* The constructors that are loops over one type, or only set its bounds. */
#include <inttypes.h>

#include "dtype/layout.h"

int weft_type_hvector(int64_t count, int64_t length, int64_t stride, weft_type *old,
                      weft_type **type)
{
    weft_type *draft;
    int status;

    if (count < 0)
        return wf_fail(WEFT_ERR_COUNT, "the count %" PRId64 " is negative", count);
    if (length < 0)
        return wf_fail(WEFT_ERR_COUNT, "the block length %" PRId64 " is negative", length);
    status = wf_draft_begin(old, type, &draft);
    if (status)
        return status;
    status = wf_draft_repeat(draft, count ? length : 0, draft->facts.extent);
    if (!status)
        status = wf_draft_repeat(draft, count, stride);
    return wf_draft_finish(draft, status, type);
}

int weft_type_vector(int64_t count, int64_t length, int64_t stride, weft_type *old,
                     weft_type **type)
{
    int64_t bytes = 0;

    if (old && count > 1 && length > 0 && wf_multiply(stride, old->facts.extent, &bytes))
        return wf_fail_overflow();
    return weft_type_hvector(count, length, bytes, old, type);
}

int weft_type_contiguous(int64_t count, weft_type *old, weft_type **type)
{
    return weft_type_vector(count, 1, 1, old, type);
}

int weft_type_resized(weft_type *old, int64_t lower_bound, int64_t extent, weft_type **type)
{
    weft_type *draft;
    int status = wf_draft_begin(old, type, &draft);

    if (status)
        return status;
    return wf_draft_finish(draft, wf_draft_resize(draft, lower_bound, extent), type);
}

int weft_type_dup(weft_type *old, weft_type **type)
{
    int status = weft_type_contiguous(1, old, type);

    return !status && old->facts.committed ? weft_type_commit(*type) : status;
}
