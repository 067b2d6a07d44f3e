/* Which libfabric provider and NIC this process uses, and what fi_info cannot say about them. */
#ifndef WF_OFI_PROVIDER_H
#define WF_OFI_PROVIDER_H

#include <stdbool.h>

struct fi_info;
struct fid_domain;
struct fid_fabric;
struct wf_fabric_request;

/* How to learn that a write is in the target's memory. */
enum wf_delivery {
    WF_DELIVERY_FLAG_EACH,   /* FI_DELIVERY_COMPLETE on every write */
    WF_DELIVERY_FLAG_LAST,   /* writes land in order, so only a transfer's last needs the flag */
    WF_DELIVERY_READ_BEHIND, /* the flag promises too little: a flush reads behind the writes */
    WF_DELIVERY_READ_AFTER,  /* a read follows completed writes, but that is not promised */
};

/* What the processes of a job must have in common before the fabric lets them talk. */
enum wf_credential {
    WF_CREDENTIAL_NONE,
    WF_CREDENTIAL_AUTH_KEY, /* a job key, as 16 bytes in the endpoint's attributes */
    WF_CREDENTIAL_VARIABLE, /* a job key, which the provider reads from the environment */
    WF_CREDENTIAL_LAUNCHER, /* the launcher grants it and the provider finds it unaided */
};

/* What keeps the NIC on the parent's pages after fork(), where the kernel does not. */
enum wf_fork_protection {
    WF_FORK_UNNEEDED, /* the provider pins nothing, or protects its pages unasked */
    WF_FORK_IBVERBS,  /* ibv_fork_init(), before the process's first registration */
    WF_FORK_LIBCXI,   /* the variable CXI_FORK_SAFE */
};

struct wf_quirks {
    const char *name; /* of a core provider or a stack; null in the row for all others */
    enum wf_delivery delivery;
    bool nic_rma;            /* the NIC serves reads and writes, not the target's CPU */
    bool nic_atomics;        /* the NIC executes atomics, not the target's CPU */
    bool word_atomics;       /* they are 64-bit add and compare-and-swap only, whatever it claims */
    bool connects;           /* Weft can use its FI_EP_MSG endpoints */
    bool counts_rma;         /* the RMA that its target serves can be counted there */
    bool batches;            /* FI_MORE saves a doorbell */
    bool completes_in_order; /* so a completion also stands for the injected writes before it */
    bool own_queue_size;     /* an explicit size would shrink the NIC's event queue */
    bool caches_unless_local; /* offering FI_MR_LOCAL switches its registration cache off */
    bool caches_windows;      /* its cache takes every registration, unless a flag says not to */
    bool no_wait_fd; /* a completion queue's descriptor is absent, or silent when work arrives */
    bool trywait_never_rearms; /* fi_trywait leaves that descriptor readable for good */
    bool fixed_pollfds;        /* its FI_WAIT_POLLFD list never changes, and saves an epoll layer */
    bool unsafe_close;         /* closing an endpoint uses freed memory if a message is arriving */
    bool one_local_range;      /* RMA takes one, or is slow with more, whatever iov_limit says */
    bool on_request;           /* used only if FI_PROVIDER asks */
    bool kernel_ip;            /* its NICs are the kernel's network interfaces */
    enum wf_fork_protection fork;
    enum wf_credential credential;
    const char *credential_variable; /* where the provider itself looks */
    const char *devices_variable;    /* if it omits "hfi", a process's endpoints share an address */
    const char *unfit_fabric;        /* the start of the name of fabrics to pass over */
    const char *advice;              /* the usual reason why it does not open */
    const char *source;
};

/* Returns the row for a provider's name, such as "verbs;ofi_rxm", or the row for all others. */
const struct wf_quirks *wf_quirks_find(const char *provider);

/* Returns the row's place in the order of preference, counted from 1. */
int wf_quirks_place(const struct wf_quirks *quirks);

struct wf_provider {
    struct fi_info *info; /* ready for fi_fabric, wf_provider_open_domain and fi_endpoint */
    const struct wf_quirks *quirks;
    bool gave_way;     /* a better offer could not be opened */
    char reason[256];  /* why this NIC */
    char protocol[96]; /* readable; two processes can talk only if theirs are equal */
};

/* Takes over provider->info, also when it fails. */
typedef int wf_provider_use_fn(const struct wf_provider *provider, void *context);

/*
 * Offers providers to `use`, best first, until it succeeds with one, and warns if that was not the
 * first. Each has FI_MSG and FI_RMA, for manual progress, and FI_ATOMIC only if Weft may use that.
 */
int wf_provider_try(const struct wf_fabric_request *request, wf_provider_use_fn *use,
                    void *context);

/* Gives the provider that would be offered first. The caller owns provider->info. */
int wf_provider_choose(int host_rank, struct wf_provider *provider);

/* Calls fi_domain, with care for fork() and for the host MPI. Returns a Weft error. */
int wf_provider_open_domain(const struct wf_provider *provider, struct fid_fabric *fabric,
                            struct fid_domain **domain);

/* Closes the domain, unless libfabric would crash in doing so: see wf_host_monitor_is_gone. */
void wf_provider_close_domain(struct fid_domain *domain);

#endif
