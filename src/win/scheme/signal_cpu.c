/* Signals between a window's ranks: in shared memory if they are near, else in messages. */
#include "win/scheme/scheme.h"

static void deliver_near(weft_win *win, struct wf_control *to, enum wf_signal signal)
{
    if (signal == WF_SIGNAL_POST) {
        atomic_fetch_xor(&wf_neighbour(win, to, win->control)->posted, 1);
        return;
    }
    if (signal == WF_SIGNAL_COMPLETE)
        atomic_store_explicit(&wf_neighbour(win, to, win->control)->completed, 1,
                              memory_order_relaxed);
    atomic_fetch_add(&to->signals[signal], 1);
}

/* Whether a signal through shared memory could overtake a message that it vouches for. */
static bool must_follow(const struct wf_outgoing *out, enum wf_signal signal)
{
    return signal != WF_SIGNAL_POST && (out->applied < out->written || out->applied < out->vouched);
}

static int send_signal(weft_win *win, int rank, enum wf_signal signal, bool confirm)
{
    struct wf_target *target = &win->targets[rank];
    const bool near = wf_state(target) & WF_NEAR;
    struct wf_peer *peer = wf_peer_slot(wf_worker_of(win), wf_peer_index(target));
    struct wf_short *message;

    wf_assert(signal <= WF_SIGNAL_POST);
    if (near && (rank == win->rank || !must_follow(&peer->out, signal))) {
        deliver_near(win, target->control, signal);
        return WEFT_OK;
    }
    peer = wf_peer_of(win, rank);
    if (!(message = wf_link_await_turn_and_room(peer, sizeof *message)))
        return wf_peer_error(peer);
    *message = (struct wf_short){{.kind = WF_RECORD_SIGNAL, .op = (uint8_t)signal, .id = win->id},
                                 win->rank};
    if (signal != WF_SIGNAL_POST)
        peer->out.vouched = near ? peer->out.opened : peer->out.written;
    if (confirm) {
        peer->out.written = peer->out.opened;
        wf_link_ask(peer);
    }
    return wf_link_dispatch(peer);
}

static bool take_post(weft_win *win, int rank)
{
    struct wf_target *target = &win->targets[rank];
    const uint32_t state = wf_state(target);

    /* A near rank's post flips a bit. It cannot post again before this rank's complete. */
    if (state & WF_NEAR
            ? atomic_load_explicit(&wf_neighbour(win, win->control, target->control)->posted,
                                   memory_order_acquire) == !!(state & WF_POSTED)
            : !(state & WF_POSTED))
        return false;
    wf_state_change(target, ~state & WF_POSTED, WF_POSTED);
    return true;
}

const struct wf_signal_scheme wf_signal_cpu = {"cpu", send_signal, take_post};
