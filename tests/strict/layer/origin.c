/* Posting: the profile's limits, -FI_EAGAIN, and the request's way to the target and back. */
#include "strict.h"

#include <inttypes.h>
#include <stdlib.h>

#define MODELLED_FLAGS                                                                             \
    (FI_COMPLETION | FI_MORE | FI_INJECT | FI_INJECT_COMPLETE | FI_TRANSMIT_COMPLETE |             \
     FI_DELIVERY_COMPLETE)

static size_t check_list(const struct list *list, size_t limit)
{
    size_t length = 0;

    if (list->count > limit)
        breach("a local list of %zu entries, where the limit is %zu", list->count, limit);
    for (size_t i = 0; i < list->count; i++) {
        if (list->iov[i].iov_len == 0)
            breach("a transfer or list entry of zero bytes");
        length += list->iov[i].iov_len;
    }
    return length;
}

static void check_atomic(const struct endpoint *endpoint, const struct call *call, size_t length)
{
    size_t size = atomic_size(call->datatype), most;

    if (atomic_limit(endpoint->info, call->verb, call->datatype, call->op, &most) != 0)
        breach("an unsupported atomic: datatype %d, operation %d", call->datatype, call->op);
    if (length / size > most)
        breach("an atomic on %zu elements, where the limit is %zu", length / size, most);
    if ((call->verb != ATOMIC && call->result.iov->iov_len != length) ||
        (call->verb == COMPARE && call->compare.iov->iov_len != length))
        breach("an atomic's buffers differ in length");
    if (options.profile->aligned_results && call->verb != ATOMIC &&
        (uintptr_t)call->result.iov->iov_base % size)
        breach("a NIC atomic with a misaligned result");
    if (options.profile->fetch_needs_flag && call->verb != ATOMIC && call->op != FI_ATOMIC_READ &&
        !(call->flags & FI_DELIVERY_COMPLETE))
        breach("a fetching atomic without FI_DELIVERY_COMPLETE may stay in the NIC's cache");
}

/* Returns the transfer's length. */
static size_t check(const struct endpoint *endpoint, const struct call *call)
{
    bool rma = call->verb != SEND && call->verb != RECEIVE;
    size_t limit = rma && options.profile->rma_local_iov_limit
                       ? options.profile->rma_local_iov_limit
                       : options.iov_limit;
    size_t length = check_list(call->source.count ? &call->source : &call->result, limit);

    if (!endpoint->enabled)
        breach("a transfer before fi_enable");
    if (call->flags & ~MODELLED_FLAGS)
        breach("flags that the strict provider does not model: %#" PRIx64, call->flags);
    if (length == 0)
        breach("a transfer of zero bytes");
    if (call->verb == RECEIVE)
        return length;
    if (length > options.max_msg_size)
        breach("a transfer of %zu bytes is over max_msg_size", length);
    if (call->flags & FI_INJECT && (length > options.profile->inject_size || call->verb == READ))
        breach("an injected transfer of %zu bytes is a read, or over inject_size", length);
    if (call->peer >= endpoint->av->count)
        breach("the address %" PRIu64 " is not in the address vector", call->peer);
    if (endpoint->av->names[call->peer].job != endpoint->name.job)
        breach("the peer has another job key or VNI");
    if (rma && call->remote_count != 1)
        breach("a remote list of %zu entries, where the limit is 1", call->remote_count);
    if (rma && call->remote->len != length)
        breach("%zu local bytes against %zu remote ones", length, call->remote->len);
    if (rma && options.profile->rma_needs_op_flags &&
        !(endpoint->info->tx_attr->op_flags & (FI_COMPLETION | FI_DELIVERY_COMPLETE)))
        breach("RMA would never complete: the endpoint's op_flags lack FI_COMPLETION");
    thrift_call(endpoint, call, length);
    if (call->verb >= ATOMIC)
        check_atomic(endpoint, call, length);
    return length;
}

static bool must_retry(struct endpoint *endpoint, const struct call *call)
{
    if (call->verb == RECEIVE)
        return endpoint->receiving >= RX_DEPTH || (endpoint->next_id > 0 && one_in(64));
    /* The first transfers mostly fail, as while a connection is made. */
    if (endpoint->in_flight >= TX_DEPTH || one_in(16) || (endpoint->next_id == 0 && !one_in(8)))
        endpoint->stalled = true;
    return endpoint->stalled;
}

static bool pinning_fails(const struct call *call, size_t length)
{
    const struct list *local = call->verb == READ ? &call->result : &call->source;

    if (!options.profile->pins_when_posting || (call->verb != READ && call->verb != WRITE) ||
        length <= options.profile->inject_size || (local->desc && *local->desc))
        return false;
    for (size_t i = 0; i < local->count; i++)
        if (!can_pin(local->iov[i].iov_base, local->iov[i].iov_len,
                     call->verb == READ ? FI_READ : FI_WRITE))
            return true;
    return fault_strikes(&options.registration);
}

static bool completes_early(const struct call *call)
{
    bool asked = call->flags & FI_DELIVERY_COMPLETE;

    if (call->verb == WRITE || call->verb == SEND)
        return !asked || options.profile->delivery_flag_ignored;
    return call->verb == ATOMIC && !asked;
}

/* The mistakes that a library could make, made on its behalf, to show that tests notice them. */
static void sabotage(struct call *call, uint64_t *order)
{
    if (options.sabotage == SABOTAGE_FLUSH && call->verb == WRITE)
        call->flags &= ~FI_DELIVERY_COMPLETE;
    if (options.sabotage == SABOTAGE_FLUSH && call->verb == READ)
        *order = 0;
    if (options.sabotage == SABOTAGE_DESCRIPTOR && (call->verb == WRITE || call->verb == READ))
        call->source.desc = call->result.desc = NULL;
}

static void transmit(struct operation *operation, const struct call *call, size_t length,
                     uint64_t order)
{
    struct endpoint *endpoint = operation->endpoint;
    size_t payload = operation->source.length + operation->compare.length;
    struct header *request = allocate(sizeof *request + payload);

    request->id = operation->id = endpoint->next_id++;
    request->length = length;
    request->order = order;
    request->verb = (uint8_t)call->verb;
    request->datatype = (uint8_t)call->datatype;
    request->op = (uint8_t)call->op;
    request->early = completes_early(call);
    if (call->remote) {
        request->address = call->remote->addr;
        request->key = call->remote->key;
    }
    operation_gather(&operation->compare,
                     operation_gather(&operation->source, (char *)(request + 1)));
    operation->peer = wire_peer(endpoint->wire, &endpoint->av->names[call->peer].wire);
    TAILQ_INSERT_TAIL(&endpoint->sent, operation, link);
    operation->unsent = request;
}

/* Sending may fail operations, so the search starts anew each time. */
static void ring_doorbell(struct endpoint *endpoint)
{
    for (struct operation *operation = TAILQ_FIRST(&endpoint->sent); operation;) {
        struct header *request = operation->unsent;

        if (!request) {
            operation = TAILQ_NEXT(operation, link);
            continue;
        }
        operation->unsent = NULL;
        wire_send(endpoint->wire, operation->peer, request,
                  operation->source.length + operation->compare.length);
        operation = TAILQ_FIRST(&endpoint->sent);
    }
}

ssize_t origin_post(struct endpoint *endpoint, struct call *call)
{
    uint64_t order = (endpoint->info->tx_attr->msg_order & options.profile->order) |
                     options.profile->order_unpromised;
    size_t length = check(endpoint, call);

    if (must_retry(endpoint, call))
        return -FI_EAGAIN;
    if (pinning_fails(call, length))
        return -FI_ENOMEM;
    sabotage(call, &order);

    struct operation *operation = operation_start(endpoint, call);
    if (call->verb == RECEIVE) {
        TAILQ_INSERT_TAIL(&endpoint->receives, operation, link);
        target_match(endpoint);
    } else if (fault_strikes(&options.operation)) {
        queue_complete(operation, FI_EIO);
    } else {
        transmit(operation, call, length, order);
    }
    if (call->verb != RECEIVE && !(call->flags & FI_MORE))
        ring_doorbell(endpoint);
    nic_schedule(endpoint);
    return 0;
}

void origin_answered(struct endpoint *endpoint, struct header *reply)
{
    struct operation *operation;

    TAILQ_FOREACH (operation, &endpoint->sent, link)
        if (operation->id == reply->id)
            break;
    if (!operation) { /* it has failed meanwhile */
        free(reply);
        return;
    }
    TAILQ_REMOVE(&endpoint->sent, operation, link);
    operation->answer = reply;
    queue_complete(operation, 0);
}

void origin_lost(struct endpoint *endpoint, const struct peer *peer)
{
    struct operation *next;

    for (struct operation *operation = TAILQ_FIRST(&endpoint->sent); operation; operation = next) {
        next = TAILQ_NEXT(operation, link);
        if (operation->peer == peer) {
            TAILQ_REMOVE(&endpoint->sent, operation, link);
            queue_complete(operation, FI_ECONNRESET);
        }
    }
}
