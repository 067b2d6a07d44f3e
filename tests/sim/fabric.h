/*
 * What stands for src/ofi. It keeps the promises of struct wf_traits and no others.
 *
 *   fabric.c      The transport's table: posting, registering and polling.
 *   wire.c        A packet's way to its target and back.
 *   connection.c  Dialling, where the provider does that by itself.
 *   handshake.c   The same for src/connect, where Weft does.
 *   beacon.c      Beacons.
 */
#ifndef TESTS_SIM_FABRIC_H
#define TESTS_SIM_FABRIC_H

#include "connect/connect.h"
#include "connect/receives.h"
#include "endpoint.h"

int fabric_open(const struct wf_fabric_request *request, struct wf_receiver *receiver,
                struct wf_endpoint **endpoint);
void fabric_note_death(const struct rank *rank);

/* A peer's address and name are the address of its port. */
struct port {
    struct endpoint endpoint;
    struct wf_list work;     /* arrivals and completions, for the next poll */
    struct wf_list unheard;  /* messages that have found no receive */
    struct wf_list packets;  /* its own, until they have completed */
    struct wf_list notices;  /* of connections */
    struct wf_list requests; /* taken from those, and not yet answered */
    struct wf_connections connections;
    struct wf_map paths;
    struct wf_receive_demand receives;
    size_t posts, buffers, receives_filled, dials;
};

/* Registered memory. Its address serves as both descriptor and key. */
struct registration {
    const struct port *port; /* null once it has been withdrawn */
    char *base;
    size_t size;
    uint64_t address;
    unsigned access;
};

/* What one port knows of another. */
struct path {
    struct port *from, *to;
    enum { UNUSED, DIALLING, CONNECTED } state;
    struct wf_list waiting; /* packets, for the connection */
    struct wf_connection connection;
    uint64_t end, far_end; /* of one that Weft has made; 0 if there is none */
    int64_t notices_land;
    size_t packets;
    bool is_cut;         /* A packet was lost with its origin, so none that follows may arrive. */
    int64_t writes_land; /* the time by which all writes so far are in memory */
    int64_t completed_writes_land; /* the same for those that the origin has seen complete */
};

enum kind { MESSAGE, RMA_WRITE, RMA_READ, NIC_ATOMIC, DIAL };

/* A packet has a step to take at its target, and one at its origin. */
struct step {
    struct event event;
    struct wf_list link;
    void (*poll)(struct step *step);
    bool is_due;
};

struct packet {
    enum kind kind;
    struct path *path;
    struct step there, back;
    struct wf_list link; /* among its origin's */
    struct wf_completion *completion;
    struct wf_buffer *buffer;
    const char *failure;
    int64_t lands, crossings;
    bool is_injected;     /* It takes no post, and only its failure is reported. */
    bool is_copied;       /* The NIC does not touch the caller's memory. */
    bool completes_early; /* before it is in the target's memory */
    bool is_cancelled, is_farewell;
    bool is_counted;       /* among its connection's posts */
    uint64_t end, far_end; /* its path's, when it left */

    const struct registration *key, *descriptors[WF_IOV_MAX];
    struct iovec local[WF_IOV_MAX], remote[WF_IOV_MAX];
    size_t local_count, remote_count;
    enum weft_basic basic;
    enum weft_op op;
    bool swaps;

    size_t bytes;
    char data[]; /* For an atomic, the operand and then the value to compare with. */
};

/* wire.c */
struct packet *packet_new(enum kind kind, struct path *path, size_t bytes);

/* Returns when that many bytes, sent now, have arrived. */
int64_t wire_cross(const struct port *from, const struct port *to, size_t bytes);

/* Sends it on a path that is connected. */
void packet_launch(struct packet *packet);

/* Ends its step at the target. With a `failure`, that is what its origin hears. */
void packet_answer(struct packet *packet, const char *failure);

/* Ends its step at the origin, of which the library hears nothing. */
void packet_retire(struct packet *packet);

void port_add_work(struct port *port, struct step *step, void (*poll)(struct step *step));

void port_offer_receive(struct port *port);

/* Fails what has come to a port that is gone. */
void port_bounce(struct port *port);

/* fabric.c. The origin's poll. */
void packet_complete(struct step *back);

/* connection.c. Making a queue pair or a socket takes this long, on either side. */
enum { CONNECT_NS = 100 * MICROSECOND };

/* The first returns false if the host has no connection left. */
bool connection_reserve(const struct port *port);
void connection_release(const struct port *port);

struct path *path_between(struct port *from, struct port *to);

/* Launches the packet once there is a connection. */
void path_send(struct packet *packet);
void path_establish(struct path *path);
void path_fail_waiting(struct path *path, const char *failure);
void path_note_arrival(const struct packet *packet);
void dial_arrive(struct packet *dial);
void dial_complete(struct packet *dial);

/* handshake.c */
void handshakes_open(struct port *port, const struct wf_fabric_request *request);
int handshakes_poll(struct port *port);

/* Tells the peers of a port that is gone. */
void handshakes_end(struct port *port);
void handshake_hear(const struct packet *packet);

/* Fails the job if that end of the packet's connection has closed. */
void handshake_check(const struct packet *packet, bool at_target);

/* beacon.c */
extern const struct wf_beacon_ops beacon_ops;

#endif
