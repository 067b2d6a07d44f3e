/* Teams. A native one runs its collectives on a hidden window, so only the first needs PMIx. */
#include "win/create/meeting.h"
#include "win/sync/sync.h"

#include <stdlib.h>
#include <string.h>

int wf_check_team(const weft_team *team)
{
    return team ? wf_check_running(team->instance) : wf_fail(WEFT_ERR_ARG, "the team is null");
}

int weft_team_rank(const weft_team *team)
{
    return team ? team->ops.rank : wf_check_team(team);
}

int weft_team_size(const weft_team *team)
{
    return team ? team->ops.size : wf_check_team(team);
}

int wf_team_create(struct wf_instance *instance, const struct weft_team_ops *ops, weft_team **team)
{
    if (!ops || !team || ops->struct_size < offsetof(struct weft_team_ops, context) ||
        !ops->allgather || ops->rank < 0 || ops->rank >= ops->size)
        return wf_fail(WEFT_ERR_ARG, "a team needs a struct_size, an allgather, a size, a rank "
                                     "below that, and a place for the result");
    *team = calloc(1, sizeof **team);
    if (!*team)
        return wf_fail_memory("a team");
    (*team)->instance = instance;
    memcpy(&(*team)->ops, ops, ops->struct_size < sizeof *ops ? ops->struct_size : sizeof *ops);
    return WEFT_OK;
}

int wf_team_adopt(struct wf_meeting *meeting, int error, weft_win *win, weft_team **team)
{
    weft_team *made = NULL;

    if (!error && !team)
        error = wf_fail(WEFT_ERR_ARG, "the place for the team is null");
    if (!error && !(made = calloc(1, sizeof *made)))
        error = wf_fail_memory("a team");
    error = wf_agree(meeting, error);
    if (!error && made) {
        *made = (weft_team){.ops = {.rank = win->rank, .size = win->ranks},
                            .win = win,
                            .instance = meeting->team->instance};
        wf_roster_keep(made, win->group, win->id);
        *team = made;
        return WEFT_OK;
    }
    free(made);
    if (win)
        wf_window_destroy(win);
    return error;
}

int wf_team_create_native(struct wf_instance *instance, const struct weft_team_ops *ops,
                          weft_team **team)
{
    struct wf_meeting meeting;
    weft_team launched = {.ops = *ops, .instance = instance};
    weft_win *win;
    int error;

    wf_meeting_begin(&meeting, &launched);
    if (!(error = wf_meeting_open(&meeting)) && !(error = wf_create_team_window(&launched, &win)))
        error = wf_team_adopt(&meeting, WEFT_OK, win, team);
    wf_meeting_close(&meeting);
    wf_roster_forget(&launched);
    return error;
}

int weft_team_free(weft_team *team)
{
    int error = team ? WEFT_OK : wf_check_team(team);

    if (team && team->win && !(error = wf_check_running(team->instance)))
        error = weft_win_free(team->win);
    if (team)
        wf_roster_forget(team);
    free(team);
    return error;
}

/* A rank that has failed takes part too, and keeps its cause to tell the others afterwards. */
static void keep_cause(char earlier[WF_ERROR_TEXT])
{
    memcpy(earlier, weft_last_error(), WF_ERROR_TEXT);
    wf_error_set("it gave no cause");
}

static int check_host(int failed, const char *call, const char *earlier)
{
    if (failed)
        return wf_fail(WEFT_ERR_SYSTEM, "the team's %s failed: %s", call, weft_last_error());
    wf_error_set("%s", earlier);
    return WEFT_OK;
}

int wf_team_allreduce_max(const weft_team *team, int64_t *values, size_t count)
{
    char earlier[WF_ERROR_TEXT];

    keep_cause(earlier);
    return check_host(team->ops.allreduce_max(values, count, team->ops.context), "allreduce",
                      earlier);
}

int wf_team_share(const weft_team *team, const void *mine, size_t bytes, bool node_only,
                  weft_team_take *take, void *state)
{
    char earlier[WF_ERROR_TEXT];

    keep_cause(earlier);
    return check_host(team->ops.share(mine, bytes, node_only, take, state, team->ops.context),
                      "share", earlier);
}

int weft_team_allgather(weft_team *team, const void *mine, void *all, size_t bytes)
{
    char earlier[WF_ERROR_TEXT];
    int error = wf_check_team(team);

    if (error || !bytes)
        return error;
    if (!mine || !all)
        return wf_fail(WEFT_ERR_BUFFER, "a buffer of the allgather is null");
    if (bytes > (size_t)INT64_MAX / (size_t)team->ops.size)
        return wf_fail(WEFT_ERR_COUNT, "%zu bytes from each rank overflow", bytes);
    if (team->win) {
        wf_call_begin(team->win, "team_allgather");
        return wf_call_end(team->win, wf_allgather(team->win, mine, all, (int64_t)bytes));
    }
    keep_cause(earlier);
    return check_host(team->ops.allgather(mine, all, bytes, team->ops.context), "allgather",
                      earlier);
}

int weft_team_barrier(weft_team *team)
{
    struct wf_meeting meeting;
    int error = wf_check_team(team);

    if (!error && team->win) {
        wf_call_begin(team->win, "team_barrier");
        error = wf_call_end(team->win, wf_barrier(team->win, WF_BARRIER_PLAIN, NULL, NULL));
    } else if (!error) {
        wf_meeting_begin(&meeting, team);
        if (team->ops.allreduce_max || !(error = wf_meeting_open(&meeting)))
            error = wf_agree(&meeting, WEFT_OK);
        wf_meeting_close(&meeting);
    }
    return error;
}
