/* This rank's counters of notified transfers. */
#include "win/state/counters.h"

#include "win/create/meeting.h"
#include "win/state/request.h"
#include "win/sync/sync.h"

#include <inttypes.h>
#include <stdlib.h>
#include <weft/notify.h>

static void tell(weft_win *win, struct wf_wait *wait, int index, int64_t least)
{
    wf_wait_tell(wf_worker_of(win), wait,
                 "its counter %d, which is at %" PRId64 ", to reach %" PRId64, index,
                 wf_counter_value(wf_own_counter(win->counters, index)), least);
}

/* Any rank may be the one to notify, so a death ends every threshold that is not reached by then.
 */
static void check_on_notifiers(weft_win *win, struct wf_wait *wait, const weft_request *request)
{
    int error;

    tell(win, wait, request->counter, request->least);
    /* While another thread frees the window, ranks that are done with that may end in good order.
     */
    if (win->barrier.is_last || !(error = wf_check_anyone(win, wait)))
        return;
    wf_thresholds_settle(win->counters);
    wf_thresholds_fail(win->counters, error, weft_last_error());
}

static int watch_thresholds(struct wf_task *task)
{
    struct wf_counters *counters = WF_CONTAINER(task, struct wf_counters, watch);
    struct wf_worker *worker = wf_worker_of(counters->win);
    const int completed = wf_thresholds_settle(counters);

    if (completed || !wf_wait_is_due(worker, &counters->threshold_wait))
        return completed;
    /* A program may keep such a request for its whole run, and be waiting for something else. */
    counters->threshold_wait.warned = true;
    worker->call = (struct wf_call){"Win_notify_threshold", counters->win};
    check_on_notifiers(counters->win, &counters->threshold_wait,
                       WF_CONTAINER(counters->thresholds.next, weft_request, link));
    return 0;
}

static int check_count(const weft_win *win, int count)
{
    if (count < 0 || count > WEFT_NOTIFY_MAX)
        return wf_fail(count < 0 ? WEFT_ERR_ARG : WEFT_ERR_LIMIT,
                       "a rank can have 0 to %d counters, not %d", WEFT_NOTIFY_MAX, count);
    if (win->hints.most_counters && count > win->hints.most_counters)
        return wf_fail(WEFT_ERR_ARG,
                       "the window's mpi_assert_max_num_notify allows %" PRId64 " counters, not %d",
                       win->hints.most_counters, count);
    return WEFT_OK;
}

/* Another thread may be looking at the old counters for a request. */
static void replace(weft_win *win, weft_win *annex)
{
    weft_win *old = win->counters->annex;

    wf_call_begin(win, "Win_set_num_notify");
    wf_thresholds_settle(win->counters);
    wf_thresholds_fail(win->counters, WEFT_ERR_SYNC,
                       "the counters were replaced before one reached the threshold");
    win->counters->annex = annex;
    wf_leave(wf_worker_of(win));
    wf_window_destroy(old);
}

int weft_win_set_num_notify(weft_win *win, int count)
{
    struct wf_counters *first = NULL;
    weft_win *made;
    int error = wf_check_window(win), own_error;

    if (error)
        return error;
    wf_call_begin(win, "Win_set_num_notify");
    wf_ring_connect(win);
    own_error = wf_call_end(win, wf_check_no_epoch(win, "set the number of counters"));
    if (!own_error)
        own_error = check_count(win, count);
    if (!own_error && !win->counters && !(first = malloc(sizeof *first)))
        own_error = wf_fail_memory("counters");
    error =
        wf_create_annex(NULL, win, count * (int64_t)sizeof(struct wf_counter), own_error, &made);
    if (error || own_error) {
        free(first);
        return error ? error : own_error;
    }
    if (!first) {
        replace(win, made);
        return WEFT_OK;
    }
    *first = (struct wf_counters){.win = win, .annex = made};
    wf_list_init(&first->thresholds);
    wf_task_init(&first->watch, watch_thresholds);
    win->counters = first;
    return WEFT_OK;
}

int weft_win_get_num_notify(weft_win *win, int rank, int *count)
{
    int error = wf_check_rank(win, rank);

    if (error)
        return error;
    if (!count)
        return wf_fail(WEFT_ERR_ARG, "the place for the number of counters is null");
    *count = rank == WEFT_PROC_NULL ? 0 : wf_counters_at(win, rank);
    return WEFT_OK;
}

static int find(const weft_win *win, int index, struct wf_counter **counter)
{
    int error;

    if ((error = wf_check_window(win)) || (error = wf_check_counter(win, win->rank, index)))
        return error;
    *counter = wf_own_counter(win->counters, index);
    return WEFT_OK;
}

/* A program that polls is waiting, and gives way like any wait until a counter moves. */
int weft_win_get_notify_value(weft_win *win, int index, int64_t *value)
{
    struct wf_counter *counter;
    struct wf_wait wait;
    int error = find(win, index, &counter);

    if (error)
        return error;
    if (!value)
        return wf_fail(WEFT_ERR_ARG, "the place for the counter's value is null");
    wf_call_begin(win, "Win_get_notify_value");
    wait = win->counters->wait;
    wait.cheaply = !win->fabric;
    wf_wait_turn(wf_worker_of(win), &wait);
    *value = wf_counter_value(counter);
    if (index == win->counters->index && *value != win->counters->value)
        wait = (struct wf_wait){0};
    win->counters->wait = wait;
    win->counters->index = index;
    win->counters->value = *value;
    return wf_call_end(win, WEFT_OK);
}

int weft_win_set_notify_value(weft_win *win, int index, int64_t value, int64_t *old)
{
    struct wf_counter *counter;
    uint64_t by_nic, by_cpu;
    int error = find(win, index, &counter);

    if (error)
        return error;
    wf_call_begin(win, "Win_set_notify_value");
    wf_poll(wf_worker_of(win), !win->fabric);
    by_nic = atomic_load(&counter->by_nic);
    by_cpu = atomic_exchange(&counter->by_cpu, (uint64_t)value - by_nic);
    wf_thresholds_pass(win->counters, index, wf_max((int64_t)(by_cpu + by_nic), value));
    if (old)
        *old = (int64_t)(by_cpu + by_nic);
    wf_leave(wf_worker_of(win));
    return wf_tick(win);
}

int weft_win_wait_notify_value(weft_win *win, int index, int64_t least, int64_t *value)
{
    struct wf_counter *counter;
    struct wf_wait wait = {0};
    int64_t now;
    int error = find(win, index, &counter);

    if (error)
        return error;
    wf_call_begin(win, "Win_wait_notify_value");
    wait.cheaply = !win->fabric;
    wf_link_service(wf_worker_of(win));
    while ((now = wf_counter_value(counter)) < least && !error) {
        if (!wf_wait_turn(wf_worker_of(win), &wait))
            continue;
        tell(win, &wait, index, least);
        error = wf_check_anyone(win, &wait);
    }
    if (value)
        *value = now;
    return wf_call_end(win, now < least ? error : WEFT_OK);
}

/* Another thread may free the window during a turn, which completes the request. */
static void wait_turn(weft_request *request, struct wf_wait *wait)
{
    struct wf_worker *worker = request->peer->worker;
    weft_win *win = wf_window_find(worker, request->window);
    bool is_due;

    wait->cheaply = !win->fabric;
    is_due = wf_wait_turn(worker, wait);
    if (!request->complete)
        wf_thresholds_settle(win->counters);
    if (request->complete || !is_due)
        return;
    worker->call.subject = win;
    check_on_notifiers(win, wait, request);
}

int weft_win_notify_threshold(weft_win *win, int index, int64_t least, weft_request **request)
{
    struct wf_counter *counter;
    int error;

    if (!request)
        return wf_fail(WEFT_ERR_ARG, "the place for the request is null");
    *request = NULL;
    if ((error = find(win, index, &counter)))
        return error;
    wf_call_begin(win, "Win_notify_threshold");
    wf_link_service(wf_worker_of(win));
    if (wf_counter_value(counter) >= least)
        return wf_call_end(win, WEFT_OK);
    if (!(*request = wf_request_new(wf_peer_of(win, win->rank), win->id)))
        return wf_call_end(win, wf_fail_memory("a request"));
    (*request)->wait_turn = wait_turn;
    (*request)->least = least;
    (*request)->counter = index;
    if (wf_list_empty(&win->counters->thresholds))
        wf_list_append(&win->context->watches, &win->counters->watch.link);
    wf_list_append(&win->counters->thresholds, &(*request)->link);
    return wf_call_end(win, WEFT_OK);
}
