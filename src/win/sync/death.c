/* Waiting for ranks that may die, and passing the news on to those that wait for this one. */
#include "win/sync/sync.h"

void wf_record_death(struct wf_control *control, int dead)
{
    int none = 0;

    atomic_compare_exchange_strong(&control->dead, &none, dead);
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
    wf_record_death(win->control, dead);
    spread_death(win);
    return wf_fail(WEFT_ERR_PEER, "lost rank %d of the job, which this window cannot do without",
                   dead - 1);
}

static int lose(weft_win *win, struct wf_control *control, const struct wf_peer *peer)
{
    wf_record_death(control, peer->contact->world_rank + 1);
    wf_record_death(win->control, peer->contact->world_rank + 1);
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
