/* Notified RMA on a window of Weft's. `request` is null for the plain forms. All raise errors. */
#ifndef WF_MPI_NOTIFY_H
#define WF_MPI_NOTIFY_H

#include "transfer.h"

int wf_mpi_put_notify(struct wf_mpi_win *win, struct wf_local from, struct wf_remote to, int index,
                      weft_request **request);
int wf_mpi_get_notify(struct wf_mpi_win *win, struct wf_local to, struct wf_remote from, int index,
                      weft_request **request);
int wf_mpi_notify_value(struct wf_mpi_win *win, int index, MPI_Count *value);

#endif
