/* Questions about a window, and its name. */
#include "win/state/window.h"

int weft_win_set_name(weft_win *win, const char *name)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    wf_enter(wf_worker_of(win), (struct wf_call){0});
    win->name = name;
    wf_leave(wf_worker_of(win));
    return WEFT_OK;
}

int weft_win_shared_query(weft_win *win, int rank, int64_t *size, int64_t *disp_unit, void **base)
{
    const struct wf_target *target;
    int error = wf_check_rank(win, rank);

    if (error)
        return error;
    if (win->flavor == WF_FLAVOR_DYNAMIC)
        return wf_fail(WEFT_ERR_FLAVOR, "a dynamic window has no segments to query");
    if (!size || !disp_unit || !base)
        return wf_fail(WEFT_ERR_ARG, "a place for the query's result is null");
    if (rank == WEFT_PROC_NULL) {
        for (rank = 0; rank < win->ranks && !win->targets[rank].size; rank++)
            continue;
        rank = rank < win->ranks ? rank : 0;
    }
    target = &win->targets[rank];
    *size = wf_state(target) & WF_MAPPED ? target->size : 0;
    *base = wf_state(target) & WF_MAPPED ? target->base : NULL;
    *disp_unit = target->unit;
    return WEFT_OK;
}
