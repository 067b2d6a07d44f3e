#include "win/link/request.h"

#include "base/pool.h"

struct weft_request {
    struct wf_list link; /* in `due` */
    struct wf_peer *peer;
    bool complete, failed, given_up;
    void (*done)(int result, void *context);
    void *context;
};

static struct wf_pool pool = {.object_size = sizeof(weft_request)};
static struct wf_list due = WF_LIST_INIT(due);

weft_request *wf_request_new(struct wf_peer *peer)
{
    weft_request *request = wf_pool_get(&pool);

    if (request)
        *request = (weft_request){.peer = peer};
    return request;
}

void wf_request_free(weft_request *request)
{
    wf_pool_put(&pool, request);
}

static void settle(weft_request *request)
{
    if (!request->complete || !request->given_up)
        return;
    if (request->done)
        wf_list_append(&due, &request->link);
    else
        wf_request_free(request);
}

void wf_request_complete(weft_request *request)
{
    request->complete = true;
    request->failed = request->peer->error;
    settle(request);
}

static int consume(weft_request *request)
{
    int result = request->failed ? wf_peer_error(request->peer) : WEFT_OK;

    wf_request_free(request);
    return result;
}

int wf_request_leave_and_notify(void)
{
    int count = 0;

    for (struct wf_list *link; (link = wf_list_take(&due)); count++) {
        weft_request request = *WF_CONTAINER(link, weft_request, link);
        int result = consume(WF_CONTAINER(link, weft_request, link));

        wf_leave();
        request.done(result, request.context);
        wf_enter();
    }
    wf_leave();
    return count;
}

void wf_requests_close(void)
{
    for (struct wf_list *link; (link = wf_list_take(&due));)
        wf_request_free(WF_CONTAINER(link, weft_request, link));
    wf_pool_drain(&pool);
}

int weft_request_test(weft_request **request, int *done)
{
    int result = WEFT_OK;

    if (!request || !done)
        return wf_fail(WEFT_ERR_ARG, "weft_request_test needs a request and a flag to set");
    *done = 1;
    if (!*request)
        return WEFT_OK;
    weft_progress();
    wf_enter();
    *done = (*request)->complete;
    if (*done) {
        result = consume(*request);
        *request = NULL;
    }
    wf_leave();
    return result;
}

int weft_request_wait(weft_request **request)
{
    struct wf_wait wait = {0};
    int result;

    if (!request)
        return wf_fail(WEFT_ERR_ARG, "weft_request_wait needs a request");
    if (!*request)
        return WEFT_OK;
    wf_enter();
    /* The peer's failure completes the request. */
    while (!(*request)->complete)
        wf_wait_for(&wait, (*request)->peer);
    result = consume(*request);
    wf_leave();
    *request = NULL;
    return result;
}

void weft_request_notify(weft_request *request, void (*done)(int result, void *context),
                         void *context)
{
    if (!request) {
        if (done)
            done(WEFT_OK, context);
        return;
    }
    wf_enter();
    request->done = done;
    request->context = context;
    request->given_up = true;
    settle(request);
    wf_leave();
}
