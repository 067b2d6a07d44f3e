/* Splits a team. A part needs no meeting: the whole's group already knows the way to everyone. */
#include "win/create/meeting.h"

#include "win/sync/sync.h"

#include <stdlib.h>
#include <string.h>

struct choice {
    int32_t color, key, rank, padding;
    uint64_t machine, nonce;
};

struct part {
    const struct wf_group *whole;
    struct wf_group *group;
    struct choice mine, *members;
    int count;
    bool lacks_memory;
    int *leaders; /* for each leader of the whole, 1 + that host's leader in the part */
};

static void take_choice(int rank, const void *record, void *state)
{
    struct part *part = state;
    struct choice theirs, *members;

    (void)rank;
    memcpy(&theirs, record, sizeof theirs);
    if (theirs.color != part->mine.color || theirs.machine != part->mine.machine)
        return;
    if (!(members = wf_grow(part->members, part->count, sizeof *members))) {
        part->lacks_memory = true;
        return;
    }
    part->members = members;
    part->members[part->count++] = theirs;
}

static int by_key(const void *left, const void *right)
{
    const struct choice *a = left, *b = right;

    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static int form_group(struct part *part)
{
    const struct wf_group *whole = part->whole;
    struct wf_mate *mates = malloc((size_t)whole->mate_count * sizeof *mates);
    int count = 0, own = 0;

    if (!mates || part->lacks_memory) {
        free(mates);
        return wf_fail_memory("a team");
    }
    qsort(part->members, (size_t)part->count, sizeof *part->members, by_key);
    for (int rank = 0; rank < part->count; rank++) {
        const int old = part->members[rank].rank;

        if (!wf_is_mate(whole, old))
            continue;
        own = old == whole->rank ? rank : own;
        mates[count] = whole->mates[whole->members[old].place];
        mates[count++].rank = rank;
    }
    part->group = wf_group_new(whole->context, own, part->count, mates, count);
    free(mates);
    return part->group ? WEFT_OK : WEFT_ERR_NOMEM;
}

static void fill_table(void *context)
{
    const struct part *part = context;
    struct wf_member *members = part->group->members;

    for (int rank = 0; rank < part->count; rank++) {
        int *leader = &part->leaders[part->whole->members[part->members[rank].rank].leader];

        members[rank] = part->whole->members[part->members[rank].rank];
        if (!*leader) {
            *leader = 1 + rank;
            members[rank].mates = 0;
        }
        members[rank].leader = *leader - 1;
        members[rank].place = members[*leader - 1].mates++;
    }
    for (int rank = 0; rank < part->count; rank++)
        members[rank].mates = members[members[rank].leader].mates;
    (void)wf_group_index(part->group);
}

/* With the part's mates alone. The window takes over the group. */
static int make_window(const struct wf_meeting *whole, const weft_win *like, struct part *part,
                       weft_win *win)
{
    struct wf_meeting meeting;
    int error;

    wf_meeting_begin(&meeting, whole->team);
    meeting.call = "team_split";
    meeting.context = like->context;
    meeting.group = win->group;
    meeting.id = part->members->nonce;
    win->hints = like->hints;
    if (!(error = wf_make_table(&meeting, fill_table, part))) {
        wf_meeting_enter(&meeting);
        error = wf_call_end(win, wf_group_open(win->group));
    }
    if ((error = wf_place(&meeting, win, error)) || (error = wf_choose_schemes(win)))
        return error;
    wf_meeting_enter(&meeting);
    win->fabric = win->group->hosts > 1 ? like->fabric : NULL;
    win->group->nics_add = like->group->nics_add;
    return wf_call_end(win, wf_window_register(win, meeting.id));
}

static int prepare(const weft_win *whole, struct part *part, weft_win **win)
{
    int error = form_group(part);

    if (error)
        return error;
    part->leaders = calloc((size_t)whole->ranks, sizeof *part->leaders);
    if ((*win = wf_window_new(whole->context, WF_FLAVOR_TEAM, part->group->rank, part->count)))
        (*win)->group = part->group;
    else
        wf_group_leave(part->group);
    return *win && part->leaders ? WEFT_OK : wf_fail_memory("a team");
}

static int split(struct wf_meeting *meeting, const weft_win *whole, int color, int key,
                 weft_team **team)
{
    const struct wf_instance *instance = meeting->team->instance;
    struct part part = {.whole = whole->group,
                        .mine = {.color = color,
                                 .key = key,
                                 .rank = meeting->rank,
                                 .machine = color == WEFT_COLOR_HOST ? instance->host_id : 0}};
    weft_win *win = NULL;
    int own_error = color < WEFT_COLOR_HOST ? wf_fail(WEFT_ERR_ARG, "colour %d is negative", color)
                                            : instance->platform->random(&part.mine.nonce);
    int error = wf_share(meeting, &part.mine, sizeof part.mine, false, take_choice, &part);

    if (!error && !own_error)
        own_error = prepare(whole, &part, &win);
    if (!error && !(error = wf_agree(meeting, own_error)) && !(error = own_error))
        error = wf_team_adopt(meeting, make_window(meeting, whole, &part, win), win, team);
    else if (win)
        wf_window_destroy(win);
    free(part.members);
    free(part.leaders);
    return error;
}

int weft_team_split(weft_team *team, int color, int key, weft_team **part)
{
    struct wf_meeting meeting;
    weft_win *whole;
    int error = wf_check_team(team);

    if (error)
        return error;
    wf_meeting_begin(&meeting, team);
    if (team->win) {
        error = split(&meeting, team->win, color, key, part);
    } else if (!(error = wf_meeting_open(&meeting)) &&
               !(error = wf_create_team_window(team, &whole))) {
        error = split(&meeting, whole, color, key, part);
        weft_win_free(whole);
    }
    wf_meeting_close(&meeting);
    return error;
}
