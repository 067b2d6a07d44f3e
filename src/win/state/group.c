#include "win/state/group.h"

#include <stdlib.h>
#include <string.h>

static const struct wf_segment_ops *segments_of(const struct wf_group *group)
{
    return group->context->instance->transports->segments;
}

struct wf_group *wf_group_new(struct wf_context *context, int rank, int ranks,
                              const struct wf_mate *mates, int mate_count)
{
    struct wf_group *group =
        calloc(1, sizeof *group + (size_t)mate_count * (sizeof *mates + sizeof(int)));

    if (!group) {
        (void)wf_fail_memory("the list of a window's ranks");
        return NULL;
    }
    group->context = context;
    group->users = 1;
    group->rank = rank;
    group->ranks = ranks;
    group->mate_count = mate_count;
    group->mates = (struct wf_mate *)(group + 1);
    group->mate_ranks = (int *)(group->mates + mate_count);
    wf_list_init(&group->link);
    for (int place = 0; place < mate_count; place++) {
        group->mates[place] = mates[place];
        group->mate_ranks[place] = mates[place].rank;
        if (mates[place].rank == rank)
            group->place = place;
    }
    return group;
}

/* At least twice the ranks. */
static size_t id_slots(int ranks)
{
    return (size_t)2 << (64 - __builtin_clzll((unsigned long long)ranks));
}

size_t wf_group_table_size(int ranks)
{
    return sizeof(struct wf_census) + (size_t)ranks * sizeof(struct wf_member) +
           (3 * (size_t)ranks + 1 + id_slots(ranks)) * sizeof(int);
}

int wf_group_map_table(struct wf_group *group, int file)
{
    const int error =
        segments_of(group)->map(file, wf_group_table_size(group->ranks), 1, &group->table);

    if (error)
        return error;
    group->census = (void *)group->table.base;
    group->members = (void *)(group->census + 1);
    group->by_position = (void *)(group->members + group->ranks);
    group->by_id = group->by_position + group->ranks;
    group->leaders = group->by_id + id_slots(group->ranks);
    group->starts = group->leaders + group->ranks;
    return WEFT_OK;
}

/* The slot that has that id, or the empty one where it would go. */
static int *slot_of(const struct wf_group *group, uint64_t id)
{
    const size_t mask = id_slots(group->ranks) - 1;
    size_t slot = id & mask;

    while (group->by_id[slot] && group->members[group->by_id[slot] - 1].id != id)
        slot = (slot + 1) & mask;
    return &group->by_id[slot];
}

bool wf_group_index(struct wf_group *group)
{
    const struct wf_member *own = &group->members[group->rank];
    struct wf_census census = {.narrowest = group->ranks};

    for (int rank = 0; rank < group->ranks; rank++) {
        struct wf_member *member = &group->members[rank];

        if (member->leader < 0 || member->leader > rank || member->place < 0 ||
            member->place >= member->mates || member->mates > group->ranks ||
            (own->host && (member->host == own->host) != (member->leader == own->leader)))
            return false;
        if (member->leader == rank) {
            if (rank == own->leader)
                census.own_host = census.hosts;
            census.narrowest = (int)wf_min(census.narrowest, member->mates);
            member->position = group->starts[census.hosts];
            group->leaders[census.hosts++] = rank;
            group->starts[census.hosts] = member->position + member->mates;
        }
        member->position = group->members[member->leader].position + member->place;
        if (member->position >= group->ranks)
            return false;
        group->by_position[member->position] = rank;
        *slot_of(group, member->id) = 1 + rank;
    }
    *group->census = census;
    return group->starts[census.hosts] == group->ranks;
}

/* Gives those ranks' contacts their addresses, in one call since each may be slow. */
static int route(const struct wf_group *group, const int *ranks, int count)
{
    struct wf_worker *worker = &group->context->worker;
    struct wf_port *port = &worker->ports[WF_FABRIC_PORT];
    struct wf_contact *contacts[WF_SMALL_TEAM];
    char names[WF_SMALL_TEAM][WF_ADDRESS_MAX];
    uint64_t addresses[WF_SMALL_TEAM];
    int lacking[WF_SMALL_TEAM], error;
    size_t batch = 0;

    for (int i = 0; i < count; i++) {
        contacts[batch] = wf_map_find(&worker->contacts, group->members[ranks[i]].id);
        if (contacts[batch]->chunk_max[WF_FABRIC_PORT])
            continue;
        memcpy(names[batch], group->members[ranks[i]].address, WF_ADDRESS_MAX);
        lacking[batch++] = ranks[i];
    }
    if (batch && (error = port->endpoint->ops->insert(
                      port->endpoint, (const char(*)[WF_ADDRESS_MAX])names, batch, addresses)))
        return error;
    for (size_t i = 0; i < batch; i++)
        wf_contact_route(contacts[i], port, addresses[i], group->members[lacking[i]].chunk_max,
                         !wf_is_mate(group, lacking[i]));
    return WEFT_OK;
}

int wf_group_route_mates(struct wf_group *group)
{
    int error = WEFT_OK;

    for (int first = 0; !error && first < group->mate_count; first += WF_SMALL_TEAM)
        error = route(group, group->mate_ranks + first,
                      (int)wf_min(WF_SMALL_TEAM, group->mate_count - first));
    return error;
}

static int hold(struct wf_group *group, int rank, bool routed, struct wf_contact **held)
{
    const struct wf_member *member = &group->members[rank];
    int error = wf_contact_add(&group->context->worker, member->id, held);

    if (error)
        return error;
    /* Other threads read these without the lock. */
    if ((*held)->world_rank != member->world_rank)
        (*held)->world_rank = member->world_rank;
    if (member->has_helper && !(*held)->has_helper)
        (*held)->has_helper = true;
    if ((routed && (error = route(group, &rank, 1))) ||
        (error = wf_map_add(&group->contacts, member->id, *held)))
        (*held)->users--;
    return error;
}

static int hold_far_ranks(struct wf_group *group)
{
    int far[WF_SMALL_TEAM], count = 0, error = WEFT_OK;
    struct wf_contact *contact;

    for (int rank = 0; !error && rank < group->ranks; rank++)
        if (!wf_is_mate(group, rank))
            error = hold(group, far[count++] = rank, false, &contact);
    return error || !count ? error : route(group, far, count);
}

static int add_stand_in(struct wf_group *group)
{
    struct wf_worker *worker = &group->context->worker;
    struct wf_contact *contact;
    const int error = wf_contact_add(worker, ~worker->id | 1, &contact);

    if (error)
        return error;
    group->stand_in = contact;
    contact->has_left = true;
    contact->world_rank = -1;
    wf_peer_at(worker, contact->index)->error = WEFT_ERR_NOMEM;
    return WEFT_OK;
}

int wf_group_open(struct wf_group *group)
{
    int error = WEFT_OK;

    group->hosts = group->census->hosts;
    group->own_host = group->census->own_host;
    for (int place = 0; !error && place < group->mate_count; place++)
        error = hold(group, group->mate_ranks[place], false, &group->mates[place].contact);
    if (!error && group->hosts > 1)
        error = wf_is_small(group->context->instance, group->ranks) ? hold_far_ranks(group)
                                                                    : add_stand_in(group);
    if (!error)
        wf_list_append(&group->context->groups, &group->link);
    return error;
}

void wf_group_leave(struct wf_group *group)
{
    if (--group->users)
        return;
    for (size_t slot = 0; slot < group->contacts.room; slot++) {
        struct wf_contact *contact = group->contacts.entries[slot].value;

        if (contact)
            contact->users--;
    }
    if (group->stand_in)
        group->stand_in->users--;
    wf_list_remove(&group->link);
    wf_map_clear(&group->contacts);
    segments_of(group)->unmap(&group->retired.segment);
    segments_of(group)->unmap(&group->table);
    free(group);
}

struct wf_contact *wf_group_reach(struct wf_group *group, int rank)
{
    struct wf_contact *contact;

    if (!hold(group, rank, true, &contact))
        return contact;
    group->stand_in->world_rank = group->members[rank].world_rank;
    return group->stand_in;
}

struct wf_contact *wf_groups_identify(struct wf_worker *worker, uint64_t id)
{
    struct wf_receiver *receiver = &worker->ports[WF_FABRIC_PORT].receiver;

    WF_LIST_EACH (link, &wf_context_of(worker)->groups) {
        struct wf_group *group = WF_CONTAINER(link, struct wf_group, link);
        const int rank = group->stand_in ? *slot_of(group, id) - 1 : -1;
        struct wf_contact *contact;

        if (rank < 0 || wf_is_mate(group, rank))
            continue;
        if (!hold(group, rank, true, &contact))
            return contact;
        receiver->fail(receiver, false, weft_last_error());
    }
    return NULL;
}
