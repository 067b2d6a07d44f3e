/* Providers in plain terms, for reports. */
#ifndef WF_OFI_PROVIDER_FACTS_H
#define WF_OFI_PROVIDER_FACTS_H

#include "ofi/provider.h"

#include <stddef.h>

struct wf_provider_facts {
    char name[64], nic[64], network[64], mr_mode[128];
    size_t max_msg, inject, iov_limit, rma_iov_limit, key_size;
    bool atomics;    /* the endpoint has them; only ever true of the chosen provider */
    bool on_request; /* used only if FI_PROVIDER asks */
    const struct wf_quirks *quirks;
};

void wf_provider_describe(const struct wf_provider *provider, struct wf_provider_facts *facts);

/* Frees what wf_provider_choose gave. */
void wf_provider_release(struct wf_provider *provider);

/* Visits each usable pair of provider and NIC, best first. */
int wf_provider_each(void (*visit)(const struct wf_provider_facts *, void *), void *context);

/* Of the libfabric that is loaded, which need not be the one built against. */
void wf_fabric_version(char *text, size_t room);

#endif
