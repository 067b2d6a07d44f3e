/* Asks libfabric twice: for all that could serve, then for the guarantees of the one picked. */
#include "ofi/provider.h"

#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "ofi/credentials.h"
#include "ofi/nic.h"
#include "ofi/provider_host.h"
#include "ofi/provider_order.h"

#include <rdma/fabric.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Fixed, so that a build against newer headers still runs on this release. */
#define API_VERSION FI_VERSION(1, 17)

enum { MOST_NICS = 64 };

struct wish {
    const struct fi_info *offer; /* null: any provider and NIC */
    uint64_t caps, order, op_flags;
};

/* Pinning is slow, so it must not keep other threads from posting: see wf_domain_enter. */
static enum fi_threading threading(const struct fi_info *offer)
{
    return offer && (offer->domain_attr->mr_mode & FI_MR_ALLOCATED) ? FI_THREAD_SAFE
                                                                    : FI_THREAD_DOMAIN;
}

/* Returns libfabric's code. */
static int query(struct wish wish, struct fi_info **list)
{
    struct fi_info *hints = fi_allocinfo();
    int result;

    if (!hints)
        return -FI_ENOMEM;
    hints->caps = FI_MSG | FI_RMA | wish.caps;
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = wish.order;
    hints->tx_attr->op_flags = wish.op_flags;
    hints->domain_attr->threading = threading(wish.offer);
    hints->domain_attr->av_type = FI_AV_TABLE;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    /* Providers that progress on their own match this too. */
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->fabric_attr->prov_name = wish.offer ? wish.offer->fabric_attr->prov_name : NULL;
    result = fi_getinfo(API_VERSION, NULL, NULL, 0, hints, list);
    hints->fabric_attr->prov_name = NULL;
    fi_freeinfo(hints);
    return result == 0 ? wf_offers_sort(list) : result;
}

static int fail_no_provider(int result)
{
    const char *filter = getenv("FI_PROVIDER");
    uint32_t version = fi_version();

    if (result != -FI_ENODATA)
        return wf_fail(WEFT_ERR_FABRIC, "fi_getinfo failed: %s", fi_strerror(-result));
    return wf_fail(WEFT_ERR_FABRIC,
                   "libfabric %u.%u has no usable provider with reliable messages and RMA%s%.80s; "
                   "fi_info -l lists its providers, and FI_LOG_LEVEL=info shows why each declines",
                   FI_MAJOR(version), FI_MINOR(version), filter ? " under FI_PROVIDER=" : "",
                   filter ? filter : "");
}

int wf_provider_list(struct fi_info **list)
{
    int result = query((struct wish){0}, list);

    return result == 0 ? WEFT_OK : fail_no_provider(result);
}

/* libfabric has applied FI_PROVIDER. A list of exclusions asks for nothing in particular. */
static bool is_allowed(const struct fi_info *offer)
{
    const char *filter = getenv("FI_PROVIDER");

    return (filter && *filter && *filter != '^') || wf_offer_is_default(offer);
}

static int pick_named(struct fi_info *list, const char *name, struct wf_provider *provider)
{
    char known[200] = "";
    size_t used = 0;

    for (struct fi_info *offer = list; offer && is_allowed(offer); offer = offer->next) {
        const char *nic = offer->domain_attr->name;
        const struct fi_info *first = list;

        if (strcasecmp(nic, name) == 0) {
            provider->info = offer;
            snprintf(provider->reason, sizeof provider->reason, "named by WEFT_NIC");
            return WEFT_OK;
        }
        while (strcmp(first->domain_attr->name, nic) != 0)
            first = first->next;
        if (first == offer && used < sizeof known)
            used +=
                (size_t)snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", nic);
    }
    return wf_fail(WEFT_ERR_SETTING, "WEFT_NIC names \"%s\", but the NICs here are: %s", name,
                   known);
}

static int by_name(const void *a, const void *b)
{
    return strverscmp((*(struct fi_info *const *)a)->domain_attr->name,
                      (*(struct fi_info *const *)b)->domain_attr->name);
}

static void pick_nearest(struct fi_info *list, int host_rank, struct wf_provider *provider)
{
    struct fi_info *nics[MOST_NICS] = {list};
    struct wf_nic_choice choice;
    size_t count = 1;

    for (struct fi_info *offer = list->next; offer && count < MOST_NICS; offer = offer->next)
        if (wf_offers_alike(list, offer))
            nics[count++] = offer;
    qsort(nics, count, sizeof(struct fi_info *), by_name);
    choice = wf_nic_choose(nics, count, host_rank);
    provider->info = nics[choice.index];
    if (count == 1)
        snprintf(provider->reason, sizeof provider->reason, "the only NIC on the best network");
    else
        snprintf(provider->reason, sizeof provider->reason,
                 "the turn of host rank %d among the %zu nearest of %zu NICs", host_rank,
                 choice.nearest, count);
}

/* A copy of the offer as libfabric gives it under the wish, or null if it declines. */
static struct fi_info *grant(struct wish wish)
{
    struct fi_info *list, *copy = NULL;

    if (query(wish, &list) != 0)
        return NULL;
    for (const struct fi_info *offer = list; offer && !copy; offer = offer->next)
        if (strcmp(offer->fabric_attr->prov_name, wish.offer->fabric_attr->prov_name) == 0 &&
            strcmp(offer->domain_attr->name, wish.offer->domain_attr->name) == 0)
            copy = fi_dupinfo(offer);
    fi_freeinfo(list);
    return copy;
}

/* Order bits say when operations start. Data lands in that order only up to a size. */
static struct fi_info *grant_delivery(struct wish *wish, enum wf_delivery delivery)
{
    bool by_read = delivery == WF_DELIVERY_READ_BEHIND;
    const struct fi_ep_attr *limits;
    struct fi_info *info;

    wish->op_flags = by_read ? 0 : FI_DELIVERY_COMPLETE;
    wish->order = 0;
    if (delivery != WF_DELIVERY_FLAG_EACH)
        wish->order = by_read ? FI_ORDER_RMA_RAW : FI_ORDER_RMA_WAW;
    info = grant(*wish);
    if (!info || !wish->order)
        return info;
    limits = info->ep_attr;
    if ((by_read ? limits->max_order_raw_size : limits->max_order_waw_size) >= limits->max_msg_size)
        return info;
    fi_freeinfo(info);
    return NULL;
}

/* net grants FI_ATOMIC and then fails every call, so ask a domain. */
static bool atomics_work(struct fi_info *info)
{
    struct fi_atomic_attr attributes;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    bool work = false;

    if (fi_fabric(info->fabric_attr, &fabric, NULL) != 0)
        return false;
    if (fi_domain(fabric, info, &domain, NULL) == 0) {
        work = fi_query_atomic(domain, FI_UINT64, FI_SUM, &attributes, FI_FETCH_ATOMIC) == 0;
        fi_close(&domain->fid);
    }
    fi_close(&fabric->fid);
    return work;
}

/*
 * ofi_rxm reports ordered sizes of 0 once it has atomics, since a read can overtake those. Its
 * reads and writes still go straight to one connection, so the sizes checked before still hold.
 */
static void add_atomics(struct wish wish, struct wf_provider *provider)
{
    int64_t setting = wf_settings()->atomics;
    struct fi_info *info;

    if (setting == WF_ATOMICS_CPU || (setting == WF_ATOMICS_AUTO && !provider->quirks->nic_atomics))
        return;
    wish.caps = FI_ATOMIC;
    info = grant(wish);
    if (info && (!provider->quirks->kernel_ip || atomics_work(info))) {
        fi_freeinfo(provider->info);
        provider->info = info;
        return;
    }
    fi_freeinfo(info);
    wf_info("%s has no atomics, so CPUs execute them", wish.offer->fabric_attr->prov_name);
}

/* Replaces provider->info, which points into the list of offers, with a copy of its own. */
static int settle(struct wf_provider *provider)
{
    const char *name = provider->info->fabric_attr->prov_name;
    struct wish wish = {.offer = provider->info};

    provider->quirks = wf_quirks_find(name);
    provider->info = grant_delivery(&wish, provider->quirks->delivery);
    if (!provider->info && provider->quirks->delivery == WF_DELIVERY_FLAG_LAST) {
        provider->quirks = wf_quirks_find("");
        provider->info = grant_delivery(&wish, provider->quirks->delivery);
    }
    if (!provider->info)
        return wf_fail(WEFT_ERR_FABRIC,
                       "%s on %s does not grant %s, so no flush could know that data has arrived; "
                       "choose another provider with FI_PROVIDER",
                       name, wish.offer->domain_attr->name,
                       wish.op_flags ? "FI_DELIVERY_COMPLETE" : "read-after-write order");
    add_atomics(wish, provider);
    /* No completion level by default. Without this flag opx reports no RMA, whatever a call asks.
     */
    provider->info->tx_attr->op_flags = FI_COMPLETION;
    if (provider->quirks->one_local_range)
        provider->info->tx_attr->iov_limit = 1;
    return WEFT_OK;
}

static void describe_dialect(struct wf_provider *provider)
{
    const struct fi_info *info = provider->info;
    char format[32];

    fi_tostr_r(format, sizeof format, &info->addr_format, FI_TYPE_ADDR_FORMAT);
    snprintf(provider->dialect, sizeof provider->dialect, "%.32s, protocol %u.%u, %.20s",
             info->fabric_attr->prov_name, info->ep_attr->protocol & 0xffff,
             info->ep_attr->protocol_version & 0xffff, format);
}

int wf_provider_choose(int host_rank, struct wf_provider *provider)
{
    struct wf_provider chosen = {0};
    struct fi_info *list;
    char name[64];
    int error = wf_provider_list(&list);

    if (error)
        return error;
    host_rank = wf_host_rank(host_rank);
    if (!is_allowed(list))
        error = fail_no_provider(-FI_ENODATA);
    else if (wf_nic_deal(wf_settings()->nic, host_rank, name, sizeof name))
        error = pick_named(list, name, &chosen);
    else
        pick_nearest(list, host_rank, &chosen);
    if (!error)
        error = settle(&chosen);
    fi_freeinfo(list);
    if (error)
        return error;
    describe_dialect(&chosen);
    error = wf_credentials_attach(&chosen);
    if (error)
        fi_freeinfo(chosen.info);
    else
        *provider = chosen;
    return error;
}

int wf_provider_open_domain(const struct wf_provider *provider, struct fid_fabric *fabric,
                            struct fid_domain **domain)
{
    const char *advice = provider->quirks->advice;
    int result;

    if (!provider->quirks->kernel_ip)
        wf_share_memory_hooks();
    result = wf_credentials_open_domain(provider, fabric, domain);
    if (result == 0)
        return WEFT_OK;
    return wf_fail(WEFT_ERR_FABRIC, "%s cannot open %s: %s%s%s",
                   provider->info->fabric_attr->prov_name, provider->info->domain_attr->name,
                   fi_strerror(-result), advice ? "; " : "", advice ? advice : "");
}

void wf_provider_close_domain(struct fid_domain *domain)
{
    if (!wf_host_monitor_is_gone())
        fi_close(&domain->fid);
}
