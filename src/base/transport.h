/*
 * What a transport does, as a table that src/ofi and src/shm each fill. Nothing here waits: a call
 * that finds no room returns WF_AGAIN. The owner of an endpoint serialises the calls on it, except
 * those marked "slow", which any thread may make at any time.
 */
#ifndef WF_BASE_TRANSPORT_H
#define WF_BASE_TRANSPORT_H

#include "base/costs.h"
#include "base/local.h"

#include <poll.h>
#include <stdbool.h>
#include <sys/uio.h>
#include <weft/type.h>

enum {
    WF_MESSAGE_OVERHEAD = 256, /* room beside a chunk of data for a message's headers */
    WF_ADDRESS_MAX = 96,
    WF_IOV_MAX = 16,    /* entries in either list of one post, whatever the provider allows */
    WF_ATOMIC_MAX = 64, /* bytes in one atomic post */
    WF_SLEEP_MAX = 4,
    WF_UNREGISTERED = 2, /* like WF_AGAIN, not an error: use a buffer of the transport's instead */
};

struct wf_key;
struct wf_region;

/* Which later operations to a peer are sure to find a write's data in place. */
enum wf_order {
    WF_READS_FOLLOW = 1,
    WF_WRITES_FOLLOW = 2,
    WF_SENDS_FOLLOW = 4,
    WF_ATOMICS_FOLLOW = 8
};

/* What the layers above may know of an endpoint. Fixed once it is open. */
struct wf_traits {
    char provider[32], nic[64], version[16];
    char network[48], address[48];        /* the NIC's; the first is equal within a subnet */
    char protocol[96];                    /* equal on endpoints that can talk to each other */
    int64_t chunk_max;                    /* a buffer holds this and WF_MESSAGE_OVERHEAD */
    size_t buffers;                       /* how many it is meant to have; more can be made */
    size_t posts;                         /* how many may be in flight, to all peers together */
    size_t local_entries, remote_entries; /* 0 if it has no RMA */
    int64_t transfer_max;
    int gave_way;    /* 0 if it is the first choice; otherwise the higher, the worse its provider */
    unsigned order;  /* enum wf_order */
    bool cheap_poll; /* a poll makes no system call */
    bool registers_local;  /* a post's local memory needs a descriptor */
    bool backs_regions;    /* every page of a registered range is in memory */
    bool needs_flush_read; /* a write is delivered only once a read behind it has completed */
    bool nic_rma;          /* reads and writes need nothing of the target's CPU, once connected */
    bool nic_atomics;      /* nor do atomics */
    bool has_atomics;
    bool unconfirmed_writes; /* the provider promises no way to learn that a write is delivered */
    bool unreported_faults;  /* a read of bad memory at the target would never end */
    bool over_sockets;       /* The kernel queues sends, and answers for a stopped process. */
    struct wf_costs costs;
};

/* Memory that its endpoint can send from, or read and write through. */
struct wf_buffer {
    char *data;
    void *descriptor;
    struct wf_buffer *next; /* this and the next are the owner's */
    unsigned *account;
};

/*
 * Called from poll(), once for each post that names it. `error` says whom `cause` blames:
 * WEFT_ERR_BUFFER the local memory, WEFT_ERR_FABRIC this endpoint, and WEFT_ERR_PEER the other end.
 */
struct wf_completion {
    void (*done)(struct wf_completion *completion, int error, const char *cause);
    bool abandoned; /* Nobody waits any more, so the caller's memory should be left alone. */
    const struct wf_completion *whole; /* that this is a part of, or null */
};

static inline bool wf_is_abandoned(const struct wf_completion *completion)
{
    return completion && (completion->whole ? completion->whole : completion)->abandoned;
}

/*
 * How an endpoint reaches its owner. While one of these or a completion runs, any thread may make
 * any call but poll() and prepare_sleep().
 */
struct wf_receiver {
    /* The message is 8-byte aligned, and valid only during the call. */
    void (*receive)(struct wf_receiver *receiver, const void *message, size_t length);
    /* Gives back the buffer of a send, from send(), reclaim() or poll(). */
    void (*release)(struct wf_receiver *receiver, struct wf_buffer *buffer);
    /*
     * A failure that belongs to no post. If `fatal`, the endpoint is of no more use. If not, a
     * message may have been lost on the way to or from a peer that the transport cannot name.
     */
    void (*fail)(struct wf_receiver *receiver, bool fatal, const char *cause);
    /* From poll(), for work that is too slow for the caller's lock. No other poll runs meanwhile.
     */
    void (*run_unlocked)(struct wf_receiver *receiver, void (*work)(void *), void *context);
    /* Null, or asks the host's pool for connections, as borrow() in struct wf_local_ops does. */
    bool (*borrow)(struct wf_receiver *receiver, int64_t count, int64_t each);
};

/* One read or write. The lists are equally long in bytes, within the traits' limits, and copied. */
struct wf_transfer {
    uint64_t peer, key;
    const struct iovec *local, *remote;
    size_t local_count, remote_count;
    /*
     * One for each local entry; null for memory that is not registered. Then, up to WF_SHORT_MAX
     * bytes in all are copied, and more gives WF_UNREGISTERED if the endpoint registers_local.
     */
    void *const *descriptors;
    struct wf_completion *completion;
    bool read;
    bool more;   /* the caller posts to this peer again, or polls, before it does anything else */
    bool last;   /* no more writes of this operation follow */
    bool copied; /* set on return if a write's source is free already */
};

/* One fetching atomic on contiguous elements. `operand` and `compare` are copied. */
struct wf_atomic {
    uint64_t peer, key, address;
    enum weft_basic basic;
    enum weft_op op;
    size_t count, bytes;
    const void *operand;
    const void *compare; /* if not null, this is a compare-and-swap and `op` is ignored */
    void *result;
    struct wf_completion *completion;
};

/* What a thread that has nothing to poll for may sleep on. */
struct wf_sleep {
    struct pollfd descriptors[WF_SLEEP_MAX];
    size_t count;
    int64_t longest; /* nanoseconds until it must poll again by itself; negative for never */
};

/*
 * A beacon is a flag that peers can read even while its process is stopped, since the NIC or the
 * kernel answers for it. This is the first member of a transport's own.
 */
struct wf_beacon {
    struct wf_beacon_name {
        uint64_t words[4];
    } name;
};

struct wf_endpoint;
struct wf_beacon_watch;

struct wf_beacon_ops {
    /* Both slow. A new beacon is dark, and null means that none can be had. */
    struct wf_beacon *(*open)(struct wf_endpoint *endpoint);
    void (*close)(struct wf_beacon *beacon);
    /* Returns false if it could not be lit. Putting it out never fails. */
    bool (*set)(struct wf_beacon *beacon, bool lit);
    /*
     * Call this now and then, with *watch null at first. It returns true once it has found that the
     * peer's beacon was lit at some moment since the first call.
     */
    bool (*watch)(struct wf_endpoint *endpoint, uint64_t peer, const struct wf_beacon_name *name,
                  struct wf_beacon_watch **watch);
    void (*end_watch)(struct wf_beacon_watch *watch);
};

/* The first member of each transport's own endpoint. */
struct wf_endpoint {
    const struct wf_transport *ops;
    struct wf_receiver *receiver;
    struct wf_traits traits;
    const struct wf_beacon_ops *beacons; /* null if it has none */
    const struct wf_local_ops *local;    /* null unless it is the transport within a host */
    bool is_breaking;                    /* It will report a fatal failure before this poll ends. */
};

struct wf_transport {
    /* Fails the posts still in flight, and frees the endpoint and all its buffers. */
    void (*close)(struct wf_endpoint *endpoint);

    /*
     * What others need to reach this endpoint, and the way from `count` such names to peers. Null
     * where peers are introduced in a way of the transport's own.
     */
    int (*name)(struct wf_endpoint *endpoint, char name[WF_ADDRESS_MAX]);
    int (*insert)(struct wf_endpoint *endpoint, const char (*names)[WF_ADDRESS_MAX], size_t count,
                  uint64_t *peers);

    /* Slow, and one thread at a time. The buffer lives as long as the endpoint. */
    int (*new_buffer)(struct wf_endpoint *endpoint, struct wf_buffer **buffer);

    /* No order is promised. Only a send that fails later reaches `on_failure`. */
    int (*send)(struct wf_endpoint *endpoint, uint64_t peer, struct wf_buffer *buffer,
                size_t length, struct wf_completion *on_failure);
    /* The same for a few words, which are copied, so that no buffer is needed. */
    int (*send_short)(struct wf_endpoint *endpoint, uint64_t peer, const void *message,
                      size_t length, struct wf_completion *on_failure);
    /* Releases the buffers that peers are done with. Null if poll() does. */
    void (*reclaim)(struct wf_endpoint *endpoint);

    /* Hands over messages and runs completions. Returns how many. */
    int (*poll)(struct wf_endpoint *endpoint);
    /* How many posts have yet to complete, sends included. */
    size_t (*in_flight)(const struct wf_endpoint *endpoint);
    /* Returns WF_AGAIN if there is more to poll. end_sleep() may be null. */
    int (*prepare_sleep)(struct wf_endpoint *endpoint, struct wf_sleep *sleep);
    void (*end_sleep)(struct wf_endpoint *endpoint);

    /* Whether the peer is known to have ended. What it held is then taken back. May be null. */
    bool (*has_ended)(struct wf_endpoint *endpoint, uint64_t peer);
    /* Whether a connection to the peer is open now. Null unless the transport makes its own. */
    bool (*is_connected)(struct wf_endpoint *endpoint, uint64_t peer);
    /*
     * Forgets a peer that has left. Returns false if it is too early for that, as it is while a
     * post may still name the peer. Never called during a poll.
     */
    bool (*remove)(struct wf_endpoint *endpoint, uint64_t peer);

    /* The rest is null in a transport without RMA. */

    /* Both slow. `access` is enum wf_region_access. Unmapped memory gives WEFT_ERR_BUFFER. */
    int (*pin)(struct wf_endpoint *endpoint, const struct wf_region *region, unsigned access,
               struct wf_key *key);
    void (*unpin)(struct wf_endpoint *endpoint, struct wf_key *key);

    /* Once an operation's writes have completed, they are delivered, unless needs_flush_read. */
    int (*transfer)(struct wf_endpoint *endpoint, struct wf_transfer *transfer);

    /* The most elements in one post; 0 if the provider lacks the combination. */
    size_t (*atomic_count)(struct wf_endpoint *endpoint, enum weft_basic basic, enum weft_op op,
                           bool swap);
    int (*atomic)(struct wf_endpoint *endpoint, const struct wf_atomic *atomic);
};

/* The host's choice, as in struct weft_host. Either list may be null. */
struct wf_nic_lists {
    const char *preferred, *avoided;
};

/* An endpoint's NIC, from its traits. */
struct wf_nic_name {
    char provider[sizeof(struct wf_traits){0}.provider];
    char nic[sizeof(struct wf_traits){0}.nic];
    char network[sizeof(struct wf_traits){0}.network];
};

struct wf_fabric_request {
    int host_rank; /* a guess of the process's place on its host, for when no launcher says */
    int job_size;  /* how many peers to expect at least; more may be inserted */
    int host_size; /* how many processes of this host share its NICs, at least */
    bool is_for_further_worker;
    struct wf_nic_lists host_choice;
    bool fast_only; /* a fast NIC that fails is not replaced by one of another provider */
    const struct wf_nic_name *like; /* null, or another endpoint's NIC, whose network comes first */
    const struct wf_nic_name *tried; /* NICs that led nowhere; the last is taken if none is left */
    size_t tried_count;
};

/* How a rank opens its endpoints and gets memory. Opening is slow, so hold no lock. */
struct wf_transports {
    int (*open_local)(uint64_t id, struct wf_receiver *receiver, struct wf_endpoint **endpoint);
    int (*open_fabric)(const struct wf_fabric_request *request, struct wf_receiver *receiver,
                       struct wf_endpoint **endpoint);
    struct wf_costs (*local_costs)(void);
    const struct wf_segment_ops *segments;
};

#endif
