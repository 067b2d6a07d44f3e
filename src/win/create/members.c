/*
 * Makes the group of ranks that have none in common. Each rank finds its mates among the ranks of
 * its node. Only the leaders then hear from every rank, and write that into their hosts' tables.
 */
#include "win/create/meeting.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(struct wf_member) <= WF_ROUND_MAX, "a member is one round's record");

struct greeting {
    uint64_t machine, id, socket;
    int32_t world_rank, may_share;
};

struct search {
    struct wf_meeting *meeting;
    struct greeting mine;
    struct wf_mate *mates;
    int count, error;
};

struct wf_endpoint *wf_fabric_so_far(struct wf_context *context)
{
    struct wf_endpoint *endpoint;

    wf_enter(&context->worker, (struct wf_call){0});
    endpoint = wf_fabric_of(context);
    wf_leave(&context->worker);
    return endpoint;
}

static bool may_share(const struct wf_meeting *meeting)
{
    return meeting->team->instance->settings.shm || meeting->all_are_mates;
}

static void take_greeting(int rank, const void *record, void *state)
{
    struct search *search = state;
    struct greeting theirs;
    struct wf_mate *mates;

    memcpy(&theirs, record, sizeof theirs);
    if (theirs.machine != search->mine.machine)
        return;
    search->meeting->machine_size++;
    search->meeting->machine_rank += rank < search->meeting->rank;
    if (rank != search->meeting->rank && !(theirs.may_share && search->mine.may_share))
        return;
    if (!(mates = wf_grow(search->mates, search->count, sizeof *mates))) {
        search->error = WEFT_ERR_NOMEM;
        return;
    }
    search->mates = mates;
    search->mates[search->count++] =
        (struct wf_mate){rank, theirs.world_rank, theirs.id, theirs.socket, NULL};
}

static int by_rank(const void *left, const void *right)
{
    return ((const struct wf_mate *)left)->rank - ((const struct wf_mate *)right)->rank;
}

static int form_group(struct search *search)
{
    struct wf_meeting *meeting = search->meeting;

    if (search->error)
        return wf_fail_memory("the list of this host's ranks");
    if (!search->count)
        return wf_fail(WEFT_ERR_SYSTEM, "the team's share has left out this rank's own record");
    if (search->count >> WF_OWNER_BITS)
        return wf_fail(WEFT_ERR_LIMIT, "a window can have at most 65,535 ranks on one host");
    qsort(search->mates, (size_t)search->count, sizeof *search->mates, by_rank);
    meeting->group =
        wf_group_new(meeting->context, meeting->rank, meeting->ranks, search->mates, search->count);
    return meeting->group ? WEFT_OK : WEFT_ERR_NOMEM;
}

static int find_mates(struct wf_meeting *meeting, bool node_only)
{
    const struct wf_instance *instance = meeting->team->instance;
    const struct wf_endpoint *local = meeting->ranks > 1 ? wf_local_of(meeting->context) : NULL;
    struct search search = {.meeting = meeting,
                            .mine = {instance->host_id, meeting->context->worker.id,
                                     local ? local->local->name(local) : 0,
                                     instance->host.world_rank, may_share(meeting)}};
    int error;

    meeting->machine_rank = meeting->machine_size = 0;
    error = wf_share(meeting, &search.mine, sizeof search.mine, node_only, take_greeting, &search);
    if (!error)
        error = wf_agree(meeting, form_group(&search));
    free(search.mates);
    return error;
}

static bool shares_table(const struct wf_group *group)
{
    return group->mate_count > 1 && !wf_is_small(group->context->instance, group->ranks);
}

static void give_table(int place, struct wf_passed_file *passed, void *file)
{
    (void)place;
    passed->file = *(int *)file;
}

static int take_table(const struct wf_passed_file *passed, void *file)
{
    *(int *)file = passed->file;
    return passed->file >= 0 ? WEFT_OK
                             : wf_fail(WEFT_ERR_SYSTEM,
                                       "shared memory did not arrive; too many files may be open");
}

/* A leader that fails passes no file. Its error is the one that counts, as its rank is lowest. */
int wf_make_table(struct wf_meeting *meeting, void (*fill)(void *context), void *context)
{
    const struct wf_segment_ops *segments = meeting->team->instance->transports->segments;
    struct wf_group *group = meeting->group;
    const size_t size = wf_group_table_size(group->ranks);
    const bool shared = shares_table(group), follows = shared && group->place;
    int file = -1, error = WEFT_OK;
    struct wf_exchange exchange = {.tag = meeting->id ^ UINT64_C(1) << 63,
                                   .give = give_table,
                                   .take = take_table,
                                   .context = &file};

    if (follows) {
        exchange.hears_from = wf_is_leader;
        error = wf_exchange_files(meeting, &exchange);
    } else if (shared) {
        error = segments->create(size, size, &file);
    }
    if (!error && !(error = wf_group_map_table(group, file)) && fill && !follows)
        fill(context);
    if (shared && !follows) {
        exchange.sends_to = wf_is_follower;
        exchange.context = error ? &(int){-1} : &file;

        const int passed = wf_exchange_files(meeting, &exchange);
        error = error ? error : passed;
    }
    if (file >= 0)
        segments->close(file);
    return error;
}

static void take_member(int rank, const void *record, void *state)
{
    struct wf_group *group = state;

    if (rank >= 0 && rank < group->ranks)
        memcpy(&group->members[rank], record, sizeof *group->members);
}

static int describe_self(const struct wf_meeting *meeting, struct wf_endpoint *endpoint,
                         struct wf_member *mine)
{
    const struct wf_instance *instance = meeting->team->instance;
    const struct wf_worker *worker = &meeting->context->worker;
    const struct wf_group *group = meeting->group;
    int error = WEFT_OK;

    mine->id = worker->id;
    mine->host = may_share(meeting) ? instance->host_id : 0;
    mine->world_rank = instance->host.world_rank;
    mine->leader = *group->mate_ranks;
    mine->place = group->place;
    mine->mates = group->mate_count;
    mine->has_shm = instance->settings.shm;
    wf_meeting_enter(meeting);
    mine->has_helper = worker->has_helper;
    if (endpoint) {
        mine->chunk_max = (int32_t)endpoint->traits.chunk_max;
        error = endpoint->ops->name(endpoint, mine->address);
    }
    /* Another thread's meeting may have a mailbox, and not be done with it. */
    for (int place = 0; place < group->mate_count; place++) {
        const struct wf_contact *contact = wf_map_find(&worker->contacts, group->mates[place].id);

        mine->lacks_mailbox |=
            place != group->place && (!contact || !contact->chunk_max[WF_HOST_PORT] ||
                                      (!contact->port && !meeting->all_are_mates));
    }
    wf_meeting_leave(meeting);
    return error;
}

/* The reduction at the end also holds the mates back until their leader has written the table. */
int wf_gather_members(struct wf_meeting *meeting, struct wf_endpoint *endpoint, uint64_t token,
                      int error)
{
    struct wf_group *group = meeting->group;
    const bool writes = !error && !(shares_table(group) && group->place);
    struct {
        int64_t nodes_differ, nic_cannot_add;
    } any = {0, !endpoint || !endpoint->traits.nic_atomics};
    struct wf_member mine;
    int result;

    memset(&mine, 0, sizeof mine); /* Padding travels too. */
    mine.token = token;
    if (!error)
        error = describe_self(meeting, endpoint, &mine);
    if ((result = wf_share(meeting, &mine, sizeof mine, false, writes ? take_member : NULL, group)))
        return result;
    any.nodes_differ = writes && !wf_group_index(group);
    atomic_thread_fence(memory_order_release);
    if ((error = wf_meet(meeting, error, &any, sizeof any)))
        return error;
    atomic_thread_fence(memory_order_acquire);
    group->nics_add = !any.nic_cannot_add;
    meeting->listed = endpoint;
    return any.nodes_differ ? WF_NODES_DIFFER : WEFT_OK;
}

/* Ranks that all have the fabric open may still be strangers, on hosts that have not met. */
static int fill_table(struct wf_meeting *meeting, bool have_met)
{
    int error = wf_make_table(meeting, NULL, NULL);
    int64_t stale;

    if (!meeting->on_fabric)
        return wf_gather_members(meeting, NULL, 0, error);
    if (!have_met) {
        meeting->listed = NULL;
        if ((error = wf_join_network(meeting, error)) == WF_NODES_DIFFER)
            return error;
        /* A trial has filled the table, but another thread's endpoint may have taken the port. */
        stale = meeting->listed != wf_fabric_so_far(meeting->context);
        if ((error = wf_meet(meeting, error, &stale, sizeof stale)) || !stale)
            return error;
    }
    return wf_gather_members(meeting, wf_fabric_so_far(meeting->context), 0, error);
}

static int open_group(struct wf_meeting *meeting)
{
    struct wf_context *context = meeting->context;
    struct wf_group *group = meeting->group;
    int error;

    wf_meeting_enter(meeting);
    error = wf_group_open(group);
    wf_meeting_leave(meeting);
    if (meeting->ranks > 1)
        error = wf_connect_mailboxes(meeting, error);
    if ((error = wf_agree(meeting, error)) || meeting->all_are_mates)
        return error;
    wf_meeting_enter(meeting);
    group->key = meeting->id;
    group->users++;
    if (context->latest_group)
        wf_group_leave(context->latest_group);
    context->latest_group = group;
    wf_meeting_leave(meeting);
    return WEFT_OK;
}

static int try_group(struct wf_meeting *meeting, bool have_met, bool node_only)
{
    int error;

    if (!(error = find_mates(meeting, node_only)) && !(error = fill_table(meeting, have_met)))
        error = open_group(meeting);
    if (error && meeting->group) {
        wf_meeting_enter(meeting);
        wf_group_leave(meeting->group);
        wf_meeting_leave(meeting);
        meeting->group = NULL;
    }
    return error;
}

/* A launcher may count as several nodes what is one host. Then each rank must hear from all. */
int wf_make_group(struct wf_meeting *meeting, bool have_met)
{
    int error = try_group(meeting, have_met, true);

    if (error == WF_NODES_DIFFER)
        error = try_group(meeting, have_met, false);
    return error == WF_NODES_DIFFER
               ? wf_fail(WEFT_ERR_PEER, "the ranks disagree on which of them share a host")
               : error;
}
