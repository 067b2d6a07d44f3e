/*
 * A connection takes a request, a poll at the listener, an answer and a poll at the caller. Each
 * end counts against its host's limit. A NIC without connections only counts the peers that it
 * reaches.
 */
#include "fabric.h"

struct path *path_between(struct port *from, struct port *to)
{
    struct path *path = table_find(&from->paths, (uintptr_t)to);

    if (!path) {
        path = own_allocate(sizeof *path);
        path->from = from;
        path->to = to;
        path->connection.id = (uintptr_t)to;
        wf_list_init(&path->waiting);
        table_add(&from->paths, (uintptr_t)to, path);
    }
    return path;
}

bool connection_reserve(const struct port *port)
{
    struct rank *rank = port->endpoint.rank;
    struct host *host = rank->host;

    if (setup.nic.connects && host->connections_now >= setup.nic.connections)
        return false;
    host->connections = wf_max(host->connections, ++host->connections_now);
    rank->counts[CONNECTIONS] = wf_max(rank->counts[CONNECTIONS], ++rank->connections_now);
    return true;
}

void connection_release(const struct port *port)
{
    port->endpoint.rank->host->connections_now--;
    port->endpoint.rank->connections_now--;
}

static bool reserve(struct path *path)
{
    if (path->state != UNUSED)
        return true;
    if (!connection_reserve(path->from))
        return false;
    path->state = setup.nic.connects ? DIALLING : CONNECTED;
    return true;
}

void path_fail_waiting(struct path *path, const char *failure)
{
    for (struct wf_list *link; (link = wf_list_take(&path->waiting));)
        packet_answer(WF_CONTAINER(link, struct packet, there.link), failure);
}

void path_establish(struct path *path)
{
    path->state = CONNECTED;
    for (struct wf_list *link; (link = wf_list_take(&path->waiting));)
        packet_launch(WF_CONTAINER(link, struct packet, there.link));
    /* Ranks that ping each other in a deadlock may go on closing and dialling. */
    if (!path->connection.closings)
        watchdog_excuse(now);
}

void path_send(struct packet *packet)
{
    struct path *path = packet->path;

    if (path->connection.failure) {
        packet_answer(packet, strerror(path->connection.failure));
        return;
    }
    if (path->state == UNUSED && !setup.nic.reports_ends) {
        if (!reserve(path)) {
            packet_answer(packet, "this host's NIC has no connection left");
            return;
        }
        if (path->state == DIALLING) {
            endpoint_call(&path->from->endpoint, CONNECT_NS);
            packet_launch(packet_new(DIAL, path, 0));
        }
    }
    if (path->state == CONNECTED)
        packet_launch(packet);
    else
        wf_list_append(&path->waiting, &packet->there.link);
}

void path_note_arrival(const struct packet *packet)
{
    if (!setup.nic.connects)
        reserve(path_between(packet->path->to, packet->path->from));
}

static void accept_dial(struct step *there)
{
    struct packet *dial = WF_CONTAINER(there, struct packet, there);
    struct path *back = path_between(dial->path->to, dial->path->from);
    const bool has_room = reserve(back);

    back->from->dials--;
    if (has_room)
        path_establish(back);
    packet_answer(dial, has_room ? NULL : "its host's NIC has no connection left");
    actor_spend(CONNECT_NS);
}

void dial_arrive(struct packet *dial)
{
    struct port *listener = dial->path->to;

    if (listener->dials < setup.nic.backlog) {
        listener->dials++;
        port_add_work(listener, &dial->there, accept_dial);
    } else {
        listener->endpoint.rank->counts[DIALS_DROPPED]++;
        event_at(&dial->there.event, now + setup.nic.redial);
        watchdog_excuse(now + setup.nic.redial);
    }
}

void dial_complete(struct packet *dial)
{
    struct path *path = dial->path;

    if (!dial->failure) {
        path_establish(path);
    } else if (path->state == DIALLING) {
        path->state = UNUSED;
        connection_release(path->from);
        path_fail_waiting(path, dial->failure);
    }
}
