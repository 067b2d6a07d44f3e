/* Waiting for ranks that may die, and passing the news on to those that wait in turn. */
#include "win/scheme/scheme.h"

void wf_record_death(atomic_int *dead, int rank_plus_one)
{
    atomic_compare_exchange_strong(dead, &(int){0}, rank_plus_one);
}

void wf_note_if_dead(atomic_int *dead, struct wf_peer *peer)
{
    wf_health_check(peer);
    if (peer->error)
        wf_record_death(dead, peer->contact->world_rank + 1);
}

/* To those that wait for this rank in a barrier, and so in the end to everyone. */
static void spread_death(weft_win *win)
{
    const struct wf_group *group = win->group;
    const int dead = atomic_load(&win->control->dead);

    if (win->barrier.told_of_death)
        return;
    for (int place = 0; place < group->mate_count; place++)
        wf_record_death(&wf_mate_control(win, place)->dead, dead);
    for (int distance = 1; !group->place && distance < group->hosts; distance *= 2)
        wf_notice(win, wf_peer_of(win, wf_leader_at(group, distance)), WF_RECORD_SIGNAL,
                  WF_SIGNAL_DEAD, dead);
    win->barrier.told_of_death = true;
}

int wf_fail_death(weft_win *win, int dead)
{
    wf_record_death(&win->control->dead, dead);
    spread_death(win);
    return wf_fail(WEFT_ERR_PEER, "lost rank %d of the job, which this window cannot do without",
                   dead - 1);
}

int wf_check_ranks(weft_win *win, const int *ranks, int count)
{
    for (int i = 0; i < count; i++) {
        struct wf_peer *peer = wf_peer_of(win, ranks[i]);

        wf_note_if_dead(&win->control->dead, peer);
        if (peer->error) {
            spread_death(win);
            return wf_peer_error(peer);
        }
    }
    return WEFT_OK;
}

int wf_watch(weft_win *win, struct wf_wait *wait, const int *ranks, int count)
{
    struct wf_worker *worker = wf_worker_of(win);
    const struct wf_peer *first = wf_peer_so_far(win, *ranks);

    /* A death is reported a turn late, so that the caller first sees what came before it. */
    if (WF_UNLIKELY(first->error || wait->saw_death))
        return wf_check_ranks(win, ranks, count);
    wait->awaited = count == 1 ? 1 + wf_world_rank_of(win, *ranks) : 0;
    if (!wf_wait_turn(worker, wait))
        return WEFT_OK;
    for (int i = 0; i < count; i++) {
        wf_health_check(wf_peer_of(win, ranks[i]));
        wait->saw_death |= wf_peer_of(win, ranks[i])->error != 0;
    }
    return WF_AGAIN;
}
