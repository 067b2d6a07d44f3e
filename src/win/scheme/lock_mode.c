/*
 * Keeps lock_all and exclusive locks apart across hosts. The window is in one of two modes, and
 * starts in the one for exclusive locks. Any number of ranks may be inside the current mode, and
 * entering it takes no message. So no lock involves a third rank until somebody calls lock_all, and
 * after the first of those, none does until somebody wants an exclusive lock.
 *
 * The hosts form a binomial tree, and the first rank of each is its leader. The root changes the
 * phase, which is a mode and whether that is closing, and each leader stores it for its host:
 *
 *   Phase    Ranks may enter  The root goes on                   To
 *   open     this mode        when a rank waits for the other    closing
 *   closing  no mode          when every host has drained        open, in the other mode
 *                             when it is time to back off, and   open, in the same mode, until it
 *                             a rank waits for this mode         is time to close again
 *
 * A rank enters by storing its stance and then reading the phase. A leader closes by storing the
 * phase and then reading the stances. One of them sees the other, so a host that has drained stays
 * empty until it is opened, and two ranks are never inside different modes.
 *
 * A leader that opens a mode puts its waiting ranks inside at once, so each gets its turn before
 * the mode can close again. A process enters once for all its exclusive locks, and so never waits
 * here while it holds one. That is why a lock_all cannot deadlock with exclusive locks taken in
 * order.
 */
#include "win/scheme/locks.h"

#include "win/state/backoff.h"

/* The low bit of a stance is a mode, as that of a phase is. */
enum { MODE = WF_PHASE_MODE, CLOSING = WF_PHASE_CLOSING };
enum { OUTSIDE = 0, WAITING = 2, INSIDE = 4 };

static struct wf_peer *leader_of(const struct wf_modes *modes, int host)
{
    const weft_win *win = modes->win;

    return wf_peer_of(win, win->host.is_alone ? host : win->group->leaders[host]);
}

static struct wf_peer *parent_of(const struct wf_modes *modes)
{
    return modes->number ? leader_of(modes, modes->number & (modes->number - 1)) : NULL;
}

/* A host's children lie these powers of two after it. */
static uint32_t children_of(const struct wf_modes *modes)
{
    uint32_t children = 0;

    for (int step = 1; !(modes->number & step) && modes->number + step < modes->hosts; step *= 2)
        children |= (uint32_t)step;
    return children;
}

static struct wf_peer *first_child(const struct wf_modes *modes, uint32_t children)
{
    return leader_of(modes, modes->number + (int)(children & -children));
}

/* What each rank does. */

static void tell_leader(const struct wf_modes *modes)
{
    wf_lock_notice(modes->win, leader_of(modes, modes->number), WF_NOTICE_LOOK, 0);
}

bool wf_mode_is_closing(const struct wf_modes *modes)
{
    return atomic_load(&modes->host->phase) & CLOSING;
}

/* If it cannot enter, the process takes that stance instead. */
static bool enter_or(struct wf_modes *modes, enum wf_mode mode, unsigned otherwise)
{
    atomic_uint *stance = &modes->win->control->mode.stance;
    const unsigned before = atomic_load(stance);

    if (before == (INSIDE | mode))
        return true;
    if (before & WAITING) {
        if (!wf_phase_is_open(atomic_load(&modes->host->phase), mode))
            return false;
        otherwise = before;
    }
    atomic_store(stance, INSIDE | mode);
    if (wf_phase_is_open(atomic_load(&modes->host->phase), mode))
        return true;
    atomic_store(stance, otherwise);
    tell_leader(modes);
    return false;
}

bool wf_mode_try(struct wf_modes *modes, enum wf_mode mode)
{
    return enter_or(modes, mode, OUTSIDE);
}

int wf_mode_wait(struct wf_modes *modes, struct wf_wait *wait)
{
    weft_win *win = modes->win;
    struct wf_peer *leader = leader_of(modes, modes->number);
    int lost;

    if (!wf_wait_turn(wf_worker_of(win), wait))
        return WEFT_OK;
    wf_note_if_dead(&modes->host->lost, leader);
    if ((lost = atomic_load(&modes->host->lost)))
        return wf_fail_death(win, lost);
    wf_lock_tell(win, wait, WEFT_PROC_NULL,
                 *wf_health_remark(leader) ? wf_holder(WF_HOLD_RELAY, leader->contact->world_rank)
                                           : atomic_load(&modes->host->blocker));
    return WEFT_OK;
}

int wf_mode_enter(struct wf_modes *modes, enum wf_mode mode, struct wf_wait *wait)
{
    int error = WEFT_OK;

    while (!enter_or(modes, mode, WAITING | mode) && !error)
        error = wf_mode_wait(modes, wait);
    if (atomic_load(&modes->win->control->mode.stance) == (INSIDE | mode))
        return WEFT_OK;
    wf_mode_leave(modes);
    return error;
}

void wf_mode_leave(struct wf_modes *modes)
{
    atomic_store(&modes->win->control->mode.stance, OUTSIDE);
    if (wf_mode_is_closing(modes))
        tell_leader(modes);
}

void wf_mode_ask_to_reopen(struct wf_modes *modes)
{
    wf_lock_notice(modes->win, leader_of(modes, modes->number), WF_NOTICE_WANTED,
                   atomic_load(&modes->host->phase));
}

/* What a leader does. */

static void tell_children(const struct wf_modes *modes, const struct wf_peer *except,
                          enum wf_lock_notice notice, int64_t value)
{
    for (uint32_t left = children_of(modes); left; left &= left - 1)
        if (first_child(modes, left) != except)
            wf_lock_notice(modes->win, first_child(modes, left), notice, value);
}

/* Reads the host's stances, and admits those who wait for an open mode. Says if any is inside. */
static bool look_at_host(struct wf_modes *modes, uint32_t phase)
{
    const unsigned mode = phase & MODE;
    bool inside = false;

    for (int place = 0; place < modes->win->host.ranks.count; place++) {
        atomic_uint *stance = &wf_control_at(modes->win, place)->mode.stance;
        unsigned seen = atomic_load(stance);

        if (seen == (WAITING | mode) && !(phase & CLOSING))
            atomic_compare_exchange_strong(stance, &seen, INSIDE | mode);
        else if (seen == (WAITING | (phase & CLOSING ? mode : !mode)))
            modes->wanted = true;
        inside |= seen & INSIDE;
    }
    return inside;
}

static void set_phase(struct wf_modes *modes, uint32_t phase)
{
    const int64_t now = wf_clock(wf_worker_of(modes->win));

    if ((phase ^ atomic_load(&modes->host->phase)) & MODE) {
        modes->closing_since = 0;
        atomic_store(&modes->host->blocker, 0);
    }
    if (phase & CLOSING) {
        modes->closing_since = modes->closing_since ? modes->closing_since : now;
        modes->undrained = children_of(modes);
        modes->has_blocker = false;
    }
    atomic_store(&modes->host->phase, phase);
    modes->wanted = modes->told_wanted = modes->told_drained = false;
    modes->must_look = true;
    tell_children(modes, NULL, WF_NOTICE_PHASE, phase);
    look_at_host(modes, phase);
}

/* Tells every other host, through the neighbours in the tree but the one that told this host. */
static void spread(struct wf_modes *modes, const struct wf_peer *from, enum wf_lock_notice notice,
                   int64_t value)
{
    if (notice == WF_NOTICE_LOST) {
        if (!atomic_compare_exchange_strong(&modes->host->lost, &(int){0}, (int)value))
            return;
    } else {
        if (!value || (modes->has_blocker && value <= atomic_load(&modes->host->blocker)))
            return;
        modes->has_blocker = true;
        atomic_store(&modes->host->blocker, value);
    }
    tell_children(modes, from, notice, value);
    if (modes->number && parent_of(modes) != from)
        wf_lock_notice(modes->win, parent_of(modes), notice, value);
}

static void check_on(struct wf_modes *modes, struct wf_peer *peer, enum wf_hold hold)
{
    wf_health_check(peer);
    if (peer->error)
        spread(modes, NULL, WF_NOTICE_LOST, peer->contact->world_rank + 1);
    else if (hold != WF_HOLD_RELAY || *wf_health_remark(peer))
        spread(modes, NULL, WF_NOTICE_BLOCKER, wf_holder(hold, peer->contact->world_rank));
}

/* Checks on everyone whom the change of mode waits for, as far as this leader knows. */
static void check_blockers(struct wf_modes *modes)
{
    weft_win *win = modes->win;

    if (modes->number)
        check_on(modes, parent_of(modes), WF_HOLD_RELAY);
    if (!modes->closing_since)
        return;
    for (uint32_t left = modes->undrained; left; left &= left - 1)
        check_on(modes, first_child(modes, left), WF_HOLD_RELAY);
    for (int place = 0; place < win->host.ranks.count; place++) {
        const unsigned stance = atomic_load(&wf_control_at(win, place)->mode.stance);

        if (stance & INSIDE)
            check_on(modes, wf_peer_of(win, win->host.ranks.at[place]),
                     (stance & MODE) == WF_MODE_ALL ? WF_HOLD_ALL : WF_HOLD_EXCLUSIVE);
    }
}

/* After a death the mode can no longer change, so it stays open for those who can use it. */
static bool decide(struct wf_modes *modes, uint32_t phase, int64_t now)
{
    const bool holds_back =
        !atomic_load(&modes->host->lost) &&
        (!modes->closing_since || wf_backoff_at(modes->closing_since, now, WF_FIRM) > now);
    const uint32_t next = (phase & ~(uint32_t)CLOSING) + WF_PHASE_STEP;

    if (!(phase & CLOSING) && holds_back && (modes->wanted || modes->closing_since))
        set_phase(modes, next | CLOSING);
    else if ((phase & CLOSING) && modes->told_drained)
        set_phase(modes, next ^ MODE);
    else if ((phase & CLOSING) && !holds_back && (modes->wanted || atomic_load(&modes->host->lost)))
        set_phase(modes, next);
    return atomic_load(&modes->host->phase) != phase;
}

static void report(struct wf_modes *modes, bool *told, enum wf_lock_notice notice, uint32_t phase)
{
    if (!*told && modes->number)
        wf_lock_notice(modes->win, parent_of(modes), notice, phase);
    *told = true;
}

static int lead(struct wf_task *task)
{
    struct wf_modes *modes = WF_CONTAINER(task, struct wf_modes, task);
    const struct wf_worker *worker = wf_worker_of(modes->win);
    const uint32_t phase = atomic_load(&modes->host->phase);
    const int64_t now = wf_clock(worker);
    bool changed;

    if (now >= modes->next_check) {
        modes->next_check = now + wf_health_period(worker);
        modes->must_look = true;
        check_blockers(modes);
    }
    if (modes->must_look) {
        modes->must_look = false;
        if (!look_at_host(modes, phase) && (phase & CLOSING) && !modes->undrained)
            report(modes, &modes->told_drained, WF_NOTICE_DRAINED, phase);
        if (modes->wanted)
            report(modes, &modes->told_wanted, WF_NOTICE_WANTED, phase);
    }
    changed = !modes->number && decide(modes, phase, now);
    wf_task_set(modes->win->context, task,
                changed ||
                    ((modes->wanted || modes->closing_since) && !atomic_load(&modes->host->lost)));
    return changed;
}

int wf_mode_serve(struct wf_modes *modes, struct wf_peer *peer, const struct wf_short *message)
{
    struct wf_worker *worker = peer->worker;
    const enum wf_lock_notice notice = message->record.op;
    const bool is_current = message->value == atomic_load(&modes->host->phase);

    if (modes->host != &modes->win->control->mode ||
        (notice == WF_NOTICE_PHASE && peer != parent_of(modes)))
        return wf_malformed("a notice for a leader that this rank is not");
    if (wf_list_empty(&modes->task.link))
        modes->next_check = wf_clock(worker) + wf_health_period(worker);
    if (notice == WF_NOTICE_PHASE)
        set_phase(modes, (uint32_t)message->value);
    else if (notice == WF_NOTICE_WANTED)
        modes->wanted |= is_current;
    else if (notice == WF_NOTICE_BLOCKER || notice == WF_NOTICE_LOST)
        spread(modes, peer, notice, message->value);
    for (uint32_t left = modes->undrained; left; left &= left - 1)
        if (notice == WF_NOTICE_DRAINED && is_current && first_child(modes, left) == peer)
            modes->undrained &= ~(left & -left);
    modes->must_look = true;
    wf_task_set(modes->win->context, &modes->task, true);
    return WEFT_OK;
}

void wf_modes_init(struct wf_modes *modes, weft_win *win)
{
    *modes = (struct wf_modes){.win = win,
                               .host = &wf_control_at(win, 0)->mode,
                               .number = win->host.is_alone ? win->rank : win->group->own_host,
                               .hosts = win->host.is_alone ? win->ranks : win->group->hosts};
    wf_task_init(&modes->task, lead);
}

void wf_modes_drop(struct wf_modes *modes)
{
    wf_task_set(modes->win->context, &modes->task, false);
}
