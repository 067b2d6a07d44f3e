/* This wraps Weft's requests as Open MPI's. They complete when opal_progress() calls Weft. */
#include "osc.h"

static int release(ompi_request_t **request)
{
    if (!REQUEST_COMPLETE(*request)) /* MPI forbids freeing a pending RMA request */
        return MPI_ERR_REQUEST;
    OMPI_REQUEST_FINI(*request);
    OBJ_RELEASE(*request);
    *request = MPI_REQUEST_NULL;
    return OMPI_SUCCESS;
}

static void complete(int result, void *context)
{
    ompi_request_t *request = context;

    /* A threshold has outlived its window, whose handle another thread may have freed by now. */
    if (result == WEFT_ERR_WIN) {
        request->req_type = OMPI_REQUEST_COLL;
        request->req_mpi_object.comm = MPI_COMM_SELF;
        request->req_status.MPI_ERROR = wf_mpi_class(result);
        wf_mpi_explain(request->req_mpi_object.comm->error_handler);
    } else if (result != WEFT_OK) {
        const ompi_win_t *handle = request->req_mpi_object.win;

        request->req_status.MPI_ERROR = wf_mpi_class_on(handle->w_flavor, result);
        wf_mpi_explain(handle->error_handler);
    }
    ompi_request_complete(request, true);
}

int wf_host_request(struct wf_mpi_win *win, weft_request *pending, ompi_request_t **request)
{
    ompi_request_t *made = pending ? OBJ_NEW(ompi_request_t) : NULL;

    /* Either the operation is complete, or there is no memory to track it and we wait for it. */
    if (!made) {
        *request = &ompi_request_empty;
        return pending ? wf_mpi_return(win, weft_request_wait(&pending)) : MPI_SUCCESS;
    }
    OMPI_REQUEST_INIT(made, false);
    made->req_type = OMPI_REQUEST_WIN;
    made->req_state = OMPI_REQUEST_ACTIVE;
    made->req_status = ompi_status_empty;
    made->req_free = release;
    made->req_mpi_object.win = win->handle;
    *request = made;
    weft_request_notify(pending, complete, made);
    return MPI_SUCCESS;
}
