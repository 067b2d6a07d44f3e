/* Boils fi_info, the quirks and the settings down to what the planner needs. */
#include "ofi/endpoint.h"

#include "base/settings.h"
#include "base/util.h"
#include "ofi/costs.h"
#include "ofi/provider_facts.h"

#include <stdio.h>

static size_t entries(size_t limit)
{
    return limit < 1 ? 1 : limit < WF_IOV_MAX ? limit : WF_IOV_MAX;
}

void wf_fabric_describe(const struct wf_provider *provider, struct wf_fabric *fabric)
{
    const struct fi_info *info = provider->info;
    const size_t gibibyte = (size_t)1 << 30, largest = info->ep_attr->max_msg_size;
    struct wf_costs *costs = &fabric->costs;

    *fabric = (struct wf_fabric){
        .local_entries = entries(info->tx_attr->iov_limit),
        .remote_entries = entries(info->tx_attr->rma_iov_limit),
        .transfer_max = (int64_t)(largest < gibibyte ? largest : gibibyte),
        .registers_local = info->domain_attr->mr_mode & FI_MR_LOCAL,
        .has_atomics = info->caps & FI_ATOMIC,
        .reads_follow_writes = (info->tx_attr->msg_order & (FI_ORDER_RAW | FI_ORDER_RMA_RAW)) &&
                               info->ep_attr->max_order_raw_size >= largest,
        .queues_freely = provider->quirks->kernel_ip,
        .delivery = provider->quirks->delivery,
    };
    snprintf(fabric->provider, sizeof fabric->provider, "%s", info->fabric_attr->prov_name);
    snprintf(fabric->nic, sizeof fabric->nic, "%s", info->domain_attr->name);
    wf_fabric_version(fabric->version, sizeof fabric->version);
    snprintf(fabric->dialect, sizeof fabric->dialect, "%s", provider->dialect);

    wf_provider_costs(fabric->provider, costs);

    /* Buffers that are not pinned cost only what is touched, so leave room for a window's hint. */
    fabric->chunk_max = fabric->registers_local ? costs->chunk : WF_CHUNK_MAX;
    fabric->chunk_max = wf_min(fabric->chunk_max, fabric->transfer_max - WF_MESSAGE_OVERHEAD);
    fabric->chunk_max &= ~(int64_t)(WF_CACHE_LINE - 1);
    costs->chunk = wf_min(costs->chunk, fabric->chunk_max);
}
