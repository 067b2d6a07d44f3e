/*
 * Finds a death for a wait that any rank could end, without a connection to every rank.
 *
 * The window's ranks stand in a ring. A waiter sends a roll call round it in each direction, ever
 * more seldom. Each rank, waiting or not, checks on the next and passes the call on, unless it has
 * just passed on another. Whoever finds the next rank dead sends word of that back along the ring.
 * So a rank talks to its two neighbours alone, at a rate that does not depend on how many wait, and
 * one rank that is stopped hides no other.
 */
#include "win/scheme/scheme.h"

enum direction { UP, DOWN, DIRECTIONS };

/* A signal's value. */
struct call {
    uint32_t direction : 1, origin : 31;
    uint32_t milliseconds; /* until its origin's next */
};

static int neighbour(const weft_win *win, enum direction direction)
{
    return (win->rank + (direction == UP ? 1 : win->ranks - 1)) % win->ranks;
}

void wf_ring_connect(weft_win *win)
{
    struct wf_wait wait = {0};

    for (enum direction direction = UP; direction < DIRECTIONS; direction++) {
        struct wf_peer *peer = wf_peer_of(win, neighbour(win, direction));

        if (!peer->port || wf_by_rings(peer) || peer->health.connected)
            continue;
        wf_health_ping(peer);
        while (!peer->health.connected && peer->contact->has_helper && !wf_wait_for(&wait, peer))
            continue;
    }
}

void wf_ring_spread_death(weft_win *win)
{
    struct wf_roll_call *state = &win->roll_call;
    const int dead = atomic_load(&win->control->dead);

    if (!dead || state->told_of_death || !(state->passed[UP] || state->passed[DOWN]))
        return;
    state->told_of_death = true;
    for (enum direction direction = UP; direction < DIRECTIONS; direction++)
        wf_notice(win, wf_peer_of(win, neighbour(win, direction)), WF_RECORD_SIGNAL, WF_SIGNAL_DEAD,
                  dead);
}

static void pass_on(weft_win *win, struct call call)
{
    const int64_t now = wf_clock(wf_worker_of(win)), interval = call.milliseconds * WF_MILLISECOND;
    const int next = neighbour(win, call.direction);
    struct wf_peer *peer = wf_peer_of(win, next);
    int64_t *passed = &win->roll_call.passed[call.direction], value;

    if (now - *passed < interval - interval / 4)
        return;
    *passed = now;
    if (next == call.origin)
        return;
    wf_health_check_every(peer, interval);
    __builtin_memcpy(&value, &call, sizeof value);
    if (peer->error)
        wf_record_death(&win->control->dead, peer->contact->world_rank + 1);
    else if (wf_health_has_answered(peer))
        wf_notice(win, peer, WF_RECORD_SIGNAL, WF_SIGNAL_ROLL_CALL, value);
}

int wf_roll_call_serve(weft_win *win, int64_t value)
{
    struct call call;

    __builtin_memcpy(&call, &value, sizeof call);
    if (call.origin >= win->ranks || !call.milliseconds)
        return wf_malformed("a signal that means nothing");
    pass_on(win, call);
    wf_ring_spread_death(win);
    return WEFT_OK;
}

/*
 * The ring may be cut by ranks that are outside Weft and have no helper thread. So a waiter also
 * asks its own transports about a few ranks in turn, which takes no message.
 */
static int check_ended(weft_win *win)
{
    enum { AT_ONCE = 16, LOOKS_EACH = 2 };
    const int64_t first = win->rank + 1 + (int64_t)(win->roll_call.looks++ / LOOKS_EACH) * AT_ONCE;
    int error = WEFT_OK;

    for (int i = 0; i < AT_ONCE && i < win->ranks && !error; i++) {
        const int rank = (int)((first + i) % win->ranks);
        const struct wf_contact *contact = wf_contact_so_far(win, rank);

        if (contact && wf_contact_has_ended(wf_worker_of(win), contact))
            error = wf_check_ranks(win, &rank, 1);
    }
    return error;
}

int wf_check_anyone(weft_win *win, const struct wf_wait *wait)
{
    const struct wf_worker *worker = wf_worker_of(win);
    const int64_t interval = wf_health_interval(worker, wf_clock(worker) - wait->began);
    struct call call = {.origin = (uint32_t)win->rank,
                        .milliseconds = (uint32_t)(interval / WF_MILLISECOND)};
    int dead, error = WEFT_OK;

    for (enum direction direction = UP; direction < DIRECTIONS && !error; direction++) {
        const int next = neighbour(win, call.direction = direction);

        pass_on(win, call);
        if (wf_peer_of(win, next)->error)
            error = wf_check_ranks(win, &next, 1);
    }
    if (!error && wait->checks % (interval / wf_health_period(worker)) == 0)
        error = check_ended(win);
    if (!error && (dead = atomic_load(&win->control->dead)))
        error = wf_fail_death(win, dead);
    wf_ring_spread_death(win);
    return error;
}
