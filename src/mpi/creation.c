/*
 * Before Weft may carry a window, the ranks vote on errors and on leaving it to the MPI. The votes
 * ride on the first collective step that Weft takes, so a communicator's later windows need no step
 * of their own for them. If the vote goes against Weft, that step fails on all ranks.
 */
#include "creation.h"

#include "communicators.h"
#include "gpu.h"
#include "nodes.h"
#include "waiting.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* These two are set on every rank of a window, so that later windows are left without a word. */
static atomic_bool fabric_failed, left_by_request;

/* This warns of the hint that has just failed, once for each key. */
static void warn_of_hint(const char *key)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static char told[32][48]; /* only the keys that Weft knows can fail */
    char text[400];
    size_t i = 0;

    pthread_mutex_lock(&mutex);
    while (i < WF_COUNT(told) && *told[i] && strcasecmp(told[i], key) != 0)
        i++;
    if (i < WF_COUNT(told) && !*told[i]) {
        snprintf(told[i], sizeof told[i], "%s", key);
        snprintf(text, sizeof text, "%s; it is ignored", weft_last_error());
        weft_warn(text);
    }
    pthread_mutex_unlock(&mutex);
}

static bool is_bad(const char **hint)
{
    return weft_hint_check(hint[0], hint[1]) != WEFT_OK;
}

/* This gives `hints` itself if none is bad, and else a list to free, or null if memory is short. */
static const char **good_hints(const char **hints)
{
    size_t count = 0;
    bool any_bad = false;

    for (; hints[count]; count += 2)
        any_bad |= is_bad(&hints[count]);
    if (!any_bad)
        return hints;

    const char **good = calloc(count + 1, sizeof *good), **next = good;
    for (; good && *hints; hints += 2) {
        if (!is_bad(hints)) {
            *next++ = hints[0];
            *next++ = hints[1];
        }
    }
    return good;
}

void wf_mpi_set_hint(struct wf_mpi_win *win, const char *key, const char *value)
{
    int rank;

    WF_PMPI(Group_rank)(win->group, &rank);
    if (weft_hint_check(key, value) == WEFT_OK)
        weft_win_set_hint(win->weft, key, value);
    else if (rank == 0)
        warn_of_hint(key);
}

static int64_t setting(const char *name)
{
    int64_t value = 0;

    weft_setting(name, &value);
    return value;
}

static bool is_left_by_request(int flavor)
{
    static const int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                                  MPI_WIN_FLAVOR_SHARED, MPI_WIN_FLAVOR_DYNAMIC};
    size_t bit = 0;

    while (bit < WF_COUNT(flavors) && flavors[bit] != flavor)
        bit++;
    return setting("WEFT_LEAVE_TO_MPI") >> bit & 1;
}

static bool needs_weft(const char **hints)
{
    bool never = setting("WEFT_TARGET_CPU");

    for (; hints && *hints; hints += 2)
        if (strcasestr(hints[0], "weft_target_cpu") &&
            weft_hint_check(hints[0], hints[1]) == WEFT_OK)
            never = strcasestr(hints[1], "never");
    return never;
}

static uint32_t host_hash;

static void hash_host(void)
{
    char name[HOST_NAME_MAX + 1] = "";

    gethostname(name, HOST_NAME_MAX);
    for (const char *letter = name; *letter; letter++)
        host_hash = host_hash * 16777619 ^ (unsigned char)*letter;
}

/* Ranks with the same number need no fabric between them. */
static int64_t host_number(int rank)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, hash_host);
    return setting("WEFT_SHM") ? (int64_t)host_hash : -1 - rank;
}

/* Each rank gives a number for each of these, and all learn the largest. */
enum vote {
    ERROR,
    ORDER,
    COMPLAINER, /* minus the rank, if it has a bad hint */
    GPU_REASON,
    REQUESTED,
    REQUESTED_BEFORE,
    NEEDS_WEFT,
    FABRIC_FAILED,
    HOST,
    MINUS_HOST,
    VOTES
};

struct wf_ballot {
    struct wf_creation *creation;
    int rank;
    int64_t votes[VOTES]; /* this rank's until it is counted, and then the largest */
    bool is_counted;
    bool has_failed; /* The MPI's collective has. */
};

static void fill_in(struct wf_ballot *ballot, int error, bool complains)
{
    const struct wf_creation *creation = ballot->creation;
    const int64_t host = host_number(ballot->rank);
    const int64_t votes[VOTES] = {
        [ERROR] = error,
        [ORDER] = wf_mpi_now(),
        [COMPLAINER] = complains ? -ballot->rank : INT_MIN,
        [GPU_REASON] = wf_mpi_gpu_reason(creation),
        [REQUESTED] = is_left_by_request(creation->flavor),
        [REQUESTED_BEFORE] = left_by_request,
        [NEEDS_WEFT] = needs_weft(creation->hints),
        [FABRIC_FAILED] = fabric_failed,
        [HOST] = host,
        [MINUS_HOST] = -host,
    };

    memcpy(ballot->votes, votes, sizeof votes);
}

/* One rank's own votes can settle this too, but only against Weft. */
static bool is_against(const struct wf_ballot *ballot)
{
    const int64_t *votes = ballot->votes;

    if (ballot->has_failed || votes[ERROR] || votes[REQUESTED] || votes[GPU_REASON])
        return true;
    /* Another attempt at the fabric could take seconds, and would fail in the same way. */
    return votes[FABRIC_FAILED] && !votes[NEEDS_WEFT] && votes[HOST] != -votes[MINUS_HOST] &&
           ballot->creation->flavor != MPI_WIN_FLAVOR_SHARED;
}

static int reduce(struct wf_creation *creation, int64_t *values, size_t count)
{
    MPI_Request request;

    return count > INT_MAX ||
           WF_PMPI(Iallreduce)(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX,
                               creation->comm, &request) ||
           wf_mpi_await(creation, &request);
}

enum { MOST_ALONGSIDE = 512 };

/* This counts the votes, and reduces up to MOST_ALONGSIDE other values in the same step. */
static void count_votes(struct wf_ballot *ballot, int64_t *values, size_t count)
{
    int64_t all[VOTES + MOST_ALONGSIDE];

    memcpy(all, ballot->votes, sizeof ballot->votes);
    for (size_t i = 0; i < count; i++)
        all[VOTES + i] = values[i];
    ballot->has_failed = reduce(ballot->creation, all, VOTES + count);
    ballot->is_counted = true;
    memcpy(ballot->votes, all, sizeof ballot->votes);
    for (size_t i = 0; i < count; i++)
        values[i] = all[VOTES + i];
}

static bool may_go_on(struct wf_ballot *ballot)
{
    if (!ballot->is_counted)
        count_votes(ballot, NULL, 0);
    return !is_against(ballot);
}

static int allreduce_max(int64_t *values, size_t count, void *context)
{
    const struct wf_communicator *kept = context;
    struct wf_ballot *ballot = kept->ballot;

    /* Before its first window, a rank that is against Weft votes without coming here. */
    if (ballot->is_counted || !kept->has_had_window || count > MOST_ALONGSIDE)
        return !may_go_on(ballot) || reduce(ballot->creation, values, count);
    count_votes(ballot, values, count);
    return is_against(ballot);
}

static int allgather(const void *mine, void *all, size_t bytes, void *context)
{
    struct wf_ballot *ballot = ((struct wf_communicator *)context)->ballot;
    MPI_Request request;

    return !may_go_on(ballot) || bytes > INT_MAX ||
           WF_PMPI(Iallgather)(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                               ballot->creation->comm, &request) ||
           wf_mpi_await(ballot->creation, &request);
}

static int share(const void *mine, size_t bytes, int node_only, weft_team_take *take, void *state,
                 void *context)
{
    struct wf_ballot *ballot = ((struct wf_communicator *)context)->ballot;

    return !may_go_on(ballot) ||
           wf_mpi_share(ballot->creation, mine, bytes, node_only, take, state);
}

/* The team is used only inside collective calls, so the communicator needs no duplicate. */
static int make_team(struct wf_communicator *kept, MPI_Comm comm)
{
    struct weft_team_ops ops = {
        .struct_size = sizeof ops,
        .allgather = allgather,
        .allreduce_max = allreduce_max,
        .share = share,
        .context = kept,
        .has_fallback = true,
    };

    if (!kept)
        return wf_mpi_fail(MPI_ERR_NO_MEM, "out of memory for a window");
    WF_PMPI(Comm_rank)(comm, &ops.rank);
    WF_PMPI(Comm_size)(comm, &ops.size);
    return kept->team ? MPI_SUCCESS : wf_mpi_class(weft_team_create(&ops, &kept->team));
}

static int create(weft_team *team, struct wf_creation *c, const char **hints, weft_win **win)
{
    switch (c->flavor) {
    case MPI_WIN_FLAVOR_CREATE:
        return weft_win_create(team, c->base, c->size, c->disp_unit, hints, win);
    case MPI_WIN_FLAVOR_ALLOCATE:
        return weft_win_allocate(team, c->size, c->disp_unit, hints, &c->base, win);
    case MPI_WIN_FLAVOR_SHARED:
        return weft_win_allocate_shared(team, c->size, c->disp_unit, hints, &c->base, win);
    default:
        return weft_win_create_dynamic(team, hints, win);
    }
}

/* This gives Weft's result, which counts only if the vote was not against Weft. */
static int hold_vote(struct wf_communicator *kept, struct wf_ballot *ballot, const char **hints,
                     weft_win **win)
{
    int result = WEFT_ERR_ARG;

    if (kept)
        kept->ballot = ballot;
    if (kept && !is_against(ballot)) {
        result = create(kept->team, ballot->creation, hints, win);
    } else if (kept && kept->has_had_window) {
        /* The others are inside Weft by now, so this rank joins them with a request that fails. */
        weft_win_create_dynamic(kept->team, NULL, NULL);
    }
    if (!ballot->is_counted) {
        if (!is_against(ballot))
            ballot->votes[ERROR] = wf_mpi_class(result);
        count_votes(ballot, NULL, 0);
    }
    return result;
}

static void warn_of_leaving(const struct wf_ballot *ballot)
{
    const int64_t *votes = ballot->votes;

    if (votes[REQUESTED])
        left_by_request = true;
    if (ballot->rank != 0)
        return;
    if (votes[REQUESTED] && !votes[REQUESTED_BEFORE])
        weft_warn("WEFT_LEAVE_TO_MPI names this window's flavour, so the MPI's own one-sided "
                  "calls carry it, and any like it");
    else if (!votes[REQUESTED] && votes[GPU_REASON])
        wf_mpi_warn_of_gpu((int)votes[GPU_REASON]);
}

static void warn_of_fabric(void)
{
    char text[600];

    snprintf(text, sizeof text,
             "Weft has no usable fabric, so the MPI's own one-sided calls carry the windows that "
             "need one: %s",
             weft_last_error());
    weft_warn(text);
}

static int conclude(const struct wf_ballot *ballot, int result)
{
    struct wf_creation *creation = ballot->creation;

    if (ballot->has_failed)
        return wf_mpi_fail(MPI_ERR_OTHER, "the MPI's collective failed");
    if (ballot->votes[ERROR])
        return wf_mpi_fail((int)ballot->votes[ERROR],
                           "another rank could not create its part of the window");
    creation->order = ballot->votes[ORDER];
    if ((creation->for_host = is_against(ballot))) {
        warn_of_leaving(ballot);
        return MPI_SUCCESS;
    }
    if (result != WEFT_ERR_FABRIC || ballot->votes[NEEDS_WEFT])
        return wf_mpi_class(result);
    /* A creation fails alike on all ranks, so they need not agree again. */
    if (!atomic_exchange(&fabric_failed, true) && ballot->rank == 0)
        warn_of_fabric();
    creation->for_host = true;
    return MPI_SUCCESS;
}

int wf_mpi_create(struct wf_creation *creation, int error, weft_win **win)
{
    struct wf_ballot ballot = {.creation = creation};
    struct wf_communicator *kept;
    const char **hints = creation->hints;
    int result = wf_mpi_find_communicator(creation, &kept);

    if (result)
        return result;
    WF_PMPI(Comm_rank)(creation->comm, &ballot.rank);
    if (!error)
        error = make_team(kept, creation->comm);
    if (!error && !(hints = good_hints(hints)))
        error = wf_mpi_fail(MPI_ERR_NO_MEM, "out of memory for hints");
    fill_in(&ballot, error, hints != creation->hints);
    result = hold_vote(kept, &ballot, hints, win);
    if (hints != creation->hints)
        free(hints);
    if (error || (error = conclude(&ballot, result)) || creation->for_host)
        return error;
    kept->has_had_window = true;
    wf_mpi_expect_gpu(*win);
    for (hints = creation->hints; ballot.votes[COMPLAINER] == -ballot.rank && *hints; hints += 2)
        if (is_bad(hints))
            warn_of_hint(hints[0]);
    return MPI_SUCCESS;
}

bool wf_mpi_finish_window(void)
{
    weft_progress();
    /* Our last barrier message may still be queued. Without a helper thread, the host sends it. */
    return !setting("WEFT_PROGRESS");
}

void wf_mpi_report_unused(int world_rank)
{
    static atomic_bool reported;
    const struct weft_host host = {
        .struct_size = sizeof host, .world_rank = world_rank, .is_mpi = true};

    if (setting("WEFT_STATS") && !atomic_exchange(&reported, true) && weft_init(&host) == WEFT_OK)
        weft_finalize();
}
