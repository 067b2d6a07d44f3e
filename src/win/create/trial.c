/*
 * Tries the route between the hosts of a meeting. Each rank probes a few ranks of other hosts, and
 * then all tell each other, through the team, what has not arrived. They repeat that for a fixed
 * number of rounds. A round ends only when every rank has polled, so a rank that is slow or stopped
 * makes the trial longer and cannot make it fail.
 */
#include "win/create/meeting.h"

#include "link/probe.h"

#include <string.h>

/* Five seconds cover two lost SYNs of TCP, or one lost request of the RDMA connection manager. */
enum { ROUNDS = 50, ROUND_NS = 100 * WF_MILLISECOND };

/* For each slot, the rank that this one probes and the rank that probes it, or -1. */
struct partners {
    int to[WF_PROBES_MAX], from[WF_PROBES_MAX];
};

struct end {
    char nic[sizeof(struct wf_traits){0}.nic], address[sizeof(struct wf_traits){0}.address];
};

/*
 * How far round the ring of hosts a rank at `place` sends the probe of `slot`, or 0 if it sends
 * none. A host's ranks share out the distances, so all pairs of up to 8 * narrowest + 1 hosts are
 * tried.
 */
static int distance(const struct wf_census *ring, int place, int slot)
{
    const int farthest = ring->hosts / 2, turn = place + slot * ring->narrowest;

    if (!slot)
        return 1 + place % farthest;
    return place < ring->narrowest && turn < farthest ? 1 + turn : 0;
}

/* Probes go one place along, since neighbours may have NICs on rails that do not meet. */
static int shift(const struct wf_group *group, int by)
{
    const int width = group->census->narrowest;

    return group->place < width ? (group->place + width + by) % width : group->place;
}

/* On the host that lies that far ahead; -1 if that has no such place, or is this one. */
static int rank_at(const struct wf_group *group, int ahead, int place)
{
    const struct wf_census *ring = group->census;
    const int *start = &group->starts[(ring->own_host + ring->hosts + ahead) % ring->hosts];

    return ahead && *start + place < start[1] ? group->by_position[*start + place] : -1;
}

static void find_partners(const struct wf_group *group, struct partners *partners)
{
    for (int slot = 0; slot < WF_PROBES_MAX; slot++) {
        partners->to[slot] =
            rank_at(group, distance(group->census, group->place, slot), shift(group, 1));
        partners->from[slot] =
            rank_at(group, -distance(group->census, shift(group, -1), slot), shift(group, -1));
    }
}

static int describe_gap(struct wf_meeting *meeting, const struct wf_traits *traits, int from,
                        int to)
{
    const struct wf_member *members = meeting->group->members;
    struct end sender, receiver;
    int error;

    memcpy(sender.nic, traits->nic, sizeof sender.nic);
    memcpy(sender.address, traits->address, sizeof sender.address);
    receiver = sender;
    if ((error = wf_broadcast(meeting, from, &sender, sizeof sender)) ||
        (error = wf_broadcast(meeting, to, &receiver, sizeof receiver)))
        return error;
    wf_error_set("from %s (%s, rank %d) to %s (%s, rank %d)", sender.nic, sender.address,
                 members[from].world_rank, receiver.nic, receiver.address, members[to].world_rank);
    return WF_NO_ROUTE;
}

static int hold_rounds(struct wf_meeting *meeting, struct wf_probes *probes)
{
    const struct wf_member *members = meeting->group->members;
    struct partners partners;
    unsigned expected = 0;
    int64_t gap = 0; /* names the first rank that lacks a probe, and below that its sender */
    int error = WEFT_OK;

    find_partners(meeting->group, &partners);
    for (unsigned slot = 0; slot < WF_PROBES_MAX && !error; slot++) {
        const int to = partners.to[slot];

        expected |= partners.from[slot] >= 0 ? 1U << slot : 0;
        if (to >= 0)
            error = wf_probes_add(probes, slot, &members[to].address, members[to].token);
    }
    for (int round = 0; round < ROUNDS; round++) {
        const unsigned unheard = error ? 0 : wf_probes_run(probes, expected, ROUND_NS);

        gap = unheard ? (int64_t)(INT32_MAX - meeting->rank) << 32 |
                            partners.from[__builtin_ctz(unheard)]
                      : 0;
        if ((error = wf_meet(meeting, error, &gap, sizeof gap)) || !gap)
            return error;
    }
    return describe_gap(meeting, &probes->endpoint->traits, (int)(gap & INT32_MAX),
                        INT32_MAX - (int)(gap >> 32));
}

int wf_try_route(struct wf_meeting *meeting, struct wf_endpoint *endpoint)
{
    struct wf_probes probes;
    int error;

    if (!meeting->spans_machines)
        return WEFT_OK;
    error = wf_probes_open(&probes, &meeting->context->worker, endpoint);
    if (!(error = wf_gather_members(meeting, endpoint, probes.token, error)))
        error = hold_rounds(meeting, &probes);
    wf_probes_close(&probes);
    return error;
}
