/*
 * The collectives that a meeting is made of. With a native team, or a host that reduces and shares,
 * none of them needs memory for each rank. Otherwise the host's allgather stands in.
 */
#include "win/create/meeting.h"

#include "win/sync/sync.h"

#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUND_WORDS = WF_ROUND_MAX / sizeof(int64_t) };

_Static_assert((int)WF_ROUND_MAX <= (int)WF_BOARD_ROW, "a round's records fit a team's board");

void wf_meeting_begin(struct wf_meeting *meeting, weft_team *team)
{
    memset(meeting, 0, offsetof(struct wf_meeting, room));
    meeting->team = team;
    meeting->call = "Win_create";
    meeting->rank = team->ops.rank;
    meeting->ranks = team->ops.size;
    if (wf_is_small(team->instance, meeting->ranks))
        meeting->heard = meeting->room;
}

/* A rank that has found no memory must still take part, or the others would wait for ever. */
static int agree_on_room(weft_team *team, size_t ranks, char *room)
{
    const char has_room = room != NULL;
    char *all = room ? room : alloca(ranks);
    const int error = weft_team_allgather(team, &has_room, all, 1);
    const char *lacking = error ? NULL : memchr(all, 0, ranks);

    return lacking
               ? wf_fail(WEFT_ERR_NOMEM,
                         "rank %td has no memory for what the ranks tell each other", lacking - all)
               : error;
}

int wf_meeting_open(struct wf_meeting *meeting)
{
    weft_team *team = meeting->team;

    if (meeting->heard || team->win || (team->ops.allreduce_max && team->ops.share))
        return WEFT_OK;
    meeting->heard = malloc((size_t)meeting->ranks * WF_ROUND_MAX);
    return agree_on_room(team, (size_t)meeting->ranks, meeting->heard);
}

void wf_meeting_close(struct wf_meeting *meeting)
{
    if (meeting->heard != meeting->room)
        free(meeting->heard);
}

static void begin_native(const struct wf_meeting *meeting)
{
    weft_win *win = meeting->team->win;

    wf_call_begin(win, win->flavor == WF_FLAVOR_TEAM ? "team_allgather" : "Win_set_num_notify");
}

static int reduce_round(struct wf_meeting *meeting, int64_t *words, size_t count)
{
    weft_team *team = meeting->team;
    const int64_t *heard = meeting->heard;
    int error;

    if (team->win) {
        begin_native(meeting);
        return wf_call_end(team->win, wf_allreduce_max(team->win, words, count));
    }
    if ((error = weft_team_allgather(team, words, meeting->heard, count * sizeof *words)))
        return error;
    for (int rank = 0; rank < meeting->ranks; rank++)
        for (size_t i = 0; i < count; i++)
            words[i] = wf_max(words[i], *heard++);
    return WEFT_OK;
}

int wf_find_maxima(struct wf_meeting *meeting, void *words, size_t bytes)
{
    const int64_t count = (int64_t)(bytes / sizeof(int64_t));
    int error = WEFT_OK;

    _Static_assert((int)ROUND_WORDS <= (int)WF_REDUCED_WORDS, "a round is one reduction");
    if (meeting->team->ops.allreduce_max)
        return wf_team_allreduce_max(meeting->team, words, (size_t)count);
    for (int64_t done = 0; !error && done < count; done += ROUND_WORDS)
        error = reduce_round(meeting, (int64_t *)words + done,
                             (size_t)wf_min(count - done, ROUND_WORDS));
    return error;
}

int wf_broadcast(struct wf_meeting *meeting, int root, void *data, size_t bytes)
{
    int64_t words[WF_ERROR_TEXT / sizeof(int64_t)];
    int error;

    wf_assert(bytes <= sizeof words);
    for (size_t i = 0; i < WF_COUNT(words); i++)
        words[i] = INT64_MIN;
    if (meeting->rank == root)
        memcpy(words, data, bytes);
    if (!(error = wf_find_maxima(meeting, words, wf_align_up(bytes, sizeof *words))))
        memcpy(data, words, bytes);
    return error;
}

static int share_cause(struct wf_meeting *meeting, int culprit, int error,
                       char cause[WF_ERROR_TEXT])
{
    const int result = wf_broadcast(meeting, culprit, cause, WF_ERROR_TEXT);

    if (result)
        return result;
    cause[WF_ERROR_TEXT - 1] = '\0';
    /* An earlier round may have shared this cause already. */
    if (culprit == meeting->rank || strncmp(cause, "on rank ", strlen("on rank ")) == 0)
        return wf_fail(error, "%s", cause);
    return wf_fail(error, "on rank %d: %s", culprit, cause);
}

/* The first word has the error, below a number that is the larger the lower its rank is. */
int wf_meet(struct wf_meeting *meeting, int error, void *words, size_t bytes)
{
    int64_t all[ROUND_WORDS] = {error ? (int64_t)(INT32_MAX - meeting->rank) << 32 | -error : 0};
    char cause[WF_ERROR_TEXT] = "";

    wf_assert(bytes < sizeof all && error <= 0);
    if (error)
        snprintf(cause, sizeof cause, "%s", weft_last_error());
    memcpy(all + 1, words, bytes);
    if ((error = wf_find_maxima(meeting, all, sizeof *all + bytes)))
        return error;
    if (*all)
        return share_cause(meeting, INT32_MAX - (int)(*all >> 32), -(int)(*all & INT32_MAX), cause);
    memcpy(words, all + 1, bytes);
    return WEFT_OK;
}

int wf_agree(struct wf_meeting *meeting, int error)
{
    return wf_meet(meeting, error, &error, 0);
}

int wf_find_unlike(struct wf_meeting *meeting, uint64_t value, int *rank)
{
    uint64_t first = value;
    int error = wf_broadcast(meeting, 0, &first, sizeof first);
    int64_t minus_rank = value == first ? -INT32_MAX : -meeting->rank;

    if (!error)
        error = wf_find_maxima(meeting, &minus_rank, sizeof minus_rank);
    *rank = (int)-minus_rank;
    return error;
}

static int share_natively(const struct wf_meeting *meeting, const void *mine, size_t bytes,
                          weft_team_take *take, void *state)
{
    weft_win *win = meeting->team->win;
    int error;

    begin_native(meeting);
    error = wf_call_end(win, wf_gather_to_board(win, mine, (int64_t)bytes));
    for (int position = 0; !error && take && position < win->ranks; position++)
        take(win->group->by_position[position], wf_rows_of(win) + (size_t)position * bytes, state);
    return error;
}

int wf_share(struct wf_meeting *meeting, const void *mine, size_t bytes, bool node_only,
             weft_team_take *take, void *state)
{
    int error;

    wf_assert(bytes <= WF_ROUND_MAX);
    if (meeting->team->win)
        return share_natively(meeting, mine, bytes, take, state);
    if (!meeting->heard)
        return wf_team_share(meeting->team, mine, bytes, node_only, take, state);
    error = weft_team_allgather(meeting->team, mine, meeting->heard, bytes);
    for (int rank = 0; !error && take && rank < meeting->ranks; rank++)
        take(rank, (char *)meeting->heard + (size_t)rank * bytes, state);
    return error;
}
