/*
 * Collectives among a window's ranks, for native teams and for creating windows. Each rank puts its
 * part in its host's segment, and the leaders pass on what they have with the barrier's signals.
 */
#include "win/sync/sync.h"

#include "win/path/encode.h"

/* Flipping this bit makes the least number 0, which is how a segment starts. */
#define SIGN (UINT64_C(1) << 63)

static void raise_to(_Atomic uint64_t *maximum, uint64_t value)
{
    uint64_t seen = atomic_load(maximum);

    while (seen < value && !atomic_compare_exchange_weak(maximum, &seen, value))
        continue;
}

static int take_maxima(const weft_win *win, const struct wf_short *message)
{
    const uint64_t *values = (const void *)(message + 1);

    if ((uint64_t)message->value >= WF_REDUCTIONS ||
        message->record.length > WF_REDUCED_WORDS * sizeof *values)
        return wf_malformed("part of a reduction that does not fit");
    for (size_t i = 0; i < message->record.length / sizeof *values; i++)
        raise_to(&win->host.words->maxima[message->value][i], values[i]);
    return WEFT_OK;
}

int wf_gather_serve(const weft_win *win, const struct wf_short *message)
{
    const struct iovec *all = &win->barrier.gathered;

    if (message->record.op == WF_GATHER_MAXIMA)
        return take_maxima(win, message);
    if ((uint64_t)message->value >= all->iov_len ||
        message->record.length > all->iov_len - (uint64_t)message->value)
        return wf_malformed("part of an allgather that this rank does not expect");
    memcpy(wf_at(all->iov_base, message->value), message + 1, message->record.length);
    return WEFT_OK;
}

static int barrier_with(weft_win *win, wf_before_signal *before, void *context)
{
    const int error = wf_barrier(win, WF_BARRIER_PLAIN, before, context);

    win->barrier.others++;
    return error;
}

static int send_part(weft_win *win, int to, enum wf_gather_op op, int64_t value, const void *data,
                     int64_t bytes)
{
    const struct wf_record record = {.kind = WF_RECORD_GATHER, .op = op, .id = win->id};
    struct wf_peer *peer = wf_peer_of(win, to);
    struct wf_short *message = wf_link_await_turn_and_room(peer, sizeof *message + (size_t)bytes);

    if (!message)
        return wf_peer_error(peer);
    memcpy(wf_encode_short(peer, message, record, value, bytes), data, (size_t)bytes);
    return WEFT_OK;
}

static int send_rows(weft_win *win, int to, int first_host, int end_host, int64_t row)
{
    const int64_t end = win->group->starts[end_host] * row;
    int error = WEFT_OK;

    for (int64_t at = win->group->starts[first_host] * row; !error && at < end; at += WF_CHUNK_MIN)
        error = send_part(win, to, WF_GATHER_ROWS, at, wf_at(win->barrier.gathered.iov_base, at),
                          wf_min(end - at, WF_CHUNK_MIN));
    return error;
}

/* Bruck's algorithm: passes on the rows gathered so far, this host's and those just below. */
static int pass_rows(weft_win *win, int to, int distance, void *context)
{
    const int64_t row = *(const int64_t *)context;
    const int hosts = win->group->hosts, end = win->group->own_host + 1;
    const int first = end - (int)wf_min(distance, hosts - distance);
    const int error = send_rows(win, to, (int)wf_max(first, 0), end, row);

    return error || first >= 0 ? error : send_rows(win, to, hosts + first, hosts, row);
}

int wf_gather_rows(weft_win *win, const void *mine, int64_t row)
{
    memcpy(wf_at(win->barrier.gathered.iov_base, win->group->members[win->rank].position * row),
           mine, (size_t)row);
    return barrier_with(win, pass_rows, &row);
}

int wf_gather_to_board(weft_win *win, const void *mine, int64_t bytes)
{
    int error;

    /* The first barrier waits for those who are still reading the previous rows. */
    win->barrier.gathered = (struct iovec){wf_rows_of(win), wf_rows_size(win)};
    if (!(error = wf_barrier(win, WF_BARRIER_PLAIN, NULL, NULL)))
        error = wf_gather_rows(win, mine, bytes);
    win->barrier.gathered.iov_len = 0;
    return error;
}

int wf_allgather(weft_win *win, const void *mine, char *all, int64_t bytes)
{
    const int64_t most = (int64_t)wf_rows_size(win) / win->ranks;
    int error = WEFT_OK;

    mine = memmove(all + win->rank * bytes, mine, (size_t)bytes);
    for (int64_t done = 0; !error && done < bytes; done += most) {
        const int64_t part = wf_min(bytes - done, most);

        error = wf_gather_to_board(win, (const char *)mine + done, part);
        for (int position = 0; !error && position < win->ranks; position++)
            memcpy(all + win->group->by_position[position] * bytes + done,
                   wf_rows_of(win) + position * part, (size_t)part);
    }
    return error;
}

static int pass_maxima(weft_win *win, int to, int distance, void *context)
{
    const size_t count = *(const size_t *)context;
    uint64_t values[WF_REDUCED_WORDS];

    (void)distance;
    for (size_t i = 0; i < count; i++)
        values[i] = atomic_load(&win->host.words->maxima[win->barrier.reduction][i]);
    return send_part(win, to, WF_GATHER_MAXIMA, win->barrier.reduction, values,
                     (int64_t)(count * sizeof *values));
}

/*
 * Reductions take three sets of words in turn. The next one's was last used two reductions ago, so
 * all have read it; and nobody can begin to use it before the leader has joined this one.
 */
int wf_allreduce_max(weft_win *win, int64_t *values, size_t count)
{
    const unsigned next = (win->barrier.reduction + 1) % WF_REDUCTIONS;
    _Atomic uint64_t *maxima = win->host.words->maxima[win->barrier.reduction];
    int error;

    wf_assert(count <= WF_REDUCED_WORDS);
    for (size_t i = 0; !win->group->place && i < WF_REDUCED_WORDS; i++)
        atomic_store_explicit(&win->host.words->maxima[next][i], 0, memory_order_relaxed);
    for (size_t i = 0; i < count; i++)
        raise_to(&maxima[i], (uint64_t)values[i] ^ SIGN);
    error = barrier_with(win, pass_maxima, &count);
    for (size_t i = 0; !error && i < count; i++)
        values[i] = (int64_t)(atomic_load(&maxima[i]) ^ SIGN);
    win->barrier.reduction = next;
    return error;
}
