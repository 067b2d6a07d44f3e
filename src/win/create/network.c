/*
 * Brings the ranks of a meeting onto one network that works. At first each takes its own best NIC.
 * If those cannot talk, all follow one rank, the leader, to its network. If that leads nowhere
 * either, the leader goes on to its next NIC and the rest follow again. An endpoint that already
 * has its port cannot move, so such a rank leads.
 */
#include "win/create/meeting.h"

#include "base/log.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ATTEMPTS = 16 };

struct search {
    struct wf_meeting *meeting;
    struct wf_endpoint *endpoint;
    bool fixed; /* the endpoint has its port */
    int leader;
    bool leader_gave_way;
    struct wf_nic_name tried[MOST_ATTEMPTS];
    size_t tried_count;
    uint64_t taken;            /* a hash of the NIC and protocol that this rank last told of */
    bool lacked_route;         /* a trial has failed */
    char cause[WF_ERROR_TEXT]; /* why the ranks have left their first choices */
};

/* What the ranks tell each other of their NICs. */
struct choices {
    int64_t claim; /* to lead */
    int64_t moved; /* since the last time */
    struct wf_spread protocol;
};

static struct wf_nic_name name_of(const struct wf_endpoint *endpoint)
{
    struct wf_nic_name name;

    memcpy(name.provider, endpoint->traits.provider, sizeof name.provider);
    memcpy(name.nic, endpoint->traits.nic, sizeof name.nic);
    memcpy(name.network, endpoint->traits.network, sizeof name.network);
    return name;
}

/* The old endpoint closes first, since the new one may need its hardware context. */
static int open_endpoint(struct search *search, const struct wf_nic_name *like)
{
    const struct wf_meeting *meeting = search->meeting;
    const struct wf_instance *instance = meeting->team->instance;
    struct wf_fabric_request request = {
        .host_rank = meeting->machine_rank,
        .host_size = meeting->machine_size,
        .job_size = meeting->ranks,
        .is_for_further_worker = meeting->context != instance->contexts[0],
        .host_choice = {instance->host.preferred_nics, instance->host.avoided_nics},
        /* No host promises to spare the target's CPU, so its own window would not do. */
        .fast_only = meeting->team->ops.has_fallback && !meeting->no_target_cpu,
        .like = like,
        .tried = search->tried,
        .tried_count = search->tried_count,
    };

    if (search->endpoint)
        search->endpoint->ops->close(search->endpoint);
    search->endpoint = NULL;
    return instance->transports->open_fabric(
        &request, &wf_meeting_port(meeting, WF_FABRIC_PORT)->receiver, &search->endpoint);
}

/* A further worker starts where another has ended up. */
static int open_first(struct search *search)
{
    struct wf_context *context;

    WF_EACH_CONTEXT (context, search->meeting->team->instance) {
        const struct wf_endpoint *other = wf_fabric_so_far(context);

        if (other) {
            const struct wf_nic_name name = name_of(other);

            return open_endpoint(search, &name);
        }
    }
    return open_endpoint(search, NULL);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return wf_hash(hash, text, strlen(text) + 1);
}

/* On a full node only some ranks get the NIC, so the one that gave way furthest leads. */
static int share_choices(struct search *search, int own_error, struct choices *all)
{
    struct wf_meeting *meeting = search->meeting;
    int error;

    *all = (struct choices){0};
    if (!own_error) {
        const struct wf_traits *traits = &search->endpoint->traits;
        const uint64_t protocol = hash_text(WF_HASH_SEED, traits->protocol);
        const uint64_t taken = hash_text(protocol, traits->nic);

        all->claim = (int64_t)search->fixed << 62 | (int64_t)traits->gave_way << 31 |
                     (INT32_MAX - meeting->rank);
        all->moved = taken != search->taken;
        all->protocol = wf_spread_of(protocol);
        search->taken = taken;
    }
    error = wf_meet(meeting, own_error, all, sizeof *all);
    return error ? error : own_error;
}

static int explain_protocols(struct search *search)
{
    const char *own = search->endpoint->traits.protocol;
    char first[sizeof search->endpoint->traits.protocol], other[sizeof first];
    int rank, error;

    memcpy(first, own, sizeof first);
    memcpy(other, own, sizeof other);
    if ((error = wf_find_unlike(search->meeting, hash_text(WF_HASH_SEED, own), &rank)) ||
        (error = wf_broadcast(search->meeting, 0, first, sizeof first)) ||
        (error = wf_broadcast(search->meeting, rank, other, sizeof other)))
        return error;
    snprintf(search->cause, sizeof search->cause,
             "ranks cannot talk to each other: rank 0 has provider %s, but rank %d has %s; "
             "give all the same FI_PROVIDER, libfabric and job key or VNI",
             first, rank, other);
    return WF_NO_ROUTE;
}

/* Returns WF_NO_ROUTE if the ranks should move on, and then adds to the search's cause. */
static int try_choices(struct search *search, const struct choices *all)
{
    struct wf_meeting *meeting = search->meeting;
    const size_t used = search->lacked_route ? strlen(search->cause) : 0;
    int result;

    if (!wf_is_alike(all->protocol))
        return *search->cause ? WF_NO_ROUTE : explain_protocols(search);
    if ((result = wf_try_route(meeting, search->endpoint)) != WF_NO_ROUTE)
        return result;
    snprintf(search->cause + used, sizeof search->cause - used, "%s by %s %s",
             used ? ", nor" : "there is no route", search->endpoint->traits.provider,
             weft_last_error());
    search->lacked_route = true;
    return result;
}

/* Collective, but may fail on this rank alone. With `onward`, the leader leaves its NIC too. */
static int move(struct search *search, bool onward, int *own_error)
{
    struct wf_meeting *meeting = search->meeting;
    const bool leads = meeting->rank == search->leader;
    const struct wf_nic_name own = name_of(search->endpoint);
    struct wf_nic_name lead = own;
    int error = WEFT_OK;

    if (onward)
        search->tried[search->tried_count++] = own;
    if (onward && leads && !search->fixed && !(error = open_endpoint(search, NULL)))
        lead = name_of(search->endpoint);
    if ((error = wf_agree(meeting, error)) ||
        (error = wf_broadcast(meeting, search->leader, &lead, sizeof lead)))
        return error;
    if (!leads && !search->fixed && memcmp(&own, &lead, sizeof own) != 0)
        *own_error = open_endpoint(search, &lead);
    return WEFT_OK;
}

static int find_network(struct search *search, int own_error)
{
    struct choices all;
    int error;

    for (int attempt = 0; !(error = share_choices(search, own_error, &all)); attempt++) {
        if (!attempt) {
            search->leader = INT32_MAX - (int)(all.claim & INT32_MAX);
            search->leader_gave_way = all.claim >> 31 & INT32_MAX;
        }
        if (all.moved && (error = try_choices(search, &all)) != WF_NO_ROUTE)
            return error;
        /* Ranks whose providers or keys differ follow only once. More would hide the mistake. */
        if ((attempt && !search->lacked_route) || (attempt > 1 && !all.moved) ||
            attempt == MOST_ATTEMPTS)
            return wf_fail(WEFT_ERR_FABRIC, "%s", search->cause);
        if ((error = move(search, attempt > 0, &own_error)))
            break;
    }
    return search->lacked_route ? wf_fail(error, "%s; then %s", search->cause, weft_last_error())
                                : error;
}

/* Another thread's meeting may have been first. */
static int adopt(const struct wf_meeting *meeting, struct wf_endpoint *endpoint)
{
    struct wf_instance *instance = meeting->team->instance;
    const struct wf_endpoint *first;
    int error = WEFT_OK;

    wf_mutex_lock(&instance->setup, instance->platform);
    if ((first = wf_fabric_of(meeting->context))) {
        if (strcmp(first->traits.protocol, endpoint->traits.protocol) != 0)
            error = wf_fail(WEFT_ERR_FABRIC, "this window needs provider %s, but another has %s",
                            endpoint->traits.protocol, first->traits.protocol);
        endpoint->ops->close(endpoint);
    } else {
        error = wf_port_open(wf_meeting_port(meeting, WF_FABRIC_PORT), endpoint);
    }
    wf_mutex_unlock(&instance->setup);
    return error;
}

int wf_join_network(struct wf_meeting *meeting, int error)
{
    struct search search = {.meeting = meeting, .endpoint = wf_fabric_so_far(meeting->context)};

    search.fixed = search.endpoint;
    error = find_network(&search, error || search.fixed ? error : open_first(&search));
    /* A leader that gave way has said why. */
    if (!error && meeting->rank == search.leader && *search.cause &&
        (search.lacked_route || !search.leader_gave_way))
        wf_warn("using provider %s, NIC %s, because %s%s", search.endpoint->traits.provider,
                search.endpoint->traits.nic,
                search.lacked_route ? "" : "with their first choices, ", search.cause);
    if (search.fixed || !search.endpoint)
        return error;
    if (!error)
        return adopt(meeting, search.endpoint);
    search.endpoint->ops->close(search.endpoint);
    return error;
}
