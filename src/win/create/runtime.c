#include "win/create/runtime.h"

#include "base/log.h"
#include "win/serve/serve.h"
#include "win/state/layouts.h"

#include <ctype.h>
#include <string.h>

static void begin_partner(struct wf_peer *peer)
{
    struct wf_partner *partner = wf_partner_of(peer);

    wf_list_init(&partner->operations.pending);
    wf_list_init(&partner->operations.parked);
    wf_list_init(&partner->grants);
}

static void drop_layouts(struct wf_peer *peer, void *unused)
{
    (void)unused;
    wf_early_drop(peer);
    wf_layouts_drop(peer);
    wf_store_drop(peer);
}

static bool end_partner(struct wf_peer *peer)
{
    if (wf_partner_of(peer)->operations.count)
        return false;
    drop_layouts(peer, NULL);
    return true;
}

static int run_tasks(struct wf_worker *worker)
{
    int events = 0;

    WF_LIST_EACH (link, &wf_context_of(worker)->tasks) {
        struct wf_task *task = WF_CONTAINER(link, struct wf_task, link);

        events += task->run(task);
    }
    return events;
}

static void describe_call(const struct wf_worker *worker, char *text, size_t room)
{
    const char *name = worker->call.name ? worker->call.name : "Progress";
    const weft_win *win = worker->call.subject;
    const bool as_mpi =
        wf_context_of(worker)->instance->host.is_mpi && !(win && win->flavor == WF_FLAVOR_TEAM);
    char window[80] = "";

    if (win)
        wf_window_describe(win, window, sizeof window);
    if (!as_mpi && strcmp(name, "Wait") == 0)
        name = "request_wait";
    snprintf(text, room, "%s%c%s%s%s", as_mpi ? "MPI_" : "weft_", as_mpi ? *name : tolower(*name),
             name + 1, win ? " on " : "", window);
}

static void drive_others(struct wf_worker *worker)
{
    wf_drive_others(wf_context_of(worker)->instance, worker);
}

static const struct wf_handlers handlers = {
    .peer_size = sizeof(struct wf_partner),
    .begin = begin_partner,
    .failed = wf_pending_drop,
    .end = end_partner,
    .identify = wf_groups_identify,
    .serve = wf_serve,
    .run_tasks = run_tasks,
    .describe = describe_call,
    .report = wf_report_state,
    .idle = drive_others,
};

static int open_context(struct wf_instance *instance, size_t index)
{
    struct wf_context *context = calloc(1, sizeof *context);
    int error = context ? wf_worker_open(&context->worker, &handlers, instance->platform,
                                         &instance->settings)
                        : wf_fail_memory("a worker");

    if (error) {
        free(context);
        return error;
    }
    context->instance = instance;
    context->pendings.object_size = sizeof(struct wf_pending);
    context->requests.object_size = sizeof(weft_request);
    wf_list_init(&context->tasks);
    wf_list_init(&context->watches);
    wf_list_init(&context->groups);
    wf_list_init(&context->rosters);
    wf_list_init(&context->watched);
    wf_list_init(&context->due);
    instance->contexts[index] = context;
    return WEFT_OK;
}

static void close_context(struct wf_context *context)
{
    struct wf_worker *worker = &context->worker;

    for (size_t slot = 0; slot < context->windows.room; slot++)
        while (context->windows.entries[slot].id)
            wf_window_destroy(context->windows.entries[slot].value);
    wf_rosters_close(context);
    wf_leases_close(context);
    wf_enter(worker, (struct wf_call){0});
    wf_peers_drop(worker);
    run_tasks(worker); /* which ends those that waited for a peer */
    wf_peers_each(worker, drop_layouts, NULL);
    wf_stores_close(context);
    wf_leave(worker);
    wf_worker_close_ports(worker);
    wf_requests_close(context);
    wf_peers_close(worker);
    wf_map_clear(&context->windows);
    wf_pool_drain(&context->pendings);
    free(context->decisions);
    free(context);
}

int wf_instance_start(struct wf_instance *instance)
{
    const int error = open_context(instance, 0);

    if (error)
        return error;
    instance->stats.counting |= instance->settings.stats;
    atomic_store(&instance->running, true);
    return WEFT_OK;
}

/* A rank's messages to itself go through this endpoint too, so they need no special case. */
static int open_local(struct wf_context *context)
{
    struct wf_worker *worker = &context->worker;
    struct wf_port *port = &worker->ports[WF_HOST_PORT];
    struct wf_endpoint *endpoint;
    const int error =
        context->instance->transports->open_local(worker->id, &port->receiver, &endpoint);

    worker->world_rank = context->instance->host.world_rank;
    return error ? error : wf_port_open(port, endpoint);
}

static int make_reachable(struct wf_context *context)
{
    int error = wf_local_of(context) ? WEFT_OK : open_local(context);

    if (error)
        return error;
    wf_enter(&context->worker, (struct wf_call){0});
    error = wf_helper_start(&context->worker);
    wf_leave(&context->worker);
    return error;
}

int wf_instance_prepare(struct wf_instance *instance, int team_rank, bool with_others,
                        size_t worker, struct wf_context **context)
{
    int error = WEFT_OK;

    wf_mutex_lock(&instance->setup, instance->platform);
    if (instance->host.world_rank < 0)
        instance->host.world_rank = team_rank;
    wf_log_set_rank(instance->host.world_rank);
    if (instance->check_settings)
        error = instance->check_settings(!instance->has_warned && instance->host.world_rank == 0);
    instance->has_warned = true;
    for (size_t index = 1; !error && index <= worker; index++)
        if (!instance->contexts[index])
            error = open_context(instance, index);
    *context = instance->contexts[worker];
    if (!error && with_others)
        error = make_reachable(*context);
    wf_mutex_unlock(&instance->setup);
    return error;
}

void wf_instance_stop_helpers(struct wf_instance *instance)
{
    struct wf_context *context;

    WF_EACH_CONTEXT (context, instance)
        wf_helper_stop(&context->worker);
}

void wf_instance_stop(struct wf_instance *instance)
{
    struct wf_context *context;

    wf_instance_stop_helpers(instance);
    /* A host that is shutting down may no longer be driven. */
    instance->host.progress = NULL;
    WF_EACH_CONTEXT (context, instance) {
        wf_enter(&context->worker, (struct wf_call){"Finalize", NULL});
        wf_leases_forget(context, NULL);
        wf_link_linger(&context->worker);
        wf_leave(&context->worker);
    }
    atomic_store(&instance->running, false);
    wf_stats_report(instance);
    for (size_t index = WF_CONTEXTS_MAX; index--;)
        if ((context = atomic_exchange(&instance->contexts[index], NULL)))
            close_context(context);
}
