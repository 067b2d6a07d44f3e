/* Reaches the words of the NIC's locks, and paces those who poll them. */
#include "win/scheme/gate.h"

#include "win/path/post.h"

#include <string.h>

static struct wf_word word_at(const weft_win *win, struct wf_spot spot)
{
    const struct wf_directory *annex = &win->locks->annex->directory;

    return (struct wf_word){wf_peer_of(win, spot.rank),
                            wf_look_up(annex, WF_ADDRESS, spot.rank) + spot.offset,
                            wf_look_up(annex, WF_KEY, spot.rank)};
}

/* Those who wait for this rank must hear of a death that it has found. */
static int checked(weft_win *win, struct wf_spot spot, int error)
{
    if (error)
        wf_check_ranks(win, &spot.rank, 1);
    return error;
}

int wf_spot_add(weft_win *win, struct wf_spot spot, uint64_t operand, uint64_t *old)
{
    return checked(win, spot, wf_word_update(win, word_at(win, spot), operand, NULL, old));
}

int wf_spot_swap(weft_win *win, struct wf_spot spot, uint64_t expected, uint64_t value,
                 uint64_t *old)
{
    return checked(win, spot, wf_word_update(win, word_at(win, spot), value, &expected, old));
}

void wf_spot_increment(const weft_win *win, struct wf_spot spot)
{
    wf_word_increment(win, word_at(win, spot));
}

int wf_spot_read(weft_win *win, struct wf_spot first, void *words, size_t bytes)
{
    return checked(win, first, wf_words_read(win, word_at(win, first), words, bytes));
}

uint64_t wf_spot_peek(const weft_win *win, size_t offset)
{
    return atomic_load((_Atomic uint64_t *)(void *)(win->locks->annex->base + offset));
}

bool wf_pause_for(const weft_win *win, struct wf_wait *wait, int64_t nanoseconds)
{
    struct wf_worker *worker = wf_worker_of(win);
    const int64_t end = wf_clock(worker) + nanoseconds;
    bool is_due = false;

    do
        is_due |= wf_wait_turn(worker, wait);
    while (wf_clock(worker) < end);
    return is_due || wf_wait_is_due(worker, wait);
}

int64_t wf_poll_pause(const weft_win *win, int64_t since)
{
    enum { SHARE = 16 };

    return wf_min((wf_clock(wf_worker_of(win)) - since) / SHARE, WF_MILLISECOND);
}

int wf_drop_out(weft_win *win)
{
    char cause[WF_ERROR_TEXT];

    memcpy(cause, weft_last_error(), sizeof cause);
    wf_fail_death(win, 1 + wf_world_rank_of(win, win->rank));
    wf_error_set("%s", cause);
    return atomic_load(&win->control->dead);
}
