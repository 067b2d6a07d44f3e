/* Turns each of libfabric's data transfer calls into a struct call. */
#include "strict.h"

#define ONE(buffer, length) (&(struct iovec){(void *)(buffer), (length)})

static uint64_t default_flags(struct fid_ep *ep)
{
    return ((struct endpoint *)ep)->info->tx_attr->op_flags;
}

static ssize_t post(struct fid_ep *ep, struct call *call)
{
    struct endpoint *endpoint = (struct endpoint *)ep;

    enter(endpoint->domain);
    ssize_t result = origin_post(endpoint, call);
    leave(endpoint->domain);
    return result;
}

static ssize_t message_recv(struct fid_ep *ep, void *buffer, size_t length, void *desc,
                            fi_addr_t peer, void *context)
{
    (void)peer;
    return post(ep, &(struct call){.verb = RECEIVE,
                                   .result = {ONE(buffer, length), &desc, 1},
                                   .context = context});
}

static ssize_t message_sendmsg(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
    return post(ep, &(struct call){.verb = SEND,
                                   .source = {msg->msg_iov, msg->desc, msg->iov_count},
                                   .peer = msg->addr,
                                   .context = msg->context,
                                   .flags = flags});
}

static ssize_t message_sendv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
                             fi_addr_t peer, void *context)
{
    return message_sendmsg(ep, &(struct fi_msg){iov, desc, count, peer, context, 0},
                           default_flags(ep));
}

static ssize_t message_send(struct fid_ep *ep, const void *buffer, size_t length, void *desc,
                            fi_addr_t peer, void *context)
{
    return message_sendv(ep, ONE(buffer, length), &desc, 1, peer, context);
}

static ssize_t message_inject(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t peer)
{
    return post(ep, &(struct call){.verb = SEND,
                                   .source = {ONE(buffer, length), NULL, 1},
                                   .peer = peer,
                                   .flags = FI_INJECT,
                                   .silent = true});
}

struct fi_ops_msg message_ops = {
    .size = sizeof message_ops,
    .recv = message_recv,
    .send = message_send,
    .sendv = message_sendv,
    .sendmsg = message_sendmsg,
    .inject = message_inject,
    UNMODELLED(fi_ops_msg, recvv),
    UNMODELLED(fi_ops_msg, recvmsg),
    UNMODELLED(fi_ops_msg, senddata),
    UNMODELLED(fi_ops_msg, injectdata),
};

static ssize_t rma_msg(struct fid_ep *ep, enum verb verb, const struct fi_msg_rma *msg,
                       uint64_t flags)
{
    struct call call = {.verb = verb,
                        .peer = msg->addr,
                        .remote = msg->rma_iov,
                        .remote_count = msg->rma_iov_count,
                        .context = msg->context,
                        .flags = flags};

    *(verb == WRITE ? &call.source : &call.result) =
        (struct list){msg->msg_iov, msg->desc, msg->iov_count};
    return post(ep, &call);
}

static ssize_t rma_vector(struct fid_ep *ep, enum verb verb, struct list local, fi_addr_t peer,
                          uint64_t address, uint64_t key, void *context)
{
    struct fi_rma_iov remote = {address, 0, key};

    for (size_t i = 0; i < local.count; i++)
        remote.len += local.iov[i].iov_len;
    return rma_msg(
        ep, verb,
        &(struct fi_msg_rma){local.iov, local.desc, local.count, peer, &remote, 1, context, 0},
        default_flags(ep));
}

#define RMA_CALLS(name, verb, buffer_type)                                                         \
    static ssize_t rma_##name##msg(struct fid_ep *ep, const struct fi_msg_rma *msg,                \
                                   uint64_t flags)                                                 \
    {                                                                                              \
        return rma_msg(ep, verb, msg, flags);                                                      \
    }                                                                                              \
    static ssize_t rma_##name##v(struct fid_ep *ep, const struct iovec *iov, void **desc,          \
                                 size_t count, fi_addr_t peer, uint64_t address, uint64_t key,     \
                                 void *context)                                                    \
    {                                                                                              \
        return rma_vector(ep, verb, (struct list){iov, desc, count}, peer, address, key, context); \
    }                                                                                              \
    static ssize_t rma_##name(struct fid_ep *ep, buffer_type buffer, size_t length, void *desc,    \
                              fi_addr_t peer, uint64_t address, uint64_t key, void *context)       \
    {                                                                                              \
        return rma_##name##v(ep, ONE(buffer, length), &desc, 1, peer, address, key, context);      \
    }

RMA_CALLS(read, READ, void *)
RMA_CALLS(write, WRITE, const void *)

struct fi_ops_rma rma_ops = {
    .size = sizeof rma_ops,
    .read = rma_read,
    .readv = rma_readv,
    .readmsg = rma_readmsg,
    .write = rma_write,
    .writev = rma_writev,
    .writemsg = rma_writemsg,
    UNMODELLED(fi_ops_rma, inject),
    UNMODELLED(fi_ops_rma, writedata),
    UNMODELLED(fi_ops_rma, injectdata),
};

/* No NIC takes lists for atomics, so the profiles that would allow them do not either. */
static struct list elements(const struct fi_ioc *ioc, void **desc, size_t count, size_t size,
                            struct iovec *room)
{
    if (count != 1)
        breach("an atomic with a list of %zu entries", count);
    *room = (struct iovec){ioc->addr, ioc->count * size};
    return (struct list){room, desc, 1};
}

static ssize_t atomic_msg(struct fid_ep *ep, const struct fi_msg_atomic *msg, struct call call)
{
    size_t size = atomic_size(msg->datatype);
    struct fi_rma_iov remote = {msg->rma_iov->addr, msg->rma_iov->count * size, msg->rma_iov->key};
    struct iovec source;

    if (msg->op != FI_ATOMIC_READ)
        call.source = elements(msg->msg_iov, msg->desc, msg->iov_count, size, &source);
    call.peer = msg->addr;
    call.remote = &remote;
    call.remote_count = msg->rma_iov_count;
    call.datatype = msg->datatype;
    call.op = msg->op;
    call.context = msg->context;
    return post(ep, &call);
}

static ssize_t atomic_writemsg(struct fid_ep *ep, const struct fi_msg_atomic *msg, uint64_t flags)
{
    return atomic_msg(ep, msg, (struct call){.verb = ATOMIC, .flags = flags});
}

static ssize_t atomic_fetchmsg(struct fid_ep *ep, const struct fi_msg_atomic *msg,
                               struct fi_ioc *result, void **result_desc, size_t result_count,
                               uint64_t flags)
{
    struct iovec room;
    struct list list =
        elements(result, result_desc, result_count, atomic_size(msg->datatype), &room);

    return atomic_msg(ep, msg, (struct call){.verb = FETCH, .result = list, .flags = flags});
}

static ssize_t atomic_comparemsg(struct fid_ep *ep, const struct fi_msg_atomic *msg,
                                 const struct fi_ioc *compare, void **compare_desc,
                                 size_t compare_count, struct fi_ioc *result, void **result_desc,
                                 size_t result_count, uint64_t flags)
{
    size_t size = atomic_size(msg->datatype);
    struct iovec room[2];
    struct call call = {.verb = COMPARE, .flags = flags};

    call.compare = elements(compare, compare_desc, compare_count, size, &room[0]);
    call.result = elements(result, result_desc, result_count, size, &room[1]);
    return atomic_msg(ep, msg, call);
}

#define VALID_CALL(name, verb)                                                                     \
    static int name(struct fid_ep *ep, enum fi_datatype datatype, enum fi_op op, size_t *count)    \
    {                                                                                              \
        return atomic_limit(((struct endpoint *)ep)->info, verb, datatype, op, count);             \
    }

VALID_CALL(atomic_writevalid, ATOMIC)
VALID_CALL(atomic_fetchvalid, FETCH)
VALID_CALL(atomic_comparevalid, COMPARE)

struct fi_ops_atomic atomic_ops = {
    .size = sizeof atomic_ops,
    .writemsg = atomic_writemsg,
    .readwritemsg = atomic_fetchmsg,
    .compwritemsg = atomic_comparemsg,
    .writevalid = atomic_writevalid,
    .readwritevalid = atomic_fetchvalid,
    .compwritevalid = atomic_comparevalid,
    UNMODELLED(fi_ops_atomic, write),
    UNMODELLED(fi_ops_atomic, writev),
    UNMODELLED(fi_ops_atomic, inject),
    UNMODELLED(fi_ops_atomic, readwrite),
    UNMODELLED(fi_ops_atomic, readwritev),
    UNMODELLED(fi_ops_atomic, compwrite),
    UNMODELLED(fi_ops_atomic, compwritev),
};
