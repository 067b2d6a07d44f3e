/*
 * What src/ofi and the RDMA connection manager do for src/connect, where Weft makes its own
 * connections. Each side of a connection is an end, which has a number of its own. Notices between
 * ends come through a queue apart from the completions, so either may overtake the other.
 */
#include "fabric.h"

#include <errno.h>

enum { NOTICE_NS = 2 * MICROSECOND };

enum notice_kind { REQUEST, ACCEPTANCE, CONFIRMATION, ENDING };

struct notice {
    struct event event;
    struct wf_list link;
    enum notice_kind kind;
    struct path *path; /* its sender's */
    uint64_t from_end, to_end;
    struct wf_greeting greeting;
    int code;
};

static struct path *path_of(const struct wf_connection *connection)
{
    return WF_CONTAINER(connection, struct path, connection);
}

static struct path *way_back(const struct path *path)
{
    return path_between(path->to, path->from);
}

static void arrive(struct event *event);

/* Requests keep no order, as one may be dropped and sent again. */
static void notify(struct notice model)
{
    struct notice *notice = own_allocate(sizeof *notice);
    struct path *path = model.path;
    int64_t arrives = wire_cross(path->from, path->to, 0);

    *notice = model;
    notice->event.fire = arrive;
    if (model.kind != REQUEST)
        arrives = path->notices_land = wf_max(arrives, path->notices_land);
    event_at(&notice->event, arrives);
}

/* Answers a notice that would begin a connection with its ending, and frees any. */
static void turn_down(struct notice *notice, int code)
{
    if (notice->kind == REQUEST || notice->kind == ACCEPTANCE)
        notify((struct notice){.kind = ENDING,
                               .path = way_back(notice->path),
                               .to_end = notice->from_end,
                               .code = code});
    free(notice);
}

static void arrive(struct event *event)
{
    struct notice *notice = WF_CONTAINER(event, struct notice, event);
    struct port *port = notice->path->to;

    if (endpoint_is_gone(&port->endpoint)) {
        /* The caller tries a few times more, over this long. */
        watchdog_extend(200 * WF_MILLISECOND);
        turn_down(notice, ECONNREFUSED);
    } else if (notice->kind != REQUEST || port->dials < setup.nic.backlog) {
        port->dials += notice->kind == REQUEST;
        wf_list_append(&port->notices, &notice->link);
        endpoint_signal(&port->endpoint);
    } else if (notice->path->end == notice->from_end) {
        port->endpoint.rank->counts[DIALS_DROPPED]++;
        event_at(event, now + setup.nic.redial);
        watchdog_excuse(now + setup.nic.redial);
    } else {
        free(notice);
    }
}

static bool open_end(struct path *path)
{
    static uint64_t ends;

    if (path->end)
        job_fail("a connection was made while the one before was still there");
    actor_spend(CONNECT_NS);
    if (!connection_reserve(path->from))
        return false;
    path->end = ++ends;
    return true;
}

static void close_end(struct path *path)
{
    if (path->far_end)
        notify((struct notice){
            .kind = ENDING, .path = path, .to_end = path->far_end, .code = ECONNRESET});
    connection_release(path->from);
    path->end = path->far_end = 0;
    path->state = UNUSED;
}

static int dial(struct wf_connections *all, struct wf_connection *connection,
                struct wf_greeting greeting)
{
    struct path *path = path_of(connection);

    (void)all;
    if (!open_end(path))
        return ENOMEM;
    notify((struct notice){
        .kind = REQUEST, .path = path, .from_end = path->end, .greeting = greeting});
    return 0;
}

static void reject(struct wf_connections *all, void *request, bool for_now)
{
    (void)all;
    wf_list_remove(&((struct notice *)request)->link);
    turn_down(request, for_now ? EALREADY : ECONNREFUSED);
}

static int accept_request(struct wf_connections *all, struct wf_connection *connection,
                          void *request)
{
    struct path *path = path_of(connection);
    struct notice *notice = request;

    if (!open_end(path)) {
        reject(all, request, false);
        return ENOMEM;
    }
    path->far_end = notice->from_end;
    wf_list_remove(&notice->link);
    free(notice);
    notify((struct notice){
        .kind = ACCEPTANCE, .path = path, .from_end = path->end, .to_end = path->far_end});
    return 0;
}

static void start_posts(struct wf_connections *all, struct wf_connection *connection)
{
    (void)all;
    path_establish(path_of(connection));
}

static int say(struct wf_connections *all, struct wf_connection *connection,
               const struct wf_farewell *farewell)
{
    struct packet *packet;

    (void)all;
    actor_spend(nic_post_time(&setup.nic));
    if (endpoint_refuses())
        return EAGAIN;
    packet = packet_new(MESSAGE, path_of(connection), sizeof *farewell);
    memcpy(packet->data, farewell, sizeof *farewell);
    packet->is_injected = packet->is_copied = packet->is_farewell = true;
    self->rank->counts[MESSAGES_SENT]++;
    packet_launch(packet);
    return 0;
}

static void hang_up(struct wf_connections *all, struct wf_connection *connection)
{
    (void)all;
    if (!path_of(connection)->end)
        return;
    actor_spend(CONNECT_NS);
    close_end(path_of(connection));
}

static void fail_posts(struct wf_connections *all, struct wf_connection *connection)
{
    (void)all;
    path_fail_waiting(path_of(connection), "the connection has broken");
}

static int64_t read_clock(void)
{
    return now;
}

void handshakes_open(struct port *port, const struct wf_fabric_request *request)
{
    static const struct wf_connection_ops ops = {.dial = dial,
                                                 .accept = accept_request,
                                                 .reject = reject,
                                                 .start = start_posts,
                                                 .say = say,
                                                 .hang_up = hang_up,
                                                 .fail = fail_posts};

    port->connections = (struct wf_connections){.ops = &ops,
                                                .endpoint = &port->endpoint.base,
                                                .settings = &setup.settings,
                                                .now = read_clock,
                                                .id = (uintptr_t)port};
    wf_connections_init(&port->connections, request,
                        (struct wf_connection_limits){.most = setup.nic.connections,
                                                      .backlog = (int)setup.nic.backlog});
}

static void take(struct port *port, struct notice *notice)
{
    struct path *path = way_back(notice->path);

    if (notice->kind == REQUEST) {
        port->dials--;
        if (path->to != port) {
            wf_list_append(&port->requests, &notice->link);
            wf_connection_requested(&port->connections, &path->connection, notice,
                                    notice->greeting);
            return;
        }
        path->far_end = path->end;
        wf_connection_opened(&port->connections, &path->connection);
    } else if (notice->to_end != path->end) {
        turn_down(notice, ECONNREFUSED);
        return;
    } else if (notice->kind == ENDING) {
        wf_connection_ended(&port->connections, &path->connection, notice->code);
    } else {
        if (notice->kind == ACCEPTANCE) {
            path->far_end = notice->from_end;
            notify((struct notice){.kind = CONFIRMATION, .path = path, .to_end = path->far_end});
        }
        wf_connection_opened(&port->connections, &path->connection);
    }
    free(notice);
}

int handshakes_poll(struct port *port)
{
    int steps = 0;

    for (; !wf_list_empty(&port->notices) && !endpoint_refuses(); steps++) {
        actor_spend(NOTICE_NS);
        take(port, WF_CONTAINER(wf_list_take(&port->notices), struct notice, link));
    }
    return steps + (port->connections.has_work ? wf_connections_advance(&port->connections) : 0);
}

/* As a kernel does, this also refuses the request that a rank was accepting as it died. */
void handshakes_end(struct port *port)
{
    for (struct wf_list *link;
         (link = wf_list_take(&port->notices)) || (link = wf_list_take(&port->requests));)
        turn_down(WF_CONTAINER(link, struct notice, link), ECONNREFUSED);
    for (size_t i = 0; i < port->paths.room; i++) {
        struct path *path = port->paths.entries[i].value;

        if (path && path->end)
            close_end(path);
    }
}

void handshake_hear(const struct packet *packet)
{
    wf_connection_heard(&packet->path->to->connections, &way_back(packet->path)->connection,
                        (const struct wf_farewell *)(const void *)packet->data);
}

void handshake_check(const struct packet *packet, bool at_target)
{
    const struct path *path = packet->path;

    if (packet->end && !packet->is_farewell && !endpoint_is_gone(&path->from->endpoint) &&
        !endpoint_is_gone(&path->to->endpoint) &&
        (at_target ? way_back(path)->end != packet->far_end : path->end != packet->end))
        job_fail("a connection from rank %d to rank %d has closed with a packet in it",
                 path->from->endpoint.rank->number, path->to->endpoint.rank->number);
}
