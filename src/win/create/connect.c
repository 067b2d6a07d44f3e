/* Learns the ways to ranks that this process has not met before: addresses and mailboxes. */
#include "win/create/meeting.h"

#include "ofi/ofi.h"
#include "shm/mailbox.h"

#include <string.h>
#include <unistd.h>

struct address {
    int32_t error, chunk_max;
    char name[WF_ADDRESS_MAX];
    char dialect[sizeof(struct wf_traits){0}.dialect];
};

struct choice {
    int32_t gave_way;
    char provider[sizeof(struct wf_traits){0}.provider];
};

_Static_assert(sizeof(struct address) <= WF_ROUND_MAX, "an address is one round's record");

static struct wf_port *port_of(const struct wf_meeting *meeting, int port)
{
    return &meeting->context->worker.ports[port];
}

static void enter(const struct wf_meeting *meeting)
{
    wf_enter(&meeting->context->worker, (struct wf_call){"Win_create", NULL});
}

static void leave(const struct wf_meeting *meeting)
{
    wf_leave(&meeting->context->worker);
}

static bool needs_mailbox(const struct wf_meeting *meeting, int rank)
{
    return rank != meeting->rank && (wf_is_near(meeting, rank) || wf_shares_mailbox(meeting, rank));
}

static bool needs_address(const struct wf_meeting *meeting, int rank)
{
    return meeting->apart || (rank != meeting->rank && !needs_mailbox(meeting, rank));
}

const struct wf_endpoint *wf_fabric_so_far(const struct wf_meeting *meeting)
{
    pthread_mutex_lock(&meeting->context->opening);
    const struct wf_endpoint *endpoint = wf_fabric_of(meeting->context);
    pthread_mutex_unlock(&meeting->context->opening);
    return endpoint;
}

static int open_fabric(const struct wf_meeting *meeting, const char *provider,
                       struct wf_endpoint **endpoint)
{
    struct wf_ofi_request request = {.job_size = meeting->ranks, .provider = provider};

    for (int rank = 0; rank < meeting->rank; rank++)
        request.host_rank += meeting->intros[rank].host == wf_process.host_id;
    *endpoint = NULL;
    return wf_ofi_open(&request, &port_of(meeting, WF_FABRIC_PORT)->receiver, endpoint);
}

/*
 * On a full node only some ranks get the NIC, and the rest give way to another provider. Those
 * whose endpoint is still `fresh` then follow the rank that gave way furthest.
 */
static int follow_others(struct wf_meeting *meeting, int error, struct wf_endpoint **fresh)
{
    const struct wf_endpoint *own = *fresh ? *fresh : wf_fabric_so_far(meeting);
    const struct choice *all = meeting->heard, *furthest = all;
    struct choice mine = {.gave_way = own ? own->traits.gave_way : 0};
    int result;

    if (own)
        memcpy(mine.provider, own->traits.provider, sizeof mine.provider);
    result = weft_team_allgather(meeting->team, &mine, meeting->heard, sizeof mine);
    if (error || result || !*fresh)
        return error ? error : result;
    for (int rank = 1; rank < meeting->ranks; rank++)
        if (all[rank].gave_way > furthest->gave_way)
            furthest = &all[rank];
    if (!furthest->gave_way || strcmp(furthest->provider, mine.provider) == 0)
        return WEFT_OK;
    (*fresh)->ops->close(*fresh);
    return open_fabric(meeting, furthest->provider, fresh);
}

int wf_connect_fabric(struct wf_meeting *meeting)
{
    struct wf_endpoint *fresh = NULL;
    bool all_have = true;
    int error = WEFT_OK;

    for (int rank = 0; rank < meeting->ranks; rank++) {
        all_have &= meeting->intros[rank].has_fabric;
        meeting->intros[rank].has_fabric = true;
    }
    if (all_have)
        return WEFT_OK;
    if (!wf_fabric_so_far(meeting))
        error = open_fabric(meeting, NULL, &fresh);
    error = follow_others(meeting, error, &fresh);
    if (!fresh)
        return error;
    pthread_mutex_lock(&meeting->context->opening);
    if (error || wf_fabric_of(meeting->context)) /* another thread's meeting may have been first */
        fresh->ops->close(fresh);
    else
        error = wf_port_open(port_of(meeting, WF_FABRIC_PORT), fresh);
    pthread_mutex_unlock(&meeting->context->opening);
    return error;
}

/* With the lock. */
static int attach_mailbox(const struct wf_meeting *meeting, const struct wf_parcel *parcel)
{
    struct wf_worker *worker = &meeting->context->worker;
    struct wf_port *port = port_of(meeting, WF_HOST_PORT);
    struct wf_contact *contact = wf_map_find(&worker->contacts, parcel->sender);
    uint64_t address;
    int error;

    if (!contact || parcel->file < 0)
        return wf_fail(WEFT_ERR_SYSTEM, "a mailbox did not arrive; too many files may be open");
    if (!(error = wf_mailbox_attach(port->endpoint, parcel, &address)))
        wf_contact_route(contact, port, address, WF_MAILBOX_CHUNK, contact->id == worker->id);
    return error;
}

/* A rank's messages to itself go there too, so that no protocol needs a case for that. */
static int open_mailbox(const struct wf_meeting *meeting)
{
    struct wf_context *context = meeting->context;
    struct wf_port *port = port_of(meeting, WF_HOST_PORT);
    struct wf_endpoint *endpoint;
    int error = WEFT_OK;

    pthread_mutex_lock(&context->opening);
    if (!port->endpoint &&
        !(error = wf_mailbox_open(&context->sockets, &port->receiver, &endpoint)))
        error = wf_port_open(port, endpoint);
    pthread_mutex_unlock(&context->opening);
    if (error)
        return error;
    enter(meeting);
    error = attach_mailbox(meeting, &(struct wf_parcel){.sender = context->worker.id,
                                                        .file = wf_mailbox_file(port->endpoint)});
    leave(meeting);
    return error;
}

static int add_contacts(const struct wf_meeting *meeting, weft_win *win, struct wf_lacks *lacks)
{
    for (int rank = 0; rank < meeting->ranks; rank++) {
        const struct wf_intro *intro = &meeting->intros[rank];
        struct wf_contact *contact;
        int error = wf_contact_add(wf_worker_of(win), intro->id, &contact);

        if (error)
            return error;
        if (contact->world_rank != intro->world_rank)
            contact->world_rank = intro->world_rank;
        contact->has_helper = intro->has_helper;
        wf_state_change(&win->targets[rank], contact->index << WF_STATE_BITS, 0);
        lacks->address |= needs_address(meeting, rank) && !contact->chunk_max[WF_FABRIC_PORT];
        lacks->mailbox |= needs_mailbox(meeting, rank) && !contact->chunk_max[WF_HOST_PORT];
        /* Another thread's meeting may have the mailbox, and not be done with it. */
        lacks->mailbox |= wf_shares_mailbox(meeting, rank) && !contact->port;
    }
    return WEFT_OK;
}

int wf_connect_contacts(const struct wf_meeting *meeting, weft_win *win, struct wf_lacks *lacks)
{
    int error;

    enter(meeting);
    error = add_contacts(meeting, win, lacks);
    leave(meeting);
    return error || meeting->ranks == 1 ? error : open_mailbox(meeting);
}

static int check_dialects(const struct wf_meeting *meeting, const struct address *all)
{
    const int width = sizeof all->dialect;

    for (int rank = 1; rank < meeting->ranks; rank++)
        if (strncmp(all->dialect, all[rank].dialect, sizeof all->dialect) != 0)
            return wf_fail(WEFT_ERR_FABRIC,
                           "ranks cannot talk to each other: rank 0 has provider %.*s, but rank %d "
                           "has %.*s; give all the same FI_PROVIDER, libfabric and job key or VNI",
                           width, all->dialect, rank, width, all[rank].dialect);
    return WEFT_OK;
}

/* With the lock. Adds a batch of addresses, from *next on. */
static int add_addresses(const struct wf_meeting *meeting, const weft_win *win,
                         const struct address *all, int *next)
{
    enum { BATCH = 256 };
    struct wf_port *port = port_of(meeting, WF_FABRIC_PORT);
    char names[BATCH][WF_ADDRESS_MAX];
    uint64_t addresses[BATCH];
    int ranks[BATCH], error;
    size_t count = 0;

    for (; *next < meeting->ranks && count < BATCH; ++*next) {
        if (wf_contact_of(win, *next)->chunk_max[WF_FABRIC_PORT] || !needs_address(meeting, *next))
            continue;
        memcpy(names[count], all[*next].name, WF_ADDRESS_MAX);
        ranks[count++] = *next;
    }
    if (count && (error = port->endpoint->ops->insert(
                      port->endpoint, (const char(*)[WF_ADDRESS_MAX])names, count, addresses)))
        return error;
    for (size_t i = 0; i < count; i++)
        wf_contact_route(wf_contact_of(win, ranks[i]), port, addresses[i], all[ranks[i]].chunk_max,
                         ranks[i] != meeting->rank && !wf_shares_mailbox(meeting, ranks[i]));
    return WEFT_OK;
}

int wf_connect_addresses(struct wf_meeting *meeting, const weft_win *win)
{
    struct wf_endpoint *endpoint = wf_fabric_of(meeting->context);
    struct address mine = {.chunk_max = (int32_t)endpoint->traits.chunk_max};
    int error;

    memcpy(mine.dialect, endpoint->traits.dialect, sizeof mine.dialect);
    enter(meeting);
    mine.error = endpoint->ops->name(endpoint, mine.name);
    leave(meeting);
    if ((error = wf_meet(meeting, &mine, meeting->heard, sizeof mine)))
        return error;
    error = check_dialects(meeting, meeting->heard);
    for (int next = 0; !error && next < meeting->ranks;) {
        enter(meeting);
        error = add_addresses(meeting, win, meeting->heard, &next);
        leave(meeting);
    }
    return wf_agree(meeting, error);
}

static int check_senders(const struct wf_meeting *meeting, const struct wf_exchange *exchange,
                         struct wf_wait *wait)
{
    wf_wait_tell(&meeting->context->worker, wait, "the other ranks of this host");
    for (int rank = 0; rank < meeting->ranks; rank++)
        if (exchange->expected(meeting, rank) && !wf_process_alive(meeting->intros[rank].id))
            return wf_fail(WEFT_ERR_PEER, "lost rank %d of the job: its process has ended",
                           meeting->intros[rank].world_rank);
    return WEFT_OK;
}

/* Sending and collecting take turns, since a socket holds only a few parcels. */
int wf_exchange_files(const struct wf_meeting *meeting, const struct wf_exchange *exchange)
{
    struct wf_sockets *sockets = &meeting->context->sockets;
    struct wf_wait wait = {0};
    int next = 0, missing = 0, error = WEFT_OK;

    for (int rank = 0; rank < meeting->ranks; rank++)
        missing += exchange->expected(meeting, rank);
    enter(meeting);
    while (next < meeting->ranks || missing) {
        struct wf_parcel parcel;
        int result = WF_AGAIN;

        if (next < meeting->ranks) {
            result = exchange->wants(meeting, next)
                         ? wf_parcel_send(sockets, meeting->intros[next].id, exchange->tag,
                                          exchange->file)
                         : WEFT_OK;
            next += result != WF_AGAIN;
        }
        if (result == WF_AGAIN && missing && !wf_parcel_collect(sockets, exchange->tag, &parcel)) {
            result = exchange->take(&parcel, exchange->context);
            missing--;
        }
        if (result == WF_AGAIN && wf_wait_turn(&meeting->context->worker, &wait) &&
            (result = check_senders(meeting, exchange, &wait)))
            missing = 0;
        error = result < 0 ? result : error;
    }
    leave(meeting);
    return error;
}

static int take_mailbox(const struct wf_parcel *parcel, void *meeting)
{
    int error = attach_mailbox(meeting, parcel);

    if (parcel->file >= 0)
        close(parcel->file);
    return error;
}

static bool wants_mailbox(const struct wf_meeting *meeting, int rank)
{
    return needs_mailbox(meeting, rank) && meeting->intros[rank].lacks_mailbox;
}

static bool sends_mailbox(const struct wf_meeting *meeting, int rank)
{
    return needs_mailbox(meeting, rank) && meeting->intros[meeting->rank].lacks_mailbox;
}

int wf_connect_mailboxes(struct wf_meeting *meeting, const weft_win *win)
{
    struct wf_port *port = port_of(meeting, WF_HOST_PORT);
    const struct wf_exchange exchange = {~win->id,      wf_mailbox_file(port->endpoint),
                                         wants_mailbox, sends_mailbox,
                                         take_mailbox,  meeting};
    int error = wf_exchange_files(meeting, &exchange);

    enter(meeting);
    for (int rank = 0; rank < meeting->ranks; rank++) {
        struct wf_contact *contact = wf_contact_of(win, rank);

        if (contact->chunk_max[WF_HOST_PORT] && wf_shares_mailbox(meeting, rank))
            wf_contact_route(contact, port, 0, 0, true);
    }
    leave(meeting);
    return wf_agree(meeting, error);
}
