/*
 * The barrier under a fence, a native team's collectives and the freeing of a window. It goes by
 * host, so only leaders use the fabric:
 *
 * 1. The mates learn that all of them have arrived, in shared memory.
 * 2. The leaders learn that all hosts have, by messages.
 * 3. Each leader releases its mates.
 *
 * The first two are disseminations: each round doubles the ranks that one has heard from.
 */
#include "win/sync/sync.h"

#include <stdlib.h>

static const char absent[] = ", which has not made that call";

/* The rank that this one waits for may be waiting too. The answers lead along the chain. */
static void tell(weft_win *win, struct wf_wait *wait, int from)
{
    struct wf_peer *suspect = wf_peer_of(win, win->barrier.suspect);
    const int world_rank = suspect->contact->world_rank;

    wf_health_check(suspect);
    wf_wait_tell(wf_worker_of(win), wait, "rank %d%s", world_rank,
                 win->barrier.absent ? absent : wf_health_remark(suspect));
    if (!win->group->place)
        atomic_store(&win->host.words->suspect,
                     win->barrier.absent ? -1 - world_rank : 1 + world_rank);
    if (!wf_wait_wants_facts(wf_worker_of(win), wait) || !wf_reply_is_open(suspect))
        return;
    if (!*wf_health_remark(suspect))
        win->barrier.suspect = from;
    win->barrier.absent = false;
    wf_notice(win, wf_peer_of(win, win->barrier.suspect), WF_RECORD_SIGNAL, WF_SIGNAL_WHERE,
              win->barrier.number);
}

/* The leader follows the chain for its whole host, so that its mates need no connections. */
static void tell_as_leader_does(weft_win *win, struct wf_wait *wait, int leader)
{
    const struct wf_peer *peer = wf_peer_of(win, leader);
    const char *remark = wf_health_remark(peer);
    const int suspect = *remark ? 0 : atomic_load(&win->host.words->suspect);

    wf_wait_tell(wf_worker_of(win), wait, "rank %d%s",
                 suspect ? abs(suspect) - 1 : peer->contact->world_rank,
                 suspect < 0 ? absent : remark);
}

int wf_barrier_serve(weft_win *win, struct wf_peer *peer, enum wf_signal signal, int64_t value)
{
    struct wf_barrier *barrier = &win->barrier;

    if (signal == WF_SIGNAL_WHERE) {
        if ((int32_t)(barrier->number - (uint32_t)value) < 0)
            wf_notice(win, peer, WF_RECORD_SIGNAL, WF_SIGNAL_HERE, 0);
        else if (barrier->number == value && barrier->awaited)
            wf_notice(win, peer, WF_RECORD_SIGNAL, WF_SIGNAL_HERE, barrier->awaited);
        return WEFT_OK;
    }
    if (value < 0 || value > win->ranks)
        return wf_malformed("a signal that means nothing");
    if (!barrier->awaited || wf_peer_of(win, barrier->suspect) != peer ||
        (barrier->absent = !value))
        return WEFT_OK;
    barrier->suspect = (int)value - 1;
    wf_notice(win, wf_peer_of(win, barrier->suspect), WF_RECORD_SIGNAL, WF_SIGNAL_WHERE,
              barrier->number);
    return WEFT_OK;
}

/* Waits until `from` has brought a count up to this barrier's number. */
static int await(weft_win *win, _Atomic uint32_t *count, int from)
{
    struct wf_wait wait = wf_window_wait(win);
    int result = WEFT_OK;

    win->barrier.awaited = 1 + from;
    win->barrier.suspect = from;
    win->barrier.absent = false;
    while (result >= 0 && (int32_t)(atomic_load(count) - win->barrier.number) < 0) {
        int dead = atomic_load_explicit(&win->control->dead, memory_order_relaxed);

        result = dead ? wf_fail_death(win, dead) : wf_watch(win, &wait, &from, 1);
        if (result == WF_AGAIN)
            (count == &win->host.words->released ? tell_as_leader_does : tell)(win, &wait, from);
    }
    win->barrier.awaited = 0;
    return result < 0 ? result : WEFT_OK;
}

static int send_signal(weft_win *win, enum wf_barrier_kind kind, enum wf_signal round, int to)
{
    /* Of two ranks, the later one sends its next signal to the same rank, without a wait. */
    const enum wf_outlook outlook =
        kind == WF_BARRIER_FENCE && win->ranks == 2 && wf_signalled(win, round, win->barrier.number)
            ? WF_IN_LONG_BURST
            : WF_NO_MORE;

    return wf_signal_send(win, to, round, outlook, kind == WF_BARRIER_LAST);
}

static int fail_to_send(weft_win *win, int to, int error)
{
    return wf_peer_of(win, to)->error ? wf_check_ranks(win, &to, 1) : error;
}

static int meet_mates(weft_win *win, enum wf_barrier_kind kind)
{
    const struct wf_group *group = win->group;
    const int count = group->mate_count, place = group->place;
    enum wf_signal round = WF_SIGNAL_MATES;
    int error = WEFT_OK;

    for (int distance = 1; distance < count && !error; distance *= 2, round++) {
        const int to = place + distance - (place + distance < count ? 0 : count);
        const int from = place - distance + (place < distance ? count : 0);

        if (win->host.is_alone)
            atomic_fetch_add(&wf_mate_control(win, to)->signals[round], 1);
        else if ((error = send_signal(win, kind, round, group->mate_ranks[to])))
            return fail_to_send(win, group->mate_ranks[to], error);
        error = await(win, &win->control->signals[round], group->mate_ranks[from]);
    }
    return error;
}

int wf_barrier(weft_win *win, enum wf_barrier_kind kind, wf_before_signal *before, void *context)
{
    const struct wf_group *group = win->group;
    struct wf_host_words *words = win->host.words;
    enum wf_signal round = WF_SIGNAL_HOSTS;
    int error;

    win->barrier.number++;
    if ((error = meet_mates(win, kind)) || group->hosts == 1)
        return error;
    if (group->place)
        return await(win, &words->released, *group->mate_ranks);
    for (int distance = 1; distance < group->hosts; distance *= 2, round++) {
        const int to = wf_leader_at(group, distance);

        if ((before && (error = before(win, to, distance, context))) ||
            (error = send_signal(win, kind, round, to)))
            return fail_to_send(win, to, error);
        if ((error = await(win, &win->control->signals[round], wf_leader_at(group, -distance))))
            return error;
    }
    atomic_store_explicit(&words->suspect, 0, memory_order_relaxed);
    atomic_store_explicit(&words->released, win->barrier.number, memory_order_release);
    return WEFT_OK;
}
