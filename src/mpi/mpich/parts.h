/* The parts of the MPICH front end. */
#ifndef WF_MPI_PARTS_H
#define WF_MPI_PARTS_H

#include "error.h"

#include <limits.h>

/* A number from a _c call, for a call that gives it as an int. */
static inline int wf_mpich_narrow(MPI_Aint number)
{
    return number <= INT_MAX ? (int)number : MPI_UNDEFINED;
}

/*
 * Each window, from before its creation, holds Weft started and the two progress engines linked.
 * The first gives an MPI error class.
 */
int wf_mpich_enter(MPI_Comm comm);
void wf_mpich_enlist(struct wf_mpi_win *win);
void wf_mpich_leave(struct wf_mpi_win *enlisted);

/* One turn of MPICH's progress engine. */
void wf_mpich_poke(void);

/* A request that never completes by itself. */
int wf_mpich_idle_request(MPI_Request *request);

/* Gives `pending` up to an MPI request. Raises its error. */
int wf_mpich_request(struct wf_mpi_win *win, weft_request *pending, MPI_Request *request);

/* The keys and values of `info`, in one block to free(). Gives an MPI error class. */
int wf_mpich_hints(MPI_Info info, const char ***hints);

/* After MPICH has shut down, and its keyvals with it. */
void wf_mpich_forget_types(void);

#endif
