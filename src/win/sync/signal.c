/* Signals between a window's ranks, the barrier made of them, and news of a death. */
#include "win/sync/sync.h"

#include "win/sync/claims.h"

static void record_death(struct wf_control *control, int dead)
{
    int none = 0;

    atomic_compare_exchange_strong(&control->dead, &none, dead);
}

static size_t near_index(const weft_win *win, const struct wf_control *control)
{
    return (size_t)((const char *)control - win->segment.base) / win->control_stride;
}

static void deliver_near(weft_win *win, struct wf_control *to, enum wf_signal signal)
{
    if (signal == WF_SIGNAL_POST)
        atomic_fetch_xor(&to->posted[near_index(win, win->control)], 1);
    else if (signal == WF_SIGNAL_DEAD)
        record_death(to, atomic_load(&win->control->dead));
    else
        atomic_fetch_add(&to->signals[signal], 1);
}

/* Whether a signal through shared memory could overtake a message that it vouches for. */
static bool must_follow(const struct wf_peer *peer, enum wf_signal signal)
{
    return signal <= WF_SIGNAL_COMPLETE &&
           (peer->applied < peer->written || peer->applied < peer->fenced);
}

int wf_signal_send(weft_win *win, int rank, enum wf_signal signal, bool confirm)
{
    struct wf_target *target = &win->targets[rank];
    bool near = wf_state(target) & WF_NEAR;
    struct wf_peer *peer = wf_peer_slot(wf_peer_index(target));
    struct wf_short *message;

    if (near && signal != WF_SIGNAL_INQUIRE && !must_follow(peer, signal)) {
        deliver_near(win, target->control, signal);
        return WEFT_OK;
    }
    peer = wf_peer_of(win, rank);
    /* Nobody waits for these, so they do not wait for room either. */
    message = signal >= WF_SIGNAL_DEAD ? wf_reply_reserve(peer, sizeof *message)
                                       : wf_link_claim(peer, sizeof *message);
    if (!message)
        return wf_peer_error(peer);
    *message =
        (struct wf_short){{.kind = WF_RECORD_SIGNAL, .op = (uint8_t)signal, .id = win->id},
                          signal == WF_SIGNAL_DEAD ? atomic_load(&win->control->dead) : win->rank};
    if (signal <= WF_SIGNAL_COMPLETE)
        peer->fenced = near ? peer->opened : peer->written;
    if (confirm) {
        peer->written = peer->opened;
        wf_link_ask(peer);
    }
    if (signal < WF_SIGNAL_DEAD)
        return wf_link_dispatch(peer);
    wf_link_send(peer);
    return WEFT_OK;
}

int wf_signal_take(weft_win *win, const struct wf_short *message)
{
    unsigned signal = message->record.op;

    if (signal <= WF_SIGNAL_COMPLETE)
        atomic_fetch_add(&win->control->signals[signal], 1);
    else if (signal == WF_SIGNAL_POST && message->value >= 0 && message->value < win->ranks)
        wf_state_change(&win->targets[message->value], WF_POSTED, 0);
    else if (signal == WF_SIGNAL_DEAD)
        record_death(win->control, (int)message->value);
    else if (signal == WF_SIGNAL_INQUIRE)
        wf_claims_inquire(win);
    else
        return wf_fail(WEFT_ERR_PEER, "it sent a signal that means nothing");
    return WEFT_OK;
}

bool wf_signal_take_post(weft_win *win, int rank)
{
    struct wf_target *target = &win->targets[rank];
    const uint32_t state = wf_state(target);

    /* A near rank's post flips a bit. It cannot post again before this rank's complete. */
    if (state & WF_NEAR
            ? atomic_load_explicit(&win->control->posted[near_index(win, target->control)],
                                   memory_order_acquire) == !!(state & WF_POSTED)
            : !(state & WF_POSTED))
        return false;
    wf_state_change(target, ~state & WF_POSTED, WF_POSTED);
    return true;
}

/* To those that wait for this rank in a barrier, and so in the end to everyone. */
static void spread_death(weft_win *win)
{
    if (win->told_of_death)
        return;
    win->told_of_death = true;
    for (int distance = 1; distance < win->ranks; distance *= 2)
        wf_signal_send(win, (win->rank + distance) % win->ranks, WF_SIGNAL_DEAD, false);
}

int wf_fail_death(weft_win *win, int dead)
{
    record_death(win->control, dead);
    spread_death(win);
    return wf_fail(WEFT_ERR_PEER, "lost rank %d of the job, which this window cannot do without",
                   dead - 1);
}

static int lose(weft_win *win, struct wf_control *control, const struct wf_peer *peer)
{
    record_death(control, peer->contact->world_rank + 1);
    record_death(win->control, peer->contact->world_rank + 1);
    spread_death(win);
    return wf_peer_error(peer);
}

int wf_check_ranks(weft_win *win, struct wf_control *control, const int *ranks, int count)
{
    for (int i = 0; i < count; i++) {
        struct wf_peer *peer = wf_peer_of(win, ranks[i]);

        wf_health_check(peer);
        if (peer->error)
            return lose(win, control, peer);
    }
    return WEFT_OK;
}

int wf_watch(weft_win *win, struct wf_wait *wait, const int *ranks, int count)
{
    const struct wf_peer *first = wf_peer_slot(wf_peer_index(&win->targets[*ranks]));

    /* A death is reported a turn late, so that the caller first sees what came before it. */
    if (WF_UNLIKELY(first->error || wait->saw_death))
        return wf_check_ranks(win, win->control, ranks, count);
    wait->on_host = !win->on_fabric;
    if (wf_wait_turn(wait))
        for (int i = 0; i < count; i++) {
            wf_health_check(wf_peer_of(win, ranks[i]));
            wait->saw_death |= wf_peer_of(win, ranks[i])->error != 0;
        }
    return WEFT_OK;
}

static int await_round(weft_win *win, enum wf_signal round, int from)
{
    struct wf_wait wait = {0};
    int error = WEFT_OK;

    while (!error && !wf_signalled(win, round, win->barriers)) {
        int dead = atomic_load_explicit(&win->control->dead, memory_order_relaxed);

        error = dead ? wf_fail_death(win, dead) : wf_watch(win, &wait, &from, 1);
    }
    return error;
}

/* By dissemination: each round doubles the ranks that this one has heard from. */
int wf_barrier_with(weft_win *win, enum wf_barrier_kind kind,
                    int (*before)(weft_win *win, int to, int distance, void *context),
                    void *context)
{
    enum wf_signal round = WF_SIGNAL_ROUND;
    int error = WEFT_OK;

    win->barriers++;
    for (int distance = 1; distance < win->ranks && !error; distance *= 2, round++) {
        int to = (win->rank + distance) % win->ranks;

        if (before)
            error = before(win, to, distance, context);
        if (!error)
            error = wf_signal_send(win, to, round, kind == WF_BARRIER_LAST);
        if (!error)
            error = await_round(win, round, (win->rank + win->ranks - distance) % win->ranks);
        else if (wf_peer_of(win, to)->error)
            error = lose(win, win->control, wf_peer_of(win, to));
    }
    return error;
}

int wf_barrier(weft_win *win, enum wf_barrier_kind kind)
{
    return wf_barrier_with(win, kind, NULL, NULL);
}
