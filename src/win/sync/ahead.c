/*
 * Small data travels ahead of a target's post, so that the two cross on their way. The origin
 * announces that with WF_SIGNAL_AHEAD, and may then send that epoch's messages and its complete.
 *
 * - A target that has not posted yet keeps them, and applies them before it sends its post. So they
 *   touch no memory too early, and come before all that the origin does once it has seen the post.
 * - A complete still returns only after the post. So an origin is at most one epoch ahead, and a
 *   target that waits for its complete has posted for this very epoch.
 * - Nothing with a result goes ahead, since a flush of any window waits for all replies of a peer.
 * - An origin is ahead in one window for each peer, by a share of what the target keeps for all.
 */
#include "win/sync/sync.h"

#include "win/state/layouts.h"

enum { HEADER_BYTES = 64 };

static bool announce(weft_win *win, struct wf_target *target)
{
    struct wf_short *message = wf_link_reserve(target->peer, sizeof *message);

    if (!message)
        return false;
    *message = (struct wf_short){{.kind = WF_RECORD_SIGNAL, .op = WF_SIGNAL_AHEAD, .id = win->id},
                                 win->rank};
    wf_partner_of(target->peer)->ahead = (struct wf_ahead){.window = win->id};
    return true;
}

bool wf_may_go_ahead(weft_win *win, struct wf_target *target)
{
    const uint64_t window = wf_partner_of(target->peer)->ahead.window;

    return win->epoch.kind == WF_EPOCH_START && (wf_state(target) & WF_AWAITED) &&
           (!window || window == win->id) && !wf_signal_has_post(win, target);
}

bool wf_go_ahead(weft_win *win, struct wf_target *target, const struct wf_access *access)
{
    struct wf_peer *peer = target->peer;
    struct wf_ahead *ahead = &wf_partner_of(peer)->ahead;
    int64_t cost;

    /* By itself, a complete reaches a near rank sooner through shared memory. */
    if (!ahead->window && !access && (wf_state(target) & WF_NEAR))
        return false;
    if (!ahead->window && !announce(win, target))
        return false;
    if (!access)
        return true;
    /* The target holds on to each derived layout, so those count as if each filled a slot. */
    cost = wf_max(HEADER_BYTES + access->span.bytes,
                  wf_is_one_run(&access->remote) ? 0 : WF_EARLY_BYTES / WF_SLOTS);
    if (ahead->bytes + cost > WF_EARLY_BYTES / WF_MOST_CREDITS * (int64_t)peer->out.credits)
        return false;
    ahead->bytes += cost;
    return true;
}

void wf_end_ahead(const weft_win *win, const struct wf_target *target)
{
    struct wf_ahead *ahead = &wf_partner_of(target->peer)->ahead;

    if (ahead->window == win->id)
        ahead->window = 0;
}

int wf_apply_early(weft_win *win, int rank)
{
    struct wf_early *const *early = &wf_partner_of(wf_peer_so_far(win, rank))->early;
    struct wf_wait wait = {0};
    int error = WEFT_OK;

    /* It waits only while another rank is updating the same elements. */
    for (bool first = true; !error && *early && (*early)->window == win->id; first = false)
        if (first || !(error = wf_wait_for(&wait, wf_peer_of(win, rank))))
            (*early)->apply(wf_peer_of(win, rank), win);
    return error;
}
