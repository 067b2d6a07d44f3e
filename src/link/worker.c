#include "link/worker.h"

#include "link/link.h"

int wf_worker_open(struct wf_worker *worker, const struct wf_handlers *handlers,
                   const struct wf_platform *platform, const struct wf_settings *settings)
{
    worker->handlers = handlers;
    worker->peer_size = handlers->peer_size;
    worker->platform = platform;
    worker->settings = settings;
    worker->senders.sample = 1;
    worker->senders.credits = WF_MOST_CREDITS;
    wf_list_init(&worker->attention);
    wf_list_init(&worker->held_up);
    wf_list_init(&worker->probes);
    for (size_t i = 0; i < WF_PORTS_MAX; i++)
        wf_port_init(&worker->ports[i], worker);
    return platform->random(&worker->id);
}

void wf_worker_close_ports(struct wf_worker *worker)
{
    wf_enter(worker, (struct wf_call){0});
    for (struct wf_port *port = worker->ports; port < worker->ports + WF_PORTS_MAX; port++) {
        if (port->endpoint)
            port->endpoint->ops->close(port->endpoint);
        port->endpoint = NULL;
    }
    wf_leave(worker);
}

void wf_worker_answer_requests(struct wf_worker *worker)
{
    struct wf_endpoint *host = worker->ports[WF_HOST_PORT].endpoint;

    if (host)
        host->local->answer_requests(host, worker->handlers->report, worker);
}

int wf_worker_poll(struct wf_worker *worker, bool cheaply)
{
    int events = 0;

    wf_assert(worker->lock.locked);
    wf_link_service(worker);
    if (worker->polling)
        return 0;
    worker->polling = true;
    for (struct wf_port *port = worker->ports; port < worker->ports + WF_PORTS_MAX; port++) {
        struct wf_endpoint *endpoint = port->endpoint;

        if (WF_UNLIKELY(port->wants_buffer))
            events += wf_port_grow(port);
        if (endpoint && !port->error && (!cheaply || endpoint->traits.cheap_poll))
            events += endpoint->ops->poll(endpoint);
    }
    if (WF_UNLIKELY(!wf_list_empty(&worker->held_up)))
        events += wf_link_retry(worker);
    if (worker->tasks)
        events += worker->handlers->run_tasks(worker);
    worker->polling = false;
    if (events) {
        worker->has_new_work = true;
        wf_link_service(worker);
    }
    return events;
}

/* A poll that finds work may take long, so it counts for many. */
int wf_poll(struct wf_worker *worker, bool cheaply)
{
    /* The helper stays away, so cheap polls alone would starve the other endpoints. */
    enum { ALL_EVERY = 16 };
    int events = wf_worker_poll(worker, cheaply && ++worker->turns % ALL_EVERY);
    const unsigned weight = events ? WF_BUSY_POLLS / 2 : 1,
                   polls = atomic_load_explicit(&worker->polls, memory_order_relaxed) + weight;

    atomic_store_explicit(&worker->polls, polls, memory_order_relaxed);
    /* The count has passed a multiple. */
    if (polls % WF_BUSY_POLLS < weight)
        wf_helper_hold_off(worker);
    return events;
}

bool wf_worker_stalled(const struct wf_worker *worker)
{
    return !wf_list_empty(&worker->attention) || !wf_list_empty(&worker->held_up) || worker->tasks;
}
