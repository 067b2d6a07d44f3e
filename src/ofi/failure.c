/* Decides whom a failure blames: the caller's memory, this endpoint, or the other end. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "ofi/connections.h"

#include <errno.h>
#include <stdio.h>

#define BAD_BUFFER "the local buffer near %p is not all mapped, or is protected"

/* Providers seldom say that a buffer is bad, so after any failure its pages are looked at. */
static const struct iovec *bad_piece(const struct wf_post *post, int code)
{
    if (!post || !post->local_count)
        return NULL;
    for (size_t i = 0; i < post->local_count; i++)
        if (wf_is_unmapped(post->local[i].iov_base, post->local[i].iov_len))
            return &post->local[i];
    return code == EFAULT ? post->local : NULL;
}

static bool is_about_connection(int code)
{
    switch (code) {
    case FI_ECONNABORTED:
    case FI_ECONNREFUSED:
    case FI_ECONNRESET:
    case FI_EHOSTDOWN:
    case FI_EHOSTUNREACH:
    case FI_ENETUNREACH:
    case FI_ENOTCONN:
    case FI_EREMOTEIO:
    case FI_ESHUTDOWN:
    case FI_ETIMEDOUT:
    case EPIPE:
        return true;
    default:
        return false;
    }
}

static bool is_about_this_end(int code)
{
    switch (code) {
    case FI_EINVAL:
    case FI_EMFILE:
    case FI_EMSGSIZE:
    case FI_ENETDOWN:
    case FI_ENODEV:
    case FI_ENOMEM:
    case FI_ENOSPC:
    case FI_EOVERRUN:
        return true;
    default:
        return false;
    }
}

int wf_refusal(struct wf_ofi *ofi, const struct wf_post *post, const char *call, ssize_t result)
{
    const struct iovec *piece;

    if (result == -FI_EAGAIN)
        return WF_AGAIN;
    if ((piece = bad_piece(post, 0)))
        return wf_fail(WEFT_ERR_BUFFER, BAD_BUFFER, piece->iov_base);
    wf_domain_check(&ofi->domain, call, result);
    return is_about_connection((int)-result) ? WEFT_ERR_PEER : WEFT_ERR_FABRIC;
}

void wf_break_because(struct wf_ofi *ofi, const char *cause)
{
    if (ofi->broken)
        return;
    ofi->broken = true;
    ofi->base.receiver->fail(ofi->base.receiver, true, cause);
}

void wf_break(struct wf_ofi *ofi, const char *call, ssize_t result)
{
    char cause[WF_ERROR_TEXT];

    snprintf(cause, sizeof cause, "%s failed on provider %s, NIC %s: %s", call,
             ofi->base.traits.provider, ofi->base.traits.nic, wf_explain(result).text);
    wf_break_because(ofi, cause);
}

/* The peers of other connectionless providers would not notice that the endpoint has closed. */
void wf_disconnect(struct wf_ofi *ofi)
{
    if (ofi->closing || !(ofi->connections || ofi->domain.provider.quirks->kernel_ip))
        return;
    ofi->closing = true;
    if (ofi->connections) {
        wf_connected_end(ofi);
    } else {
        wf_domain_enter(&ofi->domain);
        wf_close_fid(&ofi->fid);
        wf_domain_leave(&ofi->domain);
    }
    wf_posts_cancel(ofi);
}

void wf_post_fail(struct wf_ofi *ofi, struct wf_post *post, int code, const char *report)
{
    const struct iovec *piece = bad_piece(post, code);
    char cause[WF_ERROR_TEXT];

    if (code == EFAULT && ofi->domain.provider.quirks->kernel_ip)
        wf_stream_check(ofi, post);
    if (!piece) {
        wf_post_finish(ofi, post, is_about_this_end(code) ? WEFT_ERR_FABRIC : WEFT_ERR_PEER,
                       report);
        return;
    }
    snprintf(cause, sizeof cause, BAD_BUFFER, piece->iov_base);
    wf_post_finish(ofi, post, WEFT_ERR_BUFFER, cause);
}

int wf_read_failure(struct wf_ofi *ofi)
{
    struct fi_cq_err_entry entry = {0};
    struct wf_post *post;
    char report[WF_ERROR_TEXT];
    ssize_t result;

    wf_domain_enter(&ofi->domain);
    result = fi_cq_readerr(ofi->queue.fid, &entry, 0);
    wf_domain_leave(&ofi->domain);
    if (result <= 0) {
        if (result && result != -FI_EAGAIN)
            wf_break(ofi, "fi_cq_readerr", result);
        return 0;
    }
    /* Some providers give the code negated. */
    entry.err = entry.err < 0 ? -entry.err : entry.err;
    snprintf(report, sizeof report, "%s reports \"%s\" (provider code %d)",
             ofi->base.traits.provider, wf_explain(-entry.err).text, entry.prov_errno);
    if ((post = wf_post_find(ofi, entry.op_context))) {
        wf_post_fail(ofi, post, entry.err, report);
    } else if (entry.err == FI_EOVERRUN) {
        wf_break(ofi, "the completion queue", -entry.err);
    } else {
        /* A receive, an injected message or an operation of the provider's own. */
        wf_receive_finish(ofi, entry.op_context, 0);
        ofi->base.receiver->fail(ofi->base.receiver, false, report);
    }
    return 1;
}
