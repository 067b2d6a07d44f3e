/* Signals between a window's ranks: in shared memory if they are near, else in messages. */
#include "win/sync/sync.h"

static void deliver_near(weft_win *win, struct wf_control *to, enum wf_signal signal)
{
    if (signal == WF_SIGNAL_POST) {
        atomic_fetch_add(&wf_neighbour(win, to, win->control)->posted, 1);
        return;
    }
    if (signal == WF_SIGNAL_COMPLETE)
        atomic_store_explicit(&wf_neighbour(win, to, win->control)->completed, 1,
                              memory_order_relaxed);
    atomic_fetch_add(&to->signals[signal], 1);
}

/* Whether a signal through shared memory could overtake a message, or one kept until the post. */
static bool must_follow(const struct wf_peer *peer, enum wf_signal signal)
{
    const struct wf_outgoing *out = &peer->out;

    return signal != WF_SIGNAL_POST &&
           (wf_partner_of(peer)->ahead.window || out->applied < out->written ||
            out->applied < out->covered || wf_partner_of(peer)->operations.count);
}

/* Finalising asks for what is still unconfirmed. This peer will then answer, or be seen to end. */
static bool can_confirm_later(const struct wf_peer *peer)
{
    return peer->contact->has_helper && peer->port->endpoint->ops->has_ended;
}

int wf_signal_send(weft_win *win, int rank, enum wf_signal signal, enum wf_outlook outlook,
                   bool confirm)
{
    struct wf_control *near = wf_control_of(win, rank);
    struct wf_peer *peer;
    struct wf_short *message;

    wf_assert(signal <= WF_SIGNAL_POST);
    if (near && (rank == win->rank || !must_follow(wf_peer_so_far(win, rank), signal))) {
        deliver_near(win, near, signal);
        return WEFT_OK;
    }
    peer = wf_peer_of(win, rank);
    if (!(message = wf_link_await_turn_and_room(peer, sizeof *message)))
        return wf_peer_error(peer);
    *message = (struct wf_short){{.kind = WF_RECORD_SIGNAL, .op = (uint8_t)signal, .id = win->id},
                                 win->rank};
    if (signal != WF_SIGNAL_POST) {
        peer->out.covered = near ? peer->out.opened : peer->out.written;
        message->record.slot = wf_partner_of(peer)->operations.count ? WF_AFTER_LOADS : 0;
    }
    if (confirm) {
        wf_link_expect_flush(peer);
        if (!near && can_confirm_later(peer))
            peer->out.covered = peer->out.written;
        else
            wf_link_ask(peer);
    }
    return wf_link_coalesce(peer, outlook) ? WEFT_OK : wf_link_dispatch(peer);
}

static void count_posts(struct wf_target *target, int more)
{
    wf_state_change(target, (wf_state(target) + (uint32_t)(more * WF_ONE_POST)) & WF_POST_COUNT,
                    WF_POST_COUNT);
}

/* A rank is at most two posts ahead, since this one is at most one complete ahead of it. */
bool wf_signal_has_post(weft_win *win, const struct wf_target *target)
{
    const uint32_t state = wf_state(target);
    const unsigned made =
        state & WF_NEAR
            ? atomic_load_explicit(&wf_neighbour(win, win->control, target->control)->posted,
                                   memory_order_acquire)
            : 0;

    return (state ^ made * WF_ONE_POST) & WF_POST_COUNT;
}

bool wf_signal_take_post(weft_win *win, struct wf_target *target)
{
    if (!wf_signal_has_post(win, target))
        return false;
    count_posts(target, wf_state(target) & WF_NEAR ? 1 : -1);
    return true;
}

int wf_signal_serve(weft_win *win, struct wf_peer *peer, const struct wf_short *message)
{
    const enum wf_signal signal = message->record.op;
    const int rank = (int)message->value;
    struct wf_target *target;

    if (signal == WF_SIGNAL_DEAD) {
        wf_record_death(&win->control->dead, (int)message->value);
        wf_ring_spread_death(win);
        return WEFT_OK;
    }
    if (signal == WF_SIGNAL_ROLL_CALL)
        return wf_roll_call_serve(win, message->value);
    if (signal == WF_SIGNAL_WHERE || signal == WF_SIGNAL_HERE)
        return wf_barrier_serve(win, peer, signal, message->value);
    if (signal >= WF_SIGNALS || message->value < 0 || message->value >= win->ranks)
        return wf_malformed("a signal that means nothing");
    if (signal == WF_SIGNAL_COMPLETE)
        wf_note_complete(win, rank);
    if (signal != WF_SIGNAL_POST)
        atomic_fetch_add(&win->control->signals[signal], 1);
    else if ((target = wf_target_of(win, rank)))
        count_posts(target, 1);
    else
        return WEFT_ERR_NOMEM;
    return WEFT_OK;
}
