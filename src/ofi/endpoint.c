/* Opens and closes the endpoint, and names its peers. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/log.h"

#include <rdma/fi_cm.h>
#include <string.h>

struct wf_endpoint wf_endpoint;
const struct wf_fabric *wf_fabric;

int wf_ofi_result(const char *call, ssize_t result)
{
    if (result >= 0)
        return WEFT_OK;
    if (result == -FI_EAGAIN)
        return WF_AGAIN;
    return wf_fail(WEFT_ERR_FABRIC, "%s failed on provider %s, NIC %s: %s", call,
                   wf_fabric->provider, wf_fabric->nic, wf_ofi_explain(result).text);
}

/* For calls that cannot be retried. */
static int must(const char *call, int result)
{
    return wf_ofi_result(call, result == -FI_EAGAIN ? -FI_EBUSY : result);
}

static int open_objects(struct wf_endpoint *e)
{
    struct fi_info *info = e->provider.info;
    struct fi_av_attr table = {.type = FI_AV_TABLE};
    int error = must("fi_fabric", fi_fabric(info->fabric_attr, &e->fabric, NULL));

    if (!error)
        error = wf_provider_open_domain(&e->provider, e->fabric, &e->domain);
    if (!error)
        error = must("fi_av_open", fi_av_open(e->domain, &table, &e->peers, NULL));
    if (!error)
        error = wf_queue_open();
    if (!error)
        error = must("fi_endpoint", fi_endpoint(e->domain, info, &e->endpoint, NULL));
    if (!error)
        error = must("fi_ep_bind", fi_ep_bind(e->endpoint, &e->peers->fid, 0));
    if (!error)
        error = must("fi_ep_bind", fi_ep_bind(e->endpoint, &e->queue->fid, FI_TRANSMIT | FI_RECV));
    if (!error)
        error = must("fi_enable", fi_enable(e->endpoint));
    return error;
}

int wf_ofi_open(int host_rank, wf_receive_fn *receive)
{
    static struct wf_fabric fabric;
    int error;

    if (wf_fabric)
        return WEFT_OK;
    error = wf_provider_choose(host_rank, &wf_endpoint.provider);
    if (error)
        return error;
    wf_fabric_describe(&wf_endpoint.provider, &fabric);
    wf_fabric = &fabric;
    wf_endpoint.receive = receive;

    /* FI_MR_ENDPOINT lets memory be registered only once the endpoint is enabled. */
    error = open_objects(&wf_endpoint);
    if (!error)
        error = wf_posts_open();
    if (!error)
        error = wf_buffers_open();
    if (!error)
        error = wf_receives_open();
    if (error)
        wf_ofi_close();
    else
        wf_info("provider %s, NIC %s: %s", fabric.provider, fabric.nic,
                wf_endpoint.provider.reason);
    return error;
}

static void unregister_all(void)
{
    wf_receives_unregister();
    wf_buffers_each(wf_block_unregister);
    wf_posts_unregister();
}

static void close_objects(struct wf_endpoint *e)
{
    /* A registration bound to the endpoint must close first; any other may be in use until then. */
    if (e->provider.info->domain_attr->mr_mode & FI_MR_ENDPOINT)
        unregister_all();
    if (e->endpoint)
        fi_close(&e->endpoint->fid);
    unregister_all();
    wf_queue_close();
    if (e->peers)
        fi_close(&e->peers->fid);
    if (e->domain)
        wf_provider_close_domain(e->domain);
    if (e->fabric)
        fi_close(&e->fabric->fid);
}

void wf_ofi_close(void)
{
    struct wf_endpoint *e = &wf_endpoint;

    if (!wf_fabric)
        return;
    /*
     * No handshake can make sure that nothing is arriving, since ofi_rxm sends credits of its own.
     * Such an endpoint is left to the process's exit, with the buffers that it may still fill.
     */
    e->abandoned = e->provider.quirks->unsafe_close && e->has_peers;
    if (e->abandoned)
        wf_queue_forget();
    else
        close_objects(e);
    wf_receives_close();
    wf_posts_close();
    wf_buffers_close();
    fi_freeinfo(e->provider.info);
    *e = (struct wf_endpoint){0};
    wf_fabric = NULL;
}

int wf_ofi_address(char address[WF_ADDRESS_MAX])
{
    size_t length = WF_ADDRESS_MAX;

    memset(address, 0, WF_ADDRESS_MAX);
    return must("fi_getname", fi_getname(&wf_endpoint.endpoint->fid, address, &length));
}

int wf_ofi_add_peer(const char address[WF_ADDRESS_MAX], uint64_t *peer)
{
    fi_addr_t handle;
    int inserted = fi_av_insert(wf_endpoint.peers, address, 1, &handle, 0, NULL);

    if (inserted != 1)
        return must("fi_av_insert", inserted < 0 ? inserted : -FI_EADDRNOTAVAIL);
    *peer = handle;
    wf_endpoint.has_peers = true;
    return WEFT_OK;
}
