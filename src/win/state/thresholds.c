/* The requests that wait for this rank's notification counters. */
#include "win/state/counters.h"

#include "win/state/request.h"

static void complete(struct wf_counters *counters, weft_request *request)
{
    wf_list_remove(&request->link);
    wf_request_complete(request);
    counters->threshold_wait = (struct wf_wait){0};
    if (wf_list_empty(&counters->thresholds))
        wf_list_remove(&counters->watch.link);
}

int wf_thresholds_settle(struct wf_counters *counters)
{
    int completed = 0;

    WF_LIST_EACH (link, &counters->thresholds) {
        weft_request *request = WF_CONTAINER(link, weft_request, link);

        if (wf_counter_value(wf_own_counter(counters, request->counter)) >= request->least) {
            complete(counters, request);
            completed++;
        }
    }
    return completed;
}

void wf_thresholds_pass(struct wf_counters *counters, int index, int64_t value)
{
    WF_LIST_EACH (link, &counters->thresholds) {
        weft_request *request = WF_CONTAINER(link, weft_request, link);

        if (request->counter == index && value >= request->least)
            complete(counters, request);
    }
}

void wf_thresholds_fail(struct wf_counters *counters, int error, const char *cause)
{
    WF_LIST_EACH (link, &counters->thresholds) {
        weft_request *request = WF_CONTAINER(link, weft_request, link);

        wf_request_fail(request, error, cause);
        complete(counters, request);
    }
}
