/* Does for src/connect each step that opens or closes a connection, and reports the events. */
#include "ofi/handshake.h"

#include "base/error.h"
#include "base/log.h"

#include <rdma/fi_cm.h>
#include <string.h>

enum { POLL_PERIOD = WF_MILLISECOND / 4 }; /* reading events costs a system call */

/* A rejection with this data says that the request is only not needed now. */
static const char crossed[] = "crossed";

/* The data of a request. Anyone can find the listener, but only the job's ranks know its id. */
struct request {
    uint64_t requester, listener;
    struct wf_greeting greeting;
};

static struct wf_ofi *ofi_of(const struct wf_connections *all)
{
    return wf_ofi_of(all->endpoint);
}

/* With the domain entered. Returns libfabric's code. */
static int open_end(struct wf_ofi *ofi, struct fi_info *info, struct wf_remote *remote,
                    struct fid_ep **fid)
{
    struct fid_ep *end;
    int result = fi_endpoint(ofi->domain.fid, info, &end, remote);

    if (result)
        return result;
    *fid = end;
    if ((result = fi_ep_bind(end, &ofi->queue.events->fid, 0)) ||
        (result = fi_ep_bind(end, &ofi->fid->fid, 0)) ||
        (result = fi_ep_bind(end, &ofi->queue.fid->fid, FI_TRANSMIT | FI_RECV)))
        return result;
    return fi_enable(end);
}

static int dial(struct wf_connections *all, struct wf_connection *connection,
                struct wf_greeting greeting)
{
    struct wf_ofi *ofi = ofi_of(all);
    struct wf_remote *remote = wf_remote_of(connection);
    struct fi_info *info = ofi->domain.provider.info;
    const struct request request = {all->id, connection->id, greeting};
    int result;

    wf_domain_enter(&ofi->domain);
    info->dest_addr = remote->name.address;
    info->dest_addrlen = remote->name.length;
    result = open_end(ofi, info, remote, &remote->fid);
    info->dest_addr = NULL;
    info->dest_addrlen = 0;
    if (!result)
        result = fi_connect(remote->fid, remote->name.address, &request, sizeof request);
    wf_domain_leave(&ofi->domain);
    return -result;
}

static void reject(struct wf_connections *all, void *request, bool for_now)
{
    struct wf_ofi *ofi = ofi_of(all);
    struct fi_info *info = request;

    wf_domain_enter(&ofi->domain);
    fi_reject(ofi->connections->listener, info->handle, for_now ? crossed : NULL,
              for_now ? sizeof crossed : 0);
    wf_domain_leave(&ofi->domain);
    wf_fi.freeinfo(info);
}

/* The provider fills a request's fi_info with its defaults, so Weft's sizes are put back. */
static int accept_into(struct wf_ofi *ofi, struct fi_info *info, struct wf_remote *remote,
                       struct fid_ep **fid)
{
    const struct fi_info *own = ofi->domain.provider.info;
    int result;

    info->tx_attr->size = own->tx_attr->size;
    info->tx_attr->inject_size = own->tx_attr->inject_size;
    info->tx_attr->op_flags = own->tx_attr->op_flags;
    info->ep_attr->rx_ctx_cnt = FI_SHARED_CONTEXT;
    wf_domain_enter(&ofi->domain);
    wf_close_fid(fid);
    if (!(result = open_end(ofi, info, remote, fid)))
        result = fi_accept(*fid, NULL, 0);
    wf_domain_leave(&ofi->domain);
    if (!result) {
        wf_fi.freeinfo(info);
        return 0;
    }
    /* The peer sees only a rejection, so a lack of resources is worth a warning here. */
    wf_log(result == -FI_ENOMEM || result == -FI_EMFILE ? WF_LOG_WARN : WF_LOG_INFO,
           "provider %s cannot accept a connection: %s; a lower WEFT_CONNECTIONS may help",
           ofi->base.traits.provider, wf_explain(result).text);
    reject(&ofi->connections->table, info, false);
    return -result;
}

static int accept_request(struct wf_connections *all, struct wf_connection *connection,
                          void *request)
{
    struct wf_remote *remote = wf_remote_of(connection);

    return accept_into(ofi_of(all), request, remote, &remote->fid);
}

static void start(struct wf_connections *all, struct wf_connection *connection)
{
    struct wf_remote *remote = wf_remote_of(connection);

    remote->tx.fid = remote->fid;
    wf_tx_queue_schedule(ofi_of(all), &remote->tx);
}

/* Both verbs and TCP keep a send behind all that went before it on a connection. */
static int say(struct wf_connections *all, struct wf_connection *connection,
               const struct wf_farewell *farewell)
{
    struct wf_ofi *ofi = ofi_of(all);
    ssize_t result;

    wf_domain_enter(&ofi->domain);
    result = fi_inject(wf_remote_of(connection)->fid, farewell, sizeof *farewell, FI_ADDR_UNSPEC);
    wf_domain_leave(&ofi->domain);
    return (int)-result;
}

/* Closing alone would not tell the peer if a child process has a copy of the socket. */
static void hang_up(struct wf_connections *all, struct wf_connection *connection)
{
    struct wf_ofi *ofi = ofi_of(all);
    struct wf_remote *remote = wf_remote_of(connection);

    remote->tx.fid = NULL;
    wf_tx_queue_schedule(ofi, &remote->tx);
    wf_domain_enter(&ofi->domain);
    if (connection->state == WF_CONNECTION_ASKING)
        fi_shutdown(remote->fid, 0);
    wf_close_fid(&remote->fid);
    wf_domain_leave(&ofi->domain);
}

/*
 * An end that has carried traffic stays, because closing it would drop what it has received from
 * the completion queue. Shutting it down fails what it was sending.
 */
static void fail(struct wf_connections *all, struct wf_connection *connection)
{
    struct wf_ofi *ofi = ofi_of(all);
    struct wf_remote *remote = wf_remote_of(connection);

    wf_domain_enter(&ofi->domain);
    if (remote->tx.fid)
        fi_shutdown(remote->fid, 0);
    wf_domain_leave(&ofi->domain);
    wf_tx_queue_fail(ofi, &remote->tx, connection->failure);
}

const struct wf_connection_ops wf_connected_ops = {.dial = dial,
                                                   .accept = accept_request,
                                                   .reject = reject,
                                                   .start = start,
                                                   .say = say,
                                                   .hang_up = hang_up,
                                                   .fail = fail};

static void handle_request(struct wf_ofi *ofi, struct fi_info *info, struct request request)
{
    struct wf_connected *all = ofi->connections;
    const uint64_t requester = request.listener == all->name.id ? request.requester : 0;
    struct wf_remote *remote;

    if (requester == all->name.id)
        accept_into(ofi, info, NULL, &all->loopback);
    else if (!requester || wf_remote_find(all, requester, &remote))
        reject(&all->table, info, false);
    else
        wf_connection_requested(&all->table, &remote->connection, info, request.greeting);
}

static ssize_t read_failure(struct wf_ofi *ofi)
{
    char data[64] = "";
    struct fi_eq_err_entry entry = {.err_data = data, .err_data_size = sizeof data};
    struct wf_remote *remote;
    ssize_t result;

    wf_domain_enter(&ofi->domain);
    result = fi_eq_readerr(ofi->queue.events, &entry, 0);
    wf_domain_leave(&ofi->domain);
    if (result < 0)
        return result;
    if (entry.err == FI_ENODEV || !entry.fid)
        return -entry.err;
    if (!(remote = entry.fid->context))
        return result;
    /* verbs calls every failure to reach a host a timeout, and gives the cause beside that. */
    if (entry.err == FI_ETIMEDOUT &&
        (entry.prov_errno == FI_EHOSTUNREACH || entry.prov_errno == FI_ENETUNREACH))
        entry.err = entry.prov_errno;
    if (!memcmp(data, crossed, sizeof crossed))
        entry.err = EALREADY;
    /* verbs reports a bond's failover so. If the connection is lost too, its transfers fail. */
    if (entry.err != FI_EADDRNOTAVAIL || remote->connection.state == WF_CONNECTION_DIALLING)
        wf_connection_ended(&ofi->connections->table, &remote->connection, entry.err);
    return result;
}

static ssize_t read_event(struct wf_ofi *ofi)
{
    union {
        struct fi_eq_cm_entry entry;
        char room[sizeof(struct fi_eq_cm_entry) + 256];
    } event = {.room = ""};
    uint32_t kind;
    struct request request;
    struct wf_remote *remote;
    ssize_t result;

    wf_domain_enter(&ofi->domain);
    result = fi_eq_read(ofi->queue.events, &kind, &event, sizeof event, 0);
    wf_domain_leave(&ofi->domain);
    if (result <= 0)
        return result == -FI_EAVAIL ? read_failure(ofi) : result;
    remote = event.entry.fid->context;
    if (kind == FI_CONNREQ) {
        memcpy(&request, event.entry.data, sizeof request);
        handle_request(ofi, event.entry.info, request);
    } else if (remote && kind == FI_CONNECTED) {
        wf_connection_opened(&ofi->connections->table, &remote->connection);
    } else if (remote && kind == FI_SHUTDOWN) {
        wf_connection_ended(&ofi->connections->table, &remote->connection, ECONNRESET);
    }
    return result;
}

/*
 * All events are read before more requests are accepted. That empties the listener's backlog, and
 * until verbs has reported a connection as open, a message that finds no receive pauses for 655 ms.
 */
int wf_connected_poll(struct wf_ofi *ofi)
{
    enum { MOST_EVENTS = 1024 };
    struct wf_connected *all = ofi->connections;
    const int64_t now = wf_now();
    ssize_t result = 0;
    int count = 0;

    if (now >= all->next_poll) {
        while (count < MOST_EVENTS && (result = read_event(ofi)) > 0)
            count++;
        all->next_poll = now + POLL_PERIOD;
        if (result < 0 && result != -FI_EAGAIN && result != -FI_EINTR)
            wf_break(ofi, "fi_eq_read", result);
    }
    if (WF_UNLIKELY(all->table.has_work))
        count += wf_connections_advance(&all->table);
    if (count)
        all->next_poll = 0;
    return count;
}

int64_t wf_connected_prepare_sleep(struct wf_ofi *ofi)
{
    ofi->connections->next_poll = 0;
    return wf_connections_longest_sleep(&ofi->connections->table);
}

int wf_connected_queue(struct wf_ofi *ofi, struct wf_post *post, struct wf_tx_queue **tx)
{
    struct wf_remote *remote = wf_remote_at(post->peer);
    const int code = wf_connection_post(&ofi->connections->table, &remote->connection);

    *tx = &remote->tx;
    if (WF_UNLIKELY(!remote->tx.fid || code))
        ofi->connections->next_poll = 0;
    if (WF_UNLIKELY(code))
        return wf_refusal(ofi, NULL, "the connection", -code);
    post->tally = &remote->connection.posts;
    return WEFT_OK;
}

bool wf_connected_hear(struct wf_ofi *ofi, const struct wf_farewell *farewell)
{
    struct wf_connected *all = ofi->connections;
    struct wf_remote *remote = wf_map_find(&all->by_id, farewell->sender);

    if (!remote || farewell->receiver != (uint32_t)all->name.id)
        return false;
    wf_connection_heard(&all->table, &remote->connection, farewell);
    return true;
}
