/* Keeps an endpoint's connections by state, and routes events and polls to the other files. */
#include "connect/table.h"

#include "base/log.h"

#include <inttypes.h>

void wf_connections_init(struct wf_connections *all, const struct wf_fabric_request *request,
                         struct wf_connection_limits limits)
{
    for (size_t state = 0; state < WF_COUNT(all->in); state++)
        wf_list_init(&all->in[state].list);
    all->redials = limits.backlog && request->job_size > limits.backlog;
    wf_budget_init(all, request, limits);
}

/* The connection to this endpoint itself never closes, so it is outside the budget. */
static bool is_listed(const struct wf_connections *all, const struct wf_connection *connection)
{
    return !wf_connection_rests(connection) &&
           (connection->state != WF_CONNECTION_OPEN || connection->id != all->id);
}

void wf_connection_move(struct wf_connections *all, struct wf_connection *connection,
                        enum wf_connection_state state)
{
    static const char *const names[] = {"idle",     "wanted",    "requested", "paused",
                                        "dialling", "accepting", "open",      "draining",
                                        "asking",   "agreed",    "broken"};

    wf_trace("the connection to endpoint %" PRIx64 " is %s", connection->id, names[state]);
    if (is_listed(all, connection)) {
        wf_list_remove(&connection->link);
        all->in[connection->state].count--;
    }
    connection->state = (uint8_t)state;
    connection->due = 0;
    if (is_listed(all, connection)) {
        wf_list_append(&all->in[state].list, &connection->link);
        all->in[state].count++;
        connection->since = all->now();
    }
    all->has_work = true;
}

void wf_connection_set_due(struct wf_connections *all, struct wf_connection *connection,
                           int64_t due)
{
    connection->due = due;
    if (due && (!all->next_due || due < all->next_due))
        all->next_due = due;
}

void wf_connection_start_over(struct wf_connections *all, struct wf_connection *connection,
                              int64_t pause)
{
    all->ops->hang_up(all, connection);
    connection->is_asked = false;
    if (!connection->posts) {
        wf_connection_move(all, connection, WF_CONNECTION_IDLE);
        return;
    }
    wf_connection_move(all, connection, WF_CONNECTION_PAUSED);
    wf_connection_set_due(all, connection, connection->since + pause);
}

void wf_connection_break(struct wf_connections *all, struct wf_connection *connection, int code)
{
    connection->failure = code;
    wf_connection_move(all, connection, WF_CONNECTION_BROKEN);
    all->ops->fail(all, connection);
}

void wf_connection_drop(struct wf_connections *all, struct wf_connection *connection)
{
    if (connection->request)
        all->ops->reject(all, connection->request, false);
    connection->request = NULL;
    all->ops->hang_up(all, connection);
    if (connection->state == WF_CONNECTION_BROKEN)
        return;
    connection->failure = ESHUTDOWN;
    wf_connection_move(all, connection, WF_CONNECTION_BROKEN);
}

bool wf_connection_has_ended(const struct wf_connection *connection)
{
    return connection->failure == ECONNRESET;
}

void wf_connection_ended(struct wf_connections *all, struct wf_connection *connection, int code)
{
    switch (connection->state) {
    case WF_CONNECTION_DIALLING:
        wf_connection_dial_failed(all, connection, code);
        break;
    case WF_CONNECTION_ACCEPTING:
        wf_connection_start_over(all, connection, 0);
        break;
    case WF_CONNECTION_OPEN:
    case WF_CONNECTION_DRAINING:
    case WF_CONNECTION_ASKING:
        wf_connection_break(all, connection, code);
        break;
    case WF_CONNECTION_AGREED:
        wf_connection_closed(all, connection);
        break;
    default:
        break;
    }
}

int wf_connection_want(struct wf_connections *all, struct wf_connection *connection)
{
    if (connection->state > WF_CONNECTION_OPEN)
        return connection->failure ? connection->failure : EAGAIN;
    connection->posts++;
    if (connection->state == WF_CONNECTION_IDLE) {
        wf_connection_move(all, connection, WF_CONNECTION_WANTED);
        wf_budget_balance(all, connection->since);
    }
    return 0;
}

/* These go on when time has passed or a post has completed, and no event says so. */
static bool has_waiters(const struct wf_connections *all)
{
    return all->in[WF_CONNECTION_WANTED].count || all->in[WF_CONNECTION_REQUESTED].count ||
           all->in[WF_CONNECTION_DRAINING].count;
}

int wf_connections_advance(struct wf_connections *all)
{
    const int64_t now = all->now();
    int steps = wf_connections_retry(all, now);

    steps += wf_budget_balance(all, now);
    steps += wf_connections_drain(all);
    all->has_work = steps || has_waiters(all) || all->next_due;
    return steps;
}

int64_t wf_connections_longest_sleep(const struct wf_connections *all)
{
    if (!all->has_work)
        return -1;
    return has_waiters(all) || !all->next_due ? WF_MILLISECOND
                                              : wf_max(all->next_due - all->now(), WF_MILLISECOND);
}
