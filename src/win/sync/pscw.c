/* Post, start, complete, wait and test. A start waits for a post only when it has to. */
#include "win/sync/sync.h"

#include <stdlib.h>
#include <string.h>

struct wf_pscw {
    struct wf_ranks accessed; /* the group of the latest start */
    bool overlaps;            /* The latest exposure epoch had a start inside or around it. */

    bool exposing;
    struct wf_ranks exposed_to; /* the group of the post */
    struct wf_ranks completed;  /* For each of those, whether its complete came in a message. */
    uint32_t completes;         /* what the count of all completes must reach */
    struct wf_wait wait;        /* goes on from one test to the next */
};

static int prepare(weft_win *win)
{
    return win->pscw || (win->pscw = calloc(1, sizeof *win->pscw)) ? WEFT_OK
                                                                   : wf_fail_memory("an epoch");
}

void wf_pscw_drop(weft_win *win)
{
    if (!win->pscw)
        return;
    free(win->pscw->accessed.at);
    free(win->pscw->exposed_to.at);
    free(win->pscw->completed.at);
    free(win->pscw);
}

bool wf_is_exposing(const weft_win *win)
{
    return win->pscw && win->pscw->exposing;
}

int wf_check_not_exposing(const weft_win *win, const char *action)
{
    if (!wf_is_exposing(win))
        return WEFT_OK;
    return wf_fail(WEFT_ERR_SYNC, "cannot %s while a post awaits its wait", action);
}

/* The rank's place in a group, or -1. */
static int find(const struct wf_ranks *group, int rank)
{
    const int *found = group->count ? bsearch(&rank, group->at, (size_t)group->count, sizeof rank,
                                              wf_ranks_compare)
                                    : NULL;

    return found ? (int)(found - group->at) : -1;
}

static bool has_completed(const weft_win *win, int index)
{
    const struct wf_control *near = wf_control_of(win, win->pscw->exposed_to.at[index]);

    return win->pscw->completed.at[index] ||
           (near && wf_neighbour(win, win->control, near)->completed);
}

bool wf_awaits_complete(const weft_win *win, int rank)
{
    const int place = wf_is_exposing(win) ? find(&win->pscw->exposed_to, rank) : -1;

    return place >= 0 && !has_completed(win, place);
}

void wf_note_complete(weft_win *win, int rank)
{
    if (wf_awaits_complete(win, rank))
        win->pscw->completed.at[find(&win->pscw->exposed_to, rank)] = true;
}

static int take_group(const weft_win *win, const int *ranks, int count, struct wf_ranks *group)
{
    bool ascending = true;
    int error;

    if (count < 0 || (count && !ranks))
        return wf_fail(WEFT_ERR_ARG, "the group is null or has a negative size (%d)", count);
    group->count = 0;
    if ((error = wf_ranks_reserve(group, count)))
        return error;
    for (int i = 0; i < count; i++) {
        if (ranks[i] < 0 || ranks[i] >= win->ranks)
            return wf_fail(WEFT_ERR_RANK, "the group's rank %d is not among the window's %d",
                           ranks[i], win->ranks);
        group->at[i] = ranks[i];
        ascending &= !i || ranks[i - 1] < ranks[i];
    }
    if (!ascending)
        qsort(group->at, (size_t)count, sizeof *group->at, wf_ranks_compare);
    for (int i = 1; i < count; i++)
        if (group->at[i - 1] == group->at[i])
            return wf_fail(WEFT_ERR_RANK, "rank %d is in the group twice", group->at[i]);
    group->count = count;
    return WEFT_OK;
}

/* In an exchange, the post can share a message with the data for that rank. */
static int send_post(weft_win *win, int rank, bool exchanges)
{
    const int error = wf_apply_early(win, rank);

    return error
               ? error
               : wf_signal_send(win, rank, WF_SIGNAL_POST,
                                exchanges && find(&win->pscw->accessed, rank) >= 0 ? WF_MORE_FOLLOWS
                                                                                   : WF_NO_MORE,
                                false);
}

static int post(weft_win *win, int asserts)
{
    const bool exchanges = win->pscw->overlaps || win->epoch.kind == WF_EPOCH_START;
    int error = wf_ranks_reserve(&win->pscw->completed, win->pscw->exposed_to.count);

    if (error)
        return error;
    for (int i = 0; i < win->pscw->exposed_to.count; i++) {
        const struct wf_control *near = wf_control_of(win, win->pscw->exposed_to.at[i]);

        win->pscw->completed.at[i] = false;
        if (near)
            atomic_store_explicit(&wf_neighbour(win, win->control, near)->completed, 0,
                                  memory_order_relaxed);
    }
    win->pscw->exposing = true;
    win->pscw->overlaps = win->epoch.kind == WF_EPOCH_START;
    win->pscw->wait = wf_window_wait(win);
    win->pscw->completes += (uint32_t)win->pscw->exposed_to.count;
    for (int i = 0; i < win->pscw->exposed_to.count && !(asserts & WEFT_MODE_NOCHECK); i++) {
        int result = send_post(win, win->pscw->exposed_to.at[i], exchanges);

        error = result ? result : error;
    }
    win->pscw->exposing = !error;
    return error;
}

int weft_win_post(weft_win *win, const int *ranks, int count, int asserts)
{
    const int allowed = WEFT_MODE_NOCHECK | WEFT_MODE_NOPUT | WEFT_MODE_NOSTORE;
    int error;

    if ((error = wf_check_window(win)) || (error = wf_check_asserts(asserts, allowed, "a post")))
        return error;
    wf_call_begin(win, "Win_post");
    if (!(error = wf_check_not_exposing(win, "post")) && !(error = prepare(win)) &&
        !(error = take_group(win, ranks, count, &win->pscw->exposed_to)))
        error = post(win, asserts);
    return wf_call_end(win, error);
}

static void end_access(weft_win *win)
{
    for (int i = 0; i < win->pscw->accessed.count; i++) {
        struct wf_target *target = wf_target_find(win, win->pscw->accessed.at[i]);

        wf_state_change(target, 0, WF_OPEN | WF_AWAITED);
        wf_end_ahead(win, target);
    }
    wf_epoch_set(win, WF_EPOCH_NONE, 0);
}

static int start(weft_win *win, int asserts)
{
    const struct wf_ranks *group = &win->pscw->accessed;
    int error = WEFT_OK;

    for (int i = 0; i < group->count; i++)
        if (!wf_target_of(win, group->at[i]))
            return WEFT_ERR_NOMEM;
    wf_epoch_set(win, WF_EPOCH_START, 0);
    win->pscw->overlaps |= win->pscw->exposing;
    for (int i = 0; i < group->count; i++)
        wf_state_change(wf_target_find(win, group->at[i]),
                        asserts & WEFT_MODE_NOCHECK ? WF_OPEN : WF_AWAITED, 0);
    /* Loads and stores may follow, which Weft cannot hold back. */
    for (int i = 0; i < group->count && win->flavor == WF_FLAVOR_SHARED && !error; i++)
        if (group->at[i] != win->rank)
            error = wf_epoch_open(win, wf_target_find(win, group->at[i]));
    if (error)
        end_access(win);
    return error;
}

int weft_win_start(weft_win *win, const int *ranks, int count, int asserts)
{
    int error;

    if ((error = wf_check_window(win)) ||
        (error = wf_check_asserts(asserts, WEFT_MODE_NOCHECK, "a start")))
        return error;
    wf_call_begin(win, "Win_start");
    if (!(error = wf_check_no_epoch(win, "start")) && !(error = prepare(win)) &&
        !(error = take_group(win, ranks, count, &win->pscw->accessed)))
        error = start(win, asserts);
    return wf_call_end(win, error);
}

static int send_complete(weft_win *win, struct wf_target *target)
{
    const int error = wf_may_go_ahead(win, target) && wf_go_ahead(win, target, NULL)
                          ? WEFT_OK
                          : wf_epoch_open(win, target);

    return error ? error : wf_signal_send(win, target->rank, WF_SIGNAL_COMPLETE, WF_NO_MORE, false);
}

/* Programs count on every target having posted by the end of this, even one that is untouched. */
static int complete(weft_win *win)
{
    const struct wf_ranks *group = &win->pscw->accessed;
    int result, error = wf_deliver_listed(win, WF_FLUSH_SENT);

    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < group->count; i++) {
            result = (pass ? wf_epoch_open : send_complete)(win, wf_target_find(win, group->at[i]));
            error = result ? result : error;
        }
    }
    wf_link_service(wf_worker_of(win));
    result = wf_flush_listed(win, WF_FLUSH_POSTS);
    end_access(win);
    return error ? error : result;
}

int weft_win_complete(weft_win *win)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    wf_call_begin(win, "Win_complete");
    error = win->epoch.kind == WF_EPOCH_START
                ? complete(win)
                : wf_fail(WEFT_ERR_SYNC, "there is no start to complete");
    return wf_call_end(win, error);
}

static int tell_of_missing(weft_win *win)
{
    enum { NAMED = 6 };
    char names[NAMED * 16 + 1] = "";
    int missing = 0;

    for (int i = 0; i < win->pscw->exposed_to.count; i++) {
        const size_t used = strlen(names);

        if (!has_completed(win, i) && missing++ < NAMED)
            snprintf(names + used, sizeof names - used, "%srank %d", used ? ", " : "",
                     wf_contact_of(win, win->pscw->exposed_to.at[i])->world_rank);
    }
    if (missing)
        wf_wait_tell(wf_worker_of(win), &win->pscw->wait, "the complete of %s%s", names,
                     missing > NAMED ? " and others" : "");
    return WEFT_OK;
}

static int end_exposure(weft_win *win, bool block, int *done)
{
    int error = wf_check_window(win);

    if (error)
        return error;
    wf_call_begin(win, block ? "Win_wait" : "Win_test");
    if (!wf_is_exposing(win))
        error = wf_fail(WEFT_ERR_SYNC, "there is no post to wait for");
    /* The completes may have come ahead of a post that has yet to be sent. */
    wf_link_service(wf_worker_of(win));
    for (bool again = true; !error; again = block) {
        *done = wf_signalled(win, WF_SIGNAL_COMPLETE, win->pscw->completes);
        if (*done || !again)
            break;
        error =
            wf_watch(win, &win->pscw->wait, win->pscw->exposed_to.at, win->pscw->exposed_to.count);
        if (error == WF_AGAIN)
            error = tell_of_missing(win);
    }
    if (win->pscw && (error || *done))
        win->pscw->exposing = false;
    return wf_call_end(win, error);
}

int weft_win_wait(weft_win *win)
{
    int done;

    return end_exposure(win, true, &done);
}

int weft_win_test(weft_win *win, int *done)
{
    if (win && !done)
        return wf_fail(WEFT_ERR_ARG, "weft_win_test needs a flag to set");
    return end_exposure(win, false, done);
}
