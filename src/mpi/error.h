/* This maps Weft's errors to MPI's classes. A class has no text, so each thread keeps the cause. */
#ifndef WF_MPI_ERROR_H
#define WF_MPI_ERROR_H

#include "host.h"

#define WF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WF_COLD __attribute__((cold, noinline))
#define WF_COUNT(array) (sizeof(array) / sizeof *(array))

/* This gives the class of the result that a Weft call has just returned on this thread. */
int wf_mpi_class(int result);

/* This does the same for a call on a window, whose flavour may suggest a remedy. */
int wf_mpi_class_on(int flavor, int result);

/* This records the cause of an error that the front end finds itself. It must be a literal. */
void wf_mpi_set_cause(const char *cause);

/* This records a cause and gives the class. It is a macro so that analysers see the class. */
#define wf_mpi_fail(error, cause) (wf_mpi_set_cause(cause), (error))

/* This prints the cause of the thread's latest error if `handler` is about to end the job. */
void wf_mpi_explain(MPI_Errhandler handler);

/* Each front end defines this. It raises an error on a window, and gives the call's result. */
WF_COLD int wf_host_raise(struct wf_mpi_win *win, int error);

WF_COLD int wf_mpi_raise_result(struct wf_mpi_win *win, int result);

/* This turns the result of a Weft call into that of the MPI call, and raises any error. */
static inline int wf_mpi_return(struct wf_mpi_win *win, int result)
{
    return WF_LIKELY(result == WEFT_OK) ? MPI_SUCCESS : wf_mpi_raise_result(win, result);
}

/* This gives MPI 5.1's MPI_ERR_RMA_NOTIFICATION, which is added to the host at first use. */
int wf_mpi_notification_class(void);
void wf_mpi_forget_classes(void);

WF_COLD int wf_mpi_raise_notified(struct wf_mpi_win *win, int result);

/* This is wf_mpi_return() for a call in which only a counter's index can be WEFT_ERR_ARG. */
static inline int wf_mpi_return_notified(struct wf_mpi_win *win, int result)
{
    return WF_LIKELY(result == WEFT_OK) ? MPI_SUCCESS : wf_mpi_raise_notified(win, result);
}

#endif
