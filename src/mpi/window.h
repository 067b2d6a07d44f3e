/* This translates the arguments of synchronisation calls. */
#ifndef WF_MPI_WINDOW_H
#define WF_MPI_WINDOW_H

#include "error.h"

/* MPI's null rank and Weft's are swapped, so that a rank that is invalid in MPI stays invalid. */
static inline int wf_mpi_rank(int rank)
{
    if (rank == MPI_PROC_NULL)
        return WEFT_PROC_NULL;
    return rank == WEFT_PROC_NULL ? MPI_PROC_NULL : rank;
}

/* This gives the value that a hint has, or null. */
const char *wf_mpi_hint(struct wf_mpi_win *win, const char *key);

/* These raise their errors. */
int wf_mpi_fence(struct wf_mpi_win *win, int asserts);
int wf_mpi_post(struct wf_mpi_win *win, MPI_Group group, int asserts);
int wf_mpi_start(struct wf_mpi_win *win, MPI_Group group, int asserts);
int wf_mpi_lock(struct wf_mpi_win *win, int kind, int rank, int asserts);
int wf_mpi_lock_all(struct wf_mpi_win *win, int asserts);
int wf_mpi_shared_query(struct wf_mpi_win *win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
                        void *base);

#endif
