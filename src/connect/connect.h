/*
 * The connections of a transport that makes its own: when to dial, accept and close. The transport
 * does each step and reports what happens. Nothing above it sees more than a delay.
 *
 * Two endpoints share one connection, which either makes at its first post. Only so many exist at
 * once, and one that has not been used lately closes to make room.
 *
 *   State      Meaning                                Next
 *   IDLE                                              WANTED by a post; REQUESTED by the peer
 *   WANTED     posts wait for room                    DIALLING
 *   REQUESTED  the peer's request waits for room      ACCEPTING
 *   PAUSED     a dial has failed                      WANTED, or BROKEN after too many
 *   DIALLING                                          OPEN; ACCEPTING if a greater id dials too
 *   ACCEPTING                                         OPEN
 *   OPEN                                              DRAINING, for room or as the peer asks
 *   DRAINING   it takes no more posts                 ASKING or AGREED, once its own are complete
 *   ASKING     it has said farewell                   IDLE, as it hangs up on the peer's answer
 *   AGREED     it has answered the peer's farewell    IDLE, once the peer has hung up
 *
 * A connection that ends in any other way is BROKEN, and is not made again, since data may be lost.
 */
#ifndef WF_CONNECT_CONNECT_H
#define WF_CONNECT_CONNECT_H

#include "base/list.h"
#include "base/settings.h"
#include "base/transport.h"

/* Those from DIALLING to AGREED take up room. */
enum wf_connection_state {
    WF_CONNECTION_IDLE,
    WF_CONNECTION_WANTED,
    WF_CONNECTION_REQUESTED,
    WF_CONNECTION_PAUSED,
    WF_CONNECTION_DIALLING,
    WF_CONNECTION_ACCEPTING,
    WF_CONNECTION_OPEN,
    WF_CONNECTION_DRAINING,
    WF_CONNECTION_ASKING,
    WF_CONNECTION_AGREED,
    WF_CONNECTION_BROKEN,
};

/* A member of the transport's own. It starts all zero but for `id`. */
struct wf_connection {
    uint64_t id;    /* of the other endpoint */
    unsigned posts; /* queued or in flight; the transport takes one off as each completes */
    uint8_t state;
    bool is_used; /* since the last search for one to close */
    bool is_asked;
    uint8_t refusals, redials;
    int failure;                           /* an errno, once it is broken */
    uint32_t closings, dials, dials_heard; /* These tell a late request from a new one. */
    struct wf_list link;                   /* among those in its state */
    int64_t since, due;
    void *request; /* the transport's, while it is held */
};

/* What a request carries. */
struct wf_greeting {
    uint32_t closings, dials;
};

/* The last message on a connection. No other message has its length. */
struct wf_farewell {
    uint64_t sender;
    uint32_t receiver; /* the low half of its id */
    uint32_t agrees;
};

struct wf_connections;

/* Results are 0 or an errno. None of these calls back. */
struct wf_connection_ops {
    int (*dial)(struct wf_connections *all, struct wf_connection *connection,
                struct wf_greeting greeting);
    /* Both use up the request. With `for_now`, the peer's dial ends with EALREADY. */
    int (*accept)(struct wf_connections *all, struct wf_connection *connection, void *request);
    void (*reject)(struct wf_connections *all, void *request, bool for_now);
    /* Lets the queued posts go. */
    void (*start)(struct wf_connections *all, struct wf_connection *connection);
    /* It takes no post, and must arrive behind all earlier messages and writes. May give EAGAIN. */
    int (*say)(struct wf_connections *all, struct wf_connection *connection,
               const struct wf_farewell *farewell);
    /* Frees this end, if there is one. Nothing more is reported of it, and posts queue again. */
    void (*hang_up)(struct wf_connections *all, struct wf_connection *connection);
    /* Fails the posts with the connection's `failure`. What has been received stays. */
    void (*fail)(struct wf_connections *all, struct wf_connection *connection);
};

struct wf_connection_limits {
    int64_t most; /* that the NIC can have, or the process; 0 if that is not known */
    bool is_per_process;
    /* If not 0, a listener drops requests beyond this many, and a dial can be given up unseen. */
    int backlog;
};

/* A member of the transport's endpoint, which fills in `ops` to `id`. */
struct wf_connections {
    const struct wf_connection_ops *ops;
    const struct wf_endpoint *endpoint;
    const struct wf_settings *settings;
    int64_t (*now)(void);
    uint64_t id;

    int64_t share;    /* that this endpoint can always have */
    int64_t spare;    /* what each rank adds to its host's pool */
    int64_t borrowed; /* from that */
    bool redials;     /* Dials may be dropped, so they are repeated. */
    bool has_work, has_closed_one;
    int64_t next_due; /* of those that pause or dial; 0 if none is */
    struct {
        struct wf_list list; /* in the order in which they came */
        int64_t count;
    } in[WF_CONNECTION_BROKEN];
};

void wf_connections_init(struct wf_connections *all, const struct wf_fabric_request *request,
                         struct wf_connection_limits limits);

/* Part of each poll while `has_work`, after the events. Returns how many steps it took. */
int wf_connections_advance(struct wf_connections *all);

/* Nanoseconds until that must be called even if nothing is reported; negative for never. */
int64_t wf_connections_longest_sleep(const struct wf_connections *all);

int wf_connection_want(struct wf_connections *all, struct wf_connection *connection);

/* Counts a post, which the transport queues unless it has been started. EAGAIN while it closes. */
static inline int wf_connection_post(struct wf_connections *all, struct wf_connection *connection)
{
    if (WF_UNLIKELY(connection->state != WF_CONNECTION_OPEN))
        return wf_connection_want(all, connection);
    connection->posts++;
    connection->is_used = true;
    return 0;
}

/* What the transport reports. A request from this endpoint itself it accepts without a word. */
void wf_connection_requested(struct wf_connections *all, struct wf_connection *connection,
                             void *request, struct wf_greeting greeting);
void wf_connection_opened(struct wf_connections *all, struct wf_connection *connection);
void wf_connection_heard(struct wf_connections *all, struct wf_connection *connection,
                         const struct wf_farewell *farewell);

/* `code` is ECONNRESET if the peer has hung up. */
void wf_connection_ended(struct wf_connections *all, struct wf_connection *connection, int code);

/* Ends it without a word, for good. Its posts are the transport's to fail. */
void wf_connection_drop(struct wf_connections *all, struct wf_connection *connection);

bool wf_connection_has_ended(const struct wf_connection *connection);

/* Whether nothing is under way, so that the transport may drop it. */
static inline bool wf_connection_rests(const struct wf_connection *connection)
{
    return connection->state == WF_CONNECTION_IDLE || connection->state == WF_CONNECTION_BROKEN;
}

#endif
