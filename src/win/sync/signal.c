/* Signals between a window's ranks: in shared memory if they are near, else in messages. */
#include "win/sync/sync.h"

#include "win/sync/claims.h"

static size_t near_index(const weft_win *win, const struct wf_control *control)
{
    return (size_t)((const char *)control - win->segment.base) / win->control_stride;
}

static void deliver_near(weft_win *win, struct wf_control *to, enum wf_signal signal)
{
    if (signal == WF_SIGNAL_POST)
        atomic_fetch_xor(&to->posted[near_index(win, win->control)], 1);
    else if (signal == WF_SIGNAL_DEAD)
        wf_record_death(to, atomic_load(&win->control->dead));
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
                                       : wf_link_await_room(peer, sizeof *message);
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
        wf_record_death(win->control, (int)message->value);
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
