/* Starting Weft, and the teams of processes that create windows together. */
#ifndef WEFT_TEAM_H
#define WEFT_TEAM_H

#include <stddef.h>
#include <stdint.h>
#include <weft/error.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_team weft_team;

/*
 * What a host runtime, such as an MPI, tells Weft. Like every struct that a caller fills, it starts
 * with its own size and grows only at the end; members left zero take their defaults.
 */
struct weft_host {
    size_t struct_size;
    int world_rank; /* names this process in statistics and errors */
    /* Drives the host. Called by application threads that wait in Weft; may call weft_progress().
     */
    void (*progress)(void *context);
    void *context;
    int is_mpi; /* warnings then name MPI's calls, not Weft's */
    /* The host's own choice of NICs: null, or lists of names and subnets that outlive Weft. */
    const char *preferred_nics, *avoided_nics;
};

/*
 * Local and cheap; `host` may be null. Calls nest, and the last weft_finalize() stops Weft. A wrong
 * setting is not reported here but by the first collective call, so that every rank hears of it.
 */
WEFT_API int weft_init(const struct weft_host *host);
WEFT_API int weft_finalize(void);

/*
 * Loads libfabric now, which the first window that spans hosts would otherwise do. It is local and
 * needs no weft_init().
 */
WEFT_API void weft_prepare_fabric(void);

/*
 * Serves other ranks, advances this rank's operations and runs due request callbacks. Never waits
 * and never calls the host. Returns the number of things that it did.
 */
WEFT_API int weft_progress(void);

/* Collective: all processes that PMIx started, or this one alone. Free it like any other team. */
WEFT_API int weft_team_world(weft_team **team);

typedef void weft_team_take(int rank, const void *record, void *state);

/* A team whose collectives a host supplies. */
struct weft_team_ops {
    size_t struct_size;
    int rank, size;
    /* Gathers `bytes` from each rank into `all`, in rank order. Returns 0 on success. */
    int (*allgather)(const void *mine, void *all, size_t bytes, void *context);
    void *context;
    /* The host can carry a window itself, so Weft fails rather than go from a fast NIC to TCP. */
    int has_fallback;
    /* Optional. Replaces each value with the largest that any rank has. Returns 0 on success. */
    int (*allreduce_max)(int64_t *values, size_t count, void *context);
    /*
     * Optional. An allgather that hands each rank's record to `take`, in any order, unless that is
     * null. With `node_only` it may leave out the ranks of other nodes. Returns 0 on success.
     */
    int (*share)(const void *mine, size_t bytes, int node_only, weft_team_take *take, void *state,
                 void *context);
};

/* Local. */
WEFT_API int weft_team_create(const struct weft_team_ops *ops, weft_team **team);

/* As a colour: the ranks of one host. */
#define WEFT_COLOR_HOST (-1)

/* Collective: one new team for each colour, ordered by `key` and then by old rank. */
WEFT_API int weft_team_split(weft_team *team, int color, int key, weft_team **part);

/* Collective, except on a team from weft_team_create(). Windows outlive the team that made them. */
WEFT_API int weft_team_free(weft_team *team);

WEFT_API int weft_team_rank(const weft_team *team);
WEFT_API int weft_team_size(const weft_team *team);
WEFT_API int weft_team_barrier(weft_team *team);
WEFT_API int weft_team_allgather(weft_team *team, const void *mine, void *all, size_t bytes);

#ifdef __cplusplus
}
#endif
#endif
