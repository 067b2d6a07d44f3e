/* Passes files between the mates, and so gives them each other's mailboxes. */
#include "win/create/meeting.h"

#include <string.h>

/* With the lock. */
static int attach_mailbox(const struct wf_meeting *meeting, const struct wf_passed_file *passed)
{
    struct wf_worker *worker = &meeting->context->worker;
    struct wf_port *port = wf_meeting_port(meeting, WF_HOST_PORT);
    struct wf_contact *contact = wf_map_find(&worker->contacts, passed->sender);
    uint64_t address;
    int error;

    if (!contact || passed->file < 0)
        return wf_fail(WEFT_ERR_SYSTEM, "a mailbox did not arrive; too many files may be open");
    if (!(error = port->endpoint->local->attach(port->endpoint, passed, &address)))
        wf_contact_route(contact, port, address, port->endpoint->traits.chunk_max,
                         contact->id == worker->id);
    return error;
}

bool wf_is_leader(const struct wf_group *group, int place)
{
    (void)group;
    return !place;
}

bool wf_is_follower(const struct wf_group *group, int place)
{
    (void)group;
    return place;
}

/* The first place from `place` on that is listed, or else the number of mates. */
static int next_listed(const struct wf_group *group,
                       bool (*is_listed)(const struct wf_group *group, int place), int place)
{
    while (is_listed && place < group->mate_count && !is_listed(group, place))
        place++;
    return is_listed ? place : group->mate_count;
}

int wf_check_mates(const struct wf_meeting *meeting,
                   bool (*is_awaited)(const struct wf_group *group, int place),
                   struct wf_wait *wait)
{
    const struct wf_group *group = meeting->group;

    wf_wait_tell(&meeting->context->worker, wait, "the other ranks of this host");
    for (int i = 0; (i = next_listed(group, is_awaited, i)) < group->mate_count; i++)
        if (!wf_local_of(meeting->context)->local->name_exists(group->mates[i].socket))
            return wf_fail(WEFT_ERR_PEER, "lost rank %d of the job: its process has ended",
                           group->mates[i].world_rank);
    return WEFT_OK;
}

/* Sending and collecting take turns, since a socket holds only a few files. */
int wf_exchange_files(const struct wf_meeting *meeting, const struct wf_exchange *exchange)
{
    const struct wf_group *group = meeting->group;
    struct wf_endpoint *own = wf_local_of(meeting->context);
    struct wf_wait wait = {0};
    int next = next_listed(group, exchange->sends_to, 0), missing = 0, error = WEFT_OK;

    for (int i = 0; (i = next_listed(group, exchange->hears_from, i)) < group->mate_count; i++)
        missing++;
    wf_meeting_enter(meeting);
    while (next < group->mate_count || missing) {
        struct wf_passed_file passed = {.tag = exchange->tag, .file = -1};
        int result = WF_AGAIN;

        if (next < group->mate_count) {
            exchange->give(next, &passed, exchange->context);
            if ((result = own->local->pass(own, group->mates[next].socket, passed)) != WF_AGAIN)
                next = next_listed(group, exchange->sends_to, next + 1);
        }
        if (result == WF_AGAIN && missing && !own->local->collect(own, exchange->tag, &passed)) {
            result = exchange->take(&passed, exchange->context);
            missing--;
        }
        if (result == WF_AGAIN && wf_wait_turn(&meeting->context->worker, &wait) &&
            (result = wf_check_mates(meeting, exchange->hears_from, &wait)))
            missing = 0;
        error = result < 0 ? result : error;
    }
    wf_meeting_leave(meeting);
    return error;
}

static void give_mailbox(int place, struct wf_passed_file *passed, void *context)
{
    const struct wf_endpoint *own = wf_local_of(((const struct wf_meeting *)context)->context);

    (void)place;
    passed->file = own->local->own_file(own);
}

static int take_mailbox(const struct wf_passed_file *passed, void *context)
{
    const struct wf_meeting *meeting = context;
    int error = attach_mailbox(meeting, passed);

    if (passed->file >= 0)
        meeting->team->instance->transports->segments->close(passed->file);
    return error;
}

static bool wants_mailbox(const struct wf_group *group, int place)
{
    return place != group->place && group->members[group->mate_ranks[place]].lacks_mailbox;
}

static bool sends_mailbox(const struct wf_group *group, int place)
{
    return place != group->place && group->members[group->rank].lacks_mailbox;
}

/* A rank that comes with an `error` may lack contacts, but still takes and gives its files. */
int wf_connect_mailboxes(struct wf_meeting *meeting, int error)
{
    const struct wf_group *group = meeting->group;
    const struct wf_endpoint *own = wf_local_of(meeting->context);
    const struct wf_passed_file own_mailbox = {.sender = meeting->context->worker.id,
                                               .file = own->local->own_file(own)};
    const struct wf_exchange exchange = {~meeting->id, wants_mailbox, sends_mailbox,
                                         give_mailbox, take_mailbox,  meeting};
    char cause[WF_ERROR_TEXT];
    int result;

    memcpy(cause, weft_last_error(), sizeof cause);
    result = wf_exchange_files(meeting, &exchange);
    if (error)
        return wf_fail(error, "%s", cause);
    wf_meeting_enter(meeting);
    if (!result)
        result = attach_mailbox(meeting, &own_mailbox);
    for (const struct wf_mate *mate = group->mates; mate < group->mates + group->mate_count; mate++)
        if (mate->contact->chunk_max[WF_HOST_PORT] && wf_shares_mailbox(group, mate->rank))
            wf_contact_route(mate->contact, wf_meeting_port(meeting, WF_HOST_PORT), 0, 0, true);
    wf_meeting_leave(meeting);
    return result;
}
