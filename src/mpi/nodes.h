/* A team's `share`, which goes through the first rank of each node. */
#ifndef WF_MPI_NODES_H
#define WF_MPI_NODES_H

#include "creation.h"

/* This call is collective, and gives nonzero if the MPI fails or memory is short on any rank. */
int wf_mpi_share(struct wf_creation *creation, const void *mine, size_t bytes, bool node_only,
                 weft_team_take *take, void *state);

#endif
