/* Sends, and the receive buffers that all peers share. No order is promised. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/util.h"

#include <string.h>

static struct {
    struct fi_context2 contexts[WF_RECEIVES];
    struct wf_block block;
    size_t stride;
    uint32_t unposted; /* a bit for each */
} receives;

int wf_receives_open(void)
{
    int error;

    receives.stride = (size_t)wf_fabric->chunk_max + WF_MESSAGE_OVERHEAD;
    error = wf_block_open(WF_RECEIVES * receives.stride, &receives.block);
    if (error)
        return error;
    receives.unposted = (1U << WF_RECEIVES) - 1;
    wf_receives_post();
    if (receives.unposted == (1U << WF_RECEIVES) - 1)
        return wf_fail(WEFT_ERR_FABRIC, "provider %s takes no receive buffers",
                       wf_fabric->provider);
    return WEFT_OK;
}

void wf_receives_unregister(void)
{
    wf_block_unregister(&receives.block);
}

void wf_receives_close(void)
{
    wf_block_close(&receives.block);
}

bool wf_receives_post(void)
{
    while (receives.unposted) {
        size_t index = (size_t)__builtin_ctz(receives.unposted);

        if (fi_recv(wf_endpoint.endpoint, receives.block.data + index * receives.stride,
                    receives.stride, receives.block.descriptor, FI_ADDR_UNSPEC,
                    &receives.contexts[index]))
            return false;
        receives.unposted &= receives.unposted - 1;
    }
    return true;
}

bool wf_receive_finish(void *context, size_t length)
{
    size_t index = ((uintptr_t)context - (uintptr_t)receives.contexts) / sizeof *receives.contexts;

    if (index >= WF_RECEIVES)
        return false;
    if (length)
        wf_endpoint.receive(receives.block.data + index * receives.stride, length);
    receives.unposted |= 1U << index;
    return true;
}

int wf_ofi_send_short(uint64_t peer, const void *message, size_t length,
                      struct wf_completion *on_failure)
{
    struct wf_post *post;

    if (length <= wf_endpoint.provider.info->tx_attr->inject_size)
        return wf_ofi_result("fi_inject", fi_inject(wf_endpoint.endpoint, message, length, peer));
    post = wf_post_take(on_failure);
    if (!post)
        return WF_AGAIN;
    post->is_send = true;
    memcpy(post->scratch, message, length);
    return wf_post_result(post, "fi_send",
                          fi_send(wf_endpoint.endpoint, post->scratch, length,
                                  wf_scratch_descriptor(), peer, &post->context));
}

int wf_ofi_send(uint64_t peer, struct wf_buffer *buffer, size_t length,
                struct wf_completion *on_failure)
{
    struct wf_post *post;

    /* Some providers inject kilobytes, but by a copy that a registered buffer does not need. */
    if (length <= WF_SHORT_MAX) {
        int result = wf_ofi_send_short(peer, buffer->data, length, on_failure);

        if (!result)
            wf_ofi_buffer_return(buffer);
        return result;
    }
    post = wf_post_take(on_failure);
    if (!post)
        return WF_AGAIN;
    post->is_send = true;
    post->message = buffer;
    return wf_post_result(post, "fi_send",
                          fi_send(wf_endpoint.endpoint, buffer->data, length,
                                  wf_buffer_descriptor(buffer), peer, &post->context));
}
