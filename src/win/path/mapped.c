/* The target's memory is mapped here: one pass from layout to layout. */
#include "win/path/paths.h"

#include "win/state/update.h"

static _Atomic uint64_t *begin(const struct wf_access *access, struct wf_control *control)
{
    const uint64_t offset = (uintptr_t)access->remote.base;
    _Atomic uint64_t *holding =
        wf_update_begin(access->win, control,
                        wf_update_range(access->win, offset + (uint64_t)access->span.low,
                                        offset + (uint64_t)access->span.high));

    if (access->verb == WF_SWAP || access->op != WEFT_OP_NO_OP)
        wf_update_bar_peeks(control);
    return holding;
}

static void update(const struct wf_access *access, const struct wf_view *target,
                   struct wf_control *control)
{
    const int64_t bytes = access->span.bytes;
    const int64_t fragment =
        wf_fragment_size(bytes, WF_UPDATE_CHUNK, wf_facts(target->type)->element_size);

    for (int64_t position = 0; position < bytes; position += fragment) {
        int64_t part = wf_min(fragment, bytes - position);
        _Atomic uint64_t *holding = begin(access, control);

        if (access->verb == WF_FETCH)
            wf_copy(&access->result, target, position, part);
        if (access->op == WEFT_OP_REPLACE)
            wf_copy(target, &access->source, position, part);
        else if (access->op != WEFT_OP_NO_OP)
            wf_reduce(target, &access->source, position, part, access->op);
        wf_update_end(control, holding);
    }
}

/* Programs pass one variable as both operand and result, although MPI forbids it. */
static void fetch_element(const struct wf_access *access, const struct wf_view *target,
                          struct wf_control *control)
{
    char operand[WF_ELEMENT_MAX];
    _Atomic uint64_t *holding;

    wf_pack(&access->source, 0, operand, access->span.bytes);
    holding = begin(access, control);
    wf_copy(&access->result, target, 0, access->span.bytes);
    wf_reduce_packed(target, 0, operand, access->span.bytes, access->op);
    wf_update_end(control, holding);
}

static void swap(const struct wf_access *access, const struct wf_view *target,
                 struct wf_control *control)
{
    _Atomic uint64_t *holding = begin(access, control);

    wf_swap_element(target->base, access->source.base, access->compare, access->result.base,
                    (size_t)access->span.bytes);
    wf_update_end(control, holding);
}

void wf_path_mapped(const struct wf_access *access)
{
    struct wf_control *control = access->target->control;
    const struct wf_view target = wf_reached_view(access);

    if (access->verb == WF_PUT)
        wf_copy_mapped(&target, &access->source, access->span.bytes);
    else if (access->verb == WF_GET)
        wf_copy_mapped(&access->result, &target, access->span.bytes);
    else if (access->verb == WF_SWAP)
        swap(access, &target, control);
    else if (access->verb == WF_FETCH && access->source.type &&
             access->span.bytes <= WF_ELEMENT_MAX)
        fetch_element(access, &target, control);
    else
        update(access, &target, control);
}
