/* What the shared code in src/mpi needs to know of MPICH. Open MPI has a file of the same name. */
#ifndef WF_MPI_HOST_H
#define WF_MPI_HOST_H

#include "pmpi.h"
#include "table.h"

#include <stdbool.h>
#include <weft.h>

#define WF_COMBINER_HVECTOR_INTEGER MPI_COMBINER_HVECTOR_INTEGER
#define WF_COMBINER_HINDEXED_INTEGER MPI_COMBINER_HINDEXED_INTEGER
#define WF_COMBINER_STRUCT_INTEGER MPI_COMBINER_STRUCT_INTEGER

/*
 * The program's handle is that of an empty MPICH window of this process alone. MPICH keeps the
 * name, error handler and attributes there, with their callbacks in every language.
 */
struct wf_mpi_win {
    weft_win *weft;
    MPI_Group group;
    MPI_Win handle;
    void *base;
    MPI_Aint size;
    int disp_unit, flavor, model, ranks;
    int64_t order;
    struct wf_mpi_win *next; /* among the live windows, by falling order */
    char name[MPI_MAX_OBJECT_NAME];
};

struct wf_host_tag {
    char unused;
};

static inline void wf_host_tag_init(struct wf_host_tag *tag)
{
    (void)tag;
}

extern WF_HIDDEN struct wf_table wf_committed_types, wf_windows;

/* Null if the datatype is new to Weft, or is not a committed datatype. */
static inline const weft_type *wf_host_known(MPI_Datatype handle)
{
    return wf_table_get(&wf_committed_types, handle);
}

/* MPICH may free a datatype in its own progress thread, at any thread level. */
static inline bool wf_host_threaded(void)
{
    return true;
}

#endif
