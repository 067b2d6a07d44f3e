/* weft-info's sections about providers and NICs. */
#include "info.h"
#include "ofi/ofi.h"
#include "ofi/provider_facts.h"

#include <stdio.h>
#include <weft/error.h>

static void show_provider(const struct wf_provider_facts *facts, void *context)
{
    bool *on_request = context;
    char name[sizeof facts->name + 1];

    snprintf(name, sizeof name, "%s%s", facts->name, facts->on_request ? "*" : "");
    printf("  %-16s %-12s %-10s %-9s %5zu %6zu %4zu  %s\n", name, facts->nic,
           SIZE_TEXT(facts->max_msg), SIZE_TEXT(facts->inject), facts->iov_limit,
           facts->rma_iov_limit, facts->key_size, *facts->mr_mode ? facts->mr_mode : "none");
    *on_request |= facts->on_request;
}

int show_providers(void)
{
    bool on_request = false;
    int result;

    printf("Providers, best first\n  %-16s %-12s %-10s %-9s %5s %6s %4s  %s\n", "provider", "NIC",
           "message", "inject", "iov", "remote", "key", "mr_mode");
    result = wf_provider_each(show_provider, &on_request);
    if (on_request)
        printf("  * Used only if FI_PROVIDER asks for it.\n");
    return result;
}

int show_choice(void)
{
    static const char *const deliveries[] = {
        [WF_DELIVERY_FLAG_EACH] = "asks for delivery on every write",
        [WF_DELIVERY_FLAG_LAST] = "asks for delivery on a transfer's last write",
        [WF_DELIVERY_READ_BEHIND] = "reads behind the writes",
    };
    struct wf_provider provider;
    struct wf_provider_facts facts;
    struct wf_traits fabric;
    int result;

    printf("Choice for this process\n");
    result = wf_provider_choose(0, &provider);
    if (result < 0)
        return result;
    wf_provider_describe(&provider, &facts);
    wf_fabric_describe(&provider, &fabric);
    show_line("provider", "%s", facts.name);
    show_line("NIC", "%s, on %s", facts.nic, facts.network);
    show_line("because", "%s", provider.reason);
    show_line("flush", "%s", deliveries[provider.quirks->delivery]);
    show_line("atomics", "%s",
              fabric.has_atomics ? "the provider's, where a window's hints allow"
                                 : "by the target's CPU");
    show_line("WEFT_CHUNK", "%s", SIZE_TEXT(fabric.costs.chunk));
    show_line("WEFT_BATCH_MAX", "%s", SIZE_TEXT(fabric.costs.batch_max));
    show_line("WEFT_COPY_MAX", "%s", SIZE_TEXT(fabric.costs.copy_max));
    show_line("WEFT_IOVEC_BLOCK", "%s", SIZE_TEXT(fabric.costs.iovec_block));
    show_line("WEFT_REMOTE_BLOCK", "%s", SIZE_TEXT(fabric.costs.remote_block));
    wf_provider_release(&provider);
    return WEFT_OK;
}
