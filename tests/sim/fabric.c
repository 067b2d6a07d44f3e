#include "fabric.h"

#include "../strict/layer/profile.h"
#include "mem/region.h"
#include "ofi/provider.h"

#include <errno.h>

/* Without this many buffers a port does not open. */
enum { LEAST_BUFFERS = 2, MOST_PER_POLL = 16 };

static struct port **ports;
static size_t port_count;

static struct port *port_of(const struct wf_endpoint *endpoint)
{
    return WF_CONTAINER(endpoint, struct port, endpoint.base);
}

static struct path *path_to(const struct wf_endpoint *endpoint, uint64_t peer)
{
    return path_between(port_of(endpoint), (struct port *)(uintptr_t)peer);
}

static int give_name(struct wf_endpoint *endpoint, char name[WF_ADDRESS_MAX])
{
    const uint64_t address = (uintptr_t)port_of(endpoint);

    memset(name, 0, WF_ADDRESS_MAX);
    memcpy(name, &address, sizeof address);
    return WEFT_OK;
}

static int insert(struct wf_endpoint *endpoint, const char (*names)[WF_ADDRESS_MAX], size_t count,
                  uint64_t *peers)
{
    (void)endpoint;
    for (size_t i = 0; i < count; i++)
        memcpy(&peers[i], names[i], sizeof *peers);
    return WEFT_OK;
}

static struct registration *register_memory(struct port *port, char *base, size_t size,
                                            unsigned access)
{
    struct registration *registration = own_allocate(sizeof *registration);

    actor_spend(setup.nic.traits.costs.registration / 1000);
    *registration = (struct registration){
        port, base, size, setup.nic.profile->mr_needed & FI_MR_VIRT_ADDR ? (uintptr_t)base : 0,
        access};
    return registration;
}

static int pin(struct wf_endpoint *endpoint, const struct wf_region *region, unsigned access,
               struct wf_key *key)
{
    struct registration *registration;

    /* weft_target_cpu=never refuses a window that is not registered. */
    if (!((access & WF_ACCESS_REMOTE) && setup.settings.target_cpu == WF_TARGET_CPU_NEVER) &&
        chance(setup.faults.failed_registration))
        return wf_fail(WEFT_ERR_NOMEM, "the NIC cannot register %zu bytes", region->size);
    registration = register_memory(port_of(endpoint), region->base, region->size, access);
    *key = (struct wf_key){.registration = registration,
                           .descriptor = registration,
                           .address = registration->address,
                           .remote = (uintptr_t)registration};
    return WEFT_OK;
}

static void unpin(struct wf_endpoint *endpoint, struct wf_key *key)
{
    struct registration *registration = key->registration;

    if (registration->port != port_of(endpoint))
        job_fail("memory was unpinned twice");
    registration->port = NULL;
}

static int new_buffer(struct wf_endpoint *endpoint, struct wf_buffer **buffer)
{
    struct port *port = port_of(endpoint);

    if (port->buffers >= LEAST_BUFFERS && chance(setup.faults.failed_registration / 8)) {
        /* The library does not ask again for a second. */
        watchdog_excuse(now + WF_SECOND);
        return wf_fail(WEFT_ERR_NOMEM, "the NIC cannot register a buffer");
    }
    job.ports_on_trial -= !port->buffers++;
    *buffer = endpoint_new_buffer(&port->endpoint);
    (*buffer)->descriptor = register_memory(
        port, (*buffer)->data, (size_t)endpoint->traits.chunk_max + WF_MESSAGE_OVERHEAD,
        WF_ACCESS_SOURCE | WF_ACCESS_RESULT);
    return WEFT_OK;
}

/* Returns null for want of room. */
static struct packet *take_post(struct wf_endpoint *endpoint, uint64_t peer, enum kind kind,
                                size_t bytes, struct wf_completion *completion)
{
    struct port *port = port_of(endpoint);
    const bool is_injected = kind == MESSAGE && bytes <= WF_SHORT_MAX && !setup.nic.reports_ends;
    struct path *path = path_to(endpoint, peer);
    struct packet *packet;
    int code = 0;

    endpoint_call(&port->endpoint, nic_post_time(&setup.nic) +
                                       (endpoint->traits.costs.cpu_drives_wire && kind != RMA_READ
                                            ? nic_wire_time(&setup.nic, bytes)
                                            : 0));
    if ((!is_injected && port->posts == endpoint->traits.posts) ||
        ((port->posts || !endpoint->traits.over_sockets) && endpoint_refuses()) ||
        (setup.nic.reports_ends &&
         (code = wf_connection_post(&port->connections, &path->connection)) == EAGAIN))
        return NULL;
    packet = packet_new(kind, path, bytes);
    packet->is_counted = setup.nic.reports_ends && !code;
    packet->completion = completion;
    packet->is_injected = is_injected;
    port->posts += !is_injected;
    self->rank->counts[kind == MESSAGE ? MESSAGES_SENT : POSTS]++;
    return packet;
}

static int send_short(struct wf_endpoint *endpoint, uint64_t peer, const void *message,
                      size_t length, struct wf_completion *on_failure)
{
    struct packet *packet = take_post(endpoint, peer, MESSAGE, length, on_failure);

    if (!packet)
        return WF_AGAIN;
    memcpy(packet->data, message, length);
    packet->is_copied = true;
    path_send(packet);
    return WEFT_OK;
}

static int send_buffer(struct wf_endpoint *endpoint, uint64_t peer, struct wf_buffer *buffer,
                       size_t length, struct wf_completion *on_failure)
{
    struct packet *packet;

    endpoint_check_length(&port_of(endpoint)->endpoint, length);
    if (length <= WF_SHORT_MAX) {
        if (send_short(endpoint, peer, buffer->data, length, on_failure))
            return WF_AGAIN;
        endpoint->receiver->release(endpoint->receiver, buffer);
        return WEFT_OK;
    }
    if (!(packet = take_post(endpoint, peer, MESSAGE, length, on_failure)))
        return WF_AGAIN;
    packet->buffer = buffer;
    packet->local[packet->local_count++] = (struct iovec){buffer->data, length};
    path_send(packet);
    return WEFT_OK;
}

static size_t length_of(const struct iovec *list, size_t count)
{
    size_t bytes = 0;

    while (count--)
        bytes += list++->iov_len;
    return bytes;
}

static bool is_registered(const struct wf_transfer *transfer)
{
    for (size_t i = 0; transfer->descriptors && i < transfer->local_count; i++)
        if (setup.nic.traits.registers_local && !transfer->descriptors[i])
            return false;
    return transfer->descriptors;
}

static int post_transfer(struct wf_endpoint *endpoint, struct wf_transfer *transfer)
{
    const struct wf_traits *traits = &endpoint->traits;
    const size_t bytes = length_of(transfer->local, transfer->local_count);
    const bool registered = is_registered(transfer),
               is_copied = !registered && bytes <= WF_SHORT_MAX;
    struct packet *packet;

    if (bytes != length_of(transfer->remote, transfer->remote_count) ||
        (int64_t)bytes > traits->transfer_max || transfer->remote_count > traits->remote_entries ||
        transfer->local_count > (is_copied ? WF_IOV_MAX : traits->local_entries))
        job_fail("a post's lists differ in length, or exceed the NIC's limits");
    transfer->copied = false;
    if (!registered && !is_copied &&
        (traits->registers_local ||
         (setup.nic.profile->pins_when_posting && chance(setup.faults.failed_registration))))
        return WF_UNREGISTERED;
    if (!(packet = take_post(endpoint, transfer->peer, transfer->read ? RMA_READ : RMA_WRITE, bytes,
                             transfer->completion)))
        return WF_AGAIN;
    packet->key = (const struct registration *)(uintptr_t)transfer->key;
    packet->local_count = transfer->local_count;
    packet->remote_count = transfer->remote_count;
    memcpy(packet->local, transfer->local, transfer->local_count * sizeof *packet->local);
    memcpy(packet->remote, transfer->remote, transfer->remote_count * sizeof *packet->remote);
    if (registered)
        memcpy(packet->descriptors, transfer->descriptors,
               transfer->local_count * sizeof *packet->descriptors);
    packet->is_copied = is_copied;
    if (!transfer->read) {
        if ((transfer->copied = is_copied))
            copy_lists(&(struct iovec){packet->data, bytes}, 1, packet->local, packet->local_count);
        packet->completes_early =
            traits->needs_flush_read ||
            (setup.nic.quirks->delivery == WF_DELIVERY_FLAG_LAST && !transfer->last);
    }
    path_send(packet);
    return WEFT_OK;
}

static size_t atomic_count(struct wf_endpoint *endpoint, enum weft_basic basic, enum weft_op op,
                           bool swap)
{
    (void)endpoint;
    return nic_atomic_count(&setup.nic, basic, op, swap);
}

static int post_atomic(struct wf_endpoint *endpoint, const struct wf_atomic *atomic)
{
    struct packet *packet;

    if (atomic->count > atomic_count(endpoint, atomic->basic, atomic->op, atomic->compare) ||
        atomic->address % atomic->bytes)
        job_fail("an atomic that the NIC lacks, or that is not aligned");
    if (!(packet =
              take_post(endpoint, atomic->peer, NIC_ATOMIC, atomic->bytes, atomic->completion)))
        return WF_AGAIN;
    packet->key = (const struct registration *)(uintptr_t)atomic->key;
    packet->remote[packet->remote_count++] =
        (struct iovec){(void *)(uintptr_t)atomic->address, atomic->bytes};
    if (atomic->result)
        packet->local[packet->local_count++] = (struct iovec){atomic->result, atomic->bytes};
    if (atomic->operand)
        memcpy(packet->data, atomic->operand, atomic->bytes);
    if ((packet->swaps = atomic->compare))
        memcpy(packet->data + atomic->bytes, atomic->compare, atomic->bytes);
    packet->basic = atomic->basic;
    packet->op = atomic->op;
    packet->is_copied = true;
    path_send(packet);
    return WEFT_OK;
}

static void take_result(const struct packet *packet)
{
    int64_t *crossings = &self->rank->counts[CROSSINGS];
    struct path *path = packet->path;

    if (packet->kind == RMA_WRITE)
        path->completed_writes_land = wf_max(path->completed_writes_land, packet->lands);
    else if (packet->is_copied && !packet->completion->abandoned)
        copy_lists(packet->local, packet->local_count,
                   &(struct iovec){(void *)packet->data, packet->bytes}, 1);
    *crossings = wf_max(*crossings, packet->crossings + 2);
}

void packet_complete(struct step *back)
{
    struct packet *packet = WF_CONTAINER(back, struct packet, back);
    struct port *port = packet->path->from;
    struct wf_completion *completion = packet->completion;
    struct wf_buffer *buffer = packet->buffer;
    const char *failure = packet->failure;
    const enum kind kind = packet->kind;

    handshake_check(packet, false);
    packet->path->connection.posts -= packet->is_counted;
    if (kind == DIAL)
        dial_complete(packet);
    else if (kind != MESSAGE && !failure)
        take_result(packet);
    port->posts -= kind != DIAL && !packet->is_injected;
    packet_retire(packet);
    if (buffer)
        port->endpoint.base.receiver->release(port->endpoint.base.receiver, buffer);
    if (completion && (failure || kind != MESSAGE))
        completion->done(completion, failure ? WEFT_ERR_PEER : WEFT_OK, failure);
}

static void double_receives(struct port *port)
{
    actor_spend(setup.nic.traits.costs.registration / 1000);
    for (size_t i = 0; i < port->receives.count; i++)
        port_offer_receive(port);
    port->receives.count *= 2;
}

static int poll_port(struct wf_endpoint *endpoint)
{
    struct port *port = port_of(endpoint);
    int events = 0, messages = 0, steps;

    endpoint_begin_poll(&port->endpoint);
    steps = handshakes_poll(port);
    for (; events < MOST_PER_POLL && !wf_list_empty(&port->work); events++) {
        struct step *step = WF_CONTAINER(port->work.next, struct step, link);

        if (step->poll != packet_complete)
            actor_spend(nic_post_time(&setup.nic) / 2 +
                        nic_copy_time(&setup.nic, WF_CONTAINER(step, struct packet, there)->bytes));
        messages += step->poll != packet_complete;
        wf_list_remove(&step->link);
        step->poll(step);
    }
    if (wf_receives_should_double(&port->receives, (size_t)messages, events == MOST_PER_POLL))
        double_receives(port);
    endpoint_end_poll(&port->endpoint);
    return events + steps;
}

static size_t in_flight(const struct wf_endpoint *endpoint)
{
    return port_of(endpoint)->posts;
}

static int prepare_sleep(struct wf_endpoint *endpoint, struct wf_sleep *sleep)
{
    struct port *port = port_of(endpoint);

    if (setup.nic.quirks->no_wait_fd)
        *sleep = (struct wf_sleep){.longest = 4 * WF_MILLISECOND};
    else
        endpoint_arm(&port->endpoint, sleep);
    if (port->connections.has_work)
        sleep->longest = wf_connections_longest_sleep(&port->connections);
    return wf_list_empty(&port->work) && wf_list_empty(&port->notices) ? WEFT_OK : WF_AGAIN;
}

static bool has_ended(struct wf_endpoint *endpoint, uint64_t peer)
{
    const struct path *path = table_find(&port_of(endpoint)->paths, peer);

    return path && wf_connection_has_ended(&path->connection);
}

static bool is_connected(struct wf_endpoint *endpoint, uint64_t peer)
{
    return path_to(endpoint, peer)->connection.state == WF_CONNECTION_OPEN;
}

static bool remove_peer(struct wf_endpoint *endpoint, uint64_t peer)
{
    const struct path *path = table_find(&port_of(endpoint)->paths, peer);

    return !path || (!path->packets && wf_connection_rests(&path->connection));
}

static void close_port(struct wf_endpoint *endpoint)
{
    struct port *port = port_of(endpoint);

    port->endpoint.is_closed = true;
    port_bounce(port);
    while (!wf_list_empty(&port->packets)) {
        struct packet *packet = WF_CONTAINER(port->packets.next, struct packet, link);
        struct wf_completion *completion = packet->kind == MESSAGE ? NULL : packet->completion;

        packet->is_cancelled = true;
        packet_retire(packet);
        if (completion)
            completion->done(completion, WEFT_ERR_FABRIC, "the endpoint was closed");
    }
}

void fabric_note_death(const struct rank *rank)
{
    for (size_t i = 0; i < port_count; i++)
        if (ports[i]->endpoint.rank == rank && !ports[i]->endpoint.is_closed)
            port_bounce(ports[i]);
}

int fabric_open(const struct wf_fabric_request *request, struct wf_receiver *receiver,
                struct wf_endpoint **endpoint)
{
    static struct wf_transport transport = {.close = close_port,
                                            .name = give_name,
                                            .insert = insert,
                                            .new_buffer = new_buffer,
                                            .send = send_buffer,
                                            .send_short = send_short,
                                            .poll = poll_port,
                                            .in_flight = in_flight,
                                            .prepare_sleep = prepare_sleep,
                                            .remove = remove_peer,
                                            .pin = pin,
                                            .unpin = unpin,
                                            .transfer = post_transfer,
                                            .atomic_count = atomic_count,
                                            .atomic = post_atomic};
    const struct nic *nic = &setup.nic;
    struct port *port = own_allocate(sizeof *port);

    transport.has_ended = nic->reports_ends ? has_ended : NULL;
    transport.is_connected = nic->reports_ends ? is_connected : NULL;
    port->endpoint.base = (struct wf_endpoint){
        .ops = &transport,
        .traits = nic->traits,
        .beacons = nic->traits.nic_rma || nic->quirks->kernel_ip ? &beacon_ops : NULL};
    endpoint_open(&port->endpoint, receiver);
    wf_list_init(&port->work);
    wf_list_init(&port->unheard);
    wf_list_init(&port->packets);
    wf_list_init(&port->notices);
    wf_list_init(&port->requests);
    port->receives =
        wf_receive_demand(nic->receives, request->job_size, (size_t)nic->traits.chunk_max,
                          nic->reports_ends ? setup.settings.buffer_memory : 0);
    if (nic->reports_ends)
        handshakes_open(port, request);
    if (!(port_count & (port_count - 1)))
        ports = own_resize(ports, (2 * port_count + 1) * sizeof *ports);
    ports[port_count++] = port;
    job.ports_on_trial++;
    *endpoint = &port->endpoint.base;
    return WEFT_OK;
}
