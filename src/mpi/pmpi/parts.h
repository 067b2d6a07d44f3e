/* The files of the PMPI layer share these declarations. */
#ifndef WF_MPI_PARTS_H
#define WF_MPI_PARTS_H

#include "error.h"

#include <limits.h>

/* A call that gives an int gives MPI_UNDEFINED for a larger number from a _c call. */
static inline int wf_pmpi_narrow(MPI_Aint number)
{
    return number <= INT_MAX ? (int)number : MPI_UNDEFINED;
}

/*
 * A creation first enters, which starts Weft and links the two progress engines, and gives an MPI
 * error class. A window that has been created is enlisted. It leaves when it is freed, and a failed
 * creation leaves with null.
 */
int wf_pmpi_enter(MPI_Comm comm);
void wf_pmpi_enlist(struct wf_mpi_win *win);
void wf_pmpi_leave(struct wf_mpi_win *enlisted);

/* This frees Weft's window, after which `win` may be freed. It gives an MPI error class. */
int wf_pmpi_free_carrier(struct wf_mpi_win *win);

/* This lets Fortran find the window behind its stand-in. It gives the host's error. */
int wf_pmpi_mark_stand_in(struct wf_mpi_win *win);

/* This makes a request that never completes by itself. */
int wf_pmpi_idle_request(MPI_Request *request);

/* This copies the keys and values into one block to free(). It gives an MPI error class. */
int wf_pmpi_hints(MPI_Info info, const char ***hints);

/* These follow the host's shutdown, which has destroyed its keyvals. */
void wf_pmpi_forget_stand_ins(void);
void wf_pmpi_forget_types(void);

#endif
