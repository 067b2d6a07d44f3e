/*
 * Closing a connection so that nothing is lost or overtaken.
 *
 * A side says farewell only once its own posts are complete, and posts nothing after that. So
 * whoever hears a farewell has all that the other side has sent or written. The asker hangs up on
 * the answer, when both have everything, and only then can either dial again. If both ask at once,
 * the lesser id answers as well.
 */
#include "connect/table.h"

static bool say_farewell(struct wf_connections *all, struct wf_connection *connection)
{
    const struct wf_farewell farewell = {all->id, (uint32_t)connection->id, connection->is_asked};
    const int code = all->ops->say(all, connection, &farewell);

    if (!code)
        wf_connection_move(all, connection,
                           farewell.agrees ? WF_CONNECTION_AGREED : WF_CONNECTION_ASKING);
    else if (code != EAGAIN)
        wf_connection_break(all, connection, code);
    return code != EAGAIN;
}

int wf_connections_drain(struct wf_connections *all)
{
    int steps = 0;

    WF_LIST_EACH (link, &all->in[WF_CONNECTION_DRAINING].list) {
        if (!wf_connection_of(link)->posts)
            steps += say_farewell(all, wf_connection_of(link));
    }
    return steps;
}

void wf_connection_closed(struct wf_connections *all, struct wf_connection *connection)
{
    wf_assert(!connection->posts);
    connection->closings++;
    wf_connection_start_over(all, connection, 0);
}

void wf_connection_heard(struct wf_connections *all, struct wf_connection *connection,
                         const struct wf_farewell *farewell)
{
    const enum wf_connection_state state = connection->state;

    if (farewell->agrees) {
        if (state == WF_CONNECTION_ASKING)
            wf_connection_closed(all, connection);
        return;
    }
    /* A farewell may overtake the news that the connection is open. */
    connection->is_asked = state >= WF_CONNECTION_DIALLING;
    if (state == WF_CONNECTION_OPEN || (state == WF_CONNECTION_ASKING && all->id < connection->id))
        wf_connection_move(all, connection, WF_CONNECTION_DRAINING);
}
