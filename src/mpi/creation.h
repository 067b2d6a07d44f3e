/* Creating a window on a communicator: what the ranks do together. */
#ifndef WF_MPI_CREATION_H
#define WF_MPI_CREATION_H

#include "error.h"

struct wf_creation {
    MPI_Comm comm;
    int flavor;
    void *base; /* an output for the flavours that allocate */
    int64_t size, disp_unit;
    const char **hints; /* wf_mpi_agree() drops those whose values make no sense */
    int64_t order;      /* from wf_mpi_agree(): sorts any two windows alike on all ranks */
    bool for_host;      /* from wf_mpi_agree(): all ranks leave the window to the host MPI */
    bool warned;
};

/* Collective, and first: an error on any rank is one on all, so that none waits alone. */
int wf_mpi_agree(struct wf_creation *creation, int error);

/* Collective. Gives an MPI error class, the same on all ranks, and does not raise it. */
int wf_mpi_create(struct wf_creation *creation, weft_win **win);

/* For MPI_Win_set_info(). MPI has no error for a value that makes no sense, so it is a warning. */
void wf_mpi_set_hint(struct wf_mpi_win *win, const char *key, const char *value);

#endif
