#include "link/probe.h"

#include "base/log.h"
#include "link/wait.h"

#include <string.h>

static void hear(struct wf_probes *probes, const void *message, size_t length)
{
    uint64_t word;

    if (length != sizeof word)
        return;
    memcpy(&word, message, sizeof word);
    if (word - probes->token < WF_PROBES_MAX)
        probes->unheard &= ~(1U << (word - probes->token));
}

void wf_probes_hear(struct wf_worker *worker, const void *message, size_t length)
{
    WF_LIST_EACH (link, &worker->probes)
        hear(WF_CONTAINER(link, struct wf_probes, link), message, length);
}

static void receive(struct wf_receiver *receiver, const void *message, size_t length)
{
    hear(WF_CONTAINER(receiver, struct wf_probes, receiver), message, length);
}

/* Failures are only logged: whether a probe arrives is what counts. */
static void fail(struct wf_receiver *receiver, bool fatal, const char *cause)
{
    (void)receiver, (void)fatal;
    wf_info("while the route was tried, %s", cause);
}

static void send_failed(struct wf_completion *completion, int error, const char *cause)
{
    (void)completion, (void)error;
    fail(NULL, false, cause);
}

static void run_unlocked(struct wf_receiver *receiver, void (*work)(void *), void *context)
{
    (void)receiver;
    work(context);
}

int wf_probes_open(struct wf_probes *probes, struct wf_worker *worker, struct wf_endpoint *endpoint)
{
    const struct wf_port *port = WF_CONTAINER(endpoint->receiver, struct wf_port, receiver);
    int error;

    *probes = (struct wf_probes){
        .receiver = {.receive = receive, .fail = fail, .run_unlocked = run_unlocked},
        .worker = worker,
        .endpoint = endpoint,
        .unheard = ~0U,
    };
    error = worker->platform->random(&probes->token);
    wf_list_init(&probes->link);
    wf_enter(worker, (struct wf_call){0});
    if (port->endpoint == endpoint) {
        wf_list_append(&worker->probes, &probes->link);
    } else {
        probes->owner = endpoint->receiver;
        endpoint->receiver = &probes->receiver;
    }
    wf_leave(worker);
    return error;
}

void wf_probes_close(struct wf_probes *probes)
{
    wf_enter(probes->worker, (struct wf_call){0});
    wf_list_remove(&probes->link);
    if (probes->owner)
        probes->endpoint->receiver = probes->owner;
    wf_leave(probes->worker);
}

int wf_probes_add(struct wf_probes *probes, unsigned slot, const char (*name)[WF_ADDRESS_MAX],
                  uint64_t token)
{
    int error;

    wf_enter(probes->worker, (struct wf_call){0});
    error = probes->endpoint->ops->insert(probes->endpoint, name, 1, &probes->peers[slot]);
    wf_leave(probes->worker);
    probes->words[slot] = token + slot;
    probes->unsent |= error ? 0 : 1U << slot;
    return error;
}

/* Returns those of the slots for which the endpoint had no room. One that it refuses stays unsent.
 */
static unsigned send_some(struct wf_probes *probes, unsigned slots)
{
    /* A send that is stuck may fail long after the trial. */
    static struct wf_completion on_failure = {.done = send_failed};
    struct wf_endpoint *endpoint = probes->endpoint;

    for (unsigned slot = 0; slot < WF_PROBES_MAX; slot++) {
        int result;

        if (!(slots & 1U << slot))
            continue;
        result = endpoint->ops->send_short(endpoint, probes->peers[slot], &probes->words[slot],
                                           sizeof *probes->words, &on_failure);
        if (result == WF_AGAIN)
            continue;
        slots &= ~(1U << slot);
        if (result)
            fail(NULL, false, weft_last_error());
        else
            probes->unsent &= ~(1U << slot);
        probes->worker->has_new_work = true;
    }
    return slots;
}

unsigned wf_probes_run(struct wf_probes *probes, unsigned expected, int64_t period)
{
    /* A process that was stopped for the whole period still takes its steps of a handshake. */
    enum { LEAST_TURNS = 64 };
    struct wf_endpoint *endpoint = probes->endpoint;
    const int64_t deadline = wf_clock(probes->worker) + period;
    struct wf_wait wait = {0};
    unsigned unheard, due = probes->unsent;
    bool done;

    wf_enter(probes->worker, (struct wf_call){0});
    do {
        due = send_some(probes, due);
        if (probes->owner)
            endpoint->ops->poll(endpoint);
        wf_wait_turn(probes->worker, &wait);
        unheard = probes->unheard & expected;
        done =
            !unheard && !probes->unsent && !(probes->owner && endpoint->ops->in_flight(endpoint));
    } while (!done && (wait.turns < LEAST_TURNS || wf_clock(probes->worker) < deadline));
    wf_leave(probes->worker);
    return unheard;
}
