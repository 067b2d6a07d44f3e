/* Reads and writes: descriptors for the local list, completion flags, and the call that fits. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/util.h"

#include <string.h>

/* Pieces with less than this between them cannot have an unmapped page between them. */
enum { SMALLEST_PAGE = 4096 };

/* Registers the pieces themselves, never the holes of a sparse buffer. */
static int register_pieces(struct wf_post *post, const struct wf_transfer *transfer)
{
    const struct iovec *list = transfer->local;

    for (size_t first = 0, next; first < transfer->local_count; first = next) {
        uintptr_t low = (uintptr_t)list[first].iov_base, high = low + list[first].iov_len;
        struct fid_mr **mr = &post->registrations[post->registration_count];

        for (next = first + 1;
             next < transfer->local_count && (uintptr_t)list[next].iov_base - high < SMALLEST_PAGE;
             next++)
            high = (uintptr_t)list[next].iov_base + list[next].iov_len;
        if (wf_register(list[first].iov_base, high - low, transfer->read ? FI_READ : FI_WRITE, mr))
            return WF_UNREGISTERED;
        post->registration_count++;
        for (size_t i = first; i < next; i++)
            post->descriptors[i] = fi_mr_desc(*mr);
    }
    return WEFT_OK;
}

static bool fits_scratch(const struct wf_transfer *transfer)
{
    return transfer->local_count == 1 && transfer->local->iov_len <= WF_SHORT_MAX;
}

static void use_scratch(struct wf_post *post, struct wf_transfer *transfer)
{
    if (transfer->read) {
        post->copy_to = transfer->local->iov_base;
        post->copy_bytes = transfer->local->iov_len;
    } else {
        memcpy(post->scratch, transfer->local->iov_base, transfer->local->iov_len);
        transfer->copied = true;
    }
    post->local->iov_base = post->scratch;
    post->descriptors[0] = wf_scratch_descriptor();
}

static int describe_local(struct wf_post *post, struct wf_transfer *transfer)
{
    void *descriptor = transfer->buffer ? wf_buffer_descriptor(transfer->buffer) : NULL;

    for (size_t i = 0; i < transfer->local_count; i++) {
        post->local[i] = transfer->local[i];
        post->descriptors[i] = descriptor;
    }
    transfer->copied = false;
    if (transfer->buffer)
        return WEFT_OK;
    if (fits_scratch(transfer)) {
        use_scratch(post, transfer);
        return WEFT_OK;
    }
    return wf_fabric->registers_local ? register_pieces(post, transfer) : WEFT_OK;
}

static uint64_t write_flags(const struct wf_transfer *transfer)
{
    uint64_t flags = 0;

    if (wf_fabric->delivery == WF_DELIVERY_FLAG_EACH ||
        (wf_fabric->delivery == WF_DELIVERY_FLAG_LAST && transfer->last))
        flags |= FI_DELIVERY_COMPLETE;
    /* The data then rides in the command, which saves the NIC a trip to memory. */
    if (transfer->copied &&
        transfer->local->iov_len <= wf_endpoint.provider.info->tx_attr->inject_size)
        flags |= FI_INJECT;
    return flags;
}

static ssize_t issue(struct wf_post *post, const struct wf_transfer *transfer)
{
    struct fid_ep *endpoint = wf_endpoint.endpoint;
    uint64_t flags = transfer->read ? 0 : write_flags(transfer);
    uint64_t address = (uintptr_t)transfer->remote->iov_base;
    struct fi_msg_rma message;

    if (transfer->remote_count == 1 && transfer->read)
        return fi_readv(endpoint, post->local, post->descriptors, transfer->local_count,
                        transfer->peer, address, transfer->key, &post->context);
    if (transfer->remote_count == 1 && !flags)
        return fi_writev(endpoint, post->local, post->descriptors, transfer->local_count,
                         transfer->peer, address, transfer->key, &post->context);

    for (size_t i = 0; i < transfer->remote_count; i++)
        post->remote[i] = (struct fi_rma_iov){(uintptr_t)transfer->remote[i].iov_base,
                                              transfer->remote[i].iov_len, transfer->key};
    message = (struct fi_msg_rma){.msg_iov = post->local,
                                  .desc = post->descriptors,
                                  .iov_count = transfer->local_count,
                                  .addr = transfer->peer,
                                  .rma_iov = post->remote,
                                  .rma_iov_count = transfer->remote_count,
                                  .context = &post->context};
    return transfer->read ? fi_readmsg(endpoint, &message, FI_COMPLETION)
                          : fi_writemsg(endpoint, &message, FI_COMPLETION | flags);
}

int wf_ofi_transfer(struct wf_transfer *transfer)
{
    struct wf_post *post = wf_post_take(transfer->completion);
    int result;

    if (!post)
        return WF_AGAIN;
    if (describe_local(post, transfer)) {
        wf_post_return(post);
        return WF_UNREGISTERED;
    }
    result = wf_post_result(post, transfer->read ? "an RMA read" : "an RMA write",
                            issue(post, transfer));
    /* cxi and gni pin a buffer as it is posted. A refusal for any other cause will recur. */
    return result < 0 && !transfer->buffer && !fits_scratch(transfer) ? WF_UNREGISTERED : result;
}
