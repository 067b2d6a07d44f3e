/* An allgather among a window's ranks, for native teams and for setting up an annex. */
#include "win/sync/sync.h"

static int store(weft_win *win, int to, int64_t offset, int64_t bytes)
{
    struct wf_peer *peer = wf_peer_of(win, to);

    for (int64_t part, end = offset + bytes; offset < end; offset += part) {
        const struct wf_record record = {.kind = WF_RECORD_GATHER, .id = win->id};
        struct wf_short *message;

        part = wf_min(end - offset, WF_CHUNK_MIN);
        if (!(message = wf_link_await_turn_and_room(peer, sizeof *message + (size_t)part)))
            return wf_peer_error(peer);
        memcpy(wf_short_fill(message, record, offset, part), win->gathered + offset, (size_t)part);
        peer->out.written = peer->out.opened;
    }
    return WEFT_OK;
}

/* Bruck's algorithm: passes on the records gathered so far, this rank's and those just below. */
static int pass_on(weft_win *win, int to, int distance, void *context)
{
    const int64_t bytes = *(const int64_t *)context,
                  count = wf_min(distance, win->ranks - distance);
    const int64_t unwrapped = wf_min(count, win->rank + 1), wrapped = count - unwrapped;
    int error = store(win, to, (win->rank + 1 - unwrapped) * bytes, unwrapped * bytes);

    return error ? error : store(win, to, (win->ranks - wrapped) * bytes, wrapped * bytes);
}

/* Ranks that share memory may have no other way to each other. */
static int gather_near(weft_win *win, char *all, int64_t bytes)
{
    int error = WEFT_OK;

    for (int64_t done = 0, part; !error && done < bytes; done += part) {
        part = wf_min(bytes - done, sizeof win->control->slate);
        memcpy(win->control->slate, all + win->rank * bytes + done, (size_t)part);
        if ((error = wf_barrier(win, WF_BARRIER_PLAIN, NULL, NULL)))
            break;
        for (int rank = 0; rank < win->ranks; rank++)
            memcpy(all + rank * bytes + done, win->targets[rank].control->slate, (size_t)part);
        error = wf_barrier(win, WF_BARRIER_PLAIN, NULL, NULL);
    }
    return error;
}

int wf_allgather(weft_win *win, const void *mine, char *all, int64_t bytes)
{
    int error;

    memmove(all + win->rank * bytes, mine, (size_t)bytes);
    if (win->near.count == win->ranks)
        return gather_near(win, all, bytes);
    win->gathered = all;
    win->gathered_size = win->ranks * bytes;
    error = wf_barrier(win, WF_BARRIER_PLAIN, NULL, NULL);
    if (!error)
        error = wf_barrier(win, WF_BARRIER_PLAIN, pass_on, &bytes);
    win->gathered_size = 0;
    return error;
}
