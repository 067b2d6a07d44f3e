/* A creation's waits in the host MPI, which say why when they are long. */
#ifndef WF_MPI_WAITING_H
#define WF_MPI_WAITING_H

#include "creation.h"

/* Nanoseconds on a clock that never goes back. */
int64_t wf_mpi_now(void);

/* Waits for a collective, and serves other ranks meanwhile. Gives the host's error. */
int wf_mpi_await(struct wf_creation *creation, MPI_Request *request);

/* Collective: finds the ranks that create the window without Weft. Gives an MPI error class. */
int wf_mpi_roll_call(struct wf_creation *creation);

/* After the host has shut down, and its keyvals with it. */
void wf_mpi_forget_communicators(void);

#endif
