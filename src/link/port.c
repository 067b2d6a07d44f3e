/*
 * An endpoint's buffers. Peers that are stopped keep those that were sent to them, so a taker that
 * holds none always gets one: a part of the pool is kept for that, and the pool grows if need be.
 */
#include "link/link.h"

#include "base/log.h"

#include <stdio.h>

/* Enough for a pipeline to run; without these the port does not open. */
enum { LEAST_BUFFERS = 2 };

/* A pool that has had nothing back for this long is held by peers that do not answer. */
enum { DRY_NS = 10 * WF_MILLISECOND };

static struct wf_port *port_of(struct wf_receiver *receiver)
{
    return WF_CONTAINER(receiver, struct wf_port, receiver);
}

static void receive(struct wf_receiver *receiver, const void *message, size_t length)
{
    wf_link_receive(port_of(receiver)->worker, message, length);
}

static void release(struct wf_receiver *receiver, struct wf_buffer *buffer)
{
    wf_buffer_return(port_of(receiver), buffer);
}

static void fail_if_reached_through(struct wf_peer *peer, void *port)
{
    if (peer->port == port || peer->posts)
        wf_peer_fail(peer, WEFT_ERR_FABRIC, ((struct wf_port *)port)->last_failure);
}

static void fail(struct wf_receiver *receiver, bool fatal, const char *cause)
{
    struct wf_port *port = port_of(receiver);

    snprintf(port->last_failure, sizeof port->last_failure, "%s", cause);
    wf_info("%s", cause);
    if (!fatal)
        return;
    port->error = WEFT_ERR_FABRIC;
    wf_peers_each(port->worker, fail_if_reached_through, port);
}

static void run_unlocked(struct wf_receiver *receiver, void (*work)(void *), void *context)
{
    struct wf_worker *worker = port_of(receiver)->worker;
    const struct wf_call call = wf_step_out(worker);

    work(context);
    wf_enter(worker, call);
}

static bool borrow(struct wf_receiver *receiver, int64_t count, int64_t each)
{
    struct wf_endpoint *host = port_of(receiver)->worker->ports[WF_HOST_PORT].endpoint;

    return host && host->local->borrow(host, count, each);
}

void wf_port_init(struct wf_port *port, struct wf_worker *worker)
{
    *port = (struct wf_port){.receiver = {receive, release, fail, run_unlocked, borrow},
                             .worker = worker};
}

static void make_idle(struct wf_port *port, struct wf_buffer *buffer)
{
    buffer->next = port->idle;
    port->idle = buffer;
}

int wf_port_open(struct wf_port *port, struct wf_endpoint *endpoint)
{
    struct wf_worker *worker = port->worker;
    struct wf_buffer *buffers[LEAST_BUFFERS];

    for (size_t i = 0; i < LEAST_BUFFERS; i++) {
        int error = endpoint->ops->new_buffer(endpoint, &buffers[i]);

        if (error) {
            endpoint->ops->close(endpoint);
            return error;
        }
    }
    wf_enter(worker, (struct wf_call){0});
    for (; port->buffers < LEAST_BUFFERS; port->buffers++)
        make_idle(port, buffers[port->buffers]);
    port->endpoint = endpoint;
    if (endpoint->ops->transfer)
        worker->rma_port = port;
    worker->has_new_work = true;
    wf_leave(worker);
    return WEFT_OK;
}

static WF_NOINLINE void want_buffer(struct wf_port *port)
{
    const int64_t now = wf_clock(port->worker);

    if (!port->dry_since)
        port->dry_since = now;
    port->wants_buffer = now >= port->retry_at && (port->buffers < port->endpoint->traits.buffers ||
                                                   now - port->dry_since > DRY_NS);
}

int64_t wf_buffers_to_spare(struct wf_port *port)
{
    struct wf_endpoint *endpoint = port->endpoint;

    if (endpoint->ops->reclaim && port->in_use)
        endpoint->ops->reclaim(endpoint);
    return (int64_t)(endpoint->traits.buffers - endpoint->traits.buffers / 4) -
           (int64_t)port->in_use;
}

struct wf_buffer *wf_buffer_take(struct wf_port *port, unsigned *account)
{
    struct wf_buffer *buffer;

    if (wf_buffers_to_spare(port) <= 0 && *account)
        return NULL;
    buffer = port->idle;
    if (WF_UNLIKELY(!buffer)) {
        want_buffer(port);
        return NULL;
    }
    port->idle = buffer->next;
    port->in_use++;
    buffer->account = account;
    ++*account;
    return buffer;
}

void wf_buffer_return(struct wf_port *port, struct wf_buffer *buffer)
{
    wf_assert(*buffer->account && port->in_use);
    --*buffer->account;
    port->in_use--;
    port->dry_since = 0;
    make_idle(port, buffer);
}

bool wf_port_grow(struct wf_port *port)
{
    const struct wf_call call = wf_step_out(port->worker);
    struct wf_buffer *buffer;
    const int error = port->endpoint->ops->new_buffer(port->endpoint, &buffer);

    wf_enter(port->worker, call);
    port->wants_buffer = false;
    if (error) {
        /* The buffers that exist will do, more slowly. */
        port->retry_at = wf_clock(port->worker) + WF_SECOND;
        return false;
    }
    port->buffers++;
    make_idle(port, buffer);
    return true;
}
