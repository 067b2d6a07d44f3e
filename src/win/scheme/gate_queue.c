/*
 * The queue of Mellor-Crummey and Scott. Its tail names the last waiter's cell, or is 0. A newcomer
 * swaps its own name in, adds that name to the cell of the one ahead, and watches its own cell
 * until the one ahead adds 1 to it. So a wait touches no other memory, however long the queue.
 *
 * As in Linux's queued locks, the first leaves the queue when it takes the lock, so a rank needs no
 * cell for a lock that it holds. A cell is never reset, which would take the CPU: both additions
 * have been seen by the time that it is free, and its next user counts from there.
 */
#include "win/scheme/gate.h"

enum { CELLS = sizeof(struct wf_gate_words){0}.cells / sizeof(uint64_t) };
enum { FIRST = 1, NAME_SHIFT = 1 };

_Static_assert(CELLS == 8 * sizeof(struct wf_nic_locks){0}.cells_in_use, "each cell has a bit");

static uint64_t name_of(const weft_win *win, const struct wf_queuer *queuer)
{
    return 1 + (uint64_t)win->rank * CELLS + (uint64_t)queuer->cell;
}

static struct wf_spot cell_named(uint64_t name)
{
    return (struct wf_spot){(int)((name - 1) / CELLS), offsetof(struct wf_gate_words, cells) +
                                                           (name - 1) % CELLS * sizeof(uint64_t)};
}

static uint64_t added_to_cell(const weft_win *win, const struct wf_queuer *queuer)
{
    return wf_spot_peek(win, cell_named(name_of(win, queuer)).offset) - queuer->empty;
}

bool wf_queuer_init(weft_win *win, struct wf_queuer *queuer, struct wf_spot tail)
{
    uint32_t *in_use = &wf_nic_locks_of(win)->cells_in_use;

    if (*in_use == UINT32_MAX)
        return false;
    *queuer =
        (struct wf_queuer){.tail = tail, .cell = __builtin_ctz(~*in_use), .ahead = WEFT_PROC_NULL};
    queuer->empty = added_to_cell(win, queuer);
    *in_use |= UINT32_C(1) << queuer->cell;
    return true;
}

/* A NIC may have no plain swap, so the first try serves to learn the tail. */
int wf_queuer_join(weft_win *win, struct wf_queuer *queuer)
{
    const uint64_t name = name_of(win, queuer);

    for (int tries = 2; tries; tries--) {
        const uint64_t last = queuer->last_seen;
        const int error = wf_spot_swap(win, queuer->tail, last, name, &queuer->last_seen);

        if (error)
            return error;
        if (queuer->last_seen != last)
            continue;
        if (!last)
            return WEFT_OK;
        queuer->ahead = cell_named(last).rank;
        return wf_spot_add(win, cell_named(last), name << NAME_SHIFT, &(uint64_t){0});
    }
    return WF_AGAIN;
}

bool wf_queuer_is_first(const weft_win *win, const struct wf_queuer *queuer)
{
    return queuer->ahead == WEFT_PROC_NULL || (added_to_cell(win, queuer) & FIRST);
}

int wf_queuer_leave(weft_win *win, struct wf_queuer *queuer)
{
    const uint64_t name = name_of(win, queuer), next = added_to_cell(win, queuer) >> NAME_SHIFT;

    if (!next && !queuer->is_followed) {
        const int error = wf_spot_swap(win, queuer->tail, name, 0, &queuer->last_seen);

        if (error)
            return error;
        queuer->is_followed = queuer->last_seen != name;
    }
    if (next) {
        queuer->is_followed = true;
        wf_spot_increment(win, cell_named(next));
    } else if (queuer->is_followed) {
        return WF_AGAIN;
    }
    wf_nic_locks_of(win)->cells_in_use &= ~(UINT32_C(1) << queuer->cell);
    return WEFT_OK;
}
