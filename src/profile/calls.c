/* The wrappers of Weft's public calls. Each passes its arguments on as they are. */
#include "profile/profile.h"

#include "mpi/run/hosts.h"

#include <stdio.h>
#include <stdlib.h>

atomic_long wf_hosted_requests;
static atomic_bool under_mpi;

/* A front end's libweft is loaded privately, where RTLD_NEXT does not look. */
void *wf_behind(const char *name)
{
    void *function = wf_other_definition(name);

    if (!function) {
        fprintf(stderr, "weft: error: %s is called, but no library of this process has it\n", name);
        exit(EXIT_FAILURE);
    }
    return function;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` and `arguments` bring their own */

/* `collect` runs if the call is the program's own and has succeeded, and may use `span`. */
#define SAMPLE(name, parameters, arguments, weight, collect)                                       \
    int weft_##name parameters                                                                     \
    {                                                                                              \
        __typeof__(weft_##name) *behind = WF_BEHIND(weft_##name);                                  \
        const int64_t calls = weight;                                                              \
                                                                                                   \
        if (!calls || !wf_span_begin(calls))                                                       \
            return behind arguments;                                                               \
                                                                                                   \
        const int outcome = behind arguments;                                                      \
        const struct wf_span_times *span = wf_span_end();                                          \
        if (outcome == WEFT_OK)                                                                    \
            collect;                                                                               \
        return outcome;                                                                            \
    }

#define WRAP(name, parameters, arguments, collect) SAMPLE(name, parameters, arguments, 1, collect)

#define LIST(...) __VA_ARGS__
#define SIDE(name) int64_t name##_count, const weft_type *name##_type
#define ORIGIN origin, origin_count, origin_type
#define TARGET rank, disp, target_count, target_type

/* `local` names the buffer whose layout counts on this side. */
#define TRANSFER(Name, name, verb, local, parameters, arguments)                                   \
    WRAP(name, (weft_win * win, LIST parameters), (win, LIST arguments),                           \
         wf_collect_transfer(WF_CALL_##Name, span, win,                                            \
                             &(struct wf_seen_transfer){WEFT_VERB_##verb, rank, local##_count,     \
                                                        target_count, local##_type, target_type}))

#define ALL_FORMS(Name, name, verb, local, parameters, arguments)                                  \
    TRANSFER(Name, name, verb, local, parameters, arguments)                                       \
    TRANSFER(R##name, r##name, verb, local, (LIST parameters, weft_request * *request),            \
             (LIST arguments, request))                                                            \
    TRANSFER(Name##_notify, name##_notify, verb, local, (LIST parameters, int index),              \
             (LIST arguments, index))                                                              \
    TRANSFER(R##name##_notify, r##name##_notify, verb, local,                                      \
             (LIST parameters, int index, weft_request **request),                                 \
             (LIST arguments, index, request))

#define ATOMIC(Name, name, parameters, arguments)                                                  \
    WRAP(name, parameters, arguments,                                                              \
         wf_collect_transfer(                                                                      \
             WF_CALL_##Name, span, win,                                                            \
             &(struct wf_seen_transfer){WEFT_VERB_ACCUMULATE, rank, 1, 1, type, type}))

#define ON_WINDOW(name, parameters, arguments, rank, detail)                                       \
    WRAP(win_##name, parameters, arguments,                                                        \
         wf_collect_call(WF_CALL_Win_##name, span, win, rank, detail))
#define MAY_BE_IDLE(name, parameters, arguments, rank)                                             \
    SAMPLE(win_##name, parameters, arguments, wf_idle_weight(WF_CALL_Win_##name, win, rank),       \
           wf_collect_call(WF_CALL_Win_##name, span, win, rank, 0))
#define ON_ALL(name, parameters, arguments) ON_WINDOW(name, parameters, arguments, -1, 0)
#define PLAIN(name) ON_ALL(name, (weft_win * win), (win))

#define CREATION(name, parameters, arguments, size)                                                \
    WRAP(win_##name, (weft_team * team, LIST parameters, weft_win * *win),                         \
         (team, LIST arguments, win),                                                              \
         wf_collect_creation(WF_CALL_Win_##name, span, *win, WF_BEHIND(weft_team_rank)(team),      \
                             size))

#define CONSTRUCTOR(name, parameters, arguments)                                                   \
    WRAP(type_##name, (LIST parameters, weft_type * *type), (LIST arguments, type),                \
         wf_collect_type_building(span, false))
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
ALL_FORMS(Put, put, PUT, origin,
          (const void *origin, SIDE(origin), int rank, int64_t disp, SIDE(target)), (ORIGIN, TARGET))
ALL_FORMS(Get, get, GET, origin,
          (void *origin, SIDE(origin), int rank, int64_t disp, SIDE(target)), (ORIGIN, TARGET))
ALL_FORMS(Accumulate, accumulate, ACCUMULATE, origin,
          (const void *origin, SIDE(origin), int rank, int64_t disp, SIDE(target), enum weft_op op),
          (ORIGIN, TARGET, op))
ALL_FORMS(Get_accumulate, get_accumulate, ACCUMULATE, result,
          (const void *origin, SIDE(origin), void *result, SIDE(result), int rank, int64_t disp,
           SIDE(target), enum weft_op op),
          (ORIGIN, result, result_count, result_type, TARGET, op))
ATOMIC(Fetch_and_op, fetch_and_op,
       (weft_win *win, const void *origin, void *result, const weft_type *type, int rank,
        int64_t disp, enum weft_op op),
       (win, origin, result, type, rank, disp, op))
ATOMIC(Compare_and_swap, compare_and_swap,
       (weft_win *win, const void *origin, const void *compare, void *result,
        const weft_type *type, int rank, int64_t disp),
       (win, origin, compare, result, type, rank, disp))

WRAP(request_wait, (weft_request **request), (request),
     wf_collect_call(WF_CALL_Wait, span, NULL, -1, 0))
WRAP(request_test, (weft_request **request, int *done), (request, done),
     wf_collect_call(WF_CALL_Test, span, NULL, -1, 0))

ON_WINDOW(fence, (weft_win *win, int asserts), (win, asserts), -1, asserts)
ON_WINDOW(lock, (weft_win *win, enum weft_lock kind, int rank, int asserts),
          (win, kind, rank, asserts), rank, (int)kind)
ON_WINDOW(unlock, (weft_win *win, int rank), (win, rank), rank, 0)
MAY_BE_IDLE(flush, (weft_win *win, int rank), (win, rank), rank)
MAY_BE_IDLE(flush_local, (weft_win *win, int rank), (win, rank), rank)
MAY_BE_IDLE(flush_all, (weft_win *win), (win), -1)
MAY_BE_IDLE(flush_local_all, (weft_win *win), (win), -1)
MAY_BE_IDLE(sync, (weft_win *win), (win), -1)
PLAIN(complete)
PLAIN(wait)
PLAIN(unlock_all)
ON_ALL(post, (weft_win *win, const int *ranks, int count, int asserts), (win, ranks, count, asserts))
ON_ALL(start, (weft_win *win, const int *ranks, int count, int asserts), (win, ranks, count, asserts))
ON_ALL(test, (weft_win *win, int *done), (win, done))
ON_ALL(lock_all, (weft_win *win, int asserts), (win, asserts))
ON_ALL(attach, (weft_win *win, void *base, int64_t size), (win, base, size))
ON_ALL(detach, (weft_win *win, const void *base), (win, base))
ON_ALL(set_num_notify, (weft_win *win, int count), (win, count))
ON_ALL(get_notify_value, (weft_win *win, int index, int64_t *value), (win, index, value))
ON_ALL(wait_notify_value, (weft_win *win, int index, int64_t least, int64_t *value),
       (win, index, least, value))
ON_ALL(notify_threshold, (weft_win *win, int index, int64_t least, weft_request **request),
       (win, index, least, request))

CREATION(create, (void *base, int64_t size, int64_t disp_unit, const char *const *hints),
         (base, size, disp_unit, hints), size)
CREATION(allocate, (int64_t size, int64_t disp_unit, const char *const *hints, void **base),
         (size, disp_unit, hints, base), size)
CREATION(allocate_shared, (int64_t size, int64_t disp_unit, const char *const *hints, void **base),
         (size, disp_unit, hints, base), size)
CREATION(create_dynamic, (const char *const *hints), (hints), 0)

CONSTRUCTOR(contiguous, (int64_t count, weft_type *old), (count, old))
CONSTRUCTOR(vector, (int64_t count, int64_t length, int64_t stride, weft_type *old),
            (count, length, stride, old))
CONSTRUCTOR(hvector, (int64_t count, int64_t length, int64_t stride, weft_type *old),
            (count, length, stride, old))
CONSTRUCTOR(indexed,
            (int64_t count, const int64_t *lengths, const int64_t *displacements, weft_type *old),
            (count, lengths, displacements, old))
CONSTRUCTOR(hindexed,
            (int64_t count, const int64_t *lengths, const int64_t *displacements, weft_type *old),
            (count, lengths, displacements, old))
CONSTRUCTOR(indexed_block,
            (int64_t count, int64_t length, const int64_t *displacements, weft_type *old),
            (count, length, displacements, old))
CONSTRUCTOR(hindexed_block,
            (int64_t count, int64_t length, const int64_t *displacements, weft_type *old),
            (count, length, displacements, old))
CONSTRUCTOR(struct,
            (int64_t count, const int64_t *lengths, const int64_t *displacements,
             weft_type *const *types),
            (count, lengths, displacements, types))
CONSTRUCTOR(subarray,
            (int dimensions, const int64_t *sizes, const int64_t *subsizes, const int64_t *starts,
             enum weft_order order, weft_type *old),
            (dimensions, sizes, subsizes, starts, order, old))
/* A front end commits what the program has committed already. */
WRAP(type_commit, (weft_type *type), (type), wf_collect_type_building(span, !under_mpi))
/* clang-format on */

int weft_win_free(weft_win *win)
{
    void *window;
    int result;

    if (WF_BEHIND(weft_win_check_free)(win) != WEFT_OK || !wf_span_begin(1))
        return WF_BEHIND(weft_win_free)(win);
    window = wf_collect_before_free(win);
    result = WF_BEHIND(weft_win_free)(win);
    wf_collect_freeing(wf_span_end(), window);
    return result;
}

int weft_win_set_name(weft_win *win, const char *name)
{
    wf_collect_name(win, name);
    return WF_BEHIND(weft_win_set_name)(win, name);
}

struct callback {
    void (*done)(int result, void *context);
    void *context;
};

static void request_done(int result, void *context)
{
    const struct callback callback = *(struct callback *)context;

    free(context);
    wf_hosted_requests--;
    callback.done(result, callback.context);
}

void weft_request_notify(weft_request *request, void (*done)(int result, void *context),
                         void *context)
{
    struct callback *callback = request && done ? malloc(sizeof *callback) : NULL;

    if (callback) {
        *callback = (struct callback){done, context};
        wf_hosted_requests++;
    }
    WF_BEHIND(weft_request_notify)
    (request, callback ? request_done : done, callback ? callback : context);
}

/* What follows is the life of a job on the native API, which gathers through a team of its own. */

static atomic_int users;
static weft_team *job;

int weft_init(const struct weft_host *host)
{
    int result;

    WF_BEHIND(weft_observe_waits)(wf_span_note_wait);
    if ((result = WF_BEHIND(weft_init)(host)) != WEFT_OK)
        return result;
    users++;
    if (host && host->struct_size > offsetof(struct weft_host, is_mpi) && host->is_mpi)
        under_mpi = true;
    wf_collect_begin(0, 0);
    return WEFT_OK;
}

int weft_team_world(weft_team **team)
{
    const int result = WF_BEHIND(weft_team_world)(team);

    if (result == WEFT_OK && !job) {
        const int rank = WF_BEHIND(weft_team_rank)(*team);

        if (WF_BEHIND(weft_team_split)(*team, 0, rank, &job) == WEFT_OK)
            wf_collect_begin(rank, WF_BEHIND(weft_team_size)(*team));
    }
    return result;
}

static int exchange_by_put(const struct wf_record *mine, int to, struct wf_record *theirs, int from,
                           void *win)
{
    const weft_type *byte = (*(weft_type *const *const *)wf_behind("weft_basic_types"))[0];

    (void)theirs, (void)from;
    return WF_BEHIND(weft_win_fence)(win, 0) ||
           (to >= 0 &&
            WF_BEHIND(weft_put)(win, mine, sizeof *mine, byte, to, 0, sizeof *mine, byte)) ||
           WF_BEHIND(weft_win_fence)(win, 0);
}

static void finish_job(void)
{
    int rank = 0;
    struct wf_record *record = wf_collect_end(false, &rank);
    void *theirs = NULL;
    weft_win *win = NULL;

    if (!record)
        return;
    if (WF_BEHIND(weft_win_allocate)(job, sizeof *record, 1, NULL, &theirs, &win) == WEFT_OK) {
        wf_profile_gather(record, theirs, rank, exchange_by_put, win);
        WF_BEHIND(weft_win_free)(win);
    }
    if (rank == 0)
        wf_profile_write(record, false);
}

int weft_finalize(void)
{
    if (users > 0 && --users == 0 && job) {
        finish_job();
        WF_BEHIND(weft_team_free)(job);
        job = NULL;
    }
    return WF_BEHIND(weft_finalize)();
}
