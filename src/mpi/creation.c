#include "creation.h"

#include "gpu.h"
#include "waiting.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Tells of the hint that has just failed, unless one with its key was told of before. */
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

static bool has_bad_hint(const char **hints)
{
    for (; hints && *hints; hints += 2)
        if (weft_hint_check(hints[0], hints[1]) != WEFT_OK)
            return true;
    return false;
}

static void drop_bad_hints(const char **hints, bool warn)
{
    const char **kept = hints;

    for (; *hints; hints += 2) {
        if (weft_hint_check(hints[0], hints[1]) == WEFT_OK) {
            *kept++ = hints[0];
            *kept++ = hints[1];
        } else if (warn) {
            warn_of_hint(hints[0]);
        }
    }
    *kept = NULL;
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

int wf_mpi_agree(struct wf_creation *creation, int error)
{
    enum { ERROR, ORDER, COMPLAINER, FOR_HOST, VOTES };
    bool complains = has_bad_hint(creation->hints);
    int rank, absent = wf_mpi_roll_call(creation);
    MPI_Request request;

    if (absent)
        return absent;
    WF_PMPI(Comm_rank)(creation->comm, &rank);

    int64_t largest[VOTES], mine[VOTES] = {
                                [ERROR] = error,
                                [ORDER] = wf_mpi_now(),
                                [COMPLAINER] = complains ? -rank : INT_MIN, /* the lowest speaks */
                                [FOR_HOST] = wf_mpi_gpu_reason(creation),
                            };
    if (WF_PMPI(Iallreduce)(mine, largest, VOTES, MPI_INT64_T, MPI_MAX, creation->comm, &request) ||
        wf_mpi_await(creation, &request))
        return wf_mpi_fail(MPI_ERR_OTHER, "the MPI's collective failed");
    if (error)
        return error;
    if (largest[ERROR])
        return wf_mpi_fail((int)largest[ERROR],
                           "another rank could not create its part of the window");
    creation->for_host = largest[FOR_HOST];
    if (creation->for_host && rank == 0)
        wf_mpi_warn_of_gpu((int)largest[FOR_HOST]);
    if (complains && !creation->for_host)
        drop_bad_hints(creation->hints, largest[COMPLAINER] == -rank);
    creation->order = largest[ORDER];
    return MPI_SUCCESS;
}

static int allgather(const void *mine, void *all, size_t bytes, void *context)
{
    struct wf_creation *creation = context;
    MPI_Request request;

    return bytes > INT_MAX ||
           WF_PMPI(Iallgather)(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                               creation->comm, &request) ||
           wf_mpi_await(creation, &request);
}

static int create(weft_team *team, struct wf_creation *c, weft_win **win)
{
    switch (c->flavor) {
    case MPI_WIN_FLAVOR_CREATE:
        return weft_win_create(team, c->base, c->size, c->disp_unit, c->hints, win);
    case MPI_WIN_FLAVOR_ALLOCATE:
        return weft_win_allocate(team, c->size, c->disp_unit, c->hints, &c->base, win);
    case MPI_WIN_FLAVOR_SHARED:
        return weft_win_allocate_shared(team, c->size, c->disp_unit, c->hints, &c->base, win);
    default:
        return weft_win_create_dynamic(team, c->hints, win);
    }
}

/* The team is used only here, inside a collective call, so the communicator needs no duplicate. */
int wf_mpi_create(struct wf_creation *creation, weft_win **win)
{
    struct weft_team_ops ops = {
        .struct_size = sizeof ops,
        .allgather = allgather,
        .context = creation,
    };
    weft_team *team;

    WF_PMPI(Comm_rank)(creation->comm, &ops.rank);
    WF_PMPI(Comm_size)(creation->comm, &ops.size);

    int result = weft_team_create(&ops, &team);
    if (result == WEFT_OK) {
        result = create(team, creation, win);
        weft_team_free(team);
    }
    return wf_mpi_class(result);
}
