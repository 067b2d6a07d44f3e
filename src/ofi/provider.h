/* Which libfabric provider and NIC this process uses, and what fi_info cannot say about them. */
#ifndef WF_OFI_PROVIDER_H
#define WF_OFI_PROVIDER_H

#include "ofi/costs.h"

#include <pthread.h>
#include <stdbool.h>

struct fi_info;

/* How to learn that a write is in the target's memory. */
enum wf_delivery {
    WF_DELIVERY_FLAG_EACH,   /* FI_DELIVERY_COMPLETE on every write */
    WF_DELIVERY_FLAG_LAST,   /* writes land in order, so only a transfer's last needs the flag */
    WF_DELIVERY_READ_BEHIND, /* the flag promises too little: a flush reads behind the writes */
};

struct wf_quirks {
    const char *name; /* of the core provider; null in the row for all others */
    enum wf_delivery delivery;
    bool nic_atomics; /* the NIC executes atomics, not the target's CPU */
    bool no_wait_fd;  /* a completion queue's descriptor is absent, or silent when work arrives */
    struct wf_costs costs;
    const char *source;
};

/* The row for a provider's name, such as "verbs;ofi_rxm". Never null. */
const struct wf_quirks *wf_quirks_find(const char *provider);

struct wf_provider {
    struct fi_info *info; /* ready for fi_fabric, fi_domain and fi_endpoint, credentials included */
    const struct wf_quirks *quirks;
    char reason[256]; /* why this NIC */
};

/*
 * Picks a reliable endpoint with FI_MSG and FI_RMA, for FI_THREAD_DOMAIN and manual progress. It
 * has FI_ATOMIC only if Weft may use that. `host_rank` is the caller's guess of this process's
 * place on its host, for when the launcher does not say. The caller owns provider->info.
 */
int wf_provider_choose(int host_rank, struct wf_provider *provider);

#endif
