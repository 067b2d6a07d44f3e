/* This tells the shared code in src/mpi about Open MPI. pmpi/ has a file of the same name. */
#ifndef WF_MPI_HOST_H
#define WF_MPI_HOST_H

#define WF_MPICH_ABI 0

#include "internals.h"
#include "table.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <weft.h>

#define WF_PMPI(name) PMPI_##name

/* mpi.h hides MPI-1's combiners, but they keep their places. */
#define WF_COMBINER_HVECTOR_INTEGER (MPI_COMBINER_HVECTOR - 1)
#define WF_COMBINER_HINDEXED_INTEGER (MPI_COMBINER_HINDEXED - 1)
#define WF_COMBINER_STRUCT_INTEGER (MPI_COMBINER_STRUCT - 1)

struct wf_mpi_win {
    ompi_osc_base_module_t module;
    weft_win *weft;
    MPI_Group group;
    ompi_win_t *handle;
    int flavor;
    atomic_int most_counters; /* 0 until the program asks */
};

/* This has all of a window's calls except osc_free. */
extern const ompi_osc_base_module_t wf_osc_module __attribute__((visibility("hidden")));

/* This gives null if the window is another component's, or if the handle is null. */
static inline struct wf_mpi_win *wf_host_window(MPI_Win handle)
{
    ompi_osc_base_module_t *module = handle ? handle->w_osc_module : NULL;

    return module && module->osc_put == wf_osc_module.osc_put ? (struct wf_mpi_win *)module : NULL;
}

/* A call that did not come through Open MPI must call the error handler itself. */
static inline int wf_host_conclude(struct wf_mpi_win *win, int raised)
{
    if (raised)
        PMPI_Win_call_errhandler(win->handle, raised);
    return raised;
}

#define wf_host_get_attr PMPI_Win_get_attr

/* This hands `pending` over to a new MPI request, and raises its error. */
int wf_host_request(struct wf_mpi_win *win, weft_request *pending, MPI_Request *request);

/*
 * Only an attribute tells of a datatype's end: a counted reference would put off the callbacks of
 * the program's own attributes. But Open MPI allocates a hash table for it, which costs several
 * look-ups by recipe. So a handle gets one only after its recipe has had this many look-ups.
 */
enum { WF_HOST_LOOKUPS = 255 };

/* This tells whether wf_mpi_committed() may be given a handle that Open MPI has not checked. */
static inline bool wf_host_may_know(MPI_Datatype handle)
{
    return handle && ompi_datatype_is_committed(handle);
}

static inline bool wf_host_threaded(void)
{
    return opal_using_threads();
}

#endif
