#include "ofi/provider_facts.h"

#include "ofi/library.h"
#include "ofi/offers.h"
#include "ofi/provider_order.h"

#include <stdio.h>

static void describe(const struct fi_info *info, const struct wf_quirks *quirks,
                     struct wf_provider_facts *facts)
{
    *facts = (struct wf_provider_facts){
        .max_msg = info->ep_attr->max_msg_size,
        .inject = info->tx_attr->inject_size,
        .iov_limit = quirks->one_local_range ? 1 : info->tx_attr->iov_limit,
        .rma_iov_limit = info->tx_attr->rma_iov_limit,
        .key_size = info->domain_attr->mr_key_size,
        .on_request = !wf_offer_is_default(info),
        .quirks = quirks,
    };
    snprintf(facts->name, sizeof facts->name, "%s", info->fabric_attr->prov_name);
    snprintf(facts->nic, sizeof facts->nic, "%s", info->domain_attr->name);
    snprintf(facts->network, sizeof facts->network, "%s", info->fabric_attr->name);
    wf_fi.tostr_r(facts->mr_mode, sizeof facts->mr_mode, &info->domain_attr->mr_mode,
                  FI_TYPE_MR_MODE);
}

void wf_provider_describe(const struct wf_provider *provider, struct wf_provider_facts *facts)
{
    describe(provider->info, provider->quirks, facts);
    facts->atomics = provider->info->caps & FI_ATOMIC;
}

void wf_provider_release(struct wf_provider *provider)
{
    if (provider->info)
        wf_fi.freeinfo(provider->info);
    provider->info = NULL;
}

int wf_provider_each(void (*visit)(const struct wf_provider_facts *, void *), void *context)
{
    struct fi_info *list;
    int error = wf_offers_list(&list);

    if (error)
        return error;
    for (const struct fi_info *offer = list; offer; offer = offer->next) {
        struct wf_provider_facts facts;

        describe(offer, wf_quirks_find(offer->fabric_attr->prov_name), &facts);
        visit(&facts, context);
    }
    wf_fi.freeinfo(list);
    return 0;
}

void wf_fabric_version(char *text, size_t room)
{
    if (wf_libfabric_load())
        snprintf(text, room, "none");
    else
        snprintf(text, room, "%u.%u", FI_MAJOR(wf_fi.version()), FI_MINOR(wf_fi.version()));
}
