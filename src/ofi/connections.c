/*
 * A pair has one connection, which either side dials at its first post. Posts wait in the lane
 * meanwhile, so their caller goes on and handshakes overlap. If both sides dial at once, the call
 * from the greater id stands. A connection that breaks is not made again: what it carried is lost.
 */
#include "ofi/connections.h"

#include "base/error.h"
#include "base/log.h"
#include "base/map.h"
#include "base/random.h"

#include <inttypes.h>
#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOOK_EVERY = WF_MILLISECOND / 4, /* for events, since that costs a system call */
    REDIAL_AFTER = 10 * WF_MILLISECOND,
    MOST_REFUSALS = 5, /* a listener with a full backlog refuses too */
};

/* The data of a rejection that means: my own call is on its way. */
static const char crossed[] = "crossed";

struct name {
    uint64_t id;
    uint32_t length;
    _Alignas(8) char address[48]; /* a sockaddr, at most InfiniBand's */
};

_Static_assert(sizeof(struct name) <= WF_ADDRESS_MAX, "a name fits");

enum state { IDLE, DIALLING, ACCEPTING, CONNECTED, BROKEN };

struct connection {
    struct wf_lane lane;
    struct wf_list redial; /* listed while it is idle with posts */
    struct fid_ep *fid;
    struct name name; /* only the id, until the peer is inserted */
    int64_t not_before;
    enum state state;
    int refusals, failure;
};

struct wf_connections {
    struct fid_pep *listener;
    struct fid_ep *loopback; /* the accepting end of the connection to this endpoint itself */
    struct name name;
    struct wf_map by_id;
    struct wf_list redials;
    int64_t next_look;
};

static int find(struct wf_connections *all, uint64_t id, struct connection **connection)
{
    int error;

    if ((*connection = wf_map_find(&all->by_id, id)))
        return WEFT_OK;
    if (!(*connection = calloc(1, sizeof **connection)))
        return wf_fail_memory("a connection");
    (*connection)->name.id = id;
    wf_lane_init(&(*connection)->lane);
    wf_list_init(&(*connection)->redial);
    if ((error = wf_map_add(&all->by_id, id, *connection)))
        free(*connection);
    return error;
}

static void hang_up(struct fid_ep **fid)
{
    if (*fid)
        fi_close(&(*fid)->fid);
    *fid = NULL;
}

/* From here to wf_connections_poll, the domain is entered, and results are libfabric's codes. */
static int open_end(struct wf_ofi *ofi, struct fi_info *info, struct connection *connection,
                    struct fid_ep **fid)
{
    struct fid_ep *end;
    int result = fi_endpoint(ofi->domain.fid, info, &end, connection);

    if (result)
        return result;
    *fid = end;
    if ((result = fi_ep_bind(end, &ofi->queue.events->fid, 0)) ||
        (result = fi_ep_bind(end, &ofi->fid->fid, 0)) ||
        (result = fi_ep_bind(end, &ofi->queue.fid->fid, FI_TRANSMIT | FI_RECV)))
        return result;
    return fi_enable(end);
}

static void give_up(struct wf_ofi *ofi, struct connection *connection, int code)
{
    wf_trace("the connection to endpoint %" PRIx64 " has ended: %s", connection->name.id,
             wf_fi.strerror(code));
    connection->state = BROKEN;
    connection->failure = code;
    wf_list_remove(&connection->redial);
    wf_lane_fail(ofi, &connection->lane, code);
}

static void start_over(struct wf_ofi *ofi, struct connection *connection, int64_t pause)
{
    hang_up(&connection->fid);
    connection->state = IDLE;
    connection->not_before = wf_now() + pause;
    if (connection->lane.first && wf_list_empty(&connection->redial))
        wf_list_append(&ofi->connections->redials, &connection->redial);
}

/* A peer that is stopped lets a call time out, and is not dead for that. */
static void dial_failed(struct wf_ofi *ofi, struct connection *connection, int code)
{
    if (code != FI_ETIMEDOUT && ++connection->refusals == MOST_REFUSALS)
        give_up(ofi, connection, code);
    else
        start_over(ofi, connection, (int64_t)REDIAL_AFTER << connection->refusals);
}

static void dial(struct wf_ofi *ofi, struct connection *connection)
{
    struct fi_info *info = ofi->domain.provider.info;
    const uint64_t *id = &ofi->connections->name.id;
    int result;

    wf_trace("dialling endpoint %" PRIx64, connection->name.id);
    wf_list_remove(&connection->redial);
    connection->state = DIALLING;
    info->dest_addr = connection->name.address;
    info->dest_addrlen = connection->name.length;
    result = open_end(ofi, info, connection, &connection->fid);
    info->dest_addr = NULL;
    info->dest_addrlen = 0;
    if (result || (result = fi_connect(connection->fid, connection->name.address, id, sizeof *id)))
        dial_failed(ofi, connection, -result);
}

/* The provider describes a caller with its own defaults. */
static int accept_call(struct wf_ofi *ofi, struct fi_info *info, struct connection *connection,
                       struct fid_ep **fid)
{
    const struct fi_info *own = ofi->domain.provider.info;
    int result;

    info->tx_attr->size = own->tx_attr->size;
    info->tx_attr->inject_size = own->tx_attr->inject_size;
    info->tx_attr->op_flags = own->tx_attr->op_flags;
    info->ep_attr->rx_ctx_cnt = FI_SHARED_CONTEXT;
    hang_up(fid);
    if ((result = open_end(ofi, info, connection, fid)) || (result = fi_accept(*fid, NULL, 0))) {
        wf_warn("provider %s cannot accept a connection: %s", ofi->base.traits.provider,
                wf_explain(result).text);
        fi_reject(ofi->connections->listener, info->handle, NULL, 0);
        hang_up(fid);
    }
    return result;
}

/* A peer that calls again while its call is being accepted has given the first one up. */
static void answer(struct wf_ofi *ofi, struct fi_info *info, uint64_t caller)
{
    struct wf_connections *all = ofi->connections;
    struct connection *connection;

    if (caller == all->name.id) {
        accept_call(ofi, info, NULL, &all->loopback);
    } else if (!caller || find(all, caller, &connection) || connection->state == BROKEN) {
        fi_reject(all->listener, info->handle, NULL, 0);
    } else if (connection->state == CONNECTED ||
               (connection->state == DIALLING && caller < all->name.id)) {
        wf_trace("endpoint %" PRIx64 " dialled at the same time, and gives way", caller);
        fi_reject(all->listener, info->handle, crossed, sizeof crossed);
    } else if (accept_call(ofi, info, connection, &connection->fid)) {
        start_over(ofi, connection, REDIAL_AFTER);
    } else {
        connection->state = ACCEPTING;
        wf_list_remove(&connection->redial);
    }
}

/*
 * An endpoint that has carried traffic stays open until the end, because closing it would drop
 * what it has received from the completion queue. Shutting it down fails what it was sending.
 */
static void cut(struct wf_ofi *ofi, struct connection *connection, int code)
{
    if (connection->state == DIALLING) {
        dial_failed(ofi, connection, code);
    } else if (connection->state == ACCEPTING) {
        start_over(ofi, connection, 0);
    } else if (connection->state == CONNECTED) {
        fi_shutdown(connection->fid, 0);
        give_up(ofi, connection, code);
    }
}

static ssize_t read_failure(struct wf_ofi *ofi)
{
    char data[64] = "";
    struct fi_eq_err_entry entry = {.err_data = data, .err_data_size = sizeof data};
    ssize_t result = fi_eq_readerr(ofi->queue.events, &entry, 0);
    struct connection *connection;

    if (result < 0)
        return result;
    if (entry.err == FI_ENODEV || !entry.fid)
        return -entry.err;
    connection = entry.fid->context;
    if (connection && connection->state == DIALLING && !memcmp(data, crossed, sizeof crossed))
        start_over(ofi, connection, (int64_t)REDIAL_AFTER << MOST_REFUSALS);
    else if (connection)
        cut(ofi, connection, entry.err);
    return result;
}

static ssize_t read_event(struct wf_ofi *ofi)
{
    union {
        struct fi_eq_cm_entry entry;
        char room[sizeof(struct fi_eq_cm_entry) + 256];
    } event = {.room = ""};
    uint32_t kind;
    uint64_t caller;
    ssize_t result = fi_eq_read(ofi->queue.events, &kind, &event, sizeof event, 0);
    struct connection *connection;

    if (result <= 0)
        return result == -FI_EAVAIL ? read_failure(ofi) : result;
    connection = event.entry.fid->context;
    if (kind == FI_CONNREQ) {
        memcpy(&caller, event.entry.data, sizeof caller);
        answer(ofi, event.entry.info, caller);
        wf_fi.freeinfo(event.entry.info);
    } else if (connection && kind == FI_CONNECTED && connection->state != BROKEN) {
        wf_trace("connected to endpoint %" PRIx64, connection->name.id);
        connection->state = CONNECTED;
        connection->lane.fid = connection->fid;
        wf_lane_note(ofi, &connection->lane);
    } else if (connection && kind == FI_SHUTDOWN) {
        cut(ofi, connection, FI_ECONNRESET);
    }
    return result;
}

int wf_connections_poll(struct wf_ofi *ofi)
{
    enum { MOST_EVENTS = 16 };
    struct wf_connections *all = ofi->connections;
    const int64_t now = wf_now();
    ssize_t result = 0;
    int count = 0;

    if (now < all->next_look)
        return 0;
    wf_domain_enter(&ofi->domain);
    WF_LIST_EACH (link, &all->redials) {
        struct connection *connection = WF_CONTAINER(link, struct connection, redial);

        if (now >= connection->not_before)
            dial(ofi, connection);
    }
    while (count < MOST_EVENTS && (result = read_event(ofi)) > 0)
        count++;
    wf_domain_leave(&ofi->domain);
    all->next_look = count ? 0 : now + LOOK_EVERY;
    if (result < 0 && result != -FI_EAGAIN && result != -FI_EINTR)
        wf_break(ofi, "fi_eq_read", result);
    return count;
}

bool wf_connections_prepare_sleep(struct wf_ofi *ofi)
{
    ofi->connections->next_look = 0;
    return !wf_list_empty(&ofi->connections->redials);
}

int wf_connections_lane(struct wf_ofi *ofi, uint64_t peer, struct wf_lane **lane)
{
    struct connection *connection = (struct connection *)(uintptr_t)peer;

    *lane = &connection->lane;
    if (WF_LIKELY(connection->state == CONNECTED))
        return WEFT_OK;
    if (connection->state == BROKEN)
        return wf_refusal(ofi, NULL, "the connection", -connection->failure);
    ofi->connections->next_look = 0;
    if (connection->state == IDLE && !connection->not_before) {
        wf_domain_enter(&ofi->domain);
        dial(ofi, connection);
        wf_domain_leave(&ofi->domain);
    }
    if (connection->state == IDLE && wf_list_empty(&connection->redial))
        wf_list_append(&ofi->connections->redials, &connection->redial);
    return WEFT_OK;
}

bool wf_connections_has_ended(struct wf_endpoint *endpoint, uint64_t peer)
{
    const struct connection *connection = (struct connection *)(uintptr_t)peer;

    (void)endpoint;
    return connection->failure == FI_ECONNRESET;
}

int wf_connections_name(struct wf_endpoint *endpoint, char name[WF_ADDRESS_MAX])
{
    memset(name, 0, WF_ADDRESS_MAX);
    memcpy(name, &wf_ofi_of(endpoint)->connections->name, sizeof(struct name));
    return WEFT_OK;
}

static int insert(struct wf_connections *all, const struct name *name, uint64_t *peer)
{
    struct connection *connection;
    int error;

    if (!name->id || name->length > sizeof name->address)
        return wf_fail(WEFT_ERR_FABRIC, "a peer's address is not that of a connected endpoint");
    if ((error = find(all, name->id, &connection)))
        return error;
    connection->name = *name;
    *peer = (uintptr_t)connection;
    return WEFT_OK;
}

int wf_connections_insert(struct wf_endpoint *endpoint, const char (*names)[WF_ADDRESS_MAX],
                          size_t count, uint64_t *peers)
{
    int error = WEFT_OK;

    for (size_t i = 0; !error && i < count; i++) {
        struct name name;

        memcpy(&name, names[i], sizeof name);
        error = insert(wf_ofi_of(endpoint)->connections, &name, &peers[i]);
    }
    return error;
}

int wf_connections_self(struct wf_ofi *ofi, uint64_t *peer)
{
    return insert(ofi->connections, &ofi->connections->name, peer);
}

void wf_connections_forget_self(struct wf_ofi *ofi)
{
    struct wf_connections *all = ofi->connections;
    struct connection *self = wf_map_find(&all->by_id, all->name.id);

    hang_up(&all->loopback);
    if (self) {
        hang_up(&self->fid);
        wf_map_remove(&all->by_id, all->name.id);
        free(self);
    }
}

static int listen_for_calls(struct wf_ofi *ofi)
{
    const struct wf_domain *domain = &ofi->domain;
    struct wf_connections *all = ofi->connections;
    size_t length = sizeof all->name.address;
    int result = fi_passive_ep(domain->fabric, domain->provider.info, &all->listener, NULL);

    if (!result && !(result = fi_pep_bind(all->listener, &ofi->queue.events->fid, 0)) &&
        !(result = fi_listen(all->listener)))
        result = fi_getname(&all->listener->fid, all->name.address, &length);
    all->name.length = (uint32_t)length;
    return wf_domain_check(domain, "listening for connections", result);
}

int wf_connections_open(struct wf_ofi *ofi)
{
    const struct wf_domain *domain = &ofi->domain;
    struct fi_rx_attr receives = *domain->provider.info->rx_attr;
    int error;

    if (!(ofi->connections = calloc(1, sizeof *ofi->connections)))
        return wf_fail_memory("the table of connections");
    wf_list_init(&ofi->connections->redials);
    receives.size = ofi->receives.count;
    if ((error = wf_random(&ofi->connections->name.id)) || (error = wf_queue_open_events(ofi)) ||
        (error = wf_domain_check(domain, "fi_srx_context",
                                 fi_srx_context(domain->fid, &receives, &ofi->fid, NULL))))
        return error;
    return listen_for_calls(ofi);
}

void wf_connections_close(struct wf_ofi *ofi)
{
    struct wf_connections *all = ofi->connections;

    for (size_t i = 0; i < all->by_id.room; i++) {
        struct connection *connection = all->by_id.entries[i].value;

        if (connection)
            hang_up(&connection->fid);
        free(connection);
    }
    hang_up(&all->loopback);
    if (all->listener)
        fi_close(&all->listener->fid);
    wf_map_clear(&all->by_id);
    free(all);
}
