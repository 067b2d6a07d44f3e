/* What a caller lends to an operation: buffers, regions, lists and the context. */
#include "strict.h"

#include <stdlib.h>
#include <string.h>

enum { POISON = 0xa5, RECEIVE_POISON_SIZE = 64 };

/* A word at a time, since whole transfers pass through it. */
static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t length)
{
    uint64_t word;

    for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return wf_hash(hash, bytes, length);
}

static uint64_t hash_buffers(uint64_t hash, const struct buffers *buffers)
{
    for (size_t i = 0; i < buffers->count; i++)
        hash = hash_bytes(hash, buffers->iov[i].iov_base, buffers->iov[i].iov_len);
    return hash;
}

static uint64_t hash_sources(const struct operation *operation)
{
    return hash_buffers(hash_buffers(WF_HASH_SEED, &operation->source), &operation->compare);
}

static uint64_t hash_list(const struct list *list)
{
    uint64_t hash = wf_hash(WF_HASH_SEED, list->iov, list->count * sizeof *list->iov);

    return list->desc ? wf_hash(hash, list->desc, list->count * sizeof *list->desc) : hash;
}

static bool is_poisoned(const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (((const unsigned char *)bytes)[i] != POISON)
            return false;
    return true;
}

static size_t receive_poison_size(const struct operation *receive)
{
    return (size_t)wf_min((int64_t)receive->result.length, RECEIVE_POISON_SIZE);
}

/* An `access` of 0 is for an injected list, which needs no descriptors. */
static void borrow(struct domain *domain, struct buffers *buffers, const struct list *list,
                   uint64_t access)
{
    buffers->count = list->count;
    for (size_t i = 0; i < list->count; i++) {
        buffers->iov[i] = list->iov[i];
        buffers->length += list->iov[i].iov_len;
        if (access)
            buffers->regions[i] =
                region_hold(domain, &list->iov[i], list->desc ? list->desc[i] : NULL, access);
    }
}

static bool overlap(const struct iovec *a, const struct iovec *b)
{
    return (uintptr_t)a->iov_base < (uintptr_t)b->iov_base + b->iov_len &&
           (uintptr_t)b->iov_base < (uintptr_t)a->iov_base + a->iov_len;
}

static void check_unused(const struct operation *fresh, const struct operations *others)
{
    const struct operation *other;

    TAILQ_FOREACH (other, others, link) {
        if (fresh->context_size && other->context_size && fresh->context == other->context)
            breach("a context was reused before its completion was read");
        if (fresh->verb == RECEIVE && other->verb == RECEIVE &&
            overlap(fresh->result.iov, other->result.iov))
            breach("a receive buffer was posted again before its completion was read");
    }
}

static void borrow_context(struct operation *operation)
{
    struct endpoint *endpoint = operation->endpoint;

    if (options.profile->mode & (FI_CONTEXT | FI_CONTEXT2) && !operation->silent) {
        if (!operation->context)
            breach("an operation has no context under FI_CONTEXT");
        operation->context_size = options.profile->mode & FI_CONTEXT2 ? sizeof(struct fi_context2)
                                                                      : sizeof(struct fi_context);
    }
    check_unused(operation, &endpoint->sent);
    check_unused(operation, &endpoint->receives);
    check_unused(operation, &endpoint->queue->done);
    check_unused(operation, &endpoint->queue->failed);
    if (operation->context_size)
        memset(operation->context, POISON, operation->context_size);
}

struct operation *operation_start(struct endpoint *endpoint, const struct call *call)
{
    struct operation *operation = allocate(sizeof *operation);
    const struct list *local = call->source.count ? &call->source : &call->result;
    uint64_t source_access = call->verb == SEND ? FI_SEND : FI_WRITE;

    operation->endpoint = endpoint;
    operation->verb = call->verb;
    operation->context = call->context;
    operation->silent = call->silent;
    operation->injected = call->flags & FI_INJECT;
    if (operation->injected)
        source_access = 0;
    borrow(endpoint->domain, &operation->source, &call->source, source_access);
    borrow(endpoint->domain, &operation->compare, &call->compare, source_access);
    borrow(endpoint->domain, &operation->result, &call->result,
           call->verb == RECEIVE ? FI_RECV : FI_READ);
    borrow_context(operation);
    if (!operation->injected)
        operation->source_hash = hash_sources(operation);
    if (options.profile->mode & FI_ASYNC_IOV && local->count > 1) {
        operation->kept = *local;
        operation->kept_hash = hash_list(local);
    }

    /* Until the completion is read, what a buffer that is being filled holds is undefined. */
    if (call->verb == RECEIVE)
        memset(call->result.iov->iov_base, POISON, receive_poison_size(operation));
    for (size_t i = 0; call->verb == READ && i < call->result.count; i++)
        memset(call->result.iov[i].iov_base, POISON, call->result.iov[i].iov_len);
    ++*(call->verb == RECEIVE ? &endpoint->receiving : &endpoint->in_flight);
    return operation;
}

char *operation_gather(const struct buffers *buffers, char *to)
{
    for (size_t i = 0; i < buffers->count; i++)
        to = mempcpy(to, buffers->iov[i].iov_base, buffers->iov[i].iov_len);
    return to;
}

static void scatter(const struct buffers *buffers, const char *from, size_t length)
{
    for (size_t i = 0; i < buffers->count && length; i++) {
        size_t part = length < buffers->iov[i].iov_len ? length : buffers->iov[i].iov_len;

        memcpy(buffers->iov[i].iov_base, from, part);
        from += part;
        length -= part;
    }
}

void operation_finish(struct operation *operation)
{
    if (!is_poisoned(operation->context, operation->context_size))
        breach("a context was changed before its completion was read");
    if (!operation->injected && operation->source_hash != hash_sources(operation))
        breach("a source buffer of %zu bytes was changed before its completion was read",
               operation->source.length);
    if (operation->kept.count && operation->kept_hash != hash_list(&operation->kept))
        breach("a list was changed before its completion was read, under FI_ASYNC_IOV");
    if (operation->verb == RECEIVE &&
        !is_poisoned(operation->result.iov->iov_base, receive_poison_size(operation)))
        breach("a receive buffer was changed before its completion was read");
    if (operation->answer)
        scatter(&operation->result, (char *)(operation->answer + 1), operation->answer->length);
}

static void release(struct buffers *buffers)
{
    for (size_t i = 0; i < buffers->count; i++) {
        if (buffers->regions[i])
            buffers->regions[i]->users--;
        buffers->regions[i] = NULL;
    }
}

void operation_release(struct operation *operation)
{
    release(&operation->source);
    release(&operation->compare);
    release(&operation->result);
}

void operation_free(struct operation *operation)
{
    struct endpoint *endpoint = operation->endpoint;

    --*(operation->verb == RECEIVE ? &endpoint->receiving : &endpoint->in_flight);
    operation_release(operation);
    free(operation->unsent);
    free(operation->answer);
    free(operation);
}
