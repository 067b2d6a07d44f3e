/* An endpoint's parts, and the calls between their files. */
#ifndef WF_OFI_ENDPOINT_H
#define WF_OFI_ENDPOINT_H

#include "base/util.h"
#include "ofi/domain.h"
#include "ofi/ofi.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

enum { WF_RECEIVES = 16 };

/* Everything that the provider may look at until one operation completes. */
struct wf_post {
    struct fi_context2 context;
    struct wf_post *next;
    struct wf_completion *completion;
    struct wf_buffer *message; /* a long send's */
    char *scratch;             /* registered, for small data */
    bool busy, is_send;
    bool copies_out;    /* on success the scratch goes to `local` */
    size_t local_count; /* of the entries in `local` that are the caller's memory */
    struct iovec local[WF_IOV_MAX], in_scratch;
    void *descriptors[WF_IOV_MAX];
    struct fi_rma_iov remote[WF_IOV_MAX];
    struct fi_ioc operand, compare, result;
    struct fi_rma_ioc elements;
};

/* A fixed set. Running out of them is the back-pressure on posting. */
struct wf_posts {
    struct wf_post *all, *idle;
    size_t fresh; /* those from here on were never used, so their pages cost nothing yet */
    size_t busy;
    struct wf_block scratch;
};

/* The receive buffers, which all peers share. */
struct wf_receives {
    struct fi_context2 contexts[WF_RECEIVES];
    struct wf_block block;
    size_t stride;
    uint32_t unposted;                 /* a bit for each */
    int64_t refused_for, last_refusal; /* while the provider holds none */
};

struct wf_queue {
    struct fid_cq *fid;
    struct fid_wait *wait_set;
    struct pollfd descriptors[WF_SLEEP_MAX];
    size_t descriptor_count;
    int64_t nap; /* the next sleep's length, where no descriptor would end it */
};

struct wf_ofi {
    struct wf_endpoint base;
    struct wf_domain domain;
    struct wf_queue queue;
    struct wf_posts posts;
    struct wf_receives receives;
    struct wf_owned_buffer *buffers;
    struct fid_ep *fid;
    struct fid_av *peers;
    size_t inject_size;
    bool has_peers, broken, closing;
};

static inline struct wf_ofi *wf_ofi_of(const struct wf_endpoint *endpoint)
{
    return WF_CONTAINER(endpoint, struct wf_ofi, base);
}

/* failure.c */

/* Turns a refusal to post into Weft's result. `post` may be null. */
int wf_refusal(struct wf_ofi *ofi, const struct wf_post *post, const char *call, ssize_t result);

/* Takes one failure from the completion queue to whom it concerns. Returns how many. */
int wf_read_failure(struct wf_ofi *ofi);

/* Tells the owner, once, that the endpoint is of no more use. */
void wf_break(struct wf_ofi *ofi, const char *call, ssize_t result);

/* queue.c */
int wf_queue_open(struct wf_ofi *ofi);
void wf_queue_close(struct wf_queue *queue);
int wf_queue_poll(struct wf_endpoint *endpoint);
int wf_queue_prepare_sleep(struct wf_endpoint *endpoint, struct wf_sleep *sleep);

/* post.c */
int wf_posts_open(struct wf_ofi *ofi);
void wf_posts_cancel(struct wf_ofi *ofi);

/* Null while the transmit queue is full. */
struct wf_post *wf_post_take(struct wf_ofi *ofi, struct wf_completion *completion);
void wf_post_return(struct wf_ofi *ofi, struct wf_post *post);

/* The post that a completion's context is, or null. Providers may report their own operations. */
struct wf_post *wf_post_find(const struct wf_ofi *ofi, void *context);

/* Gives the post back unless libfabric took it. */
int wf_post_result(struct wf_ofi *ofi, struct wf_post *post, const char *call, ssize_t result);
void wf_post_finish(struct wf_ofi *ofi, struct wf_post *post, int error, const char *cause);

/* messages.c */
int wf_receives_open(struct wf_ofi *ofi);

/* Posts the receives that the provider does not hold. Returns whether it holds them all. */
bool wf_receives_post(struct wf_ofi *ofi);

/* Does nothing if `context` is not a receive's. A failed receive has length 0. */
void wf_receive_finish(struct wf_ofi *ofi, void *context, size_t length);

int wf_message_send(struct wf_endpoint *endpoint, uint64_t peer, struct wf_buffer *buffer,
                    size_t length, struct wf_completion *on_failure);
int wf_message_send_short(struct wf_endpoint *endpoint, uint64_t peer, const void *message,
                          size_t length, struct wf_completion *on_failure);

/* rma.c */
int wf_rma_post(struct wf_endpoint *endpoint, struct wf_transfer *transfer);

/* atomic.c */
size_t wf_atomic_count(struct wf_endpoint *endpoint, enum weft_basic basic, enum weft_op op,
                       bool swap);
int wf_atomic_post(struct wf_endpoint *endpoint, const struct wf_atomic *atomic);

#endif
