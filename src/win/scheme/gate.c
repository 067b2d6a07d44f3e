/*
 * A fair lock for readers and writers. Who is inside depends on the state word alone: a writer
 * swaps itself in while it counts no holder, and a reader adds itself and is inside once it shows
 * no writer. Either leaves by one addition.
 *
 * The rest is about order. Those who do not get in at once join the readers' queue or the writers',
 * and only the first of each polls the state:
 *
 * - The first writer sets QUEUED, which sends new writers to the queue, and CLOSED, which does that
 *   to new readers. It clears CLOSED whenever it is time to back off.
 * - The first reader adds itself once the gate is not CLOSED, or a writer has been inside since
 *   that reader came. So readers go in between writers, and neither kind can starve the other.
 *
 * A waiter checks on the one ahead, and the first on the holder. One that fails has broken its
 * queue, and says so in the gate, where all others look now and then.
 */
#include "win/scheme/gate.h"

#include "base/log.h"
#include "win/state/backoff.h"

#define HOLDER UINT64_C(1)
#define WRITER (HOLDER << 31)
#define QUEUED (WRITER << 1)
#define CLOSED (WRITER << 2)
#define HOLDERS (WRITER - HOLDER)

/* The top of the state sums the holders' ranks, which names a sole holder. */
enum { RANKS_SHIFT = 34 };

_Static_assert(WF_PEER_BITS <= 64 - RANKS_SHIFT, "the state can name any rank");

struct waiter {
    struct wf_pass *pass;
    struct wf_queuer queuer;
    uint64_t added;      /* what it has in the state */
    uint64_t turns;      /* the gate's, when a reader came */
    bool has_met_writer; /* One has been inside since then. */
};

static uint64_t presence(const struct wf_pass *pass)
{
    return HOLDER + (pass->exclusive ? WRITER : 0) + ((uint64_t)pass->win->rank << RANKS_SHIFT);
}

static struct wf_spot spot_in_gate(const struct wf_pass *pass, size_t offset)
{
    return (struct wf_spot){pass->rank, offsetof(struct wf_gate_words, gates) +
                                            pass->gate * sizeof(struct wf_gate) + offset};
}

#define SPOT_OF(pass, member) spot_in_gate(pass, offsetof(struct wf_gate, member))

static int add_to_state(const struct wf_pass *pass, uint64_t change, uint64_t *old)
{
    return wf_spot_add(pass->win, SPOT_OF(pass, state), change, old);
}

static int read_gate(const struct wf_pass *pass, struct wf_gate *gate)
{
    return wf_spot_read(pass->win, SPOT_OF(pass, state), gate, sizeof *gate);
}

static int check(const struct waiter *waiter)
{
    struct wf_pass *pass = waiter->pass;
    weft_win *win = pass->win;
    struct wf_gate gate;
    const int error = read_gate(pass, &gate);

    if (error)
        return error;
    if (gate.lost)
        return wf_fail_death(win, (int)gate.lost);

    const uint64_t others = gate.state - waiter->added;
    const int holder = (int)(others >> RANKS_SHIFT);
    const bool is_named = (others & HOLDERS) == HOLDER && holder < win->ranks;

    if (is_named)
        wf_lock_tell(win, &pass->wait, pass->rank,
                     wf_holder(others & WRITER ? WF_HOLD_EXCLUSIVE : WF_HOLD_SHARED,
                               wf_world_rank_of(win, holder)));
    else
        wf_wait_tell(wf_worker_of(win), &pass->wait, "the lock of rank %d, which %d ranks hold",
                     wf_world_rank_of(win, pass->rank), (int)(others & HOLDERS));
    if (!wf_queuer_is_first(win, &waiter->queuer))
        return wf_check_ranks(win, &waiter->queuer.ahead, 1);
    /* Only the queue knows who follows this rank, and which writer has closed the gate. */
    return is_named && !waiter->queuer.is_followed && (pass->exclusive || (others & WRITER))
               ? wf_check_ranks(win, &holder, 1)
               : wf_check_anyone(win, &pass->wait);
}

static int pause_for(const struct waiter *waiter, int64_t nanoseconds)
{
    struct wf_pass *pass = waiter->pass;
    const int error = wf_pause_for(pass->win, &pass->wait, nanoseconds) ? check(waiter) : WEFT_OK;

    return error || !pass->meanwhile ? error : pass->meanwhile(pass);
}

/* A poll takes a round trip, so a shorter pause would spare the target nothing. */
static int pause_polling(const struct waiter *waiter, int64_t since)
{
    const int64_t pause = wf_poll_pause(waiter->pass->win, since);

    return pause < WF_ROUND_TRIP_NS ? WEFT_OK : pause_for(waiter, pause);
}

/* Returns WF_AGAIN, with the state as it was, if the pass must wait. */
static int enter_at_once(const struct wf_pass *pass, uint64_t *state)
{
    int error;

    if (pass->exclusive) {
        error = wf_spot_swap(pass->win, SPOT_OF(pass, state), 0, presence(pass), state);
        return error || !*state ? error : WF_AGAIN;
    }
    if ((error = add_to_state(pass, presence(pass), state)) || !(*state & (WRITER | CLOSED)))
        return error;
    error = wf_gate_leave(pass);
    return error ? error : WF_AGAIN;
}

/* Of ranks that come at once only one joins in a round trip, so they spread out at random. */
static int join_queue(struct waiter *waiter)
{
    weft_win *win = waiter->pass->win;
    int64_t spread = WF_ROUND_TRIP_NS;
    int result;

    while ((result = wf_queuer_join(win, &waiter->queuer)) == WF_AGAIN) {
        const uint64_t seed = (uint64_t)wf_clock(wf_worker_of(win)) + (uint64_t)win->rank;
        const int64_t random = (int64_t)(seed * UINT64_C(0x9e3779b97f4a7c15) >> 24);

        if ((result = pause_for(waiter, random % spread)))
            return result;
        spread = wf_min(2 * spread, (int64_t)win->ranks * WF_ROUND_TRIP_NS);
    }
    while (!result && !wf_queuer_is_first(win, &waiter->queuer))
        result = pause_for(waiter, 0);
    return result;
}

static int enter_as_first_reader(struct waiter *waiter)
{
    const struct wf_pass *pass = waiter->pass;
    const int64_t since = wf_clock(wf_worker_of(pass->win));
    uint64_t state;
    int error;

    while (!waiter->has_met_writer) {
        struct wf_gate gate;

        if ((error = read_gate(pass, &gate)))
            return error;
        if ((gate.state & (WRITER | CLOSED)) != CLOSED || gate.turns != waiter->turns)
            break;
        if ((error = pause_polling(waiter, since)))
            return error;
    }
    if (!(error = add_to_state(pass, presence(pass), &state)))
        waiter->added = presence(pass);
    while (!error && (state & WRITER))
        if (!(error = pause_polling(waiter, since)))
            error = add_to_state(pass, 0, &state);
    return error;
}

/* It leaves both flags set for the next writer. */
static int enter_as_first_writer(struct waiter *waiter)
{
    const struct wf_pass *pass = waiter->pass;
    const int64_t since = wf_clock(wf_worker_of(pass->win));
    int64_t readers_since = since;
    uint64_t state, change = 0;
    int error;

    while (!(error = add_to_state(pass, change, &state))) {
        const uint64_t expected = state += change;
        const int64_t now = wf_clock(wf_worker_of(pass->win));

        if (!(state & HOLDERS) &&
            ((error = wf_spot_swap(pass->win, SPOT_OF(pass, state), expected,
                                   presence(pass) | QUEUED | CLOSED, &state)) ||
             state == expected))
            break;
        if (state & WRITER)
            readers_since = now;
        change = (wf_backoff_at(readers_since, now, WF_FIRM) > now ? QUEUED | CLOSED : QUEUED) -
                 (state & (QUEUED | CLOSED));
        if (!change && (error = pause_polling(waiter, since)))
            break;
    }
    if (error)
        return error;
    waiter->added = presence(pass);
    wf_spot_increment(pass->win, SPOT_OF(pass, turns));
    return WEFT_OK;
}

/* The last writer clears the flags. While it is inside, a new first one only ever sets them. */
static int leave_queue(struct waiter *waiter)
{
    const struct wf_pass *pass = waiter->pass;
    int result;

    while ((result = wf_queuer_leave(pass->win, &waiter->queuer)) == WF_AGAIN)
        if ((result = pause_for(waiter, 0)))
            return result;
    return result || !pass->exclusive || waiter->queuer.is_followed
               ? result
               : add_to_state(pass, -(QUEUED | CLOSED), &(uint64_t){0});
}

/* Its cell stays in use, since a neighbour may yet add to it. */
static void break_queue(const struct waiter *waiter)
{
    const struct wf_pass *pass = waiter->pass;
    const int dead = wf_drop_out(pass->win);

    if (wf_peer_of(pass->win, pass->rank)->error)
        return;
    wf_spot_swap(pass->win, SPOT_OF(pass, lost), 0, (uint64_t)dead, &(uint64_t){0});
    if (waiter->added)
        wf_gate_leave(pass);
}

static int wait_in_queue(struct waiter *waiter)
{
    const struct wf_pass *pass = waiter->pass;
    int error =
        pass->exclusive || waiter->has_met_writer
            ? WEFT_OK
            : wf_spot_read(pass->win, SPOT_OF(pass, turns), &waiter->turns, sizeof waiter->turns);

    wf_trace("waits at gate %d of rank %d", pass->gate, wf_world_rank_of(pass->win, pass->rank));
    if (error || (error = join_queue(waiter)) ||
        (error = pass->exclusive ? enter_as_first_writer(waiter) : enter_as_first_reader(waiter)) ||
        (error = leave_queue(waiter)))
        break_queue(waiter);
    return error;
}

/* A thread for which there is no cell must not wait for one, so it goes on trying meanwhile. */
int wf_gate_enter(struct wf_pass *pass)
{
    struct waiter waiter = {.pass = pass, .queuer.ahead = WEFT_PROC_NULL};
    uint64_t state;
    int result;

    while ((result = enter_at_once(pass, &state)) == WF_AGAIN) {
        waiter.has_met_writer = state & WRITER;
        if (wf_queuer_init(pass->win, &waiter.queuer,
                           pass->exclusive ? SPOT_OF(pass, tails[1]) : SPOT_OF(pass, tails[0])))
            return wait_in_queue(&waiter);
        if ((result = pause_for(&waiter, WF_MILLISECOND)))
            break;
    }
    return result;
}

int wf_gate_leave(const struct wf_pass *pass)
{
    return add_to_state(pass, -presence(pass), &(uint64_t){0});
}
