/* What connections.c and handshake.c share. */
#ifndef WF_OFI_HANDSHAKE_H
#define WF_OFI_HANDSHAKE_H

#include "base/map.h"
#include "ofi/connections.h"

struct wf_listener_name {
    uint64_t id;
    uint32_t length;
    _Alignas(8) char address[48]; /* a sockaddr, at most InfiniBand's */
};

_Static_assert(sizeof(struct wf_listener_name) <= WF_ADDRESS_MAX, "a name fits");

/* Another endpoint. A peer's address is that of this struct. */
struct wf_remote {
    struct wf_connection connection;
    struct wf_tx_queue tx;
    struct fid_ep *fid;
    struct wf_listener_name name; /* all zero until the peer is inserted */
};

struct wf_connected {
    struct wf_connections table;
    struct fid_pep *listener;
    struct fid_ep *loopback; /* the accepting end of the connection to this endpoint itself */
    struct wf_listener_name name;
    struct wf_map by_id;
    int64_t next_poll;
};

static inline struct wf_remote *wf_remote_at(uint64_t peer)
{
    return (struct wf_remote *)(uintptr_t)peer;
}

static inline struct wf_remote *wf_remote_of(const struct wf_connection *connection)
{
    return WF_CONTAINER(connection, struct wf_remote, connection);
}

/* Adds it if the id is new. */
int wf_remote_find(struct wf_connected *all, uint64_t id, struct wf_remote **remote);

extern const struct wf_connection_ops wf_connected_ops;

#endif
