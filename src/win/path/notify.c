/*
 * Moves a target's counter behind a transfer: by a record behind a message, and by an atomic of the
 * NIC's or a record behind posts. Where the provider would let that overtake the posts, it waits
 * here for their completion, and the caller does not.
 *
 * verbs fences each atomic, so each holds up the writes behind it for a round trip. While a few
 * are in flight, the next waits here, and those that follow for its counter merge with it.
 */
#include "win/path/post.h"

#include "win/path/encode.h"
#include "win/state/counters.h"

struct wf_notification {
    struct wf_task task;
    struct wf_pending *pending; /* which a flush waits for */
    bool by_nic;
    bool in_order; /* The provider keeps it behind its data. */
    uint64_t count, counters, address, key;
    int index;
};

static void fill(struct wf_short *message, struct wf_peer *peer, uint64_t counters, int index,
                 bool after_reading)
{
    wf_encode_short(peer, message,
                    (struct wf_record){.kind = WF_RECORD_NOTIFY,
                                       .slot = after_reading ? WF_AFTER_LOADS : 0,
                                       .id = counters},
                    index, 0);
}

static int follow_message(struct wf_access *access)
{
    struct wf_peer *peer = access->peer;
    struct wf_short *message;
    int error = wf_turn_take(peer);

    if (!error) {
        wf_mark_dirty(access->win, access->target);
        if ((message = wf_link_await_room(peer, sizeof *message)))
            fill(message, peer, access->win->counters->annex->id, access->counter,
                 access->verb == WF_GET);
        /* The next operation on mapped memory may have to wait for the acknowledgement. */
        if (wf_state(access->target) & WF_MAPPED)
            wf_link_ask(peer);
        else if (peer->cheap_poll && peer->out.open)
            wf_link_coalesce(peer, peer->out.cursor - peer->out.open->data < WF_SLOW_BYTES
                                       ? WF_IN_BURST
                                       : WF_NO_MORE);
        error = wf_peer_check(peer);
    }
    wf_turn_end(peer);
    return error;
}

/* Returns false for want of room. */
static bool try_send(const struct wf_notification *notification)
{
    struct wf_pending *pending = notification->pending;
    struct wf_atomic add = {.key = notification->key,
                            .address = notification->address,
                            .basic = WEFT_BASIC_UINT64,
                            .op = WEFT_OP_SUM,
                            .count = 1,
                            .bytes = sizeof notification->count,
                            .operand = &notification->count,
                            .completion = &pending->completion};
    struct wf_short *message;

    if (notification->by_nic)
        return wf_post_try_atomic(pending, &add) != WF_AGAIN;
    if ((message = wf_link_reserve(pending->peer, sizeof *message)))
        fill(message, pending->peer, notification->counters, notification->index, false);
    return message;
}

/* One that is held back needs the helper thread to send it. */
static bool may_merge(const struct wf_notification *notification, const struct wf_peer *peer)
{
    return notification->in_order && notification->by_nic && peer->worker->has_helper;
}

static bool must_wait(const struct wf_notification *notification)
{
    enum { MOST_IN_FLIGHT = 4 };
    const struct wf_pending *pending = notification->pending;

    if (!notification->in_order)
        return wf_pending_follows(pending, 1, false);
    return may_merge(notification, pending->peer) &&
           wf_pending_follows(pending, MOST_IN_FLIGHT, true);
}

static int send_when_due(struct wf_task *task)
{
    struct wf_notification *notification = WF_CONTAINER(task, struct wf_notification, task);
    struct wf_pending *pending = notification->pending;

    if (!pending->peer->error && (must_wait(notification) || !try_send(notification)))
        return 0;
    if (wf_partner_of(pending->peer)->merging == notification)
        wf_partner_of(pending->peer)->merging = NULL;
    wf_task_set(wf_context_of(pending->peer->worker), task, false);
    wf_pending_release(pending);
    free(notification);
    return 1;
}

static int follow_posts(struct wf_access *access)
{
    weft_win *win = access->win;
    struct wf_peer *peer = access->peer;
    const struct wf_directory *counters = &win->counters->annex->directory;
    const uint64_t address = wf_look_up(counters, WF_ADDRESS, access->rank);
    struct wf_notification now = {.by_nic = win->group->nics_add && address != WF_NO_ADDRESS,
                                  .count = 1,
                                  .counters = win->counters->annex->id,
                                  .address = address +
                                             (size_t)access->counter * sizeof(struct wf_counter) +
                                             offsetof(struct wf_counter, by_nic),
                                  .key = wf_look_up(counters, WF_KEY, access->rank),
                                  .index = access->counter};
    struct wf_notification *later = wf_partner_of(peer)->merging;
    int error;

    now.in_order =
        !access->result.type &&
        !wf_posts_may_be_overtaken(peer, now.by_nic ? WF_ATOMICS_FOLLOW : WF_SENDS_FOLLOW);
    wf_mark_dirty(win, access->target);
    if (may_merge(&now, peer) && later && later->counters == now.counters &&
        later->index == now.index) {
        later->count++;
        return wf_peer_check(peer);
    }
    if (!now.in_order && wf_partner_of(peer)->undelivered.flush_read.due &&
        (error = wf_post_flush_read(win, peer)))
        return error;
    if ((error = wf_pending_begin(win, peer, false, &now.pending)))
        return error;
    now.pending->notifies = true;
    wf_mark_dirty(win, access->target);
    if (now.in_order && !must_wait(&now) && try_send(&now)) {
        wf_pending_release(now.pending);
        return wf_peer_check(peer);
    }
    if (!(later = malloc(sizeof *later))) {
        wf_pending_release(now.pending);
        return wf_fail_memory("a notification");
    }
    *later = now;
    wf_partner_of(peer)->merging = may_merge(&now, peer) ? later : NULL;
    wf_task_init(&later->task, send_when_due);
    wf_task_set(win->context, &later->task, true);
    return WEFT_OK;
}

int wf_notify(struct wf_access *access)
{
    return wf_path_is_message(access->path) ? follow_message(access) : follow_posts(access);
}
