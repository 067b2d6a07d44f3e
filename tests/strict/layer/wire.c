/*
 * Ordered messages of any size between endpoints, over libfabric's tcp provider. Only its sends
 * are used, so that every rule of RMA is this layer's to enforce.
 */
#include "strict.h"

#include <stdlib.h>
#include <string.h>

/* A packet is small enough for the provider to send it eagerly, which keeps packets in order. */
enum { PACKET_DATA = 16000, RECEIVE_PACKETS = 32, MOST_SENDING = 64, QUEUE_SIZE = 128 };

struct packet {
    TAILQ_ENTRY(packet) link;
    struct peer *to; /* null in a receive buffer */
    size_t length;
    struct {
        struct sockaddr_in from;
        uint64_t message_size;
        char data[PACKET_DATA];
    } sent;
};

#define PACKET_HEAD (offsetof(struct packet, sent.data) - offsetof(struct packet, sent))

TAILQ_HEAD(packets, packet);

struct peer {
    SLIST_ENTRY(peer) link;
    struct sockaddr_in address;
    fi_addr_t number;
    struct packets waiting;
    char *incoming;
    size_t received;
};

struct wire {
    struct endpoint *endpoint;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fid_cq *cq;
    struct fid_ep *ep;
    int fd, waiting_count, sending_count;
    SLIST_HEAD(, peer) peers;
    struct packets sending;
    struct packet receives[RECEIVE_PACKETS];
};

#define MUST(call) must(call, #call)

static void must(ssize_t result, const char *call)
{
    if (result < 0)
        breach("the tcp provider under the strict one gives error %zd in %s", -result, call);
}

static void post_receive(struct wire *wire, struct packet *packet)
{
    MUST(fi_recv(wire->ep, &packet->sent, sizeof packet->sent, NULL, FI_ADDR_UNSPEC, packet));
}

static struct fi_info *find_tcp(void)
{
    struct fi_info *hints = real.dupinfo(NULL), *info;
    /* Loopback, unless the launcher has set up hosts and names their interface. */
    const char *node = getenv("FI_TCP_IFACE") ? NULL : "127.0.0.1";

    if (!hints)
        breach("the strict provider cannot allocate an fi_info");
    hints->caps = FI_MSG;
    hints->addr_format = FI_SOCKADDR_IN;
    hints->fabric_attr->prov_name = strdup("tcp");
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->tx_attr->size = hints->rx_attr->size = QUEUE_SIZE;
    hints->tx_attr->op_flags = FI_INJECT_COMPLETE;
    MUST(real.getinfo(FI_VERSION(1, 17), node, NULL, node ? FI_SOURCE : 0, hints, &info));
    real.freeinfo(hints);
    return info;
}

void wire_open(struct endpoint *endpoint)
{
    struct wire *wire = allocate(sizeof *wire);
    struct fi_info *info = find_tcp();
    struct fi_av_attr av_attr = {.type = FI_AV_TABLE};
    struct fi_cq_attr cq_attr = {.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    size_t length = sizeof endpoint->name.wire;

    wire->endpoint = endpoint;
    TAILQ_INIT(&wire->sending);
    MUST(real.fabric(info->fabric_attr, &wire->fabric, NULL));
    MUST(fi_domain(wire->fabric, info, &wire->domain, NULL));
    MUST(fi_av_open(wire->domain, &av_attr, &wire->av, NULL));
    MUST(fi_cq_open(wire->domain, &cq_attr, &wire->cq, NULL));
    MUST(fi_endpoint(wire->domain, info, &wire->ep, NULL));
    MUST(fi_ep_bind(wire->ep, &wire->av->fid, 0));
    MUST(fi_ep_bind(wire->ep, &wire->cq->fid, FI_TRANSMIT | FI_RECV));
    MUST(fi_enable(wire->ep));
    MUST(fi_getname(&wire->ep->fid, &endpoint->name.wire, &length));
    MUST(fi_control(&wire->cq->fid, FI_GETWAIT, &wire->fd));
    for (int i = 0; i < RECEIVE_PACKETS; i++)
        post_receive(wire, &wire->receives[i]);
    real.freeinfo(info);
    endpoint->wire = wire;
}

/* Returns how many there were. */
static int discard(struct packets *packets)
{
    struct packet *next;
    int count = 0;

    for (struct packet *packet = TAILQ_FIRST(packets); packet; packet = next, count++) {
        next = TAILQ_NEXT(packet, link);
        free(packet);
    }
    TAILQ_INIT(packets);
    return count;
}

void wire_close(struct wire *wire)
{
    struct peer *next;

    fi_close(&wire->ep->fid);
    fi_close(&wire->cq->fid);
    fi_close(&wire->av->fid);
    fi_close(&wire->domain->fid);
    fi_close(&wire->fabric->fid);
    discard(&wire->sending);
    for (struct peer *peer = SLIST_FIRST(&wire->peers); peer; peer = next) {
        next = SLIST_NEXT(peer, link);
        discard(&peer->waiting);
        free(peer->incoming);
        free(peer);
    }
    free(wire);
}

struct peer *wire_peer(struct wire *wire, const struct sockaddr_in *address)
{
    struct peer *peer;

    SLIST_FOREACH (peer, &wire->peers, link)
        if (peer->address.sin_port == address->sin_port &&
            peer->address.sin_addr.s_addr == address->sin_addr.s_addr)
            return peer;
    peer = allocate(sizeof *peer);
    peer->address = *address;
    TAILQ_INIT(&peer->waiting);
    MUST(fi_av_insert(wire->av, address, 1, &peer->number, 0, NULL));
    SLIST_INSERT_HEAD(&wire->peers, peer, link);
    return peer;
}

static void lose(struct wire *wire, struct peer *peer)
{
    wire->waiting_count -= discard(&peer->waiting);
    origin_lost(wire->endpoint, peer);
}

static void push(struct wire *wire, struct peer *peer)
{
    struct packet *packet;

    while ((packet = TAILQ_FIRST(&peer->waiting)) && wire->sending_count < MOST_SENDING) {
        ssize_t result =
            fi_send(wire->ep, &packet->sent, packet->length, NULL, peer->number, packet);

        if (result && result != -FI_EAGAIN)
            lose(wire, peer);
        if (result)
            return;
        TAILQ_REMOVE(&peer->waiting, packet, link);
        TAILQ_INSERT_TAIL(&wire->sending, packet, link);
        wire->waiting_count--;
        wire->sending_count++;
    }
}

void wire_send(struct wire *wire, struct peer *peer, struct header *message, size_t payload)
{
    size_t size = sizeof *message + payload;

    for (size_t at = 0; at < size; at += PACKET_DATA) {
        size_t part = size - at < PACKET_DATA ? size - at : PACKET_DATA;
        struct packet *packet = allocate(sizeof *packet);

        packet->to = peer;
        packet->length = PACKET_HEAD + part;
        packet->sent.from = wire->endpoint->name.wire;
        packet->sent.message_size = size;
        memcpy(packet->sent.data, (char *)message + at, part);
        TAILQ_INSERT_TAIL(&peer->waiting, packet, link);
        wire->waiting_count++;
    }
    free(message);
    push(wire, peer);
}

static void received(struct wire *wire, struct packet *packet, size_t length)
{
    struct peer *peer = wire_peer(wire, &packet->sent.from);
    size_t size = packet->sent.message_size, part = length - PACKET_HEAD;

    if (!peer->incoming)
        peer->incoming = allocate(size);
    memcpy(peer->incoming + peer->received, packet->sent.data, part);
    peer->received += part;
    post_receive(wire, packet);
    if (peer->received < size)
        return;

    struct header *message = (struct header *)peer->incoming;
    peer->incoming = NULL;
    peer->received = 0;
    if (message->reply)
        origin_answered(wire->endpoint, message);
    else
        target_arrived(wire->endpoint, peer, message);
}

static void sent(struct wire *wire, struct packet *packet)
{
    TAILQ_REMOVE(&wire->sending, packet, link);
    wire->sending_count--;
    free(packet);
}

static void failed(struct wire *wire)
{
    struct fi_cq_err_entry entry = {0};
    struct packet *packet = fi_cq_readerr(wire->cq, &entry, 0) == 1 ? entry.op_context : NULL;

    if (packet && packet->to) {
        lose(wire, packet->to);
        sent(wire, packet);
    } else if (packet) {
        post_receive(wire, packet);
    }
}

void wire_progress(struct wire *wire)
{
    struct fi_cq_msg_entry entries[RECEIVE_PACKETS + MOST_SENDING];
    ssize_t count = fi_cq_read(wire->cq, entries, WF_COUNT(entries));
    struct peer *peer;

    if (count == -FI_EAVAIL)
        failed(wire);
    for (ssize_t i = 0; i < count; i++) {
        struct packet *packet = entries[i].op_context;

        if (packet->to)
            sent(wire, packet);
        else
            received(wire, packet, entries[i].len);
    }
    if (wire->waiting_count)
        SLIST_FOREACH (peer, &wire->peers, link)
            push(wire, peer);
}

bool wire_busy(const struct wire *wire)
{
    return wire->waiting_count || wire->sending_count;
}

int wire_trywait(struct wire *wire)
{
    struct fid *fid = &wire->cq->fid;

    return fi_trywait(wire->fabric, &fid, 1) == 0 ? wire->fd : -1;
}
