/* Tells a dead peer from a slow one. Only those that someone is waiting for are looked at. */
#include "link/link.h"

/* A peer that answers, after the endpoint has reported a loss, gets only this long to catch up. */
#define LOSS_NS (5 * WF_SECOND)

static int64_t an_eighth(int64_t period, int64_t limit)
{
    return limit ? wf_min(period, limit / 8) : period;
}

int64_t wf_health_period(const struct wf_worker *worker)
{
    const struct wf_settings *settings = worker->settings;

    return wf_max(an_eighth(an_eighth(WF_SECOND / 4, settings->timeout), settings->warn_after),
                  WF_MILLISECOND);
}

int64_t wf_health_interval(const struct wf_worker *worker, int64_t age)
{
    const int64_t period = wf_health_period(worker);

    return wf_max(period, an_eighth(wf_min(age / 8, 16 * period), worker->settings->timeout));
}

void wf_health_ping(struct wf_peer *peer)
{
    peer->out.ping_due = true;
    wf_link_attend(peer);
}

void wf_health_reassure(struct wf_peer *peer)
{
    int64_t now = wf_clock(peer->worker);

    if (now - peer->health.reassured < wf_health_period(peer->worker))
        return;
    peer->health.reassured = now;
    wf_link_pong(peer);
}

/* The silence of such a peer may be the network's fault. A mailbox needs no route. */
static bool was_never_reached(const struct wf_peer *peer)
{
    return !peer->health.connected && peer->port && peer->port == peer->worker->rma_port;
}

const char *wf_health_remark(const struct wf_peer *peer)
{
    if (peer->health.silent_checks <= 2 || peer->health.answered)
        return peer->health.busy && !peer->posts ? ", which is alive but held up" : "";
    if (!was_never_reached(peer))
        return peer->contact->has_helper ? ", which does not answer: it may be stopped"
                                         : ", which is not in Weft and has no helper thread";
    snprintf(peer->port->remark, sizeof peer->port->remark, ", which %s, or out of reach of NIC %s",
             peer->contact->has_helper ? "does not answer: it may be stopped"
                                       : "is not in Weft and has no helper thread",
             peer->port->endpoint->traits.nic);
    return peer->port->remark;
}

/* Whether either side is behind the other's messages and has stood still since the last check. */
static bool has_gap(const struct wf_peer *peer)
{
    const struct wf_health *health = &peer->health;
    const uint64_t sent = peer->out.opened - (peer->out.open != NULL);

    if (peer->posts || health->busy || !wf_list_empty(&peer->in.held_up))
        return false;
    return (peer->out.applied < sent && peer->out.applied == health->applied_at_check) ||
           (peer->in.received < peer->in.announced &&
            peer->in.received == health->received_at_check);
}

bool wf_contact_has_ended(const struct wf_worker *worker, const struct wf_contact *contact)
{
    for (size_t i = 0; i < WF_PORTS_MAX; i++) {
        struct wf_endpoint *endpoint = worker->ports[i].endpoint;

        if (contact->chunk_max[i] && endpoint->ops->has_ended &&
            endpoint->ops->has_ended(endpoint, contact->addresses[i]))
            return true;
    }
    return contact->has_left;
}

/* A provider's own connection breaks with injected messages in it, and is then dialled for ever. */
static bool is_cut_off(struct wf_peer *peer)
{
    const struct wf_endpoint *endpoint = peer->port->endpoint;
    struct wf_health *health = &peer->health;
    const bool refused = peer->out.ping_due && health->connected && endpoint->traits.over_sockets &&
                         !endpoint->ops->is_connected && !endpoint->ops->in_flight(endpoint);

    health->refused_checks = refused ? health->refused_checks + 1 : 0;
    return health->refused_checks > 4;
}

static void measure_silence(struct wf_peer *peer, int64_t elapsed)
{
    struct wf_health *health = &peer->health;

    /* A peer that answers but has lost a message, or whose message is lost, never catches up. */
    if (health->heard && !has_gap(peer)) {
        health->silence = 0;
        health->silent_checks = 0;
        health->answered = false;
    } else if (health->silent_checks) {
        health->silence += elapsed;
        if (health->heard || !(health->silent_checks & (health->silent_checks - 1)))
            health->answered = health->heard;
    }
    health->heard = false;
    health->applied_at_check = peer->out.applied;
    health->received_at_check = peer->in.received;
}

/*
 * The kernel and RDMA NICs answer for a process that is stopped, and report one that has ended or
 * is cut off. Its silence then proves nothing, however long a debugger holds it. But no ping
 * reaches them while the connection opens or closes.
 */
static bool silence_can_mean_death(const struct wf_peer *peer)
{
    const struct wf_traits *traits = &peer->port->endpoint->traits;

    return peer->health.answered || was_never_reached(peer) || wf_peer_is_disconnected(peer) ||
           !(traits->cheap_poll || traits->over_sockets || traits->nic_rma);
}

static void judge_silence(struct wf_peer *peer)
{
    const struct wf_health *health = &peer->health;
    const int64_t timeout = !peer->worker->settings->timeout_is_auto || silence_can_mean_death(peer)
                                ? peer->worker->settings->timeout
                                : 0;
    char cause[256];

    if (health->answered && *peer->port->last_failure && health->silence > LOSS_NS) {
        snprintf(cause, sizeof cause, "a message to or from it went missing: %s",
                 peer->port->last_failure);
        wf_peer_fail(peer, WEFT_ERR_FABRIC, cause);
    } else if (peer->contact->has_helper && timeout && health->silence > timeout) {
        const int used =
            snprintf(cause, sizeof cause, "%s for %.1f s, longer than WEFT_TIMEOUT",
                     health->answered ? "a message to or from it went missing" : "it was silent",
                     (double)health->silence / WF_SECOND);

        if (was_never_reached(peer))
            snprintf(cause + used, sizeof cause - (size_t)used,
                     ", and NIC %s (%s) has never reached it", peer->port->endpoint->traits.nic,
                     peer->port->endpoint->traits.address);
        wf_peer_fail(peer, WEFT_ERR_PEER, cause);
    }
}

/*
 * Ever more seldom, since pings pile up at a rank that is stopped or computes with no helper. Where
 * the kernel holds them, they go on, as only a send finds out that a connection has broken.
 */
static bool ping_is_due(const struct wf_peer *peer)
{
    const unsigned checks = peer->health.silent_checks;

    return !(checks & (checks - 1)) ||
           (peer->port->endpoint->traits.over_sockets && checks % 8 == 0);
}

void wf_health_check_every(struct wf_peer *peer, int64_t interval)
{
    struct wf_health *health = &peer->health;
    const int64_t now = wf_clock(peer->worker), period = wf_health_period(peer->worker),
                  elapsed = now - health->checked;

    if (peer->error || peer->contact->id == peer->worker->id || elapsed < period / 2)
        return;
    health->checked = now;
    if (wf_contact_has_ended(peer->worker, peer->contact)) {
        /* Its last words may still be on their way, so only the next check gives up on it. */
        if (health->ended)
            wf_peer_fail(peer, WEFT_ERR_PEER, "its process has ended");
        health->ended = true;
        return;
    }
    if (!peer->port)
        return;
    if (is_cut_off(peer))
        wf_peer_fail(peer, WEFT_ERR_PEER, "the connection to it has broken");
    /* Time in which this process was stopped, or not listening, does not count. */
    measure_silence(peer, wf_min(elapsed, 2 * interval));
    judge_silence(peer);
    if (!peer->error && ping_is_due(peer))
        wf_health_ping(peer);
    health->silent_checks++;
}

void wf_health_check(struct wf_peer *peer)
{
    wf_health_check_every(peer, wf_health_period(peer->worker));
}
