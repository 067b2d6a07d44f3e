/*
 * Programs that flush locally after each small operation would send a message for each. So in a
 * burst of such calls the open messages wait for more records, for the time of a few sends. The
 * next poll sends them, and if the application makes none, the helper thread does within two
 * milliseconds.
 *
 * A peer may be waiting meanwhile. So the time that is saved is set against the time for which
 * messages lie idle, and after a loss they go at once for so long that the loss no longer matters.
 */
#include "link/link.h"

enum {
    POSTS_HELD = 8, /* Sending then takes at most an eighth of a burst's time. */
    SHORTEST_POST_NS = 250,
    MOST_AT_STAKE_NS = 2 * WF_MILLISECOND,
    EAGER_FOR_EACH_LOST = 32,
};

bool wf_link_coalesce(struct wf_peer *peer, enum wf_outlook outlook)
{
    struct wf_worker *worker = peer->worker;
    struct wf_coalescing *state = &worker->coalescing;
    int64_t now, post;

    if (!peer->out.open)
        return false;
    /* Through shared memory, one message less does not repay the delay, or reading the clock. */
    if (peer->port->endpoint->local && outlook >= WF_IN_LONG_BURST) {
        wf_link_send(peer);
        return false;
    }
    now = wf_clock(worker);
    post = wf_max(peer->port->endpoint->traits.costs.post / 1000, SHORTEST_POST_NS);
    state->burst =
        now - state->latest < POSTS_HELD * post ? wf_min(state->burst + 1, WF_IN_LONG_BURST) : 0;
    state->latest = now;
    if (state->burst < outlook || !worker->has_helper || now < state->eager_until) {
        wf_link_send(peer);
        return false;
    }
    if (state->deadline)
        state->balance -= wf_max(now - state->idle_from, 0);
    else
        state->deadline = now + POSTS_HELD * post;
    peer->out.kept = peer->out.opened;
    state->balance = wf_min(state->balance + post, MOST_AT_STAKE_NS);
    state->idle_from = outlook == WF_MORE_FOLLOWS ? state->deadline : now;
    if (now < state->deadline)
        return true;
    /* A burst that never waits would otherwise leave all serving to the helper. */
    wf_poll(worker, peer->cheap_poll);
    return false;
}

void wf_coalescing_end(struct wf_worker *worker)
{
    struct wf_coalescing *state = &worker->coalescing;
    const int64_t now = wf_clock(worker);

    state->deadline = 0;
    state->balance -= wf_max(now - state->idle_from, 0);
    if (state->balance >= 0)
        return;
    state->eager_until = now + EAGER_FOR_EACH_LOST * wf_min(-state->balance, MOST_AT_STAKE_NS);
    state->balance = 0;
}
