/*
 * Keeps lock_all and exclusive locks apart, by the modes and phases of lock_mode.c, but with no
 * help from a rank that is not itself waiting.
 *
 * The ranks form a binary tree, and each has one word, its node. A node holds a phase, which lags
 * behind its parent's, and says which of its members are inside the mode and which wait for one.
 * Its members are its own rank and its children. At first every node is open for exclusive locks,
 * with all its children inside. Each step below is one compare-and-swap, which any rank may make:
 *
 *   Step     Changes   When                                 To
 *   claim    a node    a member waits                       waiting; inside, if that mode is open
 *   inherit  a child   it is inside, and its phase is old   the parent's phase, and lets in those
 *                                                           who wait for that mode
 *   report   a parent  a child has inherited its closing    that child not inside
 *                      phase, and has nobody inside
 *   decide   the root  the other mode is awaited            closing
 *                      it is closing, with nobody inside    open in the other mode
 *                      it is time to back off, and its      open, until it is time to close again
 *                      own mode is awaited
 *
 * A node takes members in only as it inherits or while it is open, and a child that has reported
 * can do neither until it is inside again. So whoever is inside a node is inside all above it, and
 * the root's mode cannot change under it. A claim that has reached the root is let in by the next
 * opening, so neither mode can starve.
 *
 * While its own node is open, a rank enters and leaves with no other rank's word. A waiter polls
 * its parent, and the first waiter of a node acts for that node too. If all ranks wait, each thus
 * meets only its parent and its children. A child that has no waiter is closed from above.
 */
#include "win/scheme/gate.h"

#include "win/state/backoff.h"

enum { CHILDREN = 2, OWN = 1, MEMBER_BITS = 1 + CHILDREN, MEMBERS = (1 << MEMBER_BITS) - 1 };
enum { OFFSET = offsetof(struct wf_gate_words, mode) };

/* A copy of one. The sets have a bit for each member. */
struct node {
    int rank;
    uint64_t phase;
    unsigned inside, waiting[2];
};

struct waiter {
    weft_win *win;
    enum wf_mode mode;
    int64_t since;
    int64_t closing_since; /* when it first closed the root; 0 if it has not */
    int64_t blocker;       /* a wf_holder that it has found inside the other mode, or 0 */
};

static unsigned bit_of(int child)
{
    return OWN << (1 + (child - 1) % CHILDREN);
}

static unsigned children_of(const weft_win *win, int rank)
{
    const int64_t count = win->ranks - ((int64_t)rank * CHILDREN + 1);

    return ((1U << wf_max(0, wf_min(count, CHILDREN))) - 1) << 1;
}

/* The children's bits are inverted, so that a word of zero is a node as it starts. */
static uint64_t encode(const weft_win *win, struct node node)
{
    return node.phase << 3 * MEMBER_BITS | node.waiting[1] << 2 * MEMBER_BITS |
           node.waiting[0] << MEMBER_BITS | (node.inside ^ children_of(win, node.rank));
}

static struct node decode(const weft_win *win, int rank, uint64_t word)
{
    return (struct node){rank,
                         word >> 3 * MEMBER_BITS,
                         (word & MEMBERS) ^ children_of(win, rank),
                         {word >> MEMBER_BITS & MEMBERS, word >> 2 * MEMBER_BITS & MEMBERS}};
}

/* The steps. Each gives what a node becomes. */

static struct node let_in(struct node node)
{
    node.inside |= node.waiting[node.phase & WF_PHASE_MODE];
    node.waiting[node.phase & WF_PHASE_MODE] = 0;
    return node;
}

static struct node claim(struct node node, unsigned member, enum wf_mode mode)
{
    node.waiting[mode] |= member;
    return wf_phase_is_open(node.phase, mode) ? let_in(node) : node;
}

static bool can_inherit(struct node child, struct node parent)
{
    return (parent.inside & bit_of(child.rank)) && child.phase < parent.phase;
}

static struct node inherit(struct node child, struct node parent)
{
    if (!can_inherit(child, parent))
        return child;
    child.phase = parent.phase;
    return let_in(child);
}

static struct node report(struct node parent, struct node child)
{
    if ((parent.phase & WF_PHASE_CLOSING) && child.phase == parent.phase && !child.inside)
        parent.inside &= ~bit_of(child.rank);
    return parent;
}

/*
 * The copy of the child may be old, and others would wait for ever behind a claim with no waiter.
 * If its waiter has been let in since, the caller is inside that child, and so keeps it inside the
 * parent, whose phase is then newer than the copy's. So a copy that can inherit makes no claim.
 */
static struct node report_and_claim(struct node parent, struct node child, enum wf_mode mode)
{
    parent = report(parent, child);
    return child.waiting[mode] && !can_inherit(child, parent)
               ? claim(parent, bit_of(child.rank), mode)
               : parent;
}

static struct node decide(struct node root, enum wf_mode wanted, bool closes)
{
    const bool is_closing = root.phase & WF_PHASE_CLOSING;
    const uint64_t next = (root.phase & ~(uint64_t)WF_PHASE_CLOSING) + WF_PHASE_STEP;

    if ((root.phase & WF_PHASE_MODE) == wanted)
        return root;
    if (is_closing && !root.inside)
        root.phase = next ^ WF_PHASE_MODE;
    else if (is_closing != closes)
        root.phase = closes ? next | WF_PHASE_CLOSING : next;
    return root.phase & WF_PHASE_CLOSING ? root : let_in(root);
}

static struct node decide_in_time(struct node root, enum wf_mode wanted, bool holds_back)
{
    const bool is_unopposed = (root.phase & WF_PHASE_CLOSING) && !root.waiting[!wanted];

    return root.waiting[wanted] ? decide(root, wanted, holds_back || is_unopposed) : root;
}

/* Making them. */

/* Brings the copy up to date. Returns WF_AGAIN if it was not. */
static int swap(weft_win *win, struct node *node, struct node next)
{
    const uint64_t expected = encode(win, *node);
    uint64_t found;
    const int error = wf_spot_swap(win, (struct wf_spot){node->rank, OFFSET}, expected,
                                   encode(win, next), &found);

    if (error)
        return error;
    *node = found == expected ? next : decode(win, node->rank, found);
    return found == expected ? WEFT_OK : WF_AGAIN;
}

/* Makes a step, which is worked out anew each time that the node is found to have changed. */
#define STEP(error, win, node, next)                                                               \
    do                                                                                             \
        (error) = encode(win, next) == encode(win, *(node)) ? WEFT_OK : swap(win, node, next);     \
    while ((error) == WF_AGAIN)

static int fetch(weft_win *win, int rank, struct node *node)
{
    uint64_t word = 0;
    const int error = wf_spot_add(win, (struct wf_spot){rank, OFFSET}, 0, &word);

    *node = decode(win, rank, word);
    return error;
}

static int hand_down(weft_win *win, struct node *child, struct node parent)
{
    int error;

    STEP(error, win, child, inherit(*child, parent));
    return error;
}

/*
 * Ranks that call at about the same time each close their own part of the tree, which takes fewer
 * connections. So one waits for the others about as long as it would take to visit them all.
 */
static bool is_tired_of_waiting(const struct waiter *waiter)
{
    return wf_clock(wf_worker_of(waiter->win)) - waiter->since >=
           (int64_t)waiter->win->ranks * WF_ROUND_TRIP_NS;
}

/* Closes what is inside `node` and has no waiter to do that. */
static int drain(struct waiter *waiter, struct node *node)
{
    weft_win *win = waiter->win;
    int error = WEFT_OK;

    for (int i = 0; i < CHILDREN && !error; i++) {
        const unsigned busy = node->inside & ~node->waiting[waiter->mode];
        struct node child;

        if (!(node->phase & WF_PHASE_CLOSING) || (node->phase & WF_PHASE_MODE) == waiter->mode)
            break;
        if (node->inside & OWN)
            waiter->blocker =
                wf_holder(waiter->mode == WF_MODE_ALL ? WF_HOLD_EXCLUSIVE : WF_HOLD_ALL,
                          wf_world_rank_of(win, node->rank));
        if ((busy & OWN << (1 + i)) && is_tired_of_waiting(waiter) &&
            !(error = fetch(win, node->rank * CHILDREN + 1 + i, &child)) &&
            !(error = hand_down(win, &child, *node)) && !(error = drain(waiter, &child)))
            STEP(error, win, node, report(*node, child));
    }
    return error;
}

static int act_for_root(struct waiter *waiter, struct node *root)
{
    const int64_t now = wf_clock(wf_worker_of(waiter->win));
    bool holds_back;
    int error;

    if ((root->phase & WF_PHASE_MODE) == waiter->mode)
        return WEFT_OK;
    if (!waiter->closing_since)
        waiter->closing_since = now;
    holds_back = wf_backoff_at(waiter->closing_since, now, WF_FIRM) > now;
    STEP(error, waiter->win, root, decide_in_time(*root, waiter->mode, holds_back));
    return error ? error : drain(waiter, root);
}

/* One round, by the first waiter of `node`: news goes up as far as it is the first, and back. */
static int act_for(struct waiter *waiter, struct node *node)
{
    weft_win *win = waiter->win;
    struct node parent;
    unsigned waiting;
    int error;

    if (!node->rank)
        return act_for_root(waiter, node);
    if ((error = fetch(win, (node->rank - 1) / CHILDREN, &parent)) ||
        (error = hand_down(win, node, parent)))
        return error;
    STEP(error, win, &parent, report_and_claim(parent, *node, waiter->mode));
    waiting = parent.waiting[waiter->mode];
    if (!error && (waiting & -waiting) == bit_of(node->rank))
        error = act_for(waiter, &parent);
    return error || (error = hand_down(win, node, parent)) ? error : drain(waiter, node);
}

/* A mode that can no longer change stays open for those who can use it. */
static void give_up(const struct waiter *waiter)
{
    struct node root;
    int error;

    wf_drop_out(waiter->win);
    if (waiter->closing_since && !wf_peer_of(waiter->win, 0)->error &&
        !fetch(waiter->win, 0, &root))
        STEP(error, waiter->win, &root, decide(root, waiter->mode, false));
}

/* A rank's own node. */

static struct node guess_own(const weft_win *win)
{
    return decode(win, win->rank, wf_spot_peek(win, OFFSET));
}

bool wf_gate_mode_is_closing(const weft_win *win)
{
    return guess_own(win).phase & WF_PHASE_CLOSING;
}

/* While a thread waits, it is the one that takes the process out after the last user. */
static struct node without_idle_process(const weft_win *win, struct node own)
{
    if (!wf_nic_locks_of(win)->users)
        own.inside &= ~(unsigned)OWN;
    return own;
}

static int await_mode(weft_win *win, enum wf_mode mode, struct node *own, struct wf_wait *wait)
{
    struct waiter waiter = {.win = win, .mode = mode, .since = wf_clock(wf_worker_of(win))};
    int error;

    while (!(error = act_for(&waiter, own)) && (own->waiting[mode] & OWN)) {
        if (wf_pause_for(win, wait, wf_poll_pause(win, waiter.since))) {
            wf_lock_tell(win, wait, WEFT_PROC_NULL, waiter.blocker);
            waiter.blocker = 0;
            if ((error = wf_check_anyone(win, wait)))
                break;
        }
        if ((error = fetch(win, win->rank, own)))
            break;
        STEP(error, win, own, own->waiting[mode] & OWN ? without_idle_process(win, *own) : *own);
        if (error || !(own->waiting[mode] & OWN))
            break;
    }
    if (error)
        give_up(&waiter);
    return error;
}

static int enter(weft_win *win, enum wf_mode mode, struct wf_wait *wait)
{
    struct node own = guess_own(win);
    int result;

    do {
        if (!wait && !wf_phase_is_open(own.phase, mode))
            return WF_AGAIN;
        result = swap(win, &own, claim(without_idle_process(win, own), OWN, mode));
    } while (result == WF_AGAIN);
    return result || !(own.waiting[mode] & OWN) ? result : await_mode(win, mode, &own, wait);
}

static int leave_if_unused(weft_win *win)
{
    struct wf_nic_locks *locks = wf_nic_locks_of(win);
    struct node own, next;
    int result;

    if (locks->users || locks->entrants)
        return WEFT_OK;
    wf_queue_join(wf_worker_of(win), &locks->turns);
    own = guess_own(win);
    do {
        next = without_idle_process(win, own);
        next.waiting[0] &= ~(unsigned)OWN;
        next.waiting[1] &= ~(unsigned)OWN;
    } while ((result = swap(win, &own, next)) == WF_AGAIN);
    wf_queue_leave(&locks->turns);
    return result;
}

static int add_user(struct wf_nic_locks *locks, uintptr_t thread)
{
    locks->users++;
    locks->last_user = thread;
    return WEFT_OK;
}

/*
 * Threads whose epochs overlap could keep the process inside for ever. So while the mode is
 * closing, only the thread that came last goes on, since it may be taking several locks in order.
 */
int wf_gate_mode_enter(weft_win *win, enum wf_mode mode, struct wf_wait *wait)
{
    struct wf_nic_locks *locks = wf_nic_locks_of(win);
    const uintptr_t thread = wf_worker_of(win)->platform->thread_id();
    int result;

    if (locks->users && (!wait || locks->last_user == thread || !wf_gate_mode_is_closing(win)))
        return add_user(locks, thread);
    if (!wait && locks->entrants)
        return WF_AGAIN;
    locks->entrants++;
    wf_queue_join(wf_worker_of(win), &locks->turns);
    if (!(result = enter(win, mode, wait)))
        add_user(locks, thread);
    wf_queue_leave(&locks->turns);
    locks->entrants--;
    if (result)
        leave_if_unused(win);
    return result;
}

int wf_gate_mode_leave(weft_win *win)
{
    wf_nic_locks_of(win)->users--;
    return leave_if_unused(win);
}
