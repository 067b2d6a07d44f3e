/* Intel MPI has its own, earlier form of notified RMA. */
#include "notify.h"
#include "parts.h"

#if !WF_OPENMPI_ABI
#define TRANSFER(name, qualifier, N, verb)                                                         \
    WF_EXTENSION_ENTRY(name,                                                                       \
                       (WF_ORIGIN_IS(qualifier, N), WF_TARGET_IS(N), int index, MPI_Win handle),   \
                       (WF_ORIGIN, WF_TARGET, index, handle),                                      \
                       WF_TRANSFER(win, WF_AS_##verb, .notifies = true, .index = index))

TRANSFER(Put_notify, const, int, put)
TRANSFER(Put_notify_c, const, MPI_Count, put)
TRANSFER(Get_notify, , int, get)
TRANSFER(Get_notify_c, , MPI_Count, get)

WF_EXTENSION_ENTRY(Win_create_notify, (MPI_Win handle, int count), (handle, count),
                   wf_mpi_return(win, weft_win_set_num_notify(win->weft, count)))
WF_EXTENSION_ENTRY(Win_free_notify, (MPI_Win handle), (handle),
                   wf_mpi_return(win, weft_win_set_num_notify(win->weft, 0)))
WF_EXTENSION_ENTRY(Win_get_notify, (MPI_Win handle, int index, MPI_Count *value),
                   (handle, index, value), wf_mpi_notify_value(win, index, value))
WF_EXTENSION_ENTRY(Win_set_notify, (MPI_Win handle, int index, MPI_Count value),
                   (handle, index, value),
                   wf_mpi_return_notified(win,
                                          weft_win_set_notify_value(win->weft, index, value, NULL)))
WF_EXTENSION_ENTRY(Win_get_notify_request,
                   (MPI_Win handle, int index, MPI_Count least, MPI_Request *request),
                   (handle, index, least, request),
                   wf_mpi_notify_threshold(win, index, least, request))
#endif
