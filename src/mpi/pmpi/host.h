/* This tells the shared code in src/mpi about the PMPI layer. ompi/ has a file of the same name. */
#ifndef WF_MPI_HOST_H
#define WF_MPI_HOST_H

#include "pmpi.h"
#include "run/hosts.h"
#include "table.h"

#include <stdbool.h>
#include <weft.h>

/*
 * The program's handle is that of a stand-in: an empty window of the host's, of this process alone.
 * The host keeps the name, error handler and attributes there, with their callbacks in any
 * language.
 */
struct wf_mpi_win {
    weft_win *weft;
    MPI_Group group;
    MPI_Win handle;
    void *base;
    MPI_Aint size;
    int disp_unit, flavor, model, ranks;
    atomic_int most_counters; /* 0 until the program asks */
    int64_t order;
    struct wf_mpi_win *next; /* among the live windows, by falling order */
    char name[MPI_MAX_OBJECT_NAME];
};

/*
 * A look-up by recipe takes many calls of the host, but an attribute costs as much again, and is
 * wasted on a type that is built for one transfer. So a handle gets one after this many look-ups.
 */
enum { WF_HOST_LOOKUPS = 15 };

extern WF_HIDDEN struct wf_table wf_windows;

/* This gives null if the window is the host's own, or if the handle is not valid. */
static inline struct wf_mpi_win *wf_host_window(MPI_Win handle)
{
    return wf_table_get(&wf_windows, handle);
}

/* wf_host_raise() has called the handler already. */
static inline int wf_host_conclude(struct wf_mpi_win *win, int raised)
{
    (void)win;
    return raised;
}

/* This is MPI_Win_get_attr(), for any window. */
int wf_host_get_attr(MPI_Win handle, int keyval, void *value, int *flag);

/* This hands `pending` over to a new MPI request, and raises its error. */
int wf_host_request(struct wf_mpi_win *win, weft_request *pending, MPI_Request *request);

static inline bool wf_host_may_know(MPI_Datatype handle)
{
    (void)handle;
    return true;
}

/* A host may free a datatype in its own progress thread, at any thread level. */
static inline bool wf_host_threaded(void)
{
    return true;
}

#endif
