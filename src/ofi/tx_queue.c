/* Hands posts to libfabric in the order in which they were made, at once where it can. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "ofi/connections.h"

#include <stdio.h>

/* The limit is low so that an unreachable peer holds few posts, and a batch starts soon. */
enum { MOST_WAITING = 16 };

void wf_tx_queue_init(struct wf_tx_queue *tx)
{
    *tx = (struct wf_tx_queue){0};
    wf_list_init(&tx->backlog);
}

static ssize_t issue(struct wf_ofi *ofi, struct wf_tx_queue *tx, struct wf_post *post,
                     uint64_t more)
{
    ssize_t result;

    wf_domain_enter(&ofi->domain);
    result = post->issue(tx->fid, post, more);
    wf_domain_leave(&ofi->domain);
    return result;
}

void wf_tx_queue_schedule(struct wf_ofi *ofi, struct wf_tx_queue *tx)
{
    if (!tx->first || !tx->fid)
        wf_list_remove(&tx->backlog);
    else if (wf_list_empty(&tx->backlog))
        wf_list_append(&ofi->posts.backlog, &tx->backlog);
}

/* `code` is an errno if libfabric did not take the post. */
static void take_first(struct wf_ofi *ofi, struct wf_tx_queue *tx, int code)
{
    struct wf_post *post = tx->first;

    tx->first = post->next;
    tx->waiting--;
    if (!code && post->may_be_unsignaled && tx->first) {
        post->next = tx->unsignaled;
        tx->unsignaled = post;
        return;
    }
    post->covers = tx->unsignaled;
    tx->unsignaled = NULL;
    if (code) {
        post->refusal = code;
        post->next = ofi->posts.refused;
        ofi->posts.refused = post;
    }
}

/* After -FI_EAGAIN the queue stays in the backlog, so the post that ends a batch still follows. */
static void drain(struct wf_ofi *ofi, struct wf_tx_queue *tx)
{
    const bool batch = ofi->domain.provider.quirks->batches;

    while (tx->first && tx->fid) {
        struct wf_post *post = tx->first;
        const uint64_t more = post->next && (batch || post->may_be_unsignaled) ? FI_MORE : 0;
        /* A post may have waited for its connection until its caller gave up on the peer. */
        const ssize_t result = ofi->connections && wf_is_abandoned(post->completion)
                                   ? -FI_ECANCELED
                                   : issue(ofi, tx, post, more);

        if (result == -FI_EAGAIN)
            break;
        take_first(ofi, tx, (int)-result);
    }
    wf_tx_queue_schedule(ofi, tx);
}

void wf_tx_queue_fail(struct wf_ofi *ofi, struct wf_tx_queue *tx, int code)
{
    tx->fid = NULL;
    while (tx->first)
        take_first(ofi, tx, code);
    wf_tx_queue_schedule(ofi, tx);
}

static int enqueue(struct wf_ofi *ofi, struct wf_tx_queue *tx, struct wf_post *post,
                   enum wf_post_mode mode)
{
    if (tx->waiting == MOST_WAITING)
        return WF_AGAIN;
    post->next = NULL;
    *(tx->first ? &tx->last->next : &tx->first) = post;
    tx->last = post;
    if (++tx->waiting < MOST_WAITING && mode == WF_POST_BATCHED)
        wf_tx_queue_schedule(ofi, tx);
    else
        drain(ofi, tx);
    return WEFT_OK;
}

int wf_post_start(struct wf_ofi *ofi, struct wf_post *post, uint64_t peer, enum wf_post_mode mode)
{
    struct wf_tx_queue *tx = &ofi->tx;
    ssize_t result;
    int error;

    post->peer = peer;
    error = ofi->connections ? wf_connected_queue(ofi, post, &tx) : WEFT_OK;
    post->address = ofi->connections ? FI_ADDR_UNSPEC : peer;
    if (mode == WF_POST_NOW && tx->first)
        drain(ofi, tx);
    if (!error && (tx->first || !tx->fid || mode == WF_POST_BATCHED))
        error = mode == WF_POST_NOW ? WF_AGAIN : enqueue(ofi, tx, post, mode);
    else if (!error && (result = issue(ofi, tx, post, 0)))
        error = wf_refusal(ofi, post, post->call, result);
    if (error)
        wf_post_return(ofi, post);
    return error;
}

int wf_tx_queues_poll(struct wf_ofi *ofi)
{
    int count = 0;

    WF_LIST_EACH (link, &ofi->posts.backlog)
        drain(ofi, WF_CONTAINER(link, struct wf_tx_queue, backlog));
    for (struct wf_post *post; (post = ofi->posts.refused); count++) {
        char report[WF_ERROR_TEXT];

        ofi->posts.refused = post->next;
        snprintf(report, sizeof report, "%s failed on provider %s: %s", post->call,
                 ofi->base.traits.provider, wf_explain(-post->refusal).text);
        wf_post_fail(ofi, post, post->refusal, report);
    }
    return count;
}
