/* The old calls on top of the transport's table. */
#include "ofi/ofi.h"

#include "base/error.h"
#include "base/log.h"
#include "base/pool.h"
#include "mem/region.h"

typedef void wf_receive_fn(const void *message, size_t length);
#define wf_completion old_completion
#define wf_transfer old_transfer
#define wf_atomic old_atomic
#include "ofi/legacy.h"
#undef wf_completion
#undef wf_transfer
#undef wf_atomic

#include <string.h>

struct wrapper {
    struct wf_completion completion;
    struct old_completion *old;
    struct wrapper *next;
    size_t key_count, copy_bytes;
    void *copy_to;
    char result[WF_SHORT_MAX];
    struct wf_key keys[WF_IOV_MAX];
};

const struct wf_fabric *wf_fabric;
static struct wf_endpoint *endpoint;
static wf_receive_fn *deliver;
static struct wf_buffer *idle;
static size_t buffer_count, most_buffers;
static struct wf_pool wrappers = {.object_size = sizeof(struct wrapper)};
static struct wrapper *senders;

static void receive(struct wf_receiver *receiver, const void *message, size_t length)
{
    (void)receiver;
    deliver(message, length);
}

void wf_ofi_buffer_return(struct wf_buffer *buffer)
{
    buffer->next = idle;
    idle = buffer;
}

static void release(struct wf_receiver *receiver, struct wf_buffer *buffer)
{
    (void)receiver;
    wf_ofi_buffer_return(buffer);
}

static void fail(struct wf_receiver *receiver, bool fatal, const char *cause)
{
    (void)receiver;
    wf_log(fatal ? WF_LOG_WARN : WF_LOG_INFO, "%s", cause);
}

static int grow(void)
{
    struct wf_buffer *buffer;
    int error = endpoint->ops->new_buffer(endpoint, &buffer);

    if (error)
        return error;
    buffer_count++;
    wf_ofi_buffer_return(buffer);
    return WEFT_OK;
}

struct wf_buffer *wf_ofi_buffer_take(void)
{
    struct wf_buffer *buffer;

    if (!idle && buffer_count < most_buffers && grow())
        most_buffers = buffer_count;
    if ((buffer = idle))
        idle = buffer->next;
    return buffer;
}

int wf_legacy_open(int host_rank, wf_receive_fn *receive_fn)
{
    static struct wf_receiver receiver = {receive, release, fail};
    static struct wf_fabric fabric;
    const struct wf_traits *traits;
    int error;

    if (wf_fabric)
        return WEFT_OK;
    deliver = receive_fn;
    if ((error = wf_ofi_open(&(struct wf_ofi_request){host_rank, 0}, &receiver, &endpoint)))
        return error;
    traits = &endpoint->traits;
    fabric = (struct wf_fabric){
        .local_entries = traits->local_entries,
        .remote_entries = traits->remote_entries,
        .transfer_max = traits->transfer_max,
        .chunk_max = traits->chunk_max,
        .registers_local = traits->registers_local,
        .has_atomics = traits->has_atomics,
        .queues_freely = traits->queues_freely,
        .reads_follow_writes = traits->order & WF_READS_FOLLOW,
        .delivery = traits->needs_flush_read ? WF_DELIVERY_READ_BEHIND : WF_DELIVERY_FLAG_EACH,
        .costs = traits->costs,
    };
    memcpy(fabric.provider, traits->provider, sizeof fabric.provider);
    memcpy(fabric.nic, traits->nic, sizeof fabric.nic);
    memcpy(fabric.version, traits->version, sizeof fabric.version);
    memcpy(fabric.dialect, traits->dialect, sizeof fabric.dialect);
    wf_fabric = &fabric;
    most_buffers = traits->buffers;
    while (!error && buffer_count < 2)
        error = grow();
    if (error)
        wf_ofi_close();
    return error;
}

void wf_ofi_close(void)
{
    if (!wf_fabric)
        return;
    endpoint->ops->close(endpoint);
    wf_pool_drain(&wrappers);
    while (senders) {
        struct wrapper *next = senders->next;

        free(senders);
        senders = next;
    }
    wf_fabric = NULL;
    idle = NULL;
    buffer_count = 0;
}

int wf_ofi_address(char address[WF_ADDRESS_MAX])
{
    return endpoint->ops->name(endpoint, address);
}

int wf_ofi_add_peer(const char address[WF_ADDRESS_MAX], uint64_t *peer)
{
    return endpoint->ops->insert(endpoint, (const char(*)[WF_ADDRESS_MAX])address, 1, peer);
}

int wf_ofi_poll(void)
{
    return endpoint->ops->poll(endpoint);
}

bool wf_ofi_busy(void)
{
    return endpoint->ops->in_flight(endpoint);
}

int wf_ofi_prepare_sleep(struct pollfd descriptors[WF_SLEEP_MAX], size_t *count)
{
    struct wf_sleep sleep;
    int result = endpoint->ops->prepare_sleep(endpoint, &sleep);

    memcpy(descriptors, sleep.descriptors, sizeof sleep.descriptors);
    *count = sleep.longest < 0 ? sleep.count : 0;
    return result;
}

int wf_ofi_expose(void *base, size_t size, struct wf_exposure *exposure)
{
    struct wf_key key;
    int error = endpoint->ops->pin(endpoint, &(struct wf_region){.base = base, .size = size},
                                   WF_ACCESS_REMOTE, &key);

    if (!error)
        *exposure = (struct wf_exposure){key.registration, key.address, key.remote};
    return error;
}

void wf_ofi_withdraw(struct wf_exposure *exposure)
{
    if (exposure->registration)
        endpoint->ops->unpin(endpoint, &(struct wf_key){.registration = exposure->registration});
    exposure->registration = NULL;
}

static void send_failed(struct wf_completion *completion, int error, const char *cause)
{
    struct old_completion *old = ((struct wrapper *)completion)->old;

    (void)error;
    old->done(old, cause);
}

static struct wf_completion *sender(struct old_completion *old)
{
    struct wrapper *wrapper = senders;

    while (wrapper && wrapper->old != old)
        wrapper = wrapper->next;
    if (!wrapper && (wrapper = malloc(sizeof *wrapper))) {
        *wrapper = (struct wrapper){.completion.done = send_failed, .old = old, .next = senders};
        senders = wrapper;
    }
    return (struct wf_completion *)wrapper;
}

int wf_ofi_send(uint64_t peer, struct wf_buffer *buffer, size_t length,
                struct old_completion *on_failure)
{
    return endpoint->ops->send(endpoint, peer, buffer, length, sender(on_failure));
}

int wf_ofi_send_short(uint64_t peer, const void *message, size_t length,
                      struct old_completion *on_failure)
{
    return endpoint->ops->send_short(endpoint, peer, message, length, sender(on_failure));
}

static void unwrap(struct wrapper *wrapper)
{
    while (wrapper->key_count)
        endpoint->ops->unpin(endpoint, &wrapper->keys[--wrapper->key_count]);
    wf_pool_put(&wrappers, wrapper);
}

static void post_done(struct wf_completion *completion, int error, const char *cause)
{
    struct wrapper *wrapper = (struct wrapper *)completion;
    struct old_completion *old = wrapper->old;

    if (wrapper->copy_to && !error && !old->abandoned)
        memcpy(wrapper->copy_to, wrapper->result, wrapper->copy_bytes);
    unwrap(wrapper);
    old->done(old, cause);
}

static struct wrapper *wrap(struct old_completion *old)
{
    struct wrapper *wrapper = wf_pool_get(&wrappers);

    if (wrapper) {
        wrapper->completion = (struct wf_completion){.done = post_done};
        wrapper->old = old;
        wrapper->key_count = 0;
        wrapper->copy_to = NULL;
    }
    return wrapper;
}

static int pin_pieces(struct wrapper *wrapper, const struct old_transfer *old, void **descriptors)
{
    const struct iovec *list = old->local;

    for (size_t first = 0, next; first < old->local_count; first = next) {
        uintptr_t low = (uintptr_t)list[first].iov_base, high = low + list[first].iov_len;
        struct wf_key *key = &wrapper->keys[wrapper->key_count];

        for (next = first + 1;
             next < old->local_count && (uintptr_t)list[next].iov_base - high < 4096; next++)
            high = (uintptr_t)list[next].iov_base + list[next].iov_len;
        if (endpoint->ops->pin(
                endpoint, &(struct wf_region){.base = list[first].iov_base, .size = high - low},
                old->read ? WF_ACCESS_RESULT : WF_ACCESS_SOURCE, key))
            return WF_UNREGISTERED;
        wrapper->key_count++;
        for (size_t i = first; i < next; i++)
            descriptors[i] = key->descriptor;
    }
    return WEFT_OK;
}

int wf_ofi_transfer(struct old_transfer *old)
{
    struct wrapper *wrapper = wrap(old->completion);
    void *descriptors[WF_IOV_MAX];
    struct iovec small;
    struct wf_transfer transfer = {.peer = old->peer,
                                   .key = old->key,
                                   .local = old->local,
                                   .remote = old->remote,
                                   .local_count = old->local_count,
                                   .remote_count = old->remote_count,
                                   .descriptors = old->buffer ? descriptors : NULL,
                                   .completion = (struct wf_completion *)wrapper,
                                   .read = old->read,
                                   .last = old->last};
    int result;

    if (!wrapper)
        return wf_fail_memory("a post");
    for (size_t i = 0; old->buffer && i < old->local_count; i++)
        descriptors[i] = old->buffer->descriptor;
    if (!old->buffer && old->read && old->local_count == 1 && old->local->iov_len <= WF_SHORT_MAX) {
        wrapper->copy_to = old->local->iov_base;
        wrapper->copy_bytes = old->local->iov_len;
        small = (struct iovec){wrapper->result, wrapper->copy_bytes};
        transfer.local = &small;
    }
    result = endpoint->ops->transfer(endpoint, &transfer);
    if (result == WF_UNREGISTERED && wf_fabric->registers_local &&
        !pin_pieces(wrapper, old, descriptors)) {
        transfer.descriptors = descriptors;
        result = endpoint->ops->transfer(endpoint, &transfer);
    }
    if (result)
        unwrap(wrapper);
    old->copied = transfer.copied;
    return result;
}

size_t wf_ofi_atomic_count(enum weft_basic basic, enum weft_op op, bool swap)
{
    return endpoint->ops->atomic_count(endpoint, basic, op, swap);
}

int wf_ofi_atomic(const struct old_atomic *old)
{
    struct wrapper *wrapper = wrap(old->completion);
    int result;

    if (!wrapper)
        return wf_fail_memory("a post");
    wrapper->copy_to = old->result;
    wrapper->copy_bytes = old->bytes;
    result = endpoint->ops->atomic(
        endpoint, &(struct wf_atomic){old->peer, old->key, old->address, old->basic, old->op,
                                      old->count, old->bytes, old->operand, old->compare,
                                      wrapper->result, &wrapper->completion});
    if (result)
        unwrap(wrapper);
    return result;
}
