/*
 * How many connections an endpoint may have, who gets the next, and which one closes for it.
 *
 * Half of what a NIC can have is left to the MPI. Of the rest, half is dealt out to the host's
 * ranks, and half is a pool that they borrow from, so a rank that all others call has enough.
 *
 * Dials and requests are admitted in the order in which they came. Dials take at most half of the
 * room, or ranks that dial each other in a circle would never accept.
 *
 * Opening and closing need the peer. A step that has taken long is overdue, and then holds up no
 * other. The budget is exceeded only if such steps leave fewer than two connections of use.
 */
#include "connect/table.h"

#include "base/log.h"

#include <inttypes.h>

enum {
    OVERDUE_NS = 25 * WF_MILLISECOND,
    MOST_CLOSING = 32,
    MOST_ADMITTED = 16, /* in a poll, since each takes long and messages wait meanwhile */
    FURTHER_WORKERS_PART = 16,
    LOOPBACK_ENDS = 2, /* A connection to the endpoint itself never closes, and is not counted. */
};

void wf_budget_init(struct wf_connections *all, const struct wf_fabric_request *request,
                    struct wf_connection_limits limits)
{
    int64_t own = (limits.most ? limits.most : INT32_MAX) / 2;

    if (!limits.is_per_process)
        own /= wf_max(request->host_size, 1);
    if (request->is_for_further_worker)
        own /= FURTHER_WORKERS_PART;
    if (all->settings->connections != WF_AUTO) {
        all->share = all->settings->connections;
        return;
    }
    own -= LOOPBACK_ENDS;
    all->share = wf_max(limits.is_per_process ? own : own - own / 2, WF_CONNECTIONS_MIN);
    all->spare = wf_max(own - all->share, 0);
}

static int64_t count_of(const struct wf_connections *all, enum wf_connection_state first,
                        enum wf_connection_state last)
{
    int64_t count = 0;

    while (first <= last)
        count += all->in[first++].count;
    return count;
}

/* Counts, up to `most`, those that are not overdue. */
static int64_t timely(const struct wf_connections *all, enum wf_connection_state first,
                      enum wf_connection_state last, int64_t now, int64_t most)
{
    int64_t count = 0;

    for (; first <= last; first++) {
        const struct wf_list *list = &all->in[first].list;

        for (const struct wf_list *link = list->previous;
             count < most && link != list && now - wf_connection_of(link)->since < OVERDUE_NS;
             link = link->previous)
            count++;
    }
    return count;
}

static int64_t existing(const struct wf_connections *all)
{
    return count_of(all, WF_CONNECTION_DIALLING, WF_CONNECTION_AGREED);
}

static int64_t limit(const struct wf_connections *all)
{
    return all->share + all->borrowed;
}

static bool set_borrowed(struct wf_connections *all, int64_t count)
{
    struct wf_receiver *receiver = all->endpoint->receiver;

    if (!all->spare || !receiver->borrow || !receiver->borrow(receiver, count, all->spare))
        return false;
    all->borrowed = count;
    return true;
}

static bool has_room(struct wf_connections *all, int64_t now)
{
    if (existing(all) < limit(all) ||
        (existing(all) == limit(all) && set_borrowed(all, all->borrowed + 1)))
        return true;
    return all->in[WF_CONNECTION_OPEN].count +
               timely(all, WF_CONNECTION_DIALLING, WF_CONNECTION_ACCEPTING, now,
                      WF_CONNECTIONS_MIN) +
               timely(all, WF_CONNECTION_DRAINING, WF_CONNECTION_AGREED, now, WF_CONNECTIONS_MIN) <
           WF_CONNECTIONS_MIN;
}

/* How many of the dials that wait could begin, if there were room. */
static int64_t ready_dials(const struct wf_connections *all, int64_t now)
{
    const int64_t free = limit(all) / 2 - all->in[WF_CONNECTION_DIALLING].count;

    return wf_min(all->in[WF_CONNECTION_WANTED].count,
                  free > 0 ? free
                           : !timely(all, WF_CONNECTION_DIALLING, WF_CONNECTION_DIALLING, now, 1));
}

/* Null if none is ready. */
static struct wf_connection *next_in_line(const struct wf_connections *all, int64_t now)
{
    struct wf_connection *dial =
        ready_dials(all, now) ? wf_connection_of(all->in[WF_CONNECTION_WANTED].list.next) : NULL;
    struct wf_connection *request;

    if (!all->in[WF_CONNECTION_REQUESTED].count)
        return dial;
    request = wf_connection_of(all->in[WF_CONNECTION_REQUESTED].list.next);
    return dial && dial->since < request->since ? dial : request;
}

/* Each gets a second chance if it has been used. RMA by the peer does not show here. */
static struct wf_connection *least_used(struct wf_connections *all)
{
    struct wf_list *open = &all->in[WF_CONNECTION_OPEN].list;

    while (wf_connection_of(open->next)->is_used) {
        wf_connection_of(open->next)->is_used = false;
        wf_list_append(open, wf_list_take(open));
    }
    return wf_connection_of(open->next);
}

static int make_room(struct wf_connections *all, int64_t now)
{
    const int64_t waiting = all->in[WF_CONNECTION_REQUESTED].count + ready_dials(all, now);
    const int64_t at_once = wf_min(limit(all) / 4 + 1, MOST_CLOSING);
    const int64_t excess = wf_min(existing(all) + waiting - limit(all), at_once);
    int steps = 0;

    for (int64_t closing = timely(all, WF_CONNECTION_DRAINING, WF_CONNECTION_AGREED, now, excess);
         closing < excess && all->in[WF_CONNECTION_OPEN].count > (waiting ? 0 : WF_CONNECTIONS_MIN);
         closing++, steps++)
        wf_connection_move(all, least_used(all), WF_CONNECTION_DRAINING);
    if (steps && !all->has_closed_one)
        wf_info("this rank closes connections, to keep to its budget of %" PRId64, limit(all));
    all->has_closed_one |= steps;
    return steps;
}

int wf_budget_balance(struct wf_connections *all, int64_t now)
{
    struct wf_connection *next;
    int steps = 0;

    while ((next = next_in_line(all, now)) && has_room(all, now)) {
        wf_connection_admit(all, next);
        if (++steps == MOST_ADMITTED)
            return steps;
    }
    if (all->borrowed && existing(all) < limit(all) && !all->in[WF_CONNECTION_WANTED].count)
        set_borrowed(all, wf_max(existing(all) - all->share, 0));
    return steps + make_room(all, now);
}
