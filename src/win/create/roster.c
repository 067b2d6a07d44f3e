/*
 * A team's later windows take one collective step. Each rank makes its part first, from what the
 * team has kept and as if all ranks had asked for the same kind of window. The step then tells
 * whether they did. If not, they drop those parts and hold a full meeting, which ends with the same
 * step. No rank can finish it before all have entered it, so each part is ready by the time that
 * any rank uses it.
 *
 * The step also tells which entries of the directory differ. A small team's ride on it. Otherwise
 * the hosts' leaders gather them, over the new window.
 */
#include "win/create/meeting.h"

#include "win/sync/sync.h"

#include <string.h>

struct summary {
    int64_t unready;
    struct wf_spread kind, spare, entries[WF_COLUMNS];
    int64_t minus_zeros[WF_COLUMNS]; /* that an entry ends with, in binary */
};

_Static_assert(sizeof(struct summary) <= WF_ROUND_MAX, "a summary is one round's record");

struct step {
    struct summary summary;
    int64_t riders[WF_SMALL_TEAM][WF_COLUMNS];
};

void wf_roster_keep(weft_team *team, struct wf_group *group, uint64_t latest_id)
{
    struct wf_context *context = group->context;

    wf_roster_forget(team);
    team->roster = (struct wf_roster){.group = group, .latest_id = latest_id};
    wf_enter(&context->worker, (struct wf_call){0});
    group->users++;
    wf_list_append(&context->rosters, &team->roster.link);
    wf_leave(&context->worker);
}

void wf_roster_forget(weft_team *team)
{
    struct wf_roster *roster = &team->roster;
    struct wf_worker *worker = roster->group ? &roster->group->context->worker : NULL;

    if (!worker)
        return;
    team->instance->transports->segments->unmap(&roster->spare.segment);
    wf_enter(worker, (struct wf_call){0});
    wf_list_remove(&roster->link);
    wf_group_leave(roster->group);
    wf_leave(worker);
    *roster = (struct wf_roster){0};
}

void wf_rosters_close(struct wf_context *context)
{
    WF_LIST_EACH (link, &context->rosters)
        wf_roster_forget(WF_CONTAINER(link, weft_team, roster.link));
    if (context->latest_group)
        wf_group_leave(context->latest_group);
}

/* Each rank of a host writes the same rows, so none has to wait for another. */
static void copy_rows(const struct wf_meeting *meeting, const struct wf_directory *directory,
                      const struct step *step)
{
    const struct summary *heard = meeting->heard;

    for (int rank = 0; rank < meeting->ranks; rank++) {
        char row[WF_ROW_MAX], *place = wf_row_of(directory, rank);
        uint64_t entries[WF_COLUMNS];

        for (enum wf_column column = 0; column < WF_COLUMNS; column++)
            entries[column] = step ? (uint64_t)step->riders[rank][column]
                                   : wf_largest(heard[rank].entries[column]);
        wf_directory_encode(directory, entries, row);
        if (memcmp(place, row, directory->row) != 0)
            memcpy(place, row, directory->row);
    }
}

/* An annex has no barrier of its own. */
static weft_win *carrier_of(weft_win *win)
{
    return win->annex_of ? win->annex_of : win;
}

static int gather_rows(const struct wf_meeting *meeting, weft_win *win,
                       const struct wf_directory *directory, const uint64_t entries[WF_COLUMNS])
{
    char row[WF_ROW_MAX];

    wf_directory_encode(directory, entries, row);
    wf_meeting_enter(meeting);
    return wf_call_end(win, wf_gather_rows(carrier_of(win), row, directory->row));
}

static int fill_directory(const struct wf_meeting *meeting, weft_win *win, const struct step *step,
                          bool rides, const uint64_t entries[WF_COLUMNS])
{
    const struct summary *summary = &step->summary;
    const weft_team *team = meeting->team;
    struct wf_directory directory = {.rows = wf_rows_of(win), .members = win->group->members};
    int error = WEFT_OK;

    for (enum wf_column column = 0; column < WF_COLUMNS; column++)
        wf_directory_add_column(&directory, column, wf_least(summary->entries[column]),
                                wf_largest(summary->entries[column]),
                                (unsigned)-summary->minus_zeros[column]);
    if (directory.row && (rides || !(team->win || team->ops.allreduce_max)))
        copy_rows(meeting, &directory, rides ? step : NULL);
    else if (directory.row)
        error = gather_rows(meeting, win, &directory, entries);
    wf_meeting_enter(meeting);
    if (!error)
        wf_directory_set(win, &directory);
    return wf_call_end(win, error);
}

static void expect_rows(const struct wf_meeting *meeting, weft_win *win, size_t size)
{
    wf_meeting_enter(meeting);
    carrier_of(win)->barrier.gathered = (struct iovec){wf_rows_of(win), size};
    wf_meeting_leave(meeting);
}

int wf_confirm(struct wf_meeting *meeting, weft_win *ready, uint64_t kind,
               const uint64_t entries[WF_COLUMNS], struct wf_spare *offer, bool *agreed)
{
    weft_team *team = meeting->team;
    const int riders =
        team->ops.allreduce_max && wf_is_small(team->instance, meeting->ranks) ? meeting->ranks : 0;
    struct step step;
    struct summary *summary = &step.summary;
    int error;

    summary->unready = !ready;
    summary->kind = wf_spread_of(kind);
    summary->spare = wf_spread_of(offer ? offer->window : 0);
    for (enum wf_column column = 0; column < WF_COLUMNS; column++) {
        summary->entries[column] = wf_spread_of(entries[column]);
        summary->minus_zeros[column] = -__builtin_ctzll(entries[column] | UINT64_C(1) << 63);
        for (int rank = 0; rank < riders; rank++)
            step.riders[rank][column] =
                rank == meeting->rank ? (int64_t)entries[column] : INT64_MIN;
    }
    if (ready && !riders)
        expect_rows(meeting, ready, wf_rows_size(ready));
    error = wf_find_maxima(meeting, &step, sizeof *summary + (size_t)riders * sizeof *step.riders);
    *agreed = ready && !error && !summary->unready && wf_is_alike(summary->kind);
    if (*agreed && offer && wf_is_alike(summary->spare)) {
        team->roster.spare = *offer;
        *offer = (struct wf_spare){0};
    }
    if (*agreed)
        error = fill_directory(meeting, ready, &step, riders, entries);
    if (ready && !riders)
        expect_rows(meeting, ready, 0);
    return error;
}
