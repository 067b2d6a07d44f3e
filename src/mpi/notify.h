/* Intel MPI's notified calls share these with those of <weft/mpi.h>. */
#ifndef WF_MPI_NOTIFY_H
#define WF_MPI_NOTIFY_H

#include "transfer.h"

/* These read one of this rank's counters, or make a request that waits for it. They raise errors.
 */
int wf_mpi_notify_value(struct wf_mpi_win *win, int index, MPI_Count *value);
int wf_mpi_notify_threshold(struct wf_mpi_win *win, int index, MPI_Count least,
                            MPI_Request *request);

#endif
