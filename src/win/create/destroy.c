/* What becomes of a window after its creation, and its end. */
#include "win/create/runtime.h"
#include "win/serve/serve.h"
#include "win/state/counters.h"
#include "win/state/layouts.h"
#include "win/sync/sync.h"

#include <string.h>

static void end_thresholds(weft_win *win)
{
    if (win->counters)
        wf_thresholds_fail(win->counters, WEFT_ERR_WIN,
                           "the window was freed before its counter reached the threshold");
}

/* A small segment takes far longer to make and map than to clear, so its group keeps the latest. */
static void leave_group(weft_win *win, bool ended_well)
{
    enum { SMALL_SEGMENT = 256 << 10 };
    struct wf_spare *retired = &win->group->retired;
    const struct wf_segment older = retired->segment;

    if (ended_well && win->flavor != WF_FLAVOR_TEAM && !win->host.is_alone &&
        win->host.segment.size <= SMALL_SEGMENT) {
        *retired = (struct wf_spare){win->id, win->host.segment, win->host.words, win->host.part};
        win->host.segment = older;
    }
    wf_group_leave(win->group);
}

static void destroy(weft_win *win, bool ended_well)
{
    struct wf_context *context = win->context;

    wf_enter(&context->worker, (struct wf_call){"Win_free", win});
    if (win->id)
        wf_map_remove(&context->windows, win->id);
    end_thresholds(win);
    wf_window_quiesce(win);
    wf_streams_revoke(win);
    if (win->locks && win->locks->ops->drop)
        win->locks->ops->drop(win);
    wf_leave(&context->worker);

    wf_regions_drop(win);
    wf_pscw_drop(win);
    wf_region_deregister(&win->exposed);
    if (win->group) {
        wf_enter(&context->worker, (struct wf_call){0});
        leave_group(win, ended_well);
        wf_leave(&context->worker);
    }
    wf_segments_of(win)->unmap(&win->host.segment);
    wf_target_table_free(win->targets);
    free(win->unflushed.cause);
    wf_hints_drop(&win->hints);
    free(win->locks);
    free(win->atomics);
    free(win->counters);
    free(win);
}

void wf_window_destroy(weft_win *win)
{
    destroy(win, false);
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
    wf_enter(wf_worker_of(win), (struct wf_call){"Win_free", win});
    return wf_call_end(win, check_free(win));
}

/* Also true of a rank that is lost, since that can no longer use the window either. */
static bool is_freeing(weft_win *win, struct wf_peer *peer)
{
    struct wf_pending *pending;
    int32_t answer = false;

    /* With WEFT_SHM=0, a shared window's ranks may have no route. Each has its own mapping. */
    if (!peer->port)
        return true;
    if (wf_pending_ask(win, peer, (struct wf_record){.kind = WF_RECORD_FREEING}, NULL, &answer,
                       &pending))
        return peer->error;
    return wf_pending_finish(pending) || answer;
}

/* A death has broken the barrier, but the survivors may use this rank's memory until they come. */
static void await_survivors(weft_win *win)
{
    char cause[WF_ERROR_TEXT];
    struct wf_wait wait = {0};

    memcpy(cause, weft_last_error(), sizeof cause);
    for (int step = 1; step < win->ranks; step++) {
        struct wf_peer *peer = wf_peer_of(win, (win->rank + step) % win->ranks);

        while (!is_freeing(win, peer)) {
            while (!wf_wait_turn(peer->worker, &wait))
                continue;
            wf_wait_tell(peer->worker, &wait, "rank %d, which has not made that call",
                         peer->contact->world_rank);
        }
    }
    wf_error_set("%s", cause);
}

static void drain_if_member(struct wf_peer *peer, void *win)
{
    if (wf_map_find(&((weft_win *)win)->group->contacts, peer->contact->id))
        wf_pending_drain(peer, false);
}

/* Errors are left to the barrier that follows. */
static void settle_with_targets(weft_win *win)
{
    wf_leases_forget(win->context, win);
    WF_EACH_TARGET (target, win)
        wf_layouts_shed(target->peer);
    /* A NIC's unlock does not wait for the next holder to be woken, who may be any rank. */
    if (win->locks && win->locks->annex)
        wf_peers_each(wf_worker_of(win), drain_if_member, win);
}

int weft_win_free(weft_win *win)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    wf_call_begin(win, "Win_free");
    if ((error = check_free(win)))
        return wf_call_end(win, error);
    settle_with_targets(win);
    win->barrier.is_last = true;
    if ((error = wf_barrier(win, WF_BARRIER_LAST, NULL, NULL)))
        await_survivors(win);
    if (win->counters)
        wf_thresholds_settle(win->counters);
    end_thresholds(win);
    error = wf_call_end(win, wf_window_take_fault(win, error));
    if (win->locks && win->locks->annex)
        wf_window_destroy(win->locks->annex);
    if (win->counters)
        wf_window_destroy(win->counters->annex);
    destroy(win, !error);
    return error;
}
