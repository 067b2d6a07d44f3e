/*
 * Dialling and accepting. Posts queue meanwhile, so their caller goes on and handshakes overlap. If
 * both sides dial at once, the request from the greater id wins.
 */
#include "connect/table.h"

enum {
    RETRY_NS = 10 * WF_MILLISECOND,
    MOST_REFUSALS = 5, /* a listener with a full backlog may refuse too */
    REDIAL_NS = 100 * WF_MILLISECOND,
    MOST_REDIALS = 5, /* The kernel's own repetition, after 4.3 s, then comes as soon. */
};

/* A request times out if its peer is stopped or does not poll. Only link can judge that silence. */
void wf_connection_dial_failed(struct wf_connections *all, struct wf_connection *connection,
                               int code)
{
    /* The peer's own request is on its way. */
    if (code == EALREADY)
        wf_connection_start_over(all, connection, (int64_t)RETRY_NS << MOST_REFUSALS);
    else if (code != ETIMEDOUT && ++connection->refusals == MOST_REFUSALS)
        wf_connection_break(all, connection, code);
    else
        wf_connection_start_over(all, connection, (int64_t)RETRY_NS << connection->refusals);
}

/* Thousands that dialled one rank in the same moment must not come back in the same moment. */
static int64_t redial_pause(const struct wf_connections *all,
                            const struct wf_connection *connection)
{
    const uint64_t pause = (uint64_t)REDIAL_NS << connection->redials;
    const uint64_t spread = (all->id + connection->dials) * UINT64_C(0x9e3779b97f4a7c15) >> 16;

    return (int64_t)(pause + spread % pause);
}

static void dial(struct wf_connections *all, struct wf_connection *connection)
{
    const int code = all->ops->dial(
        all, connection, (struct wf_greeting){connection->closings, ++connection->dials});

    if (code)
        wf_connection_dial_failed(all, connection, code);
    else if (all->redials && connection->redials < MOST_REDIALS && connection->id != all->id)
        wf_connection_set_due(all, connection, all->now() + redial_pause(all, connection));
}

static void accept_request(struct wf_connections *all, struct wf_connection *connection,
                           void *request)
{
    connection->request = NULL;
    wf_connection_move(all, connection, WF_CONNECTION_ACCEPTING);
    if (all->ops->accept(all, connection, request))
        wf_connection_start_over(all, connection, RETRY_NS);
}

void wf_connection_admit(struct wf_connections *all, struct wf_connection *connection)
{
    if (connection->state == WF_CONNECTION_REQUESTED) {
        accept_request(all, connection, connection->request);
        return;
    }
    wf_connection_move(all, connection, WF_CONNECTION_DIALLING);
    dial(all, connection);
}

/* Returns whether its time had come. */
static bool retry(struct wf_connections *all, struct wf_connection *connection, int64_t now)
{
    if (!connection->due || now < connection->due) {
        wf_connection_set_due(all, connection, connection->due);
        return false;
    }
    if (connection->state == WF_CONNECTION_PAUSED) {
        wf_connection_move(all, connection, WF_CONNECTION_WANTED);
        return true;
    }
    connection->due = 0;
    connection->redials++;
    all->ops->hang_up(all, connection);
    dial(all, connection);
    return true;
}

int wf_connections_retry(struct wf_connections *all, int64_t now)
{
    int steps = 0;

    if (!all->in[WF_CONNECTION_PAUSED].count && !all->in[WF_CONNECTION_DIALLING].count)
        all->next_due = 0;
    if (!all->next_due || now < all->next_due)
        return 0;
    all->next_due = 0;
    WF_LIST_EACH (link, &all->in[WF_CONNECTION_PAUSED].list)
        steps += retry(all, wf_connection_of(link), now);
    WF_LIST_EACH (link, &all->in[WF_CONNECTION_DIALLING].list)
        steps += retry(all, wf_connection_of(link), now);
    return steps;
}

/* Whether the peer has given that request up, or will for this endpoint's own. */
static bool is_superseded(const struct wf_connections *all, const struct wf_connection *connection,
                          struct wf_greeting greeting)
{
    return greeting.closings != connection->closings ||
           (int32_t)(greeting.dials - connection->dials_heard) <= 0 ||
           connection->state >= WF_CONNECTION_OPEN ||
           (connection->state == WF_CONNECTION_DIALLING && connection->id < all->id);
}

void wf_connection_requested(struct wf_connections *all, struct wf_connection *connection,
                             void *request, struct wf_greeting greeting)
{
    /* A new request may overtake the news that the peer has hung up. */
    if (connection->state == WF_CONNECTION_AGREED && greeting.closings == connection->closings + 1)
        wf_connection_closed(all, connection);
    if (is_superseded(all, connection, greeting)) {
        all->ops->reject(all, request, connection->state != WF_CONNECTION_BROKEN);
        return;
    }
    connection->dials_heard = greeting.dials;
    if (connection->state >= WF_CONNECTION_DIALLING) {
        all->ops->hang_up(all, connection);
        accept_request(all, connection, request);
        return;
    }
    /* A peer that dials again keeps its place. */
    if (connection->request)
        all->ops->reject(all, connection->request, true);
    else
        wf_connection_move(all, connection, WF_CONNECTION_REQUESTED);
    connection->request = request;
}

/* The posts that have waited go even if it closes at once, so every connection is of some use. */
void wf_connection_opened(struct wf_connections *all, struct wf_connection *connection)
{
    if (connection->state != WF_CONNECTION_DIALLING && connection->state != WF_CONNECTION_ACCEPTING)
        return;
    connection->refusals = connection->redials = 0;
    connection->is_used = true;
    wf_connection_move(all, connection,
                       connection->is_asked ? WF_CONNECTION_DRAINING : WF_CONNECTION_OPEN);
    all->ops->start(all, connection);
}
