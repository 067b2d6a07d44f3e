/* The fixed set of transmit contexts. Running out of them is the back-pressure on posting. */
#include "ofi/endpoint.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { POSTS_MAX = 512 };

static struct {
    struct wf_post *all, *idle;
    size_t count;
    size_t fresh; /* those from here on were never used, so their pages cost nothing yet */
    size_t busy;
    struct wf_block scratch;
} posts;

size_t wf_posts_max(void)
{
    size_t depth = wf_endpoint.provider.info->tx_attr->size;

    return depth && depth < POSTS_MAX ? depth : POSTS_MAX;
}

int wf_posts_open(void)
{
    posts.count = wf_posts_max();
    posts.all = malloc(posts.count * sizeof *posts.all);
    if (!posts.all)
        return wf_fail_memory("the transmit queue");
    return wf_block_open(posts.count * WF_SHORT_MAX, &posts.scratch);
}

static void unregister(struct wf_post *post)
{
    while (post->registration_count)
        fi_close(&post->registrations[--post->registration_count]->fid);
}

void wf_posts_unregister(void)
{
    for (size_t i = 0; i < posts.fresh; i++)
        unregister(&posts.all[i]);
    wf_block_unregister(&posts.scratch);
}

void wf_posts_close(void)
{
    /* The owners of posts that a dead peer never answered still have memory to free. */
    for (size_t i = 0; i < posts.fresh; i++)
        if (posts.all[i].completion && !posts.all[i].is_send)
            posts.all[i].completion->done(posts.all[i].completion, "the endpoint closed");
    wf_block_close(&posts.scratch);
    free(posts.all);
    memset(&posts, 0, sizeof posts);
}

void *wf_scratch_descriptor(void)
{
    return posts.scratch.descriptor;
}

bool wf_ofi_busy(void)
{
    return posts.busy;
}

bool wf_post_is(const void *context)
{
    return (uintptr_t)context - (uintptr_t)posts.all < posts.fresh * sizeof *posts.all &&
           ((const struct wf_post *)context)->completion;
}

struct wf_post *wf_post_take(struct wf_completion *completion)
{
    struct wf_post *post = posts.idle;

    if (post) {
        posts.idle = post->next;
    } else if (posts.fresh < posts.count) {
        post = &posts.all[posts.fresh];
        post->scratch = posts.scratch.data + posts.fresh++ * WF_SHORT_MAX;
        post->registration_count = 0;
    } else {
        return NULL;
    }
    post->completion = completion;
    post->is_send = false;
    post->message = NULL;
    post->copy_to = NULL;
    posts.busy++;
    return post;
}

void wf_post_return(struct wf_post *post)
{
    unregister(post);
    post->completion = NULL;
    post->next = posts.idle;
    posts.idle = post;
    posts.busy--;
}

int wf_post_result(struct wf_post *post, const char *call, ssize_t result)
{
    if (!result)
        return WEFT_OK;
    wf_post_return(post);
    return wf_ofi_result(call, result);
}

void wf_post_finish(struct wf_post *post, const char *failure)
{
    struct wf_completion *completion = post->completion;
    struct wf_buffer *message = post->message;
    bool is_send = post->is_send;

    if (post->copy_to && !failure && !completion->abandoned)
        memcpy(post->copy_to, post->scratch, post->copy_bytes);
    wf_post_return(post);
    if (message)
        wf_ofi_buffer_return(message);
    if (!is_send || failure)
        completion->done(completion, failure);
}
