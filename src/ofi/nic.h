/* Which of several equally good NICs a rank takes. */
#ifndef WF_OFI_NIC_H
#define WF_OFI_NIC_H

#include <hwloc.h>
#include <stdbool.h>
#include <stddef.h>

struct fi_info;
struct sockaddr;

struct wf_nic_choice {
    size_t index;   /* in the list given */
    size_t nearest; /* how many were equally near */
};

/*
 * The NIC nearest to `binding`; equally near ones are dealt out by `host_rank`. A pure function.
 * With a null topology all are equally near. `count` is at least 1.
 */
struct wf_nic_choice wf_nic_nearest(hwloc_topology_t topology, hwloc_const_cpuset_t binding,
                                    struct fi_info *const *nics, size_t count, int host_rank);

/* The same for this machine and the calling thread. One NIC costs no look at the machine. */
struct wf_nic_choice wf_nic_choose(struct fi_info *const *nics, size_t count, int host_rank);

/* Copies out the rank's turn in a list with commas or spaces. False if the list has no name. */
bool wf_nic_deal(const char *list, int host_rank, char *name, size_t room);

/*
 * Whether a list, which may be null, names the NIC, or its IP address or a subnet with that in it.
 * A port's number after a name, as in mlx5_0:1, is ignored. `address` may be null.
 */
bool wf_nic_is_listed(const char *list, const char *nic, const struct sockaddr *address);

/* This process's place on its host according to the launcher, or else `guess`. */
int wf_host_rank(int guess);

/* How many processes the launcher started, in all and on this host, or -1 if it does not say. */
int wf_job_size(void);
int wf_host_size(void);

#endif
