/* The notified forms of the transfer calls. */
#include "win/issue.h"
#include "win/state/counters.h"

#include <weft/notify.h>

#define NOTIFIED(what, ...) ACCESS(what, .notifies = true, .counter = index, __VA_ARGS__)
#define RESULT VIEW(result, result_count, result_type)

/* The target, if the plain form will be over when it returns, and the counter is a right one. */
static const struct wf_target *find_immediate(weft_win *win, int rank, int index)
{
    const uint32_t wanted = WF_OPEN | WF_LOCKED | WF_MAPPED;
    const struct wf_target *target = win ? wf_target_find(win, rank) : NULL;

    return target && (wf_state_in_epoch(win, target) & (wanted | WF_UNORDERED)) == wanted &&
                   (unsigned)index < (unsigned)wf_counters_at(win, rank)
               ? target
               : NULL;
}

int weft_put_notify(PARAMETERS(const void *), int index)
{
    const struct wf_target *target = find_immediate(win, rank, index);
    int error;

    if (!target || wf_put_needs_plan(win, true, &VIEW(NULL, target_count, target_type)))
        return wf_issue(NOTIFIED(WF_PUT, .source = ORIGIN), disp);
    if (!(error = weft_put(ARGUMENTS)))
        wf_counter_add(win->counters->annex, wf_place_of(win, target->control), index);
    return error;
}

int weft_get_notify(PARAMETERS(void *), int index)
{
    return wf_issue(NOTIFIED(WF_GET, .result = ORIGIN), disp);
}

int weft_accumulate_notify(PARAMETERS(const void *), enum weft_op op, int index)
{
    return wf_issue(NOTIFIED(WF_ACCUMULATE, .op = op, .source = ORIGIN), disp);
}

int weft_get_accumulate_notify(weft_win *win, const void *origin, int64_t origin_count,
                               const weft_type *origin_type, void *result, int64_t result_count,
                               const weft_type *result_type, int rank, int64_t disp,
                               int64_t target_count, const weft_type *target_type, enum weft_op op,
                               int index)
{
    return wf_issue(NOTIFIED(WF_FETCH, .op = op, .source = ORIGIN, .result = RESULT), disp);
}

int weft_rput_notify(PARAMETERS(const void *), int index, weft_request **request)
{
    return wf_issue_with_request(NOTIFIED(WF_PUT, .source = ORIGIN), disp, request);
}

int weft_rget_notify(PARAMETERS(void *), int index, weft_request **request)
{
    return wf_issue_with_request(NOTIFIED(WF_GET, .result = ORIGIN), disp, request);
}

int weft_raccumulate_notify(PARAMETERS(const void *), enum weft_op op, int index,
                            weft_request **request)
{
    return wf_issue_with_request(NOTIFIED(WF_ACCUMULATE, .op = op, .source = ORIGIN), disp,
                                 request);
}

int weft_rget_accumulate_notify(weft_win *win, const void *origin, int64_t origin_count,
                                const weft_type *origin_type, void *result, int64_t result_count,
                                const weft_type *result_type, int rank, int64_t disp,
                                int64_t target_count, const weft_type *target_type, enum weft_op op,
                                int index, weft_request **request)
{
    return wf_issue_with_request(NOTIFIED(WF_FETCH, .op = op, .source = ORIGIN, .result = RESULT),
                                 disp, request);
}
