/* Progress on all of an instance's workers. */
#include "win/state/pending.h"

/* Set while a wait drives the host, which may call weft_progress() in turn. */
static _Thread_local unsigned waits_in_host;

int wf_check_running(const struct wf_instance *instance)
{
    if (atomic_load(&instance->running))
        return WEFT_OK;
    return wf_fail(WEFT_ERR_STATE, "Weft is not running: call weft_init first");
}

/* A thread that is inside a wait runs no callback, since it may hold a lock that the callback
 * needs. */
static int progress(struct wf_context *context, bool in_wait)
{
    struct wf_worker *worker = &context->worker;
    int events;

    /* A thread that waits for the lock has work to do, and this one may be called in a loop. */
    if (wf_mutex_contended(&worker->lock) || !wf_mutex_try(&worker->lock)) {
        worker->platform->yield();
        wf_mutex_lock(&worker->lock, worker->platform);
    }
    events = wf_poll(worker, false);
    if (WF_UNLIKELY(!wf_list_empty(&context->watched)))
        wf_pending_watch(context);
    if (!in_wait && !waits_in_host) {
        WF_LIST_EACH (link, &context->watches) {
            struct wf_task *watch = WF_CONTAINER(link, struct wf_task, link);

            events += watch->run(watch);
        }
        if (!wf_list_empty(&context->due))
            return events + wf_request_leave_and_notify(context);
    }
    wf_leave(worker);
    return events;
}

static int progress_all(struct wf_instance *instance, const struct wf_worker *except)
{
    struct wf_context *context;
    int events = 0;

    WF_EACH_CONTEXT (context, instance)
        if (&context->worker != except)
            events += progress(context, except);
    return events;
}

int wf_instance_progress(struct wf_instance *instance)
{
    return atomic_load(&instance->running) ? progress_all(instance, NULL) : 0;
}

void wf_drive_others(struct wf_instance *instance, const struct wf_worker *except)
{
    if (!atomic_load(&instance->running))
        return;
    progress_all(instance, except);
    if (!instance->host.progress)
        return;
    waits_in_host += except != NULL;
    instance->host.progress(instance->host.context);
    waits_in_host -= except != NULL;
}
