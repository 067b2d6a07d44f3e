/* Sends, and the receive buffers that all peers share. No order is promised. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/log.h"
#include "ofi/connections.h"

#include <stdlib.h>
#include <string.h>

/* A provider that holds no receive at all may return -FI_EAGAIN for this long. */
#define REFUSAL_LIMIT (10 * WF_SECOND)

/* Returns libfabric's code. */
static ssize_t post_receives(struct wf_ofi *ofi)
{
    struct wf_receives *receives = &ofi->receives;
    ssize_t result = 0;

    wf_domain_enter(&ofi->domain);
    while (receives->unposted && !result) {
        struct wf_receive *receive = receives->unposted;

        result = fi_recv(ofi->fid, receive->data, receives->stride, receive->descriptor,
                         FI_ADDR_UNSPEC, &receive->context);
        if (!result) {
            receives->unposted = receive->next;
            receives->posted++;
        }
    }
    wf_domain_leave(&ofi->domain);
    return result;
}

/* A connectionless provider keeps what finds no receive. On a connection, its sender must retry. */
void wf_receives_plan(struct wf_ofi *ofi, bool connects, int job_size)
{
    const size_t chunk = (size_t)ofi->base.traits.chunk_max;
    const size_t count = !connects ? 16 : job_size <= 16 ? 32 : 64;

    ofi->receives.stride = chunk + WF_MESSAGE_OVERHEAD;
    ofi->receives.demand =
        wf_receive_demand(count, job_size, chunk, connects ? wf_settings()->buffer_memory : 0);
}

/* Makes the receives from `first` on of the block. */
static void add_receives(struct wf_receives *receives, const struct wf_block *block, size_t first)
{
    for (size_t i = block->size / receives->stride; i--;) {
        receives->all[first + i] = (struct wf_receive){.next = receives->unposted,
                                                       .data = block->data + i * receives->stride,
                                                       .descriptor = block->descriptor};
        receives->unposted = &receives->all[first + i];
    }
}

struct growth {
    struct wf_ofi *ofi;
    struct wf_block *block;
    int error;
};

static void open_block(void *context)
{
    struct growth *growth = context;
    const struct wf_receives *receives = &growth->ofi->receives;

    growth->error = wf_block_open(&growth->ofi->domain, receives->demand.count * receives->stride,
                                  growth->block);
}

void wf_receives_double(struct wf_ofi *ofi)
{
    struct wf_receives *receives = &ofi->receives;
    struct wf_receive_demand *demand = &receives->demand;
    struct growth growth = {ofi, receives->blocks, WEFT_OK};

    while (growth.block->size)
        growth.block++;
    ofi->base.receiver->run_unlocked(ofi->base.receiver, open_block, &growth);
    if (growth.error) {
        wf_info("%zu receives must do, since %s", demand->count, weft_last_error());
        demand->most = demand->count;
        return;
    }
    add_receives(receives, growth.block, demand->count);
    demand->count *= 2;
}

int wf_receives_open(struct wf_ofi *ofi)
{
    struct wf_receives *receives = &ofi->receives;
    ssize_t result;
    int error;

    if (!(receives->all = malloc(receives->demand.most * sizeof *receives->all)))
        return wf_fail_memory("the receive queue");
    error =
        wf_block_open(&ofi->domain, receives->demand.count * receives->stride, receives->blocks);
    if (error)
        return error;
    add_receives(receives, receives->blocks, 0);
    result = post_receives(ofi);
    if (result == -FI_EAGAIN && receives->posted)
        return WEFT_OK;
    return wf_domain_check(&ofi->domain, "fi_recv", result);
}

/* Time in which this process was stopped, or not polling, does not count. */
static bool refused_for_good(struct wf_receives *receives)
{
    const int64_t now = wf_now();

    receives->refused_for += wf_min(now - receives->last_refusal, REFUSAL_LIMIT / 1000);
    receives->last_refusal = now;
    return receives->refused_for > REFUSAL_LIMIT;
}

bool wf_receives_post(struct wf_ofi *ofi)
{
    struct wf_receives *receives = &ofi->receives;
    ssize_t result = receives->unposted && !ofi->broken ? post_receives(ofi) : 0;

    if (receives->posted)
        receives->refused_for = 0;
    else if (result == -FI_EAGAIN && refused_for_good(receives))
        result = -FI_ETIMEDOUT;
    if (result && result != -FI_EAGAIN)
        wf_break(ofi, "fi_recv", result);
    return !receives->unposted;
}

void wf_receive_finish(struct wf_ofi *ofi, void *context, size_t length)
{
    struct wf_receives *receives = &ofi->receives;
    struct wf_receiver *receiver = ofi->base.receiver;
    struct wf_receive *receive = context;

    if ((uintptr_t)receive - (uintptr_t)receives->all >= receives->demand.count * sizeof *receive)
        return;
    if (WF_UNLIKELY(length == sizeof(struct wf_farewell)) && ofi->connections &&
        wf_connected_hear(ofi, (const void *)receive->data))
        length = 0;
    if (length)
        receiver->receive(receiver, receive->data, length);
    receive->next = receives->unposted;
    receives->unposted = receive;
    receives->posted--;
}

static ssize_t issue(struct fid_ep *fid, struct wf_post *post, uint64_t more)
{
    (void)more;
    return fi_send(fid, post->own.iov_base, post->own.iov_len, post->descriptors[0], post->address,
                   &post->context);
}

static int post_send(struct wf_ofi *ofi, struct wf_post *post, uint64_t peer, void *data,
                     size_t length, void *descriptor)
{
    post->is_send = true;
    post->issue = issue;
    post->call = "fi_send";
    post->own = (struct iovec){data, length};
    post->descriptors[0] = descriptor;
    /* In a queue that all peers share, a send to a stopped one would hold up the rest. */
    return wf_post_start(ofi, post, peer, ofi->connections ? WF_POST_OR_QUEUE : WF_POST_NOW);
}

int wf_message_send_short(struct wf_endpoint *endpoint, uint64_t peer, const void *message,
                          size_t length, struct wf_completion *on_failure)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    struct wf_post *post;

    /* A connection inlines short sends anyway, and must know when they have left. */
    if (length <= ofi->inject_size && !ofi->connections && !ofi->tx.first && !ofi->closing) {
        ssize_t result;

        wf_domain_enter(&ofi->domain);
        result = fi_inject(ofi->fid, message, length, peer);
        wf_domain_leave(&ofi->domain);
        return result ? wf_refusal(ofi, NULL, "fi_inject", result) : WEFT_OK;
    }
    if (!(post = wf_post_take(ofi, on_failure)))
        return WF_AGAIN;
    memcpy(post->scratch, message, length);
    return post_send(ofi, post, peer, post->scratch, length, ofi->posts.scratch.descriptor);
}

int wf_message_send(struct wf_endpoint *endpoint, uint64_t peer, struct wf_buffer *buffer,
                    size_t length, struct wf_completion *on_failure)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    struct wf_post *post;

    /* Some providers inject kilobytes, but by a copy that a registered buffer does not need. */
    if (length <= WF_SHORT_MAX) {
        int result = wf_message_send_short(endpoint, peer, buffer->data, length, on_failure);

        if (!result)
            endpoint->receiver->release(endpoint->receiver, buffer);
        return result;
    }
    if (!(post = wf_post_take(ofi, on_failure)))
        return WF_AGAIN;
    post->message = buffer;
    return post_send(ofi, post, peer, buffer->data, length, buffer->descriptor);
}
