#include "error.h"

#include <pthread.h>
#include <stdio.h>

/* The first is null when weft_last_error() has the cause. The second is null or follows that. */
static _Thread_local const char *own_cause, *remedy;

static const int classes[] = {
    [-WEFT_ERR_ARG] = MPI_ERR_ARG,           [-WEFT_ERR_BUFFER] = MPI_ERR_BUFFER,
    [-WEFT_ERR_COUNT] = MPI_ERR_COUNT,       [-WEFT_ERR_TYPE] = MPI_ERR_TYPE,
    [-WEFT_ERR_RANK] = MPI_ERR_RANK,         [-WEFT_ERR_OP] = MPI_ERR_OP,
    [-WEFT_ERR_WIN] = MPI_ERR_WIN,           [-WEFT_ERR_SIZE] = MPI_ERR_SIZE,
    [-WEFT_ERR_DISP] = MPI_ERR_DISP,         [-WEFT_ERR_RANGE] = MPI_ERR_RMA_RANGE,
    [-WEFT_ERR_SYNC] = MPI_ERR_RMA_SYNC,     [-WEFT_ERR_ASSERT] = MPI_ERR_ASSERT,
    [-WEFT_ERR_LOCKTYPE] = MPI_ERR_LOCKTYPE, [-WEFT_ERR_FLAVOR] = MPI_ERR_RMA_FLAVOR,
    [-WEFT_ERR_ATTACH] = MPI_ERR_RMA_ATTACH, [-WEFT_ERR_SHARED] = MPI_ERR_RMA_SHARED,
    [-WEFT_ERR_HINT] = MPI_ERR_INFO_VALUE,   [-WEFT_ERR_NOMEM] = MPI_ERR_NO_MEM,
};

int wf_mpi_class(int result)
{
    size_t index = (size_t)-result;

    if (result == WEFT_OK)
        return MPI_SUCCESS;
    own_cause = remedy = NULL;
    return index < WF_COUNT(classes) && classes[index] ? classes[index] : MPI_ERR_OTHER;
}

int wf_mpi_class_on(int flavor, int result)
{
    const int error = wf_mpi_class(result);

    if (result == WEFT_ERR_RANGE && flavor == MPI_WIN_FLAVOR_DYNAMIC)
        remedy = "; for a program that detaches memory too early, as PETSc does, set "
                 "WEFT_LEAVE_TO_MPI=dynamic";
    return error;
}

void wf_mpi_set_cause(const char *cause)
{
    own_cause = cause;
    remedy = NULL;
}

static bool is_fatal(MPI_Errhandler handler)
{
#ifdef MPI_ERRORS_ABORT
    if (handler == MPI_ERRORS_ABORT)
        return true;
#endif
    return handler == MPI_ERRORS_ARE_FATAL;
}

void wf_mpi_explain(MPI_Errhandler handler)
{
    if (is_fatal(handler))
        fprintf(stderr, "weft: error: %s%s\n", own_cause ? own_cause : weft_last_error(),
                remedy ? remedy : "");
}

int wf_mpi_raise_result(struct wf_mpi_win *win, int result)
{
    return wf_host_raise(win, wf_mpi_class_on(win->flavor, result));
}

/* To Open MPI 4 an added class is no error code, so what is raised is a code of that class. */
static struct added {
    int class, code;
} notification;

static struct added notification_error(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct added *const made = &notification;

    pthread_mutex_lock(&mutex);
    if (!made->code && WF_PMPI(Add_error_class)(&made->class) == MPI_SUCCESS &&
        WF_PMPI(Add_error_code)(made->class, &made->code) == MPI_SUCCESS)
        WF_PMPI(Add_error_string)(made->code, "invalid notification counter");
    const struct added error = made->code > 0 ? *made : (struct added){MPI_ERR_ARG, MPI_ERR_ARG};
    pthread_mutex_unlock(&mutex);
    return error;
}

int wf_mpi_notification_class(void)
{
    return notification_error().class;
}

void wf_mpi_forget_classes(void)
{
    notification = (struct added){0};
}

int wf_mpi_raise_notified(struct wf_mpi_win *win, int result)
{
    const int error = wf_mpi_class_on(win->flavor, result);

    return wf_host_raise(win, result == WEFT_ERR_ARG ? notification_error().code : error);
}
