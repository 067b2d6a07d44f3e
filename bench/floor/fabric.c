/*
 * The wire as a connected endpoint that needs no registered memory, as those over TCP do not. It is
 * the first that libfabric offers, so choose it with FI_PROVIDER and that provider's variables.
 */
#include "steps.h"

#include <mpi.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

static struct fid_ep *endpoint;
static struct fid_cq *queue;
static int sends, receives; /* that have yet to complete */

static _Noreturn void fail(const char *call, long result)
{
    fprintf(stderr, "%s: %s\n", call, fi_strerror((int)-result));
    exit(EXIT_FAILURE);
}

static long check(long result, const char *call)
{
    if (result < 0 && result != -FI_EAGAIN)
        fail(call, result);
    return result;
}

/* Returns the description that a request comes with. */
static struct fi_info *await_event(struct fid_eq *events)
{
    struct fi_eq_cm_entry entry;

    while (CHECK(fi_eq_read(events, &(uint32_t){0}, &entry, sizeof entry, 0)) < 0)
        continue;
    return entry.info;
}

static struct fi_info *first_offer(void)
{
    struct fi_info *hints = fi_allocinfo(), *info = NULL;

    if (!hints)
        fail("fi_allocinfo", -FI_ENOMEM);
    hints->caps = FI_MSG;
    hints->ep_attr->type = FI_EP_MSG;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    CHECK(fi_getinfo(FI_VERSION(1, 15), NULL, NULL, 0, hints, &info));
    fi_freeinfo(hints);
    return info;
}

void connect_ranks(void)
{
    struct fi_info *info = first_offer();
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_pep *listener;
    struct fid_eq *events;
    char name[FI_NAME_MAX];

    CHECK(fi_fabric(info->fabric_attr, &fabric, NULL));
    CHECK(fi_eq_open(fabric, &(struct fi_eq_attr){.wait_obj = FI_WAIT_NONE}, &events, NULL));
    CHECK(fi_domain(fabric, info, &domain, NULL));
    CHECK(fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_MSG}, &queue, NULL));
    if (rank == 0) {
        CHECK(fi_passive_ep(fabric, info, &listener, NULL));
        CHECK(fi_pep_bind(listener, &events->fid, 0));
        CHECK(fi_listen(listener));
        CHECK(fi_getname(&listener->fid, name, &(size_t){sizeof name}));
    }
    MPI_Bcast(name, sizeof name, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(fi_endpoint(domain, rank ? info : await_event(events), &endpoint, NULL));
    CHECK(fi_ep_bind(endpoint, &events->fid, 0));
    CHECK(fi_ep_bind(endpoint, &queue->fid, FI_SEND | FI_RECV));
    CHECK(fi_enable(endpoint));
    CHECK(rank ? fi_connect(endpoint, name, NULL, 0) : fi_accept(endpoint, NULL, 0));
    await_event(events);
}

static void progress(void)
{
    struct fi_cq_msg_entry entries[8];
    const long count = CHECK(fi_cq_read(queue, entries, sizeof entries / sizeof *entries));

    for (long i = 0; i < count; i++)
        --*(entries[i].flags & FI_RECV ? &receives : &sends);
}

/* Waiting here would take a system call. Nobody checks the data, so the buffer need not be kept. */
void give(const void *data, size_t bytes)
{
    enum { MOST_SENDS = 2 };

    while (sends == MOST_SENDS || CHECK(fi_send(endpoint, data, bytes, NULL, 0, NULL)))
        progress();
    sends++;
}

void take(void *data, size_t bytes)
{
    while (CHECK(fi_recv(endpoint, data, bytes, NULL, 0, NULL)))
        progress();
    for (receives++; receives;)
        progress();
}

void finish_giving(void)
{
    while (sends)
        progress();
}
