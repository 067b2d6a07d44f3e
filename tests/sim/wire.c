/*
 * A packet leaves when its host's NIC is free, crosses, and lands: at once if the target's NIC can
 * serve it, and else when the target polls. An answer then crosses back. Data is read and written
 * as late as it may be, so that a buffer which is given back too soon shows.
 */
#include "fabric.h"

#include "dtype/dtype.h"
#include "mem/region.h"
#include "ofi/provider.h"

enum { HEADER_BYTES = 64 };
enum { RECEIVE_RETRY_NS = 640 * MICROSECOND, FIRST_RECEIVE_RETRY_NS = 655 * WF_MILLISECOND };

static void arrive(struct event *event);
static void come_back(struct event *event);

struct packet *packet_new(enum kind kind, struct path *path, size_t bytes)
{
    struct packet *packet = own_allocate(sizeof *packet + bytes * (kind == NIC_ATOMIC ? 2 : 1));

    packet->kind = kind;
    packet->path = path;
    packet->bytes = bytes;
    packet->crossings = path->from->endpoint.rank->counts[CROSSINGS];
    packet->there = (struct step){.event.fire = arrive, .is_due = true};
    packet->back = (struct step){.event.fire = come_back, .is_due = true};
    wf_list_init(&packet->there.link);
    wf_list_init(&packet->back.link);
    wf_list_append(&path->from->packets, &packet->link);
    path->packets++;
    return packet;
}

static void end_step(struct packet *packet, struct step *step)
{
    step->is_due = false;
    if (!packet->there.is_due && !packet->back.is_due)
        free(packet);
}

void packet_retire(struct packet *packet)
{
    event_cancel(&packet->back.event);
    wf_list_remove(&packet->back.link);
    wf_list_remove(&packet->link);
    packet->path->packets--;
    end_step(packet, &packet->back);
}

void port_add_work(struct port *port, struct step *step, void (*poll)(struct step *step))
{
    step->poll = poll;
    wf_list_append(&port->work, &step->link);
    endpoint_signal(&port->endpoint);
}

static int64_t lateness(void)
{
    enum { PACKETS_PER_STRAGGLER = 200, MOST_MILLISECONDS = 100 };
    struct faults *faults = &setup.faults;
    int64_t time = 0;

    if (faults->stragglers && !draw(PACKETS_PER_STRAGGLER)) {
        faults->stragglers--;
        time = draw(MOST_MILLISECONDS * WF_MILLISECOND);
        watchdog_excuse(now + time);
    } else if (chance(faults->delay)) {
        time = draw(MICROSECOND * draw_scale(faults->longest_delay / MICROSECOND));
    }
    return time;
}

int64_t wire_cross(const struct port *from, const struct port *to, size_t bytes)
{
    struct host *sender = from->endpoint.rank->host, *receiver = to->endpoint.rank->host;
    const int64_t length = nic_wire_time(&setup.nic, HEADER_BYTES + bytes);
    const int64_t start = wf_max(now, sender->sends_until);

    sender->sends_until = start + length;
    receiver->receives_until =
        wf_max(start + nic_latency(&setup.nic), receiver->receives_until) + length;
    return receiver->receives_until + lateness();
}

/* The time by which the writes that the packet must not overtake have landed. */
static int64_t writes_ahead(const struct packet *packet)
{
    static const unsigned orders[] = {[MESSAGE] = WF_SENDS_FOLLOW,
                                      [RMA_WRITE] = WF_WRITES_FOLLOW,
                                      [RMA_READ] = WF_READS_FOLLOW,
                                      [NIC_ATOMIC] = WF_ATOMICS_FOLLOW,
                                      [DIAL] = 0};

    if ((setup.nic.traits.order & orders[packet->kind]) || packet->is_farewell)
        return packet->path->writes_land;
    return packet->kind == RMA_READ ? packet->path->completed_writes_land : 0;
}

void packet_launch(struct packet *packet)
{
    struct path *path = packet->path;
    const int64_t arrives =
        wf_max(wire_cross(path->from, path->to, packet->kind == RMA_READ ? 0 : packet->bytes),
               writes_ahead(packet) + 1);

    packet->lands = arrives + (packet->completes_early ? lateness() : 0);
    packet->end = path->end;
    packet->far_end = path->far_end;
    if (packet->kind == RMA_WRITE || packet->is_farewell)
        path->writes_land = wf_max(path->writes_land, packet->lands);
    event_at(&packet->there.event, arrives);
}

static void send_answer(struct packet *packet)
{
    const bool has_data = packet->kind == RMA_READ || packet->kind == NIC_ATOMIC;

    if (packet->back.is_due && !packet->back.event.place && wf_list_empty(&packet->back.link))
        event_at(&packet->back.event,
                 wire_cross(packet->path->to, packet->path->from, has_data ? packet->bytes : 0));
}

void packet_answer(struct packet *packet, const char *failure)
{
    if (failure) {
        job_trace("a packet from rank %d to rank %d fails: %s",
                  packet->path->from->endpoint.rank->number,
                  packet->path->to->endpoint.rank->number, failure);
        packet->failure = failure;
    }
    send_answer(packet);
    end_step(packet, &packet->there);
}

static void check_descriptors(const struct packet *packet)
{
    for (size_t i = 0; i < packet->local_count; i++) {
        const struct registration *own = packet->descriptors[i];
        const struct iovec *entry = &packet->local[i];

        if (own &&
            (own->port != packet->path->from ||
             !(own->access & (packet->kind == RMA_READ ? WF_ACCESS_RESULT : WF_ACCESS_SOURCE)) ||
             !wf_region_holds(&(struct wf_region){.base = own->base, .size = own->size},
                              entry->iov_base, entry->iov_len)))
            job_fail("rank %d's NIC uses local memory that its descriptor does not cover",
                     packet->path->from->endpoint.rank->number);
    }
}

static void come_back(struct event *event)
{
    struct packet *packet = WF_CONTAINER(event, struct packet, back.event);

    if (packet->is_injected && !packet->failure) {
        packet_retire(packet);
        return;
    }
    if (packet->kind == RMA_READ && !packet->is_copied && !packet->failure &&
        !packet->path->from->endpoint.rank->is_dead) {
        check_descriptors(packet);
        copy_lists(packet->local, packet->local_count, &(struct iovec){packet->data, packet->bytes},
                   1);
    }
    port_add_work(packet->path->from, &packet->back, packet_complete);
}

/* Turns the remote addresses into pointers. Returns false if the key does not allow them. */
static bool translate(struct packet *packet)
{
    const struct registration *key = packet->key;

    if (!key || key->port != packet->path->to || !(key->access & WF_ACCESS_REMOTE))
        return false;
    for (struct iovec *entry = packet->remote; entry < packet->remote + packet->remote_count;
         entry++) {
        const uint64_t offset = (uintptr_t)entry->iov_base - key->address;

        if (entry->iov_len > key->size || offset > key->size - entry->iov_len)
            return false;
        entry->iov_base = key->base + offset;
    }
    return true;
}

static void update(struct packet *packet)
{
    void *element = packet->remote->iov_base;
    char old[WF_ATOMIC_MAX];

    memcpy(old, element, packet->bytes);
    if (packet->swaps ? memcmp(old, packet->data + packet->bytes, packet->bytes) == 0
                      : packet->op == WEFT_OP_REPLACE)
        memcpy(element, packet->data, packet->bytes);
    else if (!packet->swaps && packet->op != WEFT_OP_NO_OP)
        wf_reducer(packet->op, packet->basic)(element, packet->data, (int64_t)packet->bytes);
    memcpy(packet->data, old, packet->bytes);
}

static void note_crossing(const struct packet *packet)
{
    int64_t *crossings = &packet->path->to->endpoint.rank->counts[CROSSINGS];

    *crossings = wf_max(*crossings, packet->crossings + 1);
}

static void access_memory(struct step *there)
{
    struct packet *packet = WF_CONTAINER(there, struct packet, there);
    const struct iovec data = {packet->data, packet->bytes};

    if (!translate(packet)) {
        packet_answer(packet, "the target's key does not cover that memory");
        return;
    }
    if (packet->kind == RMA_READ) {
        copy_lists(&data, 1, packet->remote, packet->remote_count);
    } else {
        if (packet->kind == RMA_WRITE) {
            copy_lists(packet->remote, packet->remote_count, &data, 1);
            /* One put of very many delayed posts takes long. No wait ever writes. */
            watchdog_excuse(now);
        } else {
            update(packet);
        }
        note_crossing(packet);
        rank_stir(packet->path->to->endpoint.rank);
    }
    packet_answer(packet, NULL);
}

/* The sender of a message that found none has been trying at fixed intervals all the while. */
void port_offer_receive(struct port *port)
{
    struct wf_list *unheard = wf_list_take(&port->unheard);

    if (unheard) {
        struct packet *packet = WF_CONTAINER(unheard, struct packet, there.link);

        event_at(&packet->there.event,
                 now + RECEIVE_RETRY_NS - (now - packet->lands) % RECEIVE_RETRY_NS);
    }
}

static void receive(struct step *there)
{
    struct packet *packet = WF_CONTAINER(there, struct packet, there);
    struct port *port = packet->path->to;

    handshake_check(packet, true);
    note_crossing(packet);
    endpoint_receive(&port->endpoint, packet->data, packet->bytes);
    end_step(packet, there);
    port->receives_filled--;
    port_offer_receive(port);
}

static void hear_farewell(struct step *there)
{
    struct packet *packet = WF_CONTAINER(there, struct packet, there);

    packet->path->to->endpoint.rank->counts[MESSAGES_RECEIVED]++;
    handshake_hear(packet);
    end_step(packet, there);
}

/* Until the target has read that the connection is open, its NIC asks for the longest pause. */
static void lack_receive(struct packet *packet)
{
    struct port *port = packet->path->to;

    port->endpoint.rank->counts[RECEIVES_LACKED]++;
    if (packet->end && path_between(port, packet->path->from)->state != CONNECTED) {
        event_at(&packet->there.event, now + FIRST_RECEIVE_RETRY_NS);
        watchdog_excuse(now + FIRST_RECEIVE_RETRY_NS);
    } else {
        wf_list_append(&port->unheard, &packet->there.link);
    }
}

static void land(struct event *event)
{
    struct packet *packet = WF_CONTAINER(event, struct packet, there.event);
    struct port *port = packet->path->to;
    const struct wf_traits *traits = &setup.nic.traits;

    handshake_check(packet, true);
    if (endpoint_is_gone(&port->endpoint)) {
        packet_answer(packet, "its endpoint is gone");
    } else if (packet->is_farewell) {
        send_answer(packet);
        port_add_work(port, &packet->there, hear_farewell);
    } else if (packet->kind == DIAL) {
        dial_arrive(packet);
    } else if (packet->kind != MESSAGE) {
        if (packet->kind == NIC_ATOMIC ? traits->nic_atomics : traits->nic_rma)
            access_memory(&packet->there);
        else
            port_add_work(port, &packet->there, access_memory);
    } else if (setup.nic.receives && port->receives_filled == port->receives.count) {
        lack_receive(packet);
    } else {
        port->receives_filled++;
        send_answer(packet);
        port_add_work(port, &packet->there, receive);
    }
}

static void arrive(struct event *event)
{
    struct packet *packet = WF_CONTAINER(event, struct packet, there.event);
    const bool has_source = packet->kind == MESSAGE || packet->kind == RMA_WRITE;

    packet->path->is_cut |= (packet->is_cancelled && !packet->is_copied) ||
                            (packet->path->from->endpoint.rank->is_dead && draw(2));
    if (packet->path->is_cut) {
        end_step(packet, &packet->there);
        return;
    }
    if (has_source && !packet->is_copied) {
        check_descriptors(packet);
        copy_lists(&(struct iovec){packet->data, packet->bytes}, 1, packet->local,
                   packet->local_count);
    }
    path_note_arrival(packet);
    event->fire = land;
    if (packet->completes_early && !endpoint_is_gone(&packet->path->to->endpoint)) {
        send_answer(packet);
        event_at(event, packet->lands);
    } else {
        land(event);
    }
}

void port_bounce(struct port *port)
{
    handshakes_end(port);
    for (struct wf_list *link; (link = wf_list_take(&port->unheard));)
        packet_answer(WF_CONTAINER(link, struct packet, there.link), "its endpoint is gone");
    WF_LIST_EACH (link, &port->work) {
        struct step *step = WF_CONTAINER(link, struct step, link);

        if (step->poll == packet_complete)
            continue;
        wf_list_remove(link);
        packet_answer(WF_CONTAINER(step, struct packet, there),
                      step->poll == receive ? NULL : "its endpoint is gone");
    }
}
