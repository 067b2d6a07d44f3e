/* An endpoint's life: open, bind, enable, cancel, close. */
#include "strict.h"

#include <stdlib.h>
#include <string.h>

static int endpoint_bind(struct fid *fid, struct fid *to, uint64_t flags)
{
    struct endpoint *endpoint = (struct endpoint *)fid;
    struct queue *queue = (struct queue *)to;

    enter(endpoint->domain);
    if (endpoint->enabled)
        breach("fi_ep_bind after fi_enable");
    if (to->fclass == FI_CLASS_AV) {
        endpoint->av = (struct av *)to;
    } else if (to->fclass == FI_CLASS_CQ && flags == (FI_TRANSMIT | FI_RECV) && !queue->endpoint) {
        endpoint->queue = queue;
        queue->endpoint = endpoint;
    } else if (to->fclass == FI_CLASS_CNTR && flags == (FI_REMOTE_READ | FI_REMOTE_WRITE)) {
        endpoint->served = (struct counter *)to;
    } else {
        unmodelled();
    }
    leave(endpoint->domain);
    return 0;
}

static int endpoint_control(struct fid *fid, int command, void *argument)
{
    struct endpoint *endpoint = (struct endpoint *)fid;

    (void)argument;
    if (command != FI_ENABLE)
        return -FI_ENOSYS;
    enter(endpoint->domain);
    if (!endpoint->av || !endpoint->queue || endpoint->enabled)
        breach("fi_enable without an address vector and a queue, or for a second time");
    thrift_endpoint(endpoint);
    endpoint->enabled = true;
    nic_start(endpoint);
    leave(endpoint->domain);
    return 0;
}

static int endpoint_getname(fid_t fid, void *address, size_t *length)
{
    struct endpoint *endpoint = (struct endpoint *)fid;
    size_t room = *length;

    if (!endpoint->enabled)
        breach("fi_getname before fi_enable");
    *length = sizeof endpoint->name;
    if (room < *length)
        return -FI_ETOOSMALL;
    memcpy(address, &endpoint->name, *length);
    return 0;
}

/* Only a receive that no message has matched can be taken back. */
static ssize_t endpoint_cancel(fid_t fid, void *context)
{
    struct endpoint *endpoint = (struct endpoint *)fid;
    struct operation *receive;

    enter(endpoint->domain);
    TAILQ_FOREACH (receive, &endpoint->receives, link)
        if (receive->context == context)
            break;
    if (receive) {
        TAILQ_REMOVE(&endpoint->receives, receive, link);
        queue_complete(receive, FI_ECANCELED);
        nic_schedule(endpoint);
    }
    leave(endpoint->domain);
    return 0;
}

static int endpoint_getopt(fid_t fid, int level, int name, void *value, size_t *length)
{
    (void)fid, (void)level, (void)name, (void)value, (void)length;
    return -FI_ENOPROTOOPT;
}

static void discard(struct operations *operations)
{
    struct operation *next;

    for (struct operation *operation = TAILQ_FIRST(operations); operation; operation = next) {
        next = TAILQ_NEXT(operation, link);
        operation_free(operation);
    }
    TAILQ_INIT(operations);
}

static int endpoint_close(struct fid *fid)
{
    struct endpoint *endpoint = (struct endpoint *)fid;
    struct domain *domain = endpoint->domain;

    enter(domain);
    regions_check_closed(domain, endpoint);
    if (endpoint->enabled)
        nic_stop(endpoint);
    target_discard(endpoint);
    discard(&endpoint->sent);
    discard(&endpoint->receives);
    if (endpoint->queue) {
        discard(&endpoint->queue->done);
        discard(&endpoint->queue->failed);
        endpoint->queue->endpoint = NULL;
    }
    domain->children--;
    leave(domain);
    real.freeinfo(endpoint->info);
    free(endpoint);
    return 0;
}

int endpoint_open(struct fid_domain *fid, struct fi_info *info, struct fid_ep **out, void *context)
{
    static struct fi_ops base = {.size = sizeof base,
                                 .close = endpoint_close,
                                 .bind = endpoint_bind,
                                 .control = endpoint_control};
    static struct fi_ops_ep ops = {.size = sizeof ops,
                                   .cancel = endpoint_cancel,
                                   .getopt = endpoint_getopt,
                                   UNMODELLED(fi_ops_ep, setopt)};
    static struct fi_ops_cm cm = {.size = sizeof cm, .getname = endpoint_getname};

    /* cxi runs out of domains, and the others of contexts. */
    if (options.profile->credential != CREDENTIAL_CXI && fault_strikes(&options.opening))
        return -FI_ENOMEM;

    struct endpoint *endpoint = allocate(sizeof *endpoint);
    endpoint->fid = (struct fid_ep){.fid = {FI_CLASS_EP, context, &base},
                                    .ops = &ops,
                                    .cm = &cm,
                                    .msg = &message_ops,
                                    .rma = &rma_ops,
                                    .atomic = &atomic_ops};
    endpoint->domain = (struct domain *)fid;
    endpoint->info = info_keep(info);
    endpoint->name.job = credentials_of_endpoint(info, endpoint->domain->job);
    TAILQ_INIT(&endpoint->sent);
    TAILQ_INIT(&endpoint->receives);
    TAILQ_INIT(&endpoint->arrivals);
    TAILQ_INIT(&endpoint->unexpected);
    enter(endpoint->domain);
    endpoint->domain->children++;
    leave(endpoint->domain);
    *out = &endpoint->fid;
    return 0;
}
