/* An endpoint's parts, and the calls between their files. */
#ifndef WF_OFI_ENDPOINT_H
#define WF_OFI_ENDPOINT_H

#include "base/list.h"
#include "connect/receives.h"
#include "ofi/domain.h"
#include "ofi/ofi.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

struct wf_ofi;
struct wf_post;

/* Hands a post to libfabric, and returns its code. `more` is FI_MORE or 0. */
typedef ssize_t wf_issue_fn(struct fid_ep *fid, struct wf_post *post, uint64_t more);

/* Everything that the provider may look at until one operation completes. */
struct wf_post {
    struct fi_context2 context;
    struct wf_post *next;   /* links it while it is idle, queued, unsignaled or refused */
    struct wf_post *covers; /* the unsignaled posts that complete with this one */
    struct wf_completion *completion;
    struct wf_buffer *message; /* the buffer of a long send */
    char *scratch;             /* registered memory for small data */
    wf_issue_fn *issue;
    const char *call;
    unsigned *tally; /* null, or its connection's count of posts */
    uint64_t peer;
    fi_addr_t address;
    uint64_t flags;
    int refusal; /* an errno */
    bool busy, is_send, is_write;
    bool may_be_unsignaled; /* within a batch it needs no completion of its own */
    bool copies_out;        /* on success the scratch goes to `local` */
    size_t local_count;     /* how many entries of `local` are the caller's memory */
    struct iovec own;       /* the data, if it is in Weft's memory */
    union {
        struct fi_msg_rma rma;
        struct {
            struct fi_msg_atomic atomic;
            struct fi_ioc operand, compare, result;
            struct fi_rma_ioc elements;
        };
    };
    void *descriptors[WF_IOV_MAX];
    struct iovec local[WF_IOV_MAX];
    struct fi_rma_iov remote[WF_IOV_MAX];
};

/* Posts wait here until their libfabric endpoint is connected, or until their batch is whole. */
struct wf_tx_queue {
    struct fid_ep *fid; /* null until the endpoint accepts posts */
    struct wf_post *first, *last;
    struct wf_post *unsignaled; /* issued since the last post that will complete */
    size_t waiting;
    struct wf_list backlog; /* in the endpoint's list while it has a `fid` and posts */
};

/* The pool of posts has a fixed size, and running out of them is the back-pressure on callers. */
struct wf_posts {
    struct wf_post *all, *idle;
    struct wf_post *refused; /* refused after their callers returned; the next poll fails them */
    struct wf_list backlog;  /* the transmit queues that hold posts and can issue them */
    size_t fresh; /* those from here on were never used, so their pages cost nothing yet */
    size_t busy;
    struct wf_block scratch;
};

struct wf_receive {
    struct fi_context2 context;
    struct wf_receive *next; /* among the unposted */
    char *data;
    void *descriptor;
};

/* The receive buffers, which all peers share. */
struct wf_receives {
    struct wf_receive *all, *unposted;
    size_t posted, stride;
    struct wf_receive_demand demand;
    struct wf_block blocks[1 + WF_RECEIVE_DOUBLINGS];
    int64_t refused_for, last_refusal; /* measured while no receive is posted */
};

struct wf_completions {
    struct fid_cq *fid;
    struct fid_wait *wait_set;
    struct pollfd descriptors[WF_SLEEP_MAX];
    size_t descriptor_count;
    struct fid_eq *events; /* of connections, if there are any */
    bool had_traffic;      /* there has been traffic since the last sleep */
    int64_t last_traffic;
    int64_t last_sample, processor_time; /* the process's, at that time */
    bool resting;                        /* it used little between the last two samples */
    struct fid_cntr *served;             /* counts the RMA of peers, where the provider can */
    uint64_t served_seen;
};

/* An atomic on a word of the endpoint's own. It may be in flight until the endpoint closes. */
struct wf_trial {
    struct wf_completion completion;
    uint64_t word, fetched;
    int result;
};

/* Reads that show whether a TCP stream has survived a write from bad memory. */
struct wf_stream_checks {
    struct wf_completion completion;
    size_t pending;
    int64_t deadline;
    char byte;
};

struct wf_ofi {
    struct wf_endpoint base;
    struct wf_domain domain;
    struct wf_completions queue;
    struct wf_posts posts;
    struct wf_receives receives;
    struct wf_owned_buffer *buffers;
    struct fid_ep *fid; /* takes the receives, and all posts too unless there are connections */
    struct wf_tx_queue tx;
    struct fid_av *peers;
    struct wf_connected *connections;
    size_t inject_size;
    bool atomics_by_value; /* the provider takes the pointer to an operand for its value */
    struct wf_trial trial;
    struct wf_stream_checks stream_checks;
    struct wf_ofi *next_spare;
    bool has_peers, broken, closing;
};

static inline struct wf_ofi *wf_ofi_of(const struct wf_endpoint *endpoint)
{
    return WF_CONTAINER(endpoint, struct wf_ofi, base);
}

static inline void wf_close_fid(struct fid_ep **fid)
{
    if (*fid)
        fi_close(&(*fid)->fid);
    *fid = NULL;
}

/* failure.c */

/* Turns a refusal to post into Weft's result. `post` may be null. */
int wf_refusal(struct wf_ofi *ofi, const struct wf_post *post, const char *call, ssize_t result);

/* Reads one error from the completion queue and reports it. Returns how many it read. */
int wf_read_failure(struct wf_ofi *ofi);

/* Completes a post with an errno. */
void wf_post_fail(struct wf_ofi *ofi, struct wf_post *post, int code, const char *report);

/* These tell the owner, once, that the endpoint has failed for good. */
void wf_break(struct wf_ofi *ofi, const char *call, ssize_t result);
void wf_break_because(struct wf_ofi *ofi, const char *cause);

/* Ends the connections of a broken endpoint, so that no peer goes on waiting for it. */
void wf_disconnect(struct wf_ofi *ofi);

/* stream.c */

/* Starts to watch for bad memory. Returns false if another library has taken libfabric's log. */
bool wf_streams_watch(void);

/* Finds out whether the connection has survived a post that failed with EFAULT. */
void wf_stream_check(struct wf_ofi *ofi, const struct wf_post *post);

/* Breaks the endpoint if a stream is lost. Call it after a fault, and while checks are pending. */
void wf_streams_poll(struct wf_ofi *ofi);

/* queue.c */
int wf_queue_open(struct wf_ofi *ofi);
int wf_queue_open_events(struct wf_ofi *ofi);

/* Drops wait descriptors that are always ready. Call it once the endpoint is enabled. */
void wf_queue_try_descriptors(struct wf_ofi *ofi);
void wf_queue_close(struct wf_completions *queue);
int wf_queue_poll(struct wf_endpoint *endpoint);
int wf_queue_prepare_sleep(struct wf_endpoint *endpoint, struct wf_sleep *sleep);

/* post.c */
int wf_posts_open(struct wf_ofi *ofi);
void wf_posts_cancel(struct wf_ofi *ofi);

/* Returns null while all posts are in use. */
struct wf_post *wf_post_take(struct wf_ofi *ofi, struct wf_completion *completion);
void wf_post_return(struct wf_ofi *ofi, struct wf_post *post);

/* Returns the post with that context, or null: providers also report operations of their own. */
struct wf_post *wf_post_find(const struct wf_ofi *ofi, void *context);

void wf_post_finish(struct wf_ofi *ofi, struct wf_post *post, int error, const char *cause);

/* tx_queue.c */
enum wf_post_mode {
    WF_POST_NOW,      /* it is never queued, so a refusal reaches the caller */
    WF_POST_OR_QUEUE, /* it may wait for a connection or behind other posts */
    WF_POST_BATCHED,  /* it may also wait for the next post or poll */
};

/* Issues or queues a filled post. On failure the post goes back to the pool. */
int wf_post_start(struct wf_ofi *ofi, struct wf_post *post, uint64_t peer, enum wf_post_mode mode);
void wf_tx_queue_init(struct wf_tx_queue *tx);

/* Puts the queue into the backlog if it has posts to issue, and otherwise takes it out. */
void wf_tx_queue_schedule(struct wf_ofi *ofi, struct wf_tx_queue *tx);
void wf_tx_queue_fail(struct wf_ofi *ofi, struct wf_tx_queue *tx, int code);

/* Issues queued posts and fails the refused ones. Returns how many it failed. */
int wf_tx_queues_poll(struct wf_ofi *ofi);

/* addresses.c, for connectionless endpoints */
int wf_addresses_open(struct wf_ofi *ofi, int job_size);
int wf_addresses_name(struct wf_endpoint *endpoint, char name[WF_ADDRESS_MAX]);
int wf_addresses_insert(struct wf_endpoint *endpoint, const char (*names)[WF_ADDRESS_MAX],
                        size_t count, uint64_t *peers);
bool wf_addresses_remove(struct wf_endpoint *endpoint, uint64_t peer);

/* messages.c */
void wf_receives_plan(struct wf_ofi *ofi, bool connects, int job_size);
int wf_receives_open(struct wf_ofi *ofi);

/* From a poll, since it lets go of the owner's lock. */
void wf_receives_double(struct wf_ofi *ofi);

/* Posts the receives that the provider does not hold. Returns whether it holds them all. */
bool wf_receives_post(struct wf_ofi *ofi);

/* Does nothing if `context` is not a receive's. A failed receive has length 0. */
void wf_receive_finish(struct wf_ofi *ofi, void *context, size_t length);

int wf_message_send(struct wf_endpoint *endpoint, uint64_t peer, struct wf_buffer *buffer,
                    size_t length, struct wf_completion *on_failure);
int wf_message_send_short(struct wf_endpoint *endpoint, uint64_t peer, const void *message,
                          size_t length, struct wf_completion *on_failure);

/* beacon.c. Null if a stopped process of this provider can show nothing. */
const struct wf_beacon_ops *wf_beacons_for(const struct wf_provider *provider);

/* rma.c */
int wf_rma_post(struct wf_endpoint *endpoint, struct wf_transfer *transfer);

/* atomic_trial.c */

/* Finds out on a word of its own whether, and how, a NIC with word_atomics executes them. */
int wf_atomics_try(struct wf_ofi *ofi);

/* atomic.c */
size_t wf_atomic_count(struct wf_endpoint *endpoint, enum weft_basic basic, enum weft_op op,
                       bool swap);
int wf_atomic_post(struct wf_endpoint *endpoint, const struct wf_atomic *atomic);

#endif
