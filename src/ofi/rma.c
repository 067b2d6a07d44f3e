/* Reads and writes: the local list, completion flags, and the call that fits. */
#include "ofi/endpoint.h"

#include "base/error.h"

#include <string.h>

static bool is_registered(const struct wf_ofi *ofi, const struct wf_transfer *transfer)
{
    if (!transfer->descriptors)
        return false;
    for (size_t i = 0; ofi->base.traits.registers_local && i < transfer->local_count; i++)
        if (!transfer->descriptors[i])
            return false;
    return true;
}

static void use_scratch(struct wf_ofi *ofi, struct wf_post *post, struct wf_transfer *transfer,
                        size_t bytes)
{
    char *to = post->scratch;

    for (size_t i = 0; !transfer->read && i < transfer->local_count; i++)
        to = mempcpy(to, transfer->local[i].iov_base, transfer->local[i].iov_len);
    post->copies_out = transfer->read;
    post->local_count = transfer->read ? transfer->local_count : 0;
    post->in_scratch = (struct iovec){post->scratch, bytes};
    post->descriptors[0] = ofi->posts.scratch.descriptor;
    transfer->copied = !transfer->read;
}

static uint64_t write_flags(const struct wf_ofi *ofi, const struct wf_transfer *transfer,
                            size_t bytes)
{
    const enum wf_delivery delivery = ofi->domain.provider.quirks->delivery;
    uint64_t flags = 0;

    if (delivery == WF_DELIVERY_FLAG_EACH || (delivery == WF_DELIVERY_FLAG_LAST && transfer->last))
        flags |= FI_DELIVERY_COMPLETE;
    /* The data then rides in the command, which saves the NIC a trip to memory. */
    if (transfer->copied && bytes <= ofi->inject_size)
        flags |= FI_INJECT;
    return flags;
}

static ssize_t issue(struct fid_ep *fid, const struct fi_msg_rma *message, bool read,
                     uint64_t flags)
{
    const struct fi_rma_iov *remote = message->rma_iov;

    if (flags || message->rma_iov_count > 1)
        return read ? fi_readmsg(fid, message, FI_COMPLETION | flags)
                    : fi_writemsg(fid, message, FI_COMPLETION | flags);
    return read ? fi_readv(fid, message->msg_iov, message->desc, message->iov_count, message->addr,
                           remote->addr, remote->key, message->context)
                : fi_writev(fid, message->msg_iov, message->desc, message->iov_count, message->addr,
                            remote->addr, remote->key, message->context);
}

int wf_rma_post(struct wf_endpoint *endpoint, struct wf_transfer *transfer)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    const bool registered = is_registered(ofi, transfer);
    struct fi_msg_rma message;
    struct wf_post *post;
    size_t bytes = 0;
    ssize_t result;
    bool in_place;
    int error;

    for (size_t i = 0; i < transfer->local_count; i++)
        bytes += transfer->local[i].iov_len;
    in_place = registered || bytes > WF_SHORT_MAX;
    transfer->copied = false;
    if (in_place && !registered && endpoint->traits.registers_local)
        return WF_UNREGISTERED;
    if (!(post = wf_post_take(ofi, transfer->completion)))
        return WF_AGAIN;
    post->local_count = transfer->local_count;
    for (size_t i = 0; i < transfer->local_count; i++) {
        post->local[i] = transfer->local[i];
        post->descriptors[i] = registered ? transfer->descriptors[i] : NULL;
    }
    for (size_t i = 0; i < transfer->remote_count; i++)
        post->remote[i] = (struct fi_rma_iov){(uintptr_t)transfer->remote[i].iov_base,
                                              transfer->remote[i].iov_len, transfer->key};
    if (!in_place)
        use_scratch(ofi, post, transfer, bytes);
    message = (struct fi_msg_rma){.msg_iov = in_place ? post->local : &post->in_scratch,
                                  .desc = post->descriptors,
                                  .iov_count = in_place ? transfer->local_count : 1,
                                  .addr = transfer->peer,
                                  .rma_iov = post->remote,
                                  .rma_iov_count = transfer->remote_count,
                                  .context = &post->context};
    wf_domain_enter(&ofi->domain);
    result = issue(ofi->fid, &message, transfer->read,
                   transfer->read ? 0 : write_flags(ofi, transfer, bytes));
    wf_domain_leave(&ofi->domain);
    error = wf_post_result(ofi, post, transfer->read ? "an RMA read" : "an RMA write", result);
    /* cxi and gni pin a buffer as it is posted. A refusal for any other cause will recur. */
    return error == WEFT_ERR_FABRIC && in_place && !registered ? WF_UNREGISTERED : error;
}
