#include "nic.h"

#include "../strict/layer/profile.h"
#include "ofi/atomic.h"
#include "ofi/ofi.h"

#include <string.h>

void __wrap_wf_fabric_version(char *text, size_t room);

/* tests/strict runs on top of this provider, so it has no profile there. */
static const struct profile tcp = {
    .name = "tcp",
    .provider = "tcp",
    .domain = "eth0",
    .iov_limit = 4,
    .max_msg_size = SIZE_MAX,
    .order = FI_ORDER_RAW | FI_ORDER_WAW | FI_ORDER_SAW,
    .raw_size = SIZE_MAX,
    .waw_size = SIZE_MAX,
};

/* The real one would load libfabric. */
void __wrap_wf_fabric_version(char *text, size_t room)
{
    snprintf(text, room, "simulated");
}

/* What the provider would grant to Weft's requests. */
static void describe_traits(struct nic *nic, const char *provider)
{
    const struct profile *profile = nic->profile;
    struct fi_tx_attr transmit = {.msg_order = profile->order_only_if_asked ? 0 : profile->order,
                                  .size = 128,
                                  .iov_limit =
                                      nic->quirks->one_local_range ? 1 : profile->iov_limit,
                                  .rma_iov_limit = profile == &tcp ? tcp.iov_limit : 1};
    struct fi_ep_attr endpoint = {.type = nic->reports_ends ? FI_EP_MSG : FI_EP_RDM,
                                  .max_msg_size = profile->max_msg_size,
                                  .max_order_raw_size = profile->raw_size,
                                  .max_order_waw_size = profile->waw_size};
    struct fi_domain_attr domain = {.name = (char *)profile->domain,
                                    .mr_mode = profile->mr_needed | profile->mr_if_offered};
    struct fi_fabric_attr fabric = {.name = nic->name, .prov_name = (char *)provider};
    struct fi_info info = {.caps = nic->quirks->nic_atomics ? FI_ATOMIC : 0,
                           .tx_attr = &transmit,
                           .ep_attr = &endpoint,
                           .domain_attr = &domain,
                           .fabric_attr = &fabric};

    if (nic->quirks->caches_unless_local)
        domain.mr_mode &= ~FI_MR_LOCAL;
    wf_fabric_describe(&(struct wf_provider){.info = &info, .quirks = nic->quirks}, &nic->traits);
}

/* "verbs" is the same NIC as "rxm", but through the connected endpoints that Weft prefers. */
void nic_describe(int kind, struct nic *nic)
{
    const char *name = NIC_NAMES, *provider;

    while (kind--)
        name = strchr(name, '|') + 1;
    *nic = (struct nic){.connections = INT64_MAX};
    memcpy(nic->name, name, strcspn(name, "|"));
    nic->reports_ends = strcmp(nic->name, "verbs") == 0;
    nic->profile = strcmp(nic->name, "tcp") == 0
                       ? &tcp
                       : profile_find(strcmp(nic->name, "rxm") == 0 ? "verbs" : nic->name);
    provider = nic->reports_ends ? "verbs" : nic->profile->provider;
    nic->quirks = wf_quirks_find(provider);
    describe_traits(nic, provider);

    /* mlx5's queue pairs, and the RDMA connection manager's and TCP's limits in Linux. */
    if (nic->profile->habits & HABIT_RXM) {
        nic->connects = true;
        nic->connections = 1 << 18;
        nic->backlog = 1024;
        nic->redial = 4300 * WF_MILLISECOND;
        nic->receives = 64;
    } else if (nic->profile == &tcp) {
        nic->connects = true;
        nic->backlog = 4096;
        nic->redial = WF_SECOND;
    }
}

size_t nic_atomic_count(const struct nic *nic, enum weft_basic basic, enum weft_op op, bool swap)
{
    struct wf_atomic_name name;

    return nic->traits.has_atomics && wf_atomic_name(nic->quirks, basic, op, swap, &name) &&
           (nic->quirks->word_atomics || nic->profile->atomic_types(name.op) >> name.type & 1);
}
