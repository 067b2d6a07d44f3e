#include "ofi/nic.h"

#include "base/util.h"

#include <arpa/inet.h>
#include <limits.h>
#include <rdma/fabric.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* By PCI address, or else by name: the TCP providers give no address. */
static hwloc_obj_t find_device(hwloc_topology_t topology, const struct fi_info *nic)
{
    const struct fi_bus_attr *bus = nic->nic ? nic->nic->bus_attr : NULL;
    hwloc_obj_t device = NULL;

    if (bus && bus->bus_type == FI_BUS_PCI)
        device = hwloc_get_pcidev_by_busid(topology, bus->attr.pci.domain_id, bus->attr.pci.bus_id,
                                           bus->attr.pci.device_id, bus->attr.pci.function_id);
    if (device)
        return device;
    while ((device = hwloc_get_next_osdev(topology, device)))
        if (device->name && strcmp(device->name, nic->domain_attr->name) == 0)
            break;
    return device;
}

/* The size of the smallest part of the machine that holds both the NIC and the rank. */
static int distance(hwloc_topology_t topology, hwloc_const_cpuset_t binding,
                    const struct fi_info *nic)
{
    hwloc_obj_t device, part;

    if (!topology)
        return 0;
    device = find_device(topology, nic);
    part = device ? hwloc_get_non_io_ancestor_obj(topology, device) : hwloc_get_root_obj(topology);
    while (part->parent && !hwloc_bitmap_isincluded(binding, part->cpuset))
        part = part->parent;
    return hwloc_bitmap_weight(part->cpuset);
}

/*
 * Launchers fill the groups of NICs (sockets, say) one by one or in turns. In turns, a group's
 * ranks are `groups` apart and a plain remainder could give them all one NIC. Slipping a place
 * whenever both cycles end together spreads either order evenly.
 */
static size_t turn(size_t host_rank, size_t nearest, size_t groups)
{
    size_t period = nearest;

    while (period % groups != 0)
        period += nearest;
    return (host_rank + (groups > 1 ? host_rank / period : 0)) % nearest;
}

struct wf_nic_choice wf_nic_nearest(hwloc_topology_t topology, hwloc_const_cpuset_t binding,
                                    struct fi_info *const *nics, size_t count, int host_rank)
{
    struct wf_nic_choice choice = {.nearest = 1};
    int least = distance(topology, binding, nics[0]);
    size_t skip;

    for (size_t i = 1; i < count; i++) {
        int this = distance(topology, binding, nics[i]);

        if (this < least) {
            least = this;
            choice = (struct wf_nic_choice){.index = i};
        }
        choice.nearest += this == least;
    }
    skip = turn((size_t)host_rank, choice.nearest, (size_t)wf_max(1, count / choice.nearest));
    while (skip > 0)
        skip -= distance(topology, binding, nics[++choice.index]) == least;
    return choice;
}

/* These would start GPU runtimes, look for X displays, or move the thread from core to core. */
static void skip_needless_discovery(hwloc_topology_t topology)
{
    static const char *const components[] = {"cuda",   "gl",   "levelzero", "nvml",
                                             "opencl", "rsmi", "x86"};

    for (size_t i = 0; i < WF_COUNT(components); i++)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      components[i]);
}

struct wf_nic_choice wf_nic_choose(struct fi_info *const *nics, size_t count, int host_rank)
{
    struct wf_nic_choice choice;
    hwloc_topology_t topology;
    hwloc_cpuset_t binding;
    bool known;

    if (count == 1 || hwloc_topology_init(&topology) != 0)
        return wf_nic_nearest(NULL, NULL, nics, count, host_rank);
    /* A NIC's socket must stay in the tree when a cgroup keeps the job off its cores. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    skip_needless_discovery(topology);
    binding = hwloc_bitmap_alloc();
    known = binding && hwloc_topology_load(topology) == 0 &&
            hwloc_get_cpubind(topology, binding, HWLOC_CPUBIND_THREAD) == 0;
    choice = wf_nic_nearest(known ? topology : NULL, binding, nics, count, host_rank);
    hwloc_bitmap_free(binding);
    hwloc_topology_destroy(topology);
    return choice;
}

static const char *next_name(const char *list, size_t *length)
{
    static const char separators[] = ",; \t\r\n";

    list += *length;
    list += strspn(list, separators);
    *length = strcspn(list, separators);
    return list;
}

bool wf_nic_deal(const char *list, int host_rank, char *name, size_t room)
{
    size_t length = 0;
    int count = 0;

    for (const char *at = next_name(list, &length); length; at = next_name(at, &length))
        count++;
    if (count == 0)
        return false;
    for (int i = 0; i <= host_rank % count; i++)
        list = next_name(list, &length);
    snprintf(name, room, "%.*s", (int)length, list);
    return true;
}

/* `subnet` is an address, with or without "/BITS". This cuts that part off. */
static bool is_in_subnet(const struct sockaddr *address, char *subnet)
{
    const bool four = address->sa_family == AF_INET;
    const uint8_t *own = four ? (const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr
                              : ((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr;
    const char *start = strsep(&subnet, "/");
    const long all = four ? 32 : 128, bits = subnet ? strtol(subnet, NULL, 10) : all;
    uint8_t network[16];

    if (bits < 0 || bits > all || inet_pton(address->sa_family, start, network) != 1)
        return false;
    for (long bit = 0; bit < bits; bit++)
        if ((own[bit / 8] ^ network[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

bool wf_nic_is_listed(const char *list, const char *nic, const struct sockaddr *address)
{
    size_t length = 0;

    for (list = next_name(list ? list : "", &length); length; list = next_name(list, &length)) {
        char entry[64], *rest = entry;

        snprintf(entry, sizeof entry, "%.*s", (int)length, list);
        if (address && is_in_subnet(address, entry))
            return true;
        while (rest)
            if (strcasecmp(strsep(&rest, ":"), nic) == 0)
                return true;
    }
    return false;
}

/* The first of the variables that holds a number, or -1. */
static int launcher_says(const char *const *variables, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = getenv(variables[i]);
        char *end = NULL;
        long number = text ? strtol(text, &end, 10) : -1;

        if (number >= 0 && number <= INT_MAX && end != text && !*end)
            return (int)number;
    }
    return -1;
}

int wf_host_rank(int guess)
{
    /* Slurm is last: under mpirun its variable describes the launcher's daemon. */
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                            "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID",
                                            "SLURM_LOCALID"};
    const int rank = launcher_says(variables, WF_COUNT(variables));

    return rank >= 0 ? rank : guess > 0 ? guess : 0;
}

int wf_job_size(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "FLUX_JOB_SIZE",
                                            "SLURM_STEP_NUM_TASKS"};

    return launcher_says(variables, WF_COUNT(variables));
}

int wf_host_size(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                            "PALS_LOCAL_SIZE"};

    return launcher_says(variables, WF_COUNT(variables));
}
