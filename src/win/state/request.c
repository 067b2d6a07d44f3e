#include "win/state/request.h"

#include "win/state/window.h"

#include <string.h>

weft_request *wf_request_new(struct wf_peer *peer, uint64_t window)
{
    weft_request *request = wf_pool_get(&wf_context_of(peer->worker)->requests);

    if (!request)
        return NULL;
    *request = (weft_request){.peer = peer, .window = window};
    peer->contact->users++; /* A request may outlive its window. */
    return request;
}

void wf_request_free(weft_request *request)
{
    free(request->cause);
    request->peer->contact->users--;
    wf_pool_put(&wf_context_of(request->peer->worker)->requests, request);
}

static void settle(weft_request *request)
{
    if (!request->complete || !request->given_up)
        return;
    if (request->done)
        wf_list_append(&wf_context_of(request->peer->worker)->due, &request->link);
    else
        wf_request_free(request);
}

void wf_request_fail(weft_request *request, int error, const char *cause)
{
    if (request->error)
        return;
    request->error = error;
    request->cause = strdup(cause);
}

void wf_request_complete(weft_request *request)
{
    request->complete = true;
    if (!request->error)
        request->error = request->peer->error;
    settle(request);
}

static int consume(weft_request *request)
{
    int result = request->error;

    if (result && !request->cause && request->peer->error)
        result = wf_peer_error(request->peer);
    else if (result)
        wf_error_set("%s", request->cause ? request->cause : weft_strerror(result));
    wf_request_free(request);
    return result;
}

int wf_request_leave_and_notify(struct wf_context *context)
{
    int count = 0;

    for (struct wf_list *link; (link = wf_list_take(&context->due)); count++) {
        weft_request request = *WF_CONTAINER(link, weft_request, link);
        int result = consume(WF_CONTAINER(link, weft_request, link));

        wf_leave(&context->worker);
        request.done(result, request.context);
        wf_mutex_lock(&context->worker.lock, context->worker.platform);
    }
    wf_leave(&context->worker);
    return count;
}

void wf_requests_close(struct wf_context *context)
{
    for (struct wf_list *link; (link = wf_list_take(&context->due));)
        wf_request_free(WF_CONTAINER(link, weft_request, link));
    wf_pool_drain(&context->requests);
}

/* A peer's failure completes its requests at once, while a thread may still be unpacking for one.
 */
static bool is_over(const weft_request *request)
{
    return request->complete &&
           !(request->peer->error && wf_partner_of(request->peer)->operations.unpackers);
}

/* Takes the lock, and with `block` waits. */
static int finish(weft_request **request, bool block, int *done)
{
    struct wf_worker *worker = (*request)->peer->worker;
    struct wf_wait wait = {0};
    int result = WEFT_OK;

    wf_enter(worker, (struct wf_call){"Wait", NULL});
    /* The peer's failure completes the request. */
    while (block && !is_over(*request)) {
        struct wf_peer *peer = (*request)->peer;

        if ((*request)->wait_turn) {
            (*request)->wait_turn(*request, &wait);
            continue;
        }
        wait.awaited = 1 + peer->contact->world_rank;
        wait.cheaply = peer->cheap_poll && !peer->posts;
        if (wf_wait_turn(worker, &wait)) {
            /* Only now, since another thread may free the window during a turn. */
            worker->call.subject = wf_window_find(worker, (*request)->window);
            wf_wait_check(&wait, peer);
        }
    }
    *done = is_over(*request);
    if (*done) {
        result = consume(*request);
        *request = NULL;
    }
    wf_leave(worker);
    return result;
}

int weft_request_test(weft_request **request, int *done)
{
    if (!request || !done)
        return wf_fail(WEFT_ERR_ARG, "weft_request_test needs a request and a flag to set");
    *done = 1;
    if (!*request)
        return WEFT_OK;
    wf_instance_progress(wf_context_of((*request)->peer->worker)->instance);
    return finish(request, false, done);
}

int weft_request_wait(weft_request **request)
{
    if (!request)
        return wf_fail(WEFT_ERR_ARG, "weft_request_wait needs a request");
    return *request ? finish(request, true, &(int){0}) : WEFT_OK;
}

void weft_request_notify(weft_request *request, void (*done)(int result, void *context),
                         void *context)
{
    struct wf_worker *worker;

    if (!request) {
        if (done)
            done(WEFT_OK, context);
        return;
    }
    worker = request->peer->worker;
    wf_mutex_lock(&worker->lock, worker->platform);
    request->done = done;
    request->context = context;
    request->given_up = true;
    settle(request);
    wf_leave(worker);
}
