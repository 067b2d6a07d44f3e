/* The one table of what fi_info does not tell. Sources are paths in libfabric 1.17 and 2.6. */
#include "ofi/provider.h"

#include <string.h>

static const struct wf_quirks table[] = {
    {
        .name = "cxi",
        .fork = WF_FORK_LIBCXI,
        .delivery = WF_DELIVERY_FLAG_EACH,
        .nic_rma = true,
        .nic_atomics = true,
        .credential = WF_CREDENTIAL_LAUNCHER,
        .credential_variable = "SLINGSHOT_VNIS",
        .batches = true,
        .own_queue_size = true,
        .advice = "cxi needs a VNI from the launcher (SLINGSHOT_VNIS), and one of the NIC's 255 "
                  "domains besides the MPI's, so run at most 127 ranks a NIC or have the service's "
                  "lnis_per_rgid raised",
        .source = "prov/cxi/src/cxip_{atomic,evtq,if,info,nic,rma,txc}.c",
    },
    {
        /* Ahead of opx, which drives the same NIC, as in libfabric's own order. */
        .name = "psm2",
        .counts_rma = true,
        .delivery = WF_DELIVERY_FLAG_EACH,
        .no_wait_fd = true,
        .credential = WF_CREDENTIAL_AUTH_KEY,
        .credential_variable = "FI_PSM2_UUID",
        .devices_variable = "PSM2_DEVICES",
        .one_local_range = true, /* only a list's last entry can go by rendezvous */
        .advice = "psm2 needs PSM2_MULTI_EP=1, and a free hardware context for each rank besides "
                  "its MPI's",
        .source = "prov/psm2/src/psmx2_{init,domain,rma,wait}.c",
    },
    {
        /*
         * A write completes on the link's acknowledgement, which may precede its placement. From
         * 1.17 to 2.6 a target handles a sender's RMA packets in order, but nothing promises that.
         */
        .name = "opx",
        .delivery = WF_DELIVERY_READ_AFTER,
        .advice = "opx needs a free hardware context for each rank besides its MPI's, or "
                  "FI_OPX_CONTEXT_SHARING=1 (libfabric 2.2)",
        .no_wait_fd = true,
        .credential = WF_CREDENTIAL_VARIABLE,
        .credential_variable = "FI_OPX_UUID",
        .source = "prov/opx/src/fi_opx_{av,domain,reliability,rma}.c",
    },
    {
        .name = "gni",
        .delivery = WF_DELIVERY_FLAG_EACH,
        .nic_rma = true,
        .nic_atomics = true,
        .no_wait_fd = true,
        .one_local_range = true,
        .advice = "the job needs credentials from the Cray launcher",
        .source = "prov/gni/src/gnix_{atomic,cq,ep,fabric}.c (1.17)",
    },
    {
        .name = "efa",
        .fork = WF_FORK_IBVERBS,
        .delivery = WF_DELIVERY_FLAG_EACH,
        .no_wait_fd = true,
        .caches_unless_local = true,
        .unfit_fabric = "efa-direct", /* a message is one packet, and is lost without a receive */
        .source = "prov/efa/src/efa_{domain,prov_info}.c, man/fi_efa.7.md",
    },
    {
        /* A write completes when the target's NIC has it, whatever the flags say. */
        .name = "verbs",
        .fork = WF_FORK_IBVERBS,
        .delivery = WF_DELIVERY_READ_BEHIND,
        .nic_rma = true,
        .nic_atomics = true,
        .word_atomics = true,
        .completes_in_order = true,
        .connects = true,
        .caches_windows = true,
        .source = "prov/verbs/src/verbs_{cm,ep,info,mr,rma}.c",
    },
    {
        .name = "verbs;ofi_rxm",
        .fork = WF_FORK_IBVERBS,
        .delivery = WF_DELIVERY_READ_BEHIND,
        .nic_rma = true,
        .caches_windows = true,
        .unsafe_close = true,
        .source = "prov/rxm/src/rxm_{atomic,conn,ep,init,rma}.c",
    },
    {
        .name = "psm3",
        .counts_rma = true,
        .delivery = WF_DELIVERY_FLAG_EACH,
        .no_wait_fd = true,
        .credential = WF_CREDENTIAL_AUTH_KEY,
        .credential_variable = "FI_PSM3_UUID",
        .one_local_range = true, /* a long list's later entries are written at the wrong offset */
        .source = "prov/psm3/src/psmx3_{init,ep,rma,wait}.c",
    },
    {
        /* The provider that 1.18 renamed to tcp. */
        .name = "net",
        .connects = true,
        .fixed_pollfds = true,
        .delivery = WF_DELIVERY_FLAG_LAST,
        .trywait_never_rearms = true,
        .kernel_ip = true,
        .source = "prov/net/src/xnet_{attr,progress,rma}.c (1.17)",
    },
    {
        .name = "tcp",
        .connects = true,
        .fixed_pollfds = true,
        .delivery = WF_DELIVERY_FLAG_LAST,
        .kernel_ip = true,
        .source = "prov/tcp/src/xnet_{attr,rma,progress}.c, prov/rxm/src/rxm_rma.c",
    },
    {
        .name = "shm",
        .delivery = WF_DELIVERY_FLAG_EACH,
        .no_wait_fd = true,
        .on_request = true,
        .source = "prov/shm/src/smr_{cq,ep,rma}.c",
    },
    {
        .name = "sockets",
        .delivery = WF_DELIVERY_FLAG_EACH,
        .no_wait_fd = true,
        .on_request = true,
        .kernel_ip = true,
        .source = "prov/sockets/src/sock_{cq,progress}.c",
    },
    {
        /* Assumes nothing that libfabric's manual does not promise. */
        .delivery = WF_DELIVERY_FLAG_EACH,
        .no_wait_fd = true,
        .on_request = true,
        .source = "man/fi_cq.3.md",
    },
};

static const struct wf_quirks *find(const char *name, size_t length)
{
    const struct wf_quirks *row = table;

    while (row->name && (strlen(row->name) != length || strncmp(row->name, name, length) != 0))
        row++;
    return row;
}

const struct wf_quirks *wf_quirks_find(const char *provider)
{
    const struct wf_quirks *row = find(provider, strlen(provider));

    /* ofi_rxd builds RMA out of datagrams, so nothing known of the provider below it holds. */
    return row->name || strstr(provider, ";ofi_rxd") ? row : find(provider, strcspn(provider, ";"));
}

int wf_quirks_place(const struct wf_quirks *quirks)
{
    return (int)(quirks - table) + 1;
}
