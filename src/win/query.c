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

int weft_win_locate(weft_win *win, int rank, int *world_rank, int *on_host)
{
    int error = wf_check_rank(win, rank);

    if (error)
        return error;
    if (rank == WEFT_PROC_NULL || !world_rank || !on_host)
        return wf_fail(WEFT_ERR_ARG,
                       "weft_win_locate needs a real rank, and places for its results");
    wf_enter(wf_worker_of(win), (struct wf_call){0});
    *world_rank = wf_world_rank_of(win, rank);
    *on_host = wf_control_of(win, rank) != NULL;
    wf_leave(wf_worker_of(win));
    return WEFT_OK;
}

int weft_win_shared_query(weft_win *win, int rank, int64_t *size, int64_t *disp_unit, void **base)
{
    const struct wf_control *near;
    int error = wf_check_rank(win, rank);

    if (error)
        return error;
    if (win->flavor == WF_FLAVOR_DYNAMIC)
        return wf_fail(WEFT_ERR_FLAVOR, "a dynamic window has no segments to query");
    if (!size || !disp_unit || !base)
        return wf_fail(WEFT_ERR_ARG, "a place for the query's result is null");
    if (rank == WEFT_PROC_NULL) {
        for (rank = 0; rank < win->ranks && !wf_look_up(&win->directory, WF_SIZE, rank); rank++)
            continue;
        rank = rank < win->ranks ? rank : 0;
    }
    near = wf_is_allocated(win) || rank == win->rank ? wf_control_of(win, rank) : NULL;
    *size = near ? (int64_t)wf_look_up(&win->directory, WF_SIZE, rank) : 0;
    *base = near ? wf_near_base(win, near) : NULL;
    *disp_unit = (int64_t)wf_look_up(&win->directory, WF_UNIT, rank);
    return WEFT_OK;
}
