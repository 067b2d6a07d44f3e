/* A counter of the RMA that an endpoint has served, which leaves nothing in its queue. */
#include "strict.h"

#include <stdlib.h>

static uint64_t counter_read(struct fid_cntr *fid)
{
    struct counter *counter = (struct counter *)fid;
    uint64_t value;

    enter(counter->domain);
    value = counter->value;
    leave(counter->domain);
    return value;
}

static int counter_close(struct fid *fid)
{
    struct counter *counter = (struct counter *)fid;

    enter(counter->domain);
    counter->domain->children--;
    leave(counter->domain);
    free(counter);
    return 0;
}

int counter_open(struct fid_domain *fid, struct fi_cntr_attr *attr, struct fid_cntr **out,
                 void *context)
{
    static struct fi_ops base = {.size = sizeof base, .close = counter_close};
    static struct fi_ops_cntr ops = {.size = sizeof ops, .read = counter_read};
    struct counter *counter = allocate(sizeof *counter);

    counter->fid = (struct fid_cntr){{FI_CLASS_CNTR, context, &base}, &ops};
    counter->domain = (struct domain *)fid;
    if (!(counter->domain->info->caps & FI_RMA_EVENT) || attr->wait_obj != FI_WAIT_NONE)
        unmodelled();
    enter(counter->domain);
    counter->domain->children++;
    leave(counter->domain);
    *out = &counter->fid;
    return 0;
}
