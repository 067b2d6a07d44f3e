/* Creating windows on communicators, and the arguments of synchronisation calls. */
#ifndef WF_MPI_WINDOW_H
#define WF_MPI_WINDOW_H

#include "error.h"

struct wf_creation {
    MPI_Comm comm;
    int flavor;
    void *base; /* an output for the flavours that allocate */
    int64_t size, disp_unit;
    const char *const *hints;
};

/* Each front end has its own of these. They serve other ranks while they wait. */
int wf_host_allgather(const void *mine, void *all, int bytes, MPI_Comm comm);
int wf_host_largest(int mine, int *largest, MPI_Comm comm);

/* Collective: an error on any rank is one on all, so that none waits alone in the creation. */
int wf_mpi_agree(MPI_Comm comm, int error);

/* Collective. Gives an MPI error class, the same on all ranks, and does not raise it. */
int wf_mpi_create(struct wf_creation *creation, weft_win **win);

/* The two null ranks change places, so that Weft's is not a valid rank where it is not MPI's. */
static inline int wf_mpi_rank(int rank)
{
    if (rank == MPI_PROC_NULL)
        return WEFT_PROC_NULL;
    return rank == WEFT_PROC_NULL ? MPI_PROC_NULL : rank;
}

/* These raise their errors. */
int wf_mpi_fence(struct wf_mpi_win *win, int asserts);
int wf_mpi_post(struct wf_mpi_win *win, MPI_Group group, int asserts);
int wf_mpi_start(struct wf_mpi_win *win, MPI_Group group, int asserts);
int wf_mpi_lock(struct wf_mpi_win *win, int kind, int rank, int asserts);
int wf_mpi_lock_all(struct wf_mpi_win *win, int asserts);
int wf_mpi_shared_query(struct wf_mpi_win *win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
                        void *base);

#endif
