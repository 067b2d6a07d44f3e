/*
 * The thread that serves other ranks while the application computes. While the application polls
 * it only dozes by the clock, since sleeping on the descriptors would wake it for every message.
 * The application keeps moving the doze's end, since each wake-up would take its core for a while,
 * and at a fence all ranks would wait for that.
 */
#include "link/worker.h"

#include "base/error.h"

#include <string.h>

enum {
    DOZE_NS = WF_MILLISECOND,
    PROLONGED_NS = 3 * DOZE_NS / 2,
    SHORTEST_NAP_NS = 20000,
    LONGEST_NAP_NS = 4 * WF_MILLISECOND,
    ROUNDS = 64, /* of polling, before the lock is offered to the application */
};

/* Places in the list of descriptors to sleep on. */
enum { REQUESTS, ENDPOINTS };

struct helper {
    struct wf_worker *worker;
    struct pollfd watched[ENDPOINTS + WF_PORTS_MAX * WF_SLEEP_MAX + 1];
    size_t count;
    int64_t nap;
    unsigned polls_seen;
};

void wf_helper_wake(struct wf_worker *worker)
{
    worker->watching = false;
    worker->platform->alert(worker->helper.thread);
}

/* Moving the end is a system call, so it waits until the end is near. The helper may be waking. */
void wf_helper_hold_off(struct wf_worker *worker)
{
    int64_t end = atomic_load_explicit(&worker->helper.doze_end, memory_order_relaxed), now;

    if (end && end - (now = wf_clock(worker)) < PROLONGED_NS / 3 &&
        atomic_compare_exchange_strong(&worker->helper.doze_end, &end, now + PROLONGED_NS))
        worker->platform->prolong(worker->helper.thread, PROLONGED_NS);
}

static void answer_requests(struct helper *helper)
{
    if (!helper->watched[REQUESTS].revents)
        return;
    wf_enter(helper->worker, (struct wf_call){0});
    wf_worker_answer_requests(helper->worker);
    wf_leave(helper->worker);
}

/* Returns whether the application alerted this thread. A negative time is for ever. */
static bool rest(struct helper *helper, int64_t nanoseconds, size_t descriptors)
{
    struct wf_worker *worker = helper->worker;
    const bool alerted =
        worker->platform->sleep(worker->helper.thread, helper->watched, descriptors, nanoseconds);

    answer_requests(helper);
    return alerted;
}

/* Rests until the application seldom polls, or a user asks for the state. Returns as above. */
static bool doze(struct helper *helper)
{
    struct wf_worker *worker = helper->worker;
    bool alerted;

    atomic_store(&worker->helper.doze_end, wf_clock(worker) + DOZE_NS);
    alerted = worker->platform->doze(worker->helper.thread, helper->watched, ENDPOINTS, DOZE_NS);
    atomic_store(&worker->helper.doze_end, 0);
    answer_requests(helper);
    return alerted;
}

/* Returns how long the endpoints let this thread sleep: 0 for not at all, -1 until woken. */
static int64_t prepare_sleep(struct helper *helper)
{
    struct wf_worker *worker = helper->worker;
    int64_t longest = wf_worker_stalled(worker) ? LONGEST_NAP_NS : -1;

    helper->count = ENDPOINTS;
    for (struct wf_port *port = worker->ports; port < worker->ports + WF_PORTS_MAX; port++) {
        struct wf_sleep sleep = {.longest = -1};

        if (!port->endpoint || port->error)
            continue;
        if (port->endpoint->ops->prepare_sleep(port->endpoint, &sleep))
            return 0;
        memcpy(helper->watched + helper->count, sleep.descriptors,
               sleep.count * sizeof *sleep.descriptors);
        helper->count += sleep.count;
        if (sleep.longest >= 0)
            longest = wf_min(sleep.longest, longest < 0 ? LONGEST_NAP_NS : longest);
    }
    return longest;
}

/* With the lock. Returns how long to sleep, as above. */
static int64_t serve(struct helper *helper)
{
    struct wf_worker *worker = helper->worker;
    int64_t longest;

    worker->watching = false;
    for (struct wf_port *port = worker->ports; port < worker->ports + WF_PORTS_MAX; port++)
        if (port->endpoint && port->endpoint->ops->end_sleep)
            port->endpoint->ops->end_sleep(port->endpoint);
    for (int rounds = 1; wf_worker_poll(worker, false); rounds++) {
        helper->nap = SHORTEST_NAP_NS;
        if (rounds == ROUNDS || wf_mutex_contended(&worker->lock))
            return 0;
    }
    if (worker->polling || !(longest = prepare_sleep(helper)))
        return 0;
    worker->watching = true;
    worker->has_new_work = false;
    return longest < 0 ? -1 : (helper->nap = wf_min(helper->nap + helper->nap / 4, longest));
}

/* Each call counts from the one before. */
static bool application_polled(struct helper *helper)
{
    const unsigned before = helper->polls_seen;

    helper->polls_seen = atomic_load_explicit(&helper->worker->polls, memory_order_relaxed);
    return helper->polls_seen - before >= WF_BUSY_POLLS;
}

/* Fails also if another thread has only stepped out of its poll. */
static bool try_enter(struct wf_worker *worker)
{
    if (!wf_mutex_try(&worker->lock))
        return false;
    if (!worker->polling)
        return true;
    wf_mutex_unlock(&worker->lock);
    return false;
}

static void run(void *context)
{
    struct wf_worker *worker = context;
    const struct wf_endpoint *host = worker->ports[WF_HOST_PORT].endpoint;
    struct helper helper = {.worker = worker, .nap = SHORTEST_NAP_NS};
    bool in_the_way = false; /* The application is in Weft, as an alert from it also shows. */

    helper.watched[REQUESTS] = (struct pollfd){.fd = host->local->requests(host), .events = POLLIN};
    while (!atomic_load(&worker->helper.stop)) {
        int64_t sleep;

        if (in_the_way) {
            in_the_way = doze(&helper);
            application_polled(&helper);
            continue;
        }
        if (!try_enter(worker)) {
            /* Descriptors would stay ready, and whoever has the lock may not be polling. */
            helper.nap = wf_min(4 * helper.nap, DOZE_NS);
            rest(&helper, helper.nap, ENDPOINTS);
            in_the_way = application_polled(&helper);
            continue;
        }
        sleep = serve(&helper);
        wf_leave(worker);
        application_polled(&helper);
        in_the_way = sleep ? rest(&helper, sleep, helper.count) : wf_mutex_contended(&worker->lock);
        if (in_the_way)
            helper.nap = SHORTEST_NAP_NS;
    }
}

int wf_helper_start(struct wf_worker *worker)
{
    int error;

    if (worker->has_helper || worker->settings->progress != WF_PROGRESS_THREAD)
        return WEFT_OK;
    if ((error = worker->platform->start(run, worker, &worker->helper.thread)))
        return wf_fail(error, "cannot start the helper thread: %s; WEFT_PROGRESS=manual needs none",
                       weft_last_error());
    worker->has_helper = true;
    return WEFT_OK;
}

void wf_helper_stop(struct wf_worker *worker)
{
    if (!worker->has_helper)
        return;
    atomic_store(&worker->helper.stop, true);
    worker->platform->alert(worker->helper.thread);
    worker->platform->join(worker->helper.thread);
    worker->has_helper = worker->watching = false;
}
