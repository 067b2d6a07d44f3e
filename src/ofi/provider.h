/* Which libfabric provider and NIC this process uses, and what fi_info cannot say about them. */
#ifndef WF_OFI_PROVIDER_H
#define WF_OFI_PROVIDER_H

#include <stdbool.h>

struct fi_info;
struct fid_domain;
struct fid_fabric;

/* How to learn that a write is in the target's memory. */
enum wf_delivery {
    WF_DELIVERY_FLAG_EACH,   /* FI_DELIVERY_COMPLETE on every write */
    WF_DELIVERY_FLAG_LAST,   /* writes land in order, so only a transfer's last needs the flag */
    WF_DELIVERY_READ_BEHIND, /* the flag promises too little: a flush reads behind the writes */
};

/* What the processes of a job must have in common before the fabric lets them talk. */
enum wf_credential {
    WF_CREDENTIAL_NONE,
    WF_CREDENTIAL_AUTH_KEY, /* a job key, as 16 bytes in the endpoint's attributes */
    WF_CREDENTIAL_VARIABLE, /* a job key, as hex digits in the environment when the domain opens */
    WF_CREDENTIAL_LAUNCHER, /* the launcher grants it and the provider finds it unaided */
};

struct wf_quirks {
    const char *name; /* of the core provider; null in the row for all others */
    enum wf_delivery delivery;
    bool nic_rma;     /* the NIC serves reads and writes, not the target's CPU */
    bool nic_atomics; /* the NIC executes atomics, not the target's CPU */
    bool no_wait_fd;  /* a completion queue's descriptor is absent, or silent when work arrives */
    bool trywait_never_rearms; /* fi_trywait leaves that descriptor readable for good */
    bool fixed_pollfds;        /* its FI_WAIT_POLLFD list never changes, and saves an epoll layer */
    bool unsafe_close;         /* closing an endpoint uses freed memory if a message is arriving */
    bool one_local_range;      /* RMA takes one, whatever iov_limit says */
    bool on_request;           /* used only if FI_PROVIDER asks */
    bool kernel_ip;            /* its NICs are the kernel's network interfaces */
    enum wf_credential credential;
    const char *credential_variable; /* where the provider itself looks */
    const char *unfit_fabric;        /* the start of the name of fabrics to pass over */
    const char *advice;              /* the usual reason why a domain does not open */
    const char *source;
};

/* The row for a provider's name, such as "verbs;ofi_rxm". Never null. Better rows lie first. */
const struct wf_quirks *wf_quirks_find(const char *provider);

struct wf_provider {
    struct fi_info *info; /* ready for fi_fabric, wf_provider_open_domain and fi_endpoint */
    const struct wf_quirks *quirks;
    char reason[256]; /* why this NIC */
    char dialect[96]; /* readable; two processes can talk only if theirs are equal */
};

/*
 * Picks a reliable endpoint with FI_MSG and FI_RMA, for manual progress. It
 * has FI_ATOMIC only if Weft may use that. `host_rank` is the caller's guess of this process's
 * place on its host, for when the launcher does not say. The caller owns provider->info.
 */
int wf_provider_choose(int host_rank, struct wf_provider *provider);

/* fi_domain, with the job's credentials and with care for the host MPI. Returns a Weft error. */
int wf_provider_open_domain(const struct wf_provider *provider, struct fid_fabric *fabric,
                            struct fid_domain **domain);

/* Closes the domain, unless libfabric would crash in doing so: see wf_host_monitor_is_gone. */
void wf_provider_close_domain(struct fid_domain *domain);

/*
 * All that Weft could use, best first, one entry for each provider and NIC. It includes providers
 * that only FI_PROVIDER would select. Free it with fi_freeinfo.
 */
int wf_provider_list(struct fi_info **list);

#endif
