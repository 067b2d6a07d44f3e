/*
 * A worker owns endpoints, their buffers, its peers' queues and one lock over them all. Whoever
 * holds the lock may poll: an application thread that waits, or the worker's helper thread.
 *
 * The lock guards the worker, its ports, contacts and peers, every call on an endpoint that is not
 * marked slow, and all that src/win keeps for this worker's windows. It does not guard window
 * memory or a host's shared control blocks. The fast paths read a target's state without it.
 *
 * Nobody sleeps or pins with the lock. Nor does anybody pack in bulk, but for records that came
 * ahead of a post and for a reply that has to queue, which are bounded. This is everywhere that it
 * is dropped, with what keeps other threads from undoing the work meanwhile:
 *
 *   Where                           For                       Protected by
 *   wf_wait_turn(), so every wait   others to make progress   nothing: the caller looks again
 *   wf_link_fill_begin()            packing into a message    `fillers`: it is not sent or freed
 *   a handler, from WF_SLOW_BYTES   applying an operation     `polling`: no other message arrives;
 *                                                             `service.active`: the memory stays
 *   a reply or a bounce fragment    unpacking a result        `unpackers`: no flush returns
 *   wf_replies_pump()               packing a long reply      `pumping`: one thread at a time
 *   wf_port_grow(), run_unlocked()  a transport's slow work   `polling`
 *   path/{rma,bounce,mixed}.c       pinning, packing, scans   the peer's turn; a hold on the pins
 *   state/{layouts,store}.c         writing, reading layouts  the peer's turn; `polling`
 *   scheme/atomic_origin.c          combining at the origin   the target's gate
 *   path/cma.c                      a cross-process copy      nothing of the worker's is in use
 *   wf_window_quiesce()             handlers to finish        `withdrawing`: no more step out
 *   state/request.c                 the program's callbacks   the request is in no list
 *   attach, lease, GPU staging      registering, allocating   the object is not yet, or no longer,
 *                                                             known to other threads
 *
 * A thread that writes several records takes the peer's turn, which it keeps across all of these.
 */
#ifndef WF_LINK_WORKER_H
#define WF_LINK_WORKER_H

#include "base/list.h"
#include "base/map.h"
#include "base/mutex.h"
#include "base/settings.h"
#include "base/transport.h"

enum wf_port_role { WF_HOST_PORT, WF_FABRIC_PORT, WF_PORTS_MAX };

enum {
    WF_PEER_BITS = 20,
    WF_PEERS_PER_BLOCK = 1024,
    WF_BUSY_POLLS = 16, /* so many tell the helper that the application needs no help for now */
    WF_LONG_WAITS = 8,  /* that a worker can tell of at once */
};

struct wf_peer;
struct wf_worker;

/* What a thread is doing in Weft, for warnings. Both are the layer above's. */
struct wf_call {
    const char *name;
    void *subject;
};

/* The only way up. All but idle() run with the lock. */
struct wf_handlers {
    size_t peer_size; /* of a struct that starts with a wf_peer, and is all zero at first */
    void (*begin)(struct wf_peer *peer);
    void (*failed)(struct wf_peer *peer);
    /* After that, frees what it has for the peer. Returns false if some of it is still in use. */
    bool (*end)(struct wf_peer *peer);
    /* Gives a sender that has no route yet its contact and route. Null if it is a stranger. */
    struct wf_contact *(*identify)(struct wf_worker *worker, uint64_t id);
    /* Applies records. With WF_AGAIN it is called again later for those past *done. */
    int (*serve)(struct wf_peer *peer, const char *records, size_t length, size_t *done);
    /* Part of each poll while the worker has `tasks`. Returns how much happened. */
    int (*run_tasks)(struct wf_worker *worker);
    /* Names the holder's call and subject. */
    void (*describe)(const struct wf_worker *worker, char *text, size_t room);
    /* Writes the worker's state, for a user who has asked. */
    void (*report)(void *worker, FILE *file);
    /* Lets a long wait drive everything else that the process has. */
    void (*idle)(struct wf_worker *worker);
};

/* An endpoint and its buffers. */
struct wf_port {
    struct wf_receiver receiver;
    struct wf_endpoint *endpoint; /* null until it is open */
    struct wf_worker *worker;
    struct wf_buffer *idle; /* a stack, so that the next one out is still in the cache */
    size_t buffers, in_use;
    bool wants_buffer;
    int64_t dry_since, retry_at;
    int error;              /* once set, the endpoint is of no use */
    char last_failure[160]; /* its latest failure that belonged to no post */
    char remark[144];       /* what wf_health_remark() last said of a peer that it never reached */
};

struct wf_long_wait {
    uintptr_t thread;
    int64_t seen;
    char text[320];
};

struct wf_coalescing {
    int64_t latest;   /* when a message was last offered */
    int64_t burst;    /* offers in a row that came soon after the one before */
    int64_t deadline; /* for the messages that are kept; 0 if none is */
    int64_t balance;  /* nanoseconds saved, less those that they have lain idle */
    int64_t idle_from, eager_until;
};

struct wf_worker {
    struct wf_mutex lock;
    atomic_uint polls; /* by application threads; tells the helper when it is not needed */
    bool watching;     /* the helper sleeps until a descriptor wakes it */
    bool has_new_work; /* since then, something happened that no descriptor reports */
    bool polling;      /* a thread is in a poll, and may have stepped out of the lock */
    bool has_helper;
    unsigned tasks, turns;
    struct wf_call call; /* the holder's */
    size_t peer_size;
    const struct wf_handlers *handlers;
    const struct wf_platform *platform;
    const struct wf_settings *settings;

    uint64_t id;
    int world_rank;
    struct wf_port ports[WF_PORTS_MAX];
    struct wf_port *rma_port;
    struct wf_list attention; /* peers that have something to be sent */
    struct wf_list held_up;   /* peers whose next message could not be applied yet */
    struct wf_list probes;    /* the trials of routes that are going on */
    struct wf_map contacts;
    uint32_t slots, empty_slot; /* for contacts: how many were ever used; 1 + one that is empty */
    uint32_t met_since_sweep;
    int64_t next_sweep;
    _Atomic int64_t messages;  /* sent so far */
    atomic_int oversubscribed; /* counts down from the last time that a yield let another run */

    struct wf_coalescing coalescing;

    /* Senders are counted over a sample of messages, and share a fixed number of credits. */
    struct {
        uint32_t sample, messages, count;
        uint8_t credits;
    } senders;

    struct {
        struct wf_thread *thread;
        _Atomic int64_t doze_end; /* 0 unless it dozes */
        atomic_bool stop;
    } helper;

    struct wf_long_wait long_waits[WF_LONG_WAITS];
    struct wf_peer_block *blocks[(1 << WF_PEER_BITS) / WF_PEERS_PER_BLOCK];
};

/* worker.c. `worker` is all zero. Closing is without the lock, and fails the posts in flight. */
int wf_worker_open(struct wf_worker *worker, const struct wf_handlers *handlers,
                   const struct wf_platform *platform, const struct wf_settings *settings);
void wf_worker_close_ports(struct wf_worker *worker);

/* Reports the state to whoever has asked for it. */
void wf_worker_answer_requests(struct wf_worker *worker);

static inline int64_t wf_clock(const struct wf_worker *worker)
{
    return worker->platform->now();
}

/* helper.c. Starting twice does nothing. Stop without the lock. */
int wf_helper_start(struct wf_worker *worker);
void wf_helper_stop(struct wf_worker *worker);
void wf_helper_wake(struct wf_worker *worker);

/* Tells a helper that dozes that the application is still polling. */
void wf_helper_hold_off(struct wf_worker *worker);

static inline void wf_enter(struct wf_worker *worker, struct wf_call call)
{
    wf_mutex_lock(&worker->lock, worker->platform);
    worker->call = call;
}

static inline void wf_leave(struct wf_worker *worker)
{
    if (WF_UNLIKELY(worker->watching) && worker->has_new_work)
        wf_helper_wake(worker);
    wf_mutex_unlock(&worker->lock);
}

/* Lets go of the lock for slow work. Returns what to wf_enter() with afterwards. */
static inline struct wf_call wf_step_out(struct wf_worker *worker)
{
    const struct wf_call call = worker->call;

    wf_mutex_unlock(&worker->lock);
    return call;
}

/* Copying this much takes longer than stepping out and in again. */
enum { WF_SLOW_BYTES = 4 << 10 };

/*
 * Sends what is due and applies what has come; with `cheaply`, only where that takes no system
 * call. May let go of the lock. Returns how much happened.
 */
int wf_worker_poll(struct wf_worker *worker, bool cheaply);

/* The same from an application thread, which the helper then stays out of the way of. */
int wf_poll(struct wf_worker *worker, bool cheaply);

/* Whether something is due that only polling again will get done. */
bool wf_worker_stalled(const struct wf_worker *worker);

/* port.c. Without the lock: gives a port its endpoint, which was opened with its `receiver`. */
int wf_port_open(struct wf_port *port, struct wf_endpoint *endpoint);
void wf_port_init(struct wf_port *port, struct wf_worker *worker);

/* How many more may go to takers that hold some already. The rest are for those that hold none. */
int64_t wf_buffers_to_spare(struct wf_port *port);

/* Null if the taker must wait. `account` counts what that taker holds for one peer. */
struct wf_buffer *wf_buffer_take(struct wf_port *port, unsigned *account);
void wf_buffer_return(struct wf_port *port, struct wf_buffer *buffer);

/* From a poll: makes the buffer that is wanted, outside the lock. Returns whether it did. */
bool wf_port_grow(struct wf_port *port);

#endif
