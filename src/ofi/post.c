/* The transmit contexts. */
#include "ofi/endpoint.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

int wf_posts_open(struct wf_ofi *ofi)
{
    const size_t count = ofi->base.traits.posts;

    ofi->posts.all = malloc(count * sizeof *ofi->posts.all);
    if (!ofi->posts.all)
        return wf_fail_memory("the transmit queue");
    return wf_block_open(&ofi->domain, count * WF_SHORT_MAX, &ofi->posts.scratch);
}

/* The owners of posts that a dead peer never answered still have memory to free. */
void wf_posts_cancel(struct wf_ofi *ofi)
{
    for (struct wf_post *post = ofi->posts.all; ofi->posts.busy; post++) {
        post->covers = NULL;
        if (post->busy && post->is_send)
            wf_post_return(ofi, post);
        else if (post->busy)
            wf_post_finish(ofi, post, WEFT_ERR_FABRIC, "the endpoint closed");
    }
}

struct wf_post *wf_post_find(const struct wf_ofi *ofi, void *context)
{
    struct wf_post *post = context;

    return (uintptr_t)post - (uintptr_t)ofi->posts.all < ofi->posts.fresh * sizeof *post &&
                   post->busy
               ? post
               : NULL;
}

struct wf_post *wf_post_take(struct wf_ofi *ofi, struct wf_completion *completion)
{
    struct wf_posts *posts = &ofi->posts;
    struct wf_post *post = posts->idle;

    if (WF_UNLIKELY(ofi->closing))
        return NULL;
    if (post) {
        posts->idle = post->next;
    } else if (posts->fresh < ofi->base.traits.posts) {
        post = &posts->all[posts->fresh];
        post->scratch = posts->scratch.data + posts->fresh++ * WF_SHORT_MAX;
    } else {
        return NULL;
    }
    post->completion = completion;
    post->message = NULL;
    post->covers = NULL;
    post->tally = NULL;
    post->busy = true;
    post->is_send = post->is_write = post->copies_out = post->may_be_unsignaled = false;
    post->local_count = 0;
    posts->busy++;
    return post;
}

void wf_post_return(struct wf_ofi *ofi, struct wf_post *post)
{
    if (post->tally)
        --*post->tally;
    post->busy = false;
    post->next = ofi->posts.idle;
    ofi->posts.idle = post;
    ofi->posts.busy--;
}

static void copy_out(const struct wf_post *post)
{
    const char *from = post->scratch;

    for (size_t i = 0; i < post->local_count; from += post->local[i++].iov_len)
        memcpy(post->local[i].iov_base, from, post->local[i].iov_len);
}

static void finish(struct wf_ofi *ofi, struct wf_post *post, int error, const char *cause)
{
    struct wf_completion *completion = post->completion;
    struct wf_buffer *message = post->message;
    bool is_send = post->is_send;

    if (post->copies_out && !error && !wf_is_abandoned(completion))
        copy_out(post);
    wf_post_return(ofi, post);
    if (message)
        ofi->base.receiver->release(ofi->base.receiver, message);
    if (is_send && error && !completion)
        ofi->base.receiver->fail(ofi->base.receiver, false, cause);
    else if (!is_send || error)
        completion->done(completion, error, cause);
}

void wf_post_finish(struct wf_ofi *ofi, struct wf_post *post, int error, const char *cause)
{
    for (struct wf_post *unsignaled; (unsignaled = post->covers);) {
        post->covers = unsignaled->next;
        finish(ofi, unsignaled, error, cause);
    }
    finish(ofi, post, error, cause);
}
