/* The listener, and the table of peers by the random ids in their names. */
#include "ofi/handshake.h"

#include "base/error.h"
#include "base/log.h"
#include "base/random.h"

#include <inttypes.h>
#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

int wf_remote_find(struct wf_connected *all, uint64_t id, struct wf_remote **remote)
{
    int error;

    if ((*remote = wf_map_find(&all->by_id, id)))
        return WEFT_OK;
    if (!(*remote = calloc(1, sizeof **remote)))
        return wf_fail_memory("a connection");
    (*remote)->connection.id = id;
    wf_tx_queue_init(&(*remote)->tx);
    if ((error = wf_map_add(&all->by_id, id, *remote)))
        free(*remote);
    return error;
}

bool wf_connected_has_ended(struct wf_endpoint *endpoint, uint64_t peer)
{
    (void)endpoint;
    return wf_connection_has_ended(&wf_remote_at(peer)->connection);
}

bool wf_connected_is_open(struct wf_endpoint *endpoint, uint64_t peer)
{
    (void)endpoint;
    return wf_remote_at(peer)->connection.state == WF_CONNECTION_OPEN;
}

int wf_connected_name(struct wf_endpoint *endpoint, char name[WF_ADDRESS_MAX])
{
    memset(name, 0, WF_ADDRESS_MAX);
    memcpy(name, &wf_ofi_of(endpoint)->connections->name, sizeof(struct wf_listener_name));
    return WEFT_OK;
}

static int insert(struct wf_connected *all, const struct wf_listener_name *name, uint64_t *peer)
{
    struct wf_remote *remote;
    int error;

    if (!name->id || name->length > sizeof name->address)
        return wf_fail(WEFT_ERR_FABRIC, "a peer's address is not that of a connected endpoint");
    if ((error = wf_remote_find(all, name->id, &remote)))
        return error;
    remote->name = *name;
    *peer = (uintptr_t)remote;
    return WEFT_OK;
}

int wf_connected_insert(struct wf_endpoint *endpoint, const char (*names)[WF_ADDRESS_MAX],
                        size_t count, uint64_t *peers)
{
    int error = WEFT_OK;

    for (size_t i = 0; !error && i < count; i++) {
        struct wf_listener_name name;

        memcpy(&name, names[i], sizeof name);
        error = insert(wf_ofi_of(endpoint)->connections, &name, &peers[i]);
    }
    return error;
}

static void forget(struct wf_connected *all, struct wf_remote *remote)
{
    wf_connection_drop(&all->table, &remote->connection);
    wf_map_remove(&all->by_id, remote->connection.id);
    free(remote);
}

bool wf_connected_remove(struct wf_endpoint *endpoint, uint64_t peer)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);

    if (ofi->posts.busy || !wf_connection_rests(&wf_remote_at(peer)->connection))
        return false;
    forget(ofi->connections, wf_remote_at(peer));
    return true;
}

int wf_connected_self(struct wf_ofi *ofi, uint64_t *peer)
{
    return insert(ofi->connections, &ofi->connections->name, peer);
}

void wf_connected_forget_self(struct wf_ofi *ofi)
{
    struct wf_connected *all = ofi->connections;
    struct wf_remote *self = wf_map_find(&all->by_id, all->name.id);

    wf_close_fid(&all->loopback);
    if (self)
        forget(all, self);
}

static int start_listening(struct wf_ofi *ofi)
{
    const struct wf_domain *domain = &ofi->domain;
    struct wf_connected *all = ofi->connections;
    size_t length = sizeof all->name.address;
    int result = fi_passive_ep(domain->fabric, domain->provider.info, &all->listener, NULL);

    if (!result && !(result = fi_pep_bind(all->listener, &ofi->queue.events->fid, 0)) &&
        !(result = fi_listen(all->listener)))
        result = fi_getname(&all->listener->fid, all->name.address, &length);
    all->name.length = (uint32_t)length;
    return wf_domain_check(domain, "listening for connections", result);
}

/* Over TCP a connection is a descriptor. Otherwise it is a queue pair, made by Linux's rdma_cm. */
static struct wf_connection_limits limits_of(const struct wf_provider *provider)
{
    enum { RDMA_CM_BACKLOG = 1024 };
    const size_t queue_pairs = provider->info->domain_attr->ep_cnt;
    struct rlimit files = {0};

    if (!provider->quirks->kernel_ip)
        return (struct wf_connection_limits){
            .most = queue_pairs < INT32_MAX ? (int64_t)queue_pairs : 0, .backlog = RDMA_CM_BACKLOG};
    getrlimit(RLIMIT_NOFILE, &files);
    return (struct wf_connection_limits){
        .most = files.rlim_cur < INT32_MAX ? (int64_t)files.rlim_cur : 0, .is_per_process = true};
}

int wf_connected_open(struct wf_ofi *ofi, const struct wf_fabric_request *request)
{
    const struct wf_domain *domain = &ofi->domain;
    struct fi_rx_attr receives = *domain->provider.info->rx_attr;
    struct wf_connected *all = ofi->connections = calloc(1, sizeof *all);
    int error;

    if (!all)
        return wf_fail_memory("the table of connections");
    if ((error = wf_random(&all->name.id)))
        return error;
    all->table = (struct wf_connections){.ops = &wf_connected_ops,
                                         .endpoint = &ofi->base,
                                         .settings = wf_settings(),
                                         .now = wf_now,
                                         .id = all->name.id};
    wf_connections_init(&all->table, request, limits_of(&domain->provider));
    wf_info("this endpoint may have %" PRId64 " connections, and adds %" PRId64
            " to its host's pool",
            all->table.share, all->table.spare);
    receives.size = ofi->receives.demand.most;
    if ((error = wf_queue_open_events(ofi)) ||
        (error = wf_domain_check(domain, "fi_srx_context",
                                 fi_srx_context(domain->fid, &receives, &ofi->fid, NULL))))
        return error;
    return start_listening(ofi);
}

void wf_connected_end(struct wf_ofi *ofi)
{
    struct wf_connected *all = ofi->connections;

    for (size_t i = 0; i < all->by_id.room; i++) {
        struct wf_remote *remote = all->by_id.entries[i].value;

        if (remote)
            wf_connection_drop(&all->table, &remote->connection);
    }
    wf_domain_enter(&ofi->domain);
    wf_close_fid(&all->loopback);
    if (all->listener)
        fi_close(&all->listener->fid);
    all->listener = NULL;
    wf_domain_leave(&ofi->domain);
}

void wf_connected_free(struct wf_ofi *ofi)
{
    struct wf_connected *all = ofi->connections;

    for (size_t i = 0; i < all->by_id.room; i++)
        free(all->by_id.entries[i].value);
    wf_map_clear(&all->by_id);
    free(all);
}
