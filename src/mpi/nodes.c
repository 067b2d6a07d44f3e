/*
 * The ranks of a node gather their records. The first of each then brings those to an allgather
 * among the ranks that want them all, so no other rank needs room for the whole job's.
 */
#include "nodes.h"

#include "waiting.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Each is a rank, in 8 bytes, and then its record. */
struct records {
    char *at;
    size_t bytes, each;
};

static bool any(struct wf_creation *creation, MPI_Comm comm, bool is_so)
{
    int64_t word = is_so;
    MPI_Request request;

    return WF_PMPI(Iallreduce)(MPI_IN_PLACE, &word, 1, MPI_INT64_T, MPI_MAX, comm, &request) ||
           wf_mpi_await(creation, &request) || word || is_so;
}

static bool reserve(struct records *records, int count)
{
    records->bytes = (size_t)count * records->each;
    records->at = records->bytes <= INT_MAX ? malloc(records->bytes) : NULL;
    return records->at;
}

static int gather_node(struct wf_creation *creation, const void *mine, struct records *near,
                       int *node_rank)
{
    MPI_Request request;
    MPI_Comm node;
    int rank, size, error;

    if (WF_PMPI(Comm_split_type)(creation->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node))
        return 1;
    WF_PMPI(Comm_rank)(creation->comm, &rank);
    WF_PMPI(Comm_rank)(node, node_rank);
    WF_PMPI(Comm_size)(node, &size);
    if (!(error = any(creation, creation->comm, !reserve(near, size)))) {
        char *own = near->at + (size_t)*node_rank * near->each;

        memcpy(own, &(int64_t){rank}, sizeof(int64_t));
        memcpy(own + sizeof(int64_t), mine, near->each - sizeof(int64_t));
        error = WF_PMPI(Iallgather)(MPI_IN_PLACE, 0, MPI_BYTE, near->at, (int)near->each, MPI_BYTE,
                                    node, &request) ||
                wf_mpi_await(creation, &request);
    }
    WF_PMPI(Comm_free)(&node);
    return error;
}

static int gather_nodes(struct wf_creation *creation, MPI_Comm comm, const char *brought, int bytes,
                        struct records *all)
{
    MPI_Request request;
    int ranks, size, *counts, *starts, error;

    WF_PMPI(Comm_size)(creation->comm, &ranks);
    WF_PMPI(Comm_size)(comm, &size);
    counts = calloc(2 * (size_t)size, sizeof *counts);
    error = any(creation, comm, !counts || !reserve(all, ranks)) ||
            WF_PMPI(Iallgather)(&bytes, 1, MPI_INT, counts, 1, MPI_INT, comm, &request) ||
            wf_mpi_await(creation, &request);
    if (!error) {
        starts = counts + size;
        for (int i = 1; i < size; i++)
            starts[i] = starts[i - 1] + counts[i - 1];
        error = WF_PMPI(Iallgatherv)(brought, bytes, MPI_BYTE, all->at, counts, starts, MPI_BYTE,
                                     comm, &request) ||
                wf_mpi_await(creation, &request);
    }
    free(counts);
    return error;
}

static int gather_job(struct wf_creation *creation, const struct records *near, bool is_first,
                      bool wants, struct records *all)
{
    MPI_Comm comm;
    int error =
        WF_PMPI(Comm_split)(creation->comm, is_first || wants ? 0 : MPI_UNDEFINED, 0, &comm);

    if (!error && comm != MPI_COMM_NULL) {
        error = gather_nodes(creation, comm, near->at, is_first ? (int)near->bytes : 0, all);
        WF_PMPI(Comm_free)(&comm);
    }
    return any(creation, creation->comm, error);
}

int wf_mpi_share(struct wf_creation *creation, const void *mine, size_t bytes, bool node_only,
                 weft_team_take *take, void *state)
{
    struct records near = {.each = sizeof(int64_t) + bytes}, all = near;
    const struct records *wanted = node_only ? &near : &all;
    int node_rank, error = gather_node(creation, mine, &near, &node_rank);

    if (!error && !node_only)
        error = gather_job(creation, &near, node_rank == 0, take, &all);
    for (size_t at = 0; !error && take && at < wanted->bytes; at += wanted->each) {
        int64_t rank;

        memcpy(&rank, wanted->at + at, sizeof rank);
        take((int)rank, wanted->at + at + sizeof rank, state);
    }
    free(near.at);
    free(all.at);
    return error;
}
