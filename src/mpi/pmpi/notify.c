/* Intel MPI's notified RMA, which must not reach a stand-in. */
#include "parts.h"

#if !WF_OPENMPI_ABI
static int refuse(struct wf_mpi_win *win)
{
    return wf_host_raise(win, wf_mpi_fail(MPI_ERR_UNSUPPORTED_OPERATION,
                                          "Weft does not carry Intel MPI's notified calls"));
}

#define REFUSED(name, parameters, arguments)                                                       \
    WF_EXTENSION_ENTRY(name, parameters, arguments, refuse(win))

WF_INTEL_TRANSFERS(REFUSED, , int)
WF_INTEL_TRANSFERS(REFUSED, _c, MPI_Count)
REFUSED(Win_create_notify, (MPI_Win handle, int count), (handle, count))
REFUSED(Win_free_notify, (MPI_Win handle), (handle))
REFUSED(Win_get_notify, (MPI_Win handle, int index, MPI_Count *value), (handle, index, value))
REFUSED(Win_set_notify, (MPI_Win handle, int index, MPI_Count value), (handle, index, value))
REFUSED(Win_get_notify_request, (MPI_Win handle, int index, MPI_Count value, MPI_Request *request),
        (handle, index, value, request))
#endif
