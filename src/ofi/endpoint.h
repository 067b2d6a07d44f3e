/* State that the files of src/ofi share. */
#ifndef WF_OFI_ENDPOINT_H
#define WF_OFI_ENDPOINT_H

#include "ofi/ofi.h"

#include <rdma/fabric.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

struct wf_endpoint {
    struct wf_provider provider;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *peers;
    struct fid_cq *queue;
    struct fid_ep *endpoint;
    wf_receive_fn *receive;
    bool has_peers;
    bool abandoned; /* it stays open, so its blocks stay mapped and registered */
};

extern struct wf_endpoint wf_endpoint;

/* Turns libfabric's result into Weft's. */
int wf_ofi_result(const char *call, ssize_t result);

/* queue.c */
int wf_queue_open(void);
void wf_queue_close(void);
void wf_queue_forget(void); /* leaves it open */

/* memory.c */
struct wf_explanation {
    char text[160];
};

/* libfabric's words for a failure, and the limit on pinned memory where that may be the cause. */
struct wf_explanation wf_ofi_explain(ssize_t result);

int wf_register(const void *base, size_t size, uint64_t access, struct fid_mr **registration);

/* Weft's own memory, registered if the provider needs that. */
struct wf_block {
    char *data;
    size_t size;
    struct fid_mr *registration;
    void *descriptor;
};

int wf_block_open(size_t size, struct wf_block *block);

/* In two steps, as registrations close before the endpoint and its memory only after it. */
void wf_block_unregister(struct wf_block *block);
void wf_block_close(struct wf_block *block);

/* buffers.c */
int wf_buffers_open(void);
void wf_buffers_each(void (*visit)(struct wf_block *block));
void wf_buffers_close(void);
void *wf_buffer_descriptor(const struct wf_buffer *buffer);

/* post.c */

/* Everything that the provider may look at until one operation completes. */
struct wf_post {
    struct fi_context2 context;
    struct wf_post *next;
    struct wf_completion *completion;
    bool is_send;
    struct wf_buffer *message; /* a long send's */
    char *scratch;             /* registered, for small data */
    void *copy_to;             /* takes copy_bytes from the scratch on success */
    size_t copy_bytes;
    size_t registration_count;
    struct fid_mr *registrations[WF_IOV_MAX];
    struct iovec local[WF_IOV_MAX];
    void *descriptors[WF_IOV_MAX];
    struct fi_rma_iov remote[WF_IOV_MAX];
    struct fi_ioc operand, compare, result;
    struct fi_rma_ioc elements;
};

int wf_posts_open(void);
void wf_posts_unregister(void);
void wf_posts_close(void); /* before the buffers, which abandoned posts give back */
size_t wf_posts_max(void);
void *wf_scratch_descriptor(void);

/* Null while the transmit queue is full. */
struct wf_post *wf_post_take(struct wf_completion *completion);
void wf_post_return(struct wf_post *post);

/* Whether a completion's context is a post. Providers may report their own operations too. */
bool wf_post_is(const void *context);

/* Gives the post back unless libfabric took it. */
int wf_post_result(struct wf_post *post, const char *call, ssize_t result);
void wf_post_finish(struct wf_post *post, const char *failure);

/* messages.c */
enum { WF_RECEIVES = 16 };

int wf_receives_open(void);
void wf_receives_unregister(void);
void wf_receives_close(void);

/* Posts the receives that the provider does not hold. Returns whether it holds them all. */
bool wf_receives_post(void);

/* Returns false if `context` is not a receive's. A failed receive has length 0. */
bool wf_receive_finish(void *context, size_t length);

#endif
