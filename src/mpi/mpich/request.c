/* Weft's requests as MPICH's extended generalized requests, which it polls while it waits. */
#include "parts.h"

#include <stdlib.h>

/* MPICH runs no progress of its own while it waits for one of these, so we run it now and then. */
enum { POLLS_PER_POKE = 16 };

struct request {
    MPI_Request handle;
    int error;
    _Atomic bool done;
    _Atomic int owners; /* MPICH, and Weft until the operation is complete */
};

static _Atomic size_t pending_count;

/* In this and the next, `state` is null for a request that carries no operation. */
static int query(void *state, MPI_Status *status)
{
    const struct request *request = state;

    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    WF_PMPI(Status_set_cancelled)(status, 0);
    WF_PMPI(Status_set_elements)(status, MPI_BYTE, 0);
    return request ? request->error : MPI_SUCCESS;
}

static int release(void *state)
{
    struct request *request = state;

    if (request && --request->owners == 0)
        free(request);
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static int poll_one(void *state, MPI_Status *status)
{
    static _Thread_local unsigned polls;
    const struct request *request = state;

    (void)status;
    if (!request->done && weft_progress() == 0 && ++polls % POLLS_PER_POKE == 0)
        wf_mpich_poke();
    return MPI_SUCCESS;
}

/* MPICH calls this again for as long as the request is not complete. */
static int wait_for(int count, void **states, double timeout, MPI_Status *status)
{
    (void)timeout;
    for (int i = 0; i < count; i++)
        poll_one(states[i], status);
    return MPI_SUCCESS;
}

static void complete(int result, void *context)
{
    struct request *request = context;

    request->error = wf_mpi_class(result);
    if (result != WEFT_OK) /* MPICH raises it on a communicator, whose handler we cannot know */
        wf_mpi_explain(MPI_ERRORS_ARE_FATAL);
    request->done = true;
    pending_count--;
    WF_PMPI(Grequest_complete)(request->handle);
    release(request);
}

int wf_mpich_idle_request(MPI_Request *request)
{
    return WF_PMPI(Grequest_start)(query, release, cancel, NULL, request);
}

int wf_mpich_request(struct wf_mpi_win *win, weft_request *pending, MPI_Request *handle)
{
    struct request *request = pending ? malloc(sizeof *request) : NULL;

    if (request) {
        *request = (struct request){.owners = 2};
        if (!WF_PMPI(polled_request_start)(query, release, cancel, poll_one, wait_for, request,
                                           &request->handle)) {
            *handle = request->handle;
            pending_count++;
            weft_request_notify(pending, complete, request);
            return MPI_SUCCESS;
        }
        free(request);
    }

    /* The operation is complete already; or, with no memory to track it, is made so. */
    int error = pending ? wf_mpi_return(win, weft_request_wait(&pending)) : MPI_SUCCESS;
    if (!error)
        error = wf_mpich_idle_request(handle);
    return error ? error : WF_PMPI(Grequest_complete)(*handle);
}

/* MPICH 4.0 does not poll here, so a loop on this call would never end. */
WF_ENTRY(Request_get_status, (MPI_Request request, int *flag, MPI_Status *status))
{
    if (pending_count > 0)
        weft_progress();
    return WF_PMPI(Request_get_status)(request, flag, status);
}
