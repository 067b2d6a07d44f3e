/* The table of live windows, and what becomes of one after its creation. */
#include "win/window.h"

#include "base/log.h"
#include "base/map.h"
#include "base/settings.h"
#include "win/dynamic.h"
#include "win/stats.h"
#include "win/sync/claims.h"
#include "win/sync/sync.h"

#include <stdlib.h>

static struct wf_map windows;

int wf_fail_no_window(void)
{
    return wf_fail(WEFT_ERR_WIN, "the window is null");
}

int wf_ranks_reserve(struct wf_ranks *ranks, int count)
{
    int room = (int)wf_max(count, wf_max(2 * (int64_t)ranks->room, 4));
    int *at;

    if (count <= ranks->room)
        return WEFT_OK;
    at = realloc(ranks->at, (size_t)room * sizeof *at);
    if (!at)
        return wf_fail_memory("a list of ranks");
    ranks->at = at;
    ranks->room = room;
    return WEFT_OK;
}

weft_win *wf_window_new(enum wf_flavor flavor, int rank, int ranks)
{
    weft_win *win = calloc(1, sizeof *win + (size_t)ranks * sizeof *win->targets);

    if (!win)
        return NULL;
    win->flavor = flavor;
    win->rank = rank;
    win->ranks = ranks;
    win->counts = wf_stats_wanted() && flavor != WF_FLAVOR_TEAM;
    win->fast_ranks = win->fast_update_ranks = win->counts ? 0 : (unsigned)ranks;
    return win;
}

int wf_window_register(weft_win *win, uint64_t id)
{
    int error = wf_map_add(&windows, id, win);

    if (!error)
        win->id = id;
    return error;
}

weft_win *wf_window_find(uint64_t id)
{
    return wf_map_find(&windows, id);
}

void wf_window_destroy(weft_win *win)
{
    if (win->id)
        wf_map_remove(&windows, win->id);
    wf_replies_revoke(win);
    wf_deferred_drop(win);
    wf_claims_drop(win);
    wf_regions_drop(win);
    wf_ofi_withdraw(&win->exposure);
    wf_segment_unmap(&win->segment);
    free(win->hints.texts);
    free(win->nic_ops);
    free(win->near.at);
    free(win->accessed.at);
    free(win->dirty.at);
    free(win->exposed_to.at);
    free(win);
}

void wf_windows_close(void)
{
    for (size_t slot = 0; slot < windows.room; slot++)
        while (windows.entries[slot].id)
            wf_window_destroy(windows.entries[slot].value);
    wf_map_clear(&windows);
}

void wf_window_expose(const weft_win *win, void *base, int64_t size, struct wf_exposure *exposure)
{
    static bool warned;

    if (!win->on_fabric || !size || !wf_ofi_expose(base, (size_t)size, exposure) || warned)
        return;
    warned = true;
    wf_warn("%s; such memory is reached by messages", weft_last_error());
}

int weft_win_set_name(weft_win *win, const char *name)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    wf_enter();
    win->name = name;
    wf_leave();
    return WEFT_OK;
}

static int check_free(weft_win *win)
{
    int error = wf_check_no_epoch(win, "free the window");

    return error ? error : wf_check_not_exposing(win, "free the window");
}

int weft_win_check_free(weft_win *win)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    wf_enter();
    error = check_free(win);
    wf_leave();
    return error;
}

int weft_win_free(weft_win *win)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    wf_enter();
    error = check_free(win);
    if (!error) {
        error = wf_barrier(win, WF_BARRIER_LAST);
        /* Without the barrier, survivors may still be using it: it stays until Weft stops. */
        if (!error)
            wf_window_destroy(win);
    }
    wf_leave();
    return error;
}

static bool has_mapped_data(const struct wf_target *target)
{
    return (wf_state(target) & WF_MAPPED) && target->size;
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
        int index = 0;

        while (index < win->near.count && !has_mapped_data(&win->targets[win->near.at[index]]))
            index++;
        rank = win->near.at[index < win->near.count ? index : 0];
    }
    target = &win->targets[rank];
    *size = wf_state(target) & WF_MAPPED ? target->size : 0;
    *base = wf_state(target) & WF_MAPPED ? target->base : NULL;
    *disp_unit = target->unit;
    return WEFT_OK;
}
