/*
 * This wraps Weft's requests as generalized requests. They complete in weft_progress(), which not
 * every host can be made to call. So while any is pending, the calls that test and wait do that.
 */
#include "parts.h"

#include <sched.h>
#include <stdlib.h>

struct request {
    MPI_Request handle;
    int error, flavor;
    _Atomic int owners; /* the host, and Weft until the operation is complete */
};

static _Atomic size_t pending_count;

/* In query() and release(), `state` is null for a request that carries no operation. */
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
    int error = request ? request->error : MPI_SUCCESS;

    if (request && --request->owners == 0)
        free(request);
    return error; /* Open MPI 5 takes this for the request's result */
}

static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static void complete(int result, void *context)
{
    struct request *request = context;

    request->error = wf_mpi_class_on(request->flavor, result);
    if (result != WEFT_OK) /* the host raises it on a communicator, whose handler we cannot know */
        wf_mpi_explain(MPI_ERRORS_ARE_FATAL);
    WF_PMPI(Grequest_complete)(request->handle);
    pending_count--; /* only now may a wait block in the host */
    release(request);
}

int wf_pmpi_idle_request(MPI_Request *request)
{
    return WF_PMPI(Grequest_start)(query, release, cancel, NULL, request);
}

/* This gives a new pending request, or null. */
static struct request *start(MPI_Request *handle)
{
    struct request *request = malloc(sizeof *request);

    if (!request)
        return NULL;
    *request = (struct request){.owners = 2};
    if (WF_PMPI(Grequest_start)(query, release, cancel, request, &request->handle)) {
        free(request);
        return NULL;
    }
    *handle = request->handle;
    pending_count++;
    return request;
}

int wf_host_request(struct wf_mpi_win *win, weft_request *pending, MPI_Request *handle)
{
    struct request *request = pending ? start(handle) : NULL;

    if (request) {
        request->flavor = win->flavor;
        weft_request_notify(pending, complete, request);
        return MPI_SUCCESS;
    }

    /* Either the operation is complete, or there is no memory to track it and we wait for it. */
    int error = pending ? wf_mpi_return(win, weft_request_wait(&pending)) : MPI_SUCCESS;
    if (!error)
        error = wf_pmpi_idle_request(handle);
    return error ? error : WF_PMPI(Grequest_complete)(*handle);
}

static void advance(void)
{
    enum { IDLE_POLLS_PER_YIELD = 64 }; /* the target may share this core */
    static _Thread_local unsigned idle_polls;

    if (weft_progress() > 0)
        idle_polls = 0;
    else if (++idle_polls % IDLE_POLLS_PER_YIELD == 0)
        sched_yield();
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own */
#define TEST(name, parameters, arguments)                                                          \
    WF_ENTRY(name, parameters)                                                                     \
    {                                                                                              \
        if (pending_count > 0)                                                                     \
            advance();                                                                             \
        return WF_PMPI(name) arguments;                                                            \
    }

/*
 * `test` sets `flag` when the wait is over. If it fails and returns no error, the flag stays set.
 */
#define WAIT(name, parameters, arguments, test, flag)                                              \
    WF_ENTRY(name, parameters)                                                                     \
    {                                                                                              \
        for (int finished = 1; pending_count > 0; finished = 1) {                                  \
            int error = test;                                                                      \
                                                                                                   \
            if (error || (flag))                                                                   \
                return error;                                                                      \
            advance();                                                                             \
        }                                                                                          \
        return WF_PMPI(name) arguments;                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TEST(Test, (MPI_Request * request, int *done, MPI_Status *status), (request, done, status))
TEST(Testall, (int count, MPI_Request *requests, int *done, MPI_Status *statuses),
     (count, requests, done, statuses))
TEST(Testany, (int count, MPI_Request *requests, int *index, int *done, MPI_Status *status),
     (count, requests, index, done, status))
TEST(Testsome, (int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses),
     (count, requests, done, indices, statuses))
TEST(Request_get_status, (MPI_Request request, int *done, MPI_Status *status),
     (request, done, status))
WF_STATUS_ENTRIES(TEST)

WAIT(Wait, (MPI_Request * request, MPI_Status *status), (request, status),
     WF_PMPI(Test)(request, &finished, status), finished)
WAIT(Waitany, (int count, MPI_Request *requests, int *index, MPI_Status *status),
     (count, requests, index, status), WF_PMPI(Testany)(count, requests, index, &finished, status),
     finished)
WAIT(Waitsome, (int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses),
     (count, requests, done, indices, statuses),
     WF_PMPI(Testsome)(count, requests, done, indices, statuses), finished && (!done || *done))

/* This tests one request at a time, since testing all in each turn would take quadratic time. */
WF_ENTRY(Waitall, (int count, MPI_Request *requests, MPI_Status *statuses))
{
    for (int i = 0; pending_count > 0 && requests && i < count;) {
        int finished = 1;

        if (WF_PMPI(Request_get_status)(requests[i], &finished, MPI_STATUS_IGNORE) || finished)
            i++;
        else
            advance();
    }
    return WF_PMPI(Waitall)(count, requests, statuses);
}
