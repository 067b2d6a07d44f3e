/* Progress on all of a process's workers. */
#include "win/state/context.h"

#include "win/state/pending.h"

#include <sched.h>

struct wf_process wf_process;

/* A thread that is inside a wait may hold a turn or a gate, which a callback could need. */
static _Thread_local unsigned waits;

int wf_check_running(void)
{
    if (atomic_load(&wf_process.running))
        return WEFT_OK;
    return wf_fail(WEFT_ERR_STATE, "Weft is not running: call weft_init first");
}

static int progress(struct wf_context *context)
{
    struct wf_worker *worker = &context->worker;
    int events;

    /* A thread that waits for the lock has work to do, and this one may be called in a loop. */
    if (wf_mutex_contended(&worker->lock) || !wf_mutex_try(&worker->lock)) {
        sched_yield();
        wf_mutex_lock(&worker->lock);
    }
    events = wf_poll(worker, false);
    if (WF_UNLIKELY(!wf_list_empty(&context->watched)))
        wf_pending_watch(context);
    if (!wf_list_empty(&context->due) && !waits)
        return events + wf_request_leave_and_notify(context);
    wf_leave(worker);
    return events;
}

static int progress_all(const struct wf_worker *except)
{
    int events = 0;

    for (size_t i = 0; i < WF_CONTEXTS_MAX; i++) {
        struct wf_context *context =
            atomic_load_explicit(&wf_process.contexts[i], memory_order_acquire);

        if (!context)
            break;
        if (&context->worker != except)
            events += progress(context);
    }
    return events;
}

int weft_progress(void)
{
    return atomic_load_explicit(&wf_process.running, memory_order_acquire) ? progress_all(NULL) : 0;
}

void wf_drive_others(struct wf_worker *except)
{
    if (!atomic_load_explicit(&wf_process.running, memory_order_acquire))
        return;
    waits += except != NULL;
    progress_all(except);
    if (wf_process.host.progress)
        wf_process.host.progress(wf_process.host.context);
    waits -= except != NULL;
}
