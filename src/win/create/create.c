/*
 * Creates a window. A team's first takes a full meeting, in which the ranks find or make their
 * group and settle the schemes. Its later ones take one step, as roster.c tells.
 */
#include "win/create/meeting.h"

#include "win/sync/sync.h"

#include <inttypes.h>
#include <stdlib.h>

struct request {
    enum wf_flavor flavor;
    void *base;
    int64_t size, unit;
    const char *const *hints;
    bool has_outputs;
    weft_win *annex_of;
    int error; /* that the caller has found */
};

/* Each rank names some of its groups, each in the slot that its key picks. */
enum { SLOTS = 4 };

/* What the ranks tell each other first. The largest value of each word counts. */
struct intro {
    struct wf_spread version, flavor, machine;
    int64_t id;   /* from rank 0 */
    int64_t path; /* from the first rank that forces one */
    int64_t lacks_shm, takes_locks, no_target_cpu, needs_cpu_atomics, mixes_ops;
    struct wf_spread same[SLOTS];  /* groups that have this rank where the team has it */
    struct wf_spread known[SLOTS]; /* the largest groups that it has met across the fabric */
};

_Static_assert(sizeof(struct intro) < WF_ROUND_MAX, "an intro is one round's record");

static int check_request(const struct request *request)
{
    if (request->error)
        return request->error;
    if (!request->has_outputs)
        return wf_fail(WEFT_ERR_ARG, "the place for the window or its base is null");
    if (request->size < 0)
        return wf_fail(WEFT_ERR_SIZE, "a window cannot have size %" PRId64, request->size);
    if (request->unit < 1 || request->unit > UINT32_MAX)
        return wf_fail(WEFT_ERR_DISP,
                       "the displacement unit is %" PRId64 ", but must be from 1 to %" PRIu32,
                       request->unit, UINT32_MAX);
    if (request->base && request->size && weft_on_gpu(request->base))
        return wf_fail(WEFT_ERR_BUFFER, "a window cannot expose the GPU memory at %p",
                       request->base);
    return WEFT_OK;
}

/* All that can fail before the ranks have heard of each other. */
static int prepare(struct wf_meeting *meeting, const struct request *request, weft_win **made)
{
    static const char *const calls[] = {[WF_FLAVOR_CREATE] = "Win_create",
                                        [WF_FLAVOR_ALLOCATE] = "Win_allocate",
                                        [WF_FLAVOR_SHARED] = "Win_allocate_shared",
                                        [WF_FLAVOR_DYNAMIC] = "Win_create_dynamic"};
    struct wf_instance *instance = meeting->team->instance;
    const struct wf_settings *settings = &instance->settings;
    struct wf_hints hints;
    const int hint_error = wf_hints_parse(settings, request->hints, &hints);
    weft_win *win;
    int error;

    if (!request->annex_of && request->flavor != WF_FLAVOR_TEAM)
        meeting->call = calls[request->flavor];
    if (request->annex_of) {
        hints.worker = request->annex_of->hints.worker;
        hints.target_cpu = request->annex_of->hints.target_cpu;
        hints.noncontiguous = true;
        meeting->all_far = request->annex_of->host.is_alone;
    }
    error = wf_instance_prepare(instance, meeting->rank, meeting->ranks > 1, (size_t)hints.worker,
                                &meeting->context);
    if (error || (error = check_request(request)) || (error = hint_error))
        return error;
    win = *made = wf_window_new(meeting->context, request->flavor, meeting->rank, meeting->ranks);
    if (!win)
        return wf_fail_memory("a window");
    win->hints = hints;
    win->annex_of = request->annex_of;
    win->base = request->base;
    win->size = request->size;
    return WEFT_OK;
}

static bool has_single_elements(const weft_win *win)
{
    return win->hints.single_elements && (uintptr_t)win->base % 8 == 0;
}

/* The groups in `same` gain a user, so that no other thread frees them meanwhile. */
static void name_groups(const struct wf_meeting *meeting, struct intro *intro,
                        struct wf_group *same[SLOTS])
{
    const struct wf_group *known[SLOTS] = {0};

    wf_meeting_enter(meeting);
    WF_LIST_EACH (link, &meeting->context->groups) {
        struct wf_group *group = WF_CONTAINER(link, struct wf_group, link);
        const size_t slot = group->key % SLOTS;

        if (!group->key)
            continue;
        if (group->ranks == meeting->ranks && group->rank == meeting->rank &&
            (!same[slot] || same[slot] != meeting->team->roster.group))
            same[slot] = group;
        if (group->hosts > 1 && (!known[slot] || known[slot]->ranks < group->ranks))
            known[slot] = group;
    }
    for (size_t slot = 0; slot < SLOTS; slot++) {
        intro->same[slot] = wf_spread_of(same[slot] ? same[slot]->key : 0);
        intro->known[slot] = wf_spread_of(known[slot] ? known[slot]->key : 0);
        if (same[slot])
            same[slot]->users++;
    }
    wf_meeting_leave(meeting);
}

static int write_intro(const struct wf_meeting *meeting, const weft_win *win, struct intro *intro)
{
    const struct wf_instance *instance = meeting->team->instance;
    const struct wf_settings *settings = &instance->settings;
    uint64_t id = (uint64_t)INT64_MIN;
    const int error = meeting->rank ? WEFT_OK : instance->platform->random(&id);

    *intro = (struct intro){
        .version = wf_spread_of(WF_WIRE_VERSION),
        .flavor = wf_spread_of(win->flavor),
        .machine = wf_spread_of(instance->host_id),
        .id = (int64_t)id,
        .path = settings->path ? (int64_t)(INT32_MAX - meeting->rank) << 8 | settings->path : 0,
        .lacks_shm = !settings->shm,
        .takes_locks = !win->hints.no_locks,
        .no_target_cpu = wf_spares_target_cpu(win),
        .needs_cpu_atomics = !has_single_elements(win) || settings->atomics == WF_ATOMICS_CPU,
        .mixes_ops = !win->hints.same_op};
    return error;
}

static int refuse(struct wf_meeting *meeting, uint64_t value, int error, const char *how)
{
    int rank;
    const int result = wf_find_unlike(meeting, value, &rank);

    return result ? result : wf_fail(error, "ranks 0 and %d %s", rank, how);
}

static int read_intro(struct wf_meeting *meeting, const struct intro *all, weft_win *win)
{
    const bool shared = win->flavor == WF_FLAVOR_SHARED;

    if (!wf_is_alike(all->version))
        return refuse(meeting, WF_WIRE_VERSION, WEFT_ERR_PEER, "run different versions of Weft");
    if (!wf_is_alike(all->flavor))
        return refuse(meeting, win->flavor, WEFT_ERR_FLAVOR, "ask for different kinds of window");
    meeting->spans_machines = !wf_is_alike(all->machine);
    if (shared && meeting->spans_machines)
        return refuse(meeting, meeting->team->instance->host_id, WEFT_ERR_SHARED,
                      "are on different hosts, so they cannot share memory");
    meeting->id = (uint64_t)all->id;
    if (meeting->ranks > 1 && (meeting->spans_machines || all->lacks_shm))
        *(shared ? &meeting->all_are_mates : &meeting->on_fabric) = true;
    meeting->no_target_cpu = all->no_target_cpu;
    meeting->single_elements = !all->needs_cpu_atomics;
    meeting->same_op = !all->mixes_ops;
    win->hints.nobody_locks = !all->takes_locks;
    if (!win->hints.path)
        win->hints.path = all->path & UINT8_MAX;
    return WEFT_OK;
}

static bool all_have(struct wf_spread key)
{
    return wf_is_alike(key) && wf_largest(key);
}

/* Leaves the window with its group. A rank that comes with an `error` may have no window. */
static int introduce(struct wf_meeting *meeting, weft_win *win, int own_error)
{
    struct wf_group *same[SLOTS] = {0};
    struct intro intro = {0};
    bool have_met = false;
    int error;

    if (!own_error && !(own_error = write_intro(meeting, win, &intro)))
        name_groups(meeting, &intro, same);
    error = wf_meet(meeting, own_error, &intro, sizeof intro);
    if (own_error)
        return error ? error : own_error;
    if (!error)
        error = read_intro(meeting, &intro, win);
    meeting->group = NULL;
    wf_meeting_enter(meeting);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        have_met |= all_have(intro.known[slot]);
        if (!error && !meeting->group && !meeting->all_are_mates && all_have(intro.same[slot]))
            meeting->group = same[slot];
        else if (same[slot])
            wf_group_leave(same[slot]);
    }
    wf_meeting_leave(meeting);
    if (!error && !meeting->group)
        error = wf_make_group(meeting, have_met);
    if (error)
        return error;
    win->group = meeting->group;
    win->fabric = meeting->on_fabric ? wf_fabric_so_far(win->context) : NULL;
    return WEFT_OK;
}

/* Once it is placed. After this it can serve, since the next step may let other ranks go ahead. */
static int get_ready(const struct wf_meeting *meeting, const struct request *request, weft_win *win,
                     uint64_t entries[WF_COLUMNS])
{
    const struct wf_key *key;
    int error;

    win->exposed =
        win->flavor == WF_FLAVOR_DYNAMIC
            ? (struct wf_region){.base = (char *)win->control, .size = sizeof *win->control}
            : (struct wf_region){.base = win->base, .size = (size_t)win->size};
    if ((error = wf_window_expose(win, &win->exposed)) || (error = wf_choose_schemes(win)))
        return error;
    key = wf_region_key(&win->exposed);
    entries[WF_SIZE] = (uint64_t)request->size;
    entries[WF_UNIT] = (uint64_t)request->unit;
    entries[WF_ADDRESS] = key ? key->address : WF_NO_ADDRESS;
    entries[WF_KEY] = key ? key->remote : 0;
    wf_enter(wf_worker_of(win), (struct wf_call){0});
    wf_contacts_sweep(wf_worker_of(win));
    wf_hints_settle(win);
    if (meeting->all_far)
        error = wf_group_route_mates(win->group);
    return wf_call_end(win, error ? error : wf_window_register(win, meeting->id));
}

/* For ranks that have agreed on the kind of window, so that only an error can stop them. */
static int finish(struct wf_meeting *meeting, const struct request *request, weft_win *win,
                  int own_error)
{
    const int placed = wf_place(meeting, win, own_error);
    uint64_t entries[WF_COLUMNS] = {0};
    bool agreed;
    int error;

    if (!own_error)
        own_error = placed ? placed : get_ready(meeting, request, win, entries);
    error = wf_confirm(meeting, own_error ? NULL : win, 0, entries, NULL, &agreed);
    return error || agreed ? error : wf_agree(meeting, own_error);
}

static int hold_meeting(struct wf_meeting *meeting, const struct request *request, weft_win **made)
{
    const int own_error = prepare(meeting, request, made);
    int error = introduce(meeting, *made, own_error);

    if (error || (error = own_error) || (error = wf_negotiate_schemes(meeting, *made)) ||
        (error = finish(meeting, request, *made, WEFT_OK)) ||
        (wf_spares_target_cpu(*made) && (error = wf_equip_for_idle_targets(meeting, *made))))
        return error;
    if (!meeting->all_are_mates)
        wf_roster_keep(meeting->team, meeting->group, meeting->id);
    return WEFT_OK;
}

static void join(weft_win *win, struct wf_group *group)
{
    wf_enter(wf_worker_of(win), (struct wf_call){0});
    win->fabric = group->hosts > 1 ? wf_fabric_of(win->context) : NULL;
    win->group = group;
    group->users++;
    wf_leave(wf_worker_of(win));
}

/* Gives a window what a full meeting would, or returns false if it may need more than that. */
static bool follow_roster(const struct wf_roster *roster, weft_win *win)
{
    if (win->context != roster->group->context || wf_spares_target_cpu(win) ||
        (roster->group->hosts > 1 && (has_single_elements(win) || win->flavor == WF_FLAVOR_SHARED)))
        return false;
    win->hints.nobody_locks = win->hints.no_locks;
    if (!win->hints.path)
        win->hints.path = wf_worker_of(win)->settings->path;
    join(win, roster->group);
    return true;
}

/* These are all the choices of other ranks that such a window depends on. */
static uint64_t kind_of(const weft_win *win)
{
    return (uint64_t)win->flavor << 16 | (uint64_t)win->hints.nobody_locks << 8 |
           (uint64_t)wf_worker_of(win)->settings->path;
}

/* A spare is worth agreeing on only if windows like this one come again and again. */
static struct wf_spare take_retired(const weft_win *win)
{
    struct wf_spare offer = {0};

    wf_enter(wf_worker_of(win), (struct wf_call){0});
    if (wf_fits_spare(win, &win->group->retired)) {
        offer = win->group->retired;
        win->group->retired = (struct wf_spare){0};
    }
    wf_leave(wf_worker_of(win));
    return offer;
}

/* Leaves no window if the ranks must hold a full meeting, which also reports any rank's error. */
static int create_from_roster(struct wf_meeting *meeting, const struct request *request,
                              weft_win **made)
{
    const struct wf_segment_ops *segments = meeting->team->instance->transports->segments;
    struct wf_roster *roster = &meeting->team->roster;
    struct wf_spare spare = roster->spare, offer = {0};
    uint64_t entries[WF_COLUMNS] = {0};
    bool agreed;
    int placed, error = prepare(meeting, request, made);

    if (!error && !follow_roster(roster, *made))
        error = WEFT_ERR_HINT;
    roster->spare = (struct wf_spare){0};
    meeting->context = roster->group->context;
    meeting->group = roster->group;
    meeting->id = ++roster->latest_id;
    placed = spare.window ? wf_place_in_spare(meeting, *made, error, &spare)
                          : wf_place(meeting, *made, error);
    if (!error && !(error = placed) && !(error = get_ready(meeting, request, *made, entries)))
        offer = take_retired(*made);
    error = wf_confirm(meeting, error ? NULL : *made, error ? 0 : kind_of(*made), entries, &offer,
                       &agreed);
    segments->unmap(&spare.segment);
    segments->unmap(&offer.segment);
    if (!agreed && *made) {
        wf_window_destroy(*made);
        *made = NULL;
    }
    return error;
}

/* Its window has settled all that a meeting would. */
static int create_annex(struct wf_meeting *meeting, const struct request *request, weft_win **made)
{
    weft_win *of = request->annex_of;
    const int error = prepare(meeting, request, made);

    meeting->context = of->context;
    meeting->group = of->group;
    of->annexes++;
    meeting->id = wf_hash(of->id, &of->annexes, sizeof of->annexes);
    if (!error)
        join(*made, of->group);
    return finish(meeting, request, *made, error);
}

static int meet(weft_team *team, const struct request *request, weft_win **made)
{
    struct wf_meeting meeting;
    int error;

    wf_meeting_begin(&meeting, team);
    error = team->ops.allreduce_max ? WEFT_OK : wf_meeting_open(&meeting);
    if (!error && request->annex_of)
        error = create_annex(&meeting, request, made);
    else if (!error && team->roster.group)
        error = create_from_roster(&meeting, request, made);
    if (!error && !*made && !(error = wf_meeting_open(&meeting)))
        error = hold_meeting(&meeting, request, made);
    wf_meeting_close(&meeting);
    return error;
}

static int create(weft_team *team, const struct request *request, void **base, weft_win **win)
{
    weft_win *made = NULL;
    int error = team ? wf_check_running(team->instance) : wf_fail(WEFT_ERR_ARG, "the team is null");

    if (error)
        return error;
    error = meet(team, request, &made);
    if (error && made)
        wf_window_destroy(made);
    else if (made)
        wf_window_expect_gpu(made);
    if (win)
        *win = error ? NULL : made;
    if (!error && base)
        *base = made->base;
    return error;
}

int weft_win_create(weft_team *team, void *base, int64_t size, int64_t disp_unit,
                    const char *const *hints, weft_win **win)
{
    return create(team,
                  &(struct request){.flavor = WF_FLAVOR_CREATE,
                                    .base = base,
                                    .size = size,
                                    .unit = disp_unit,
                                    .hints = hints,
                                    .has_outputs = win},
                  NULL, win);
}

int weft_win_allocate(weft_team *team, int64_t size, int64_t disp_unit, const char *const *hints,
                      void **base, weft_win **win)
{
    return create(team,
                  &(struct request){.flavor = WF_FLAVOR_ALLOCATE,
                                    .size = size,
                                    .unit = disp_unit,
                                    .hints = hints,
                                    .has_outputs = win && base},
                  base, win);
}

int weft_win_allocate_shared(weft_team *team, int64_t size, int64_t disp_unit,
                             const char *const *hints, void **base, weft_win **win)
{
    return create(team,
                  &(struct request){.flavor = WF_FLAVOR_SHARED,
                                    .size = size,
                                    .unit = disp_unit,
                                    .hints = hints,
                                    .has_outputs = win && base},
                  base, win);
}

int weft_win_create_dynamic(weft_team *team, const char *const *hints, weft_win **win)
{
    return create(team,
                  &(struct request){
                      .flavor = WF_FLAVOR_DYNAMIC, .unit = 1, .hints = hints, .has_outputs = win},
                  NULL, win);
}

int wf_create_team_window(weft_team *team, weft_win **win)
{
    return create(team, &(struct request){.flavor = WF_FLAVOR_TEAM, .unit = 1, .has_outputs = true},
                  NULL, win);
}

int wf_create_annex(weft_team *team, weft_win *win, int64_t size, int error, weft_win **annex)
{
    weft_team ranks = {.ops = {.rank = win->rank, .size = win->ranks},
                       .win = win,
                       .instance = win->context->instance};
    const struct request request = {.flavor = win->flavor == WF_FLAVOR_SHARED ? WF_FLAVOR_SHARED
                                                                              : WF_FLAVOR_ALLOCATE,
                                    .size = size,
                                    .unit = 1,
                                    .has_outputs = true,
                                    .annex_of = win,
                                    .error = error};

    return create(team ? team : &ranks, &request, NULL, annex);
}
