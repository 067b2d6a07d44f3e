/*
 * modes [RUNS]: the tree of scheme/gate_mode.c keeps the two modes apart and lets every waiter in.
 *
 * This file stands in for gate_words.c. Any one atomic may take longer than several changes of the
 * mode, so ranks act on far older copies of a node than they do in the simulator.
 */
#include "win/scheme/gate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { MOST_RANKS = 7, STACK_BYTES = 64 << 10, MOST_STEPS = 1000000 };

static struct rank {
    weft_win win;
    struct wf_nic_locks locks;
    uint64_t node;
    int64_t due; /* INT64_MAX once it has ended */
    ucontext_t context;
    char stack[STACK_BYTES];
} all[MOST_RANKS], *self;

static ucontext_t scheduler;
static int ranks, inside[2], steps;
static int64_t run, now, pace;
static uint64_t random_state;

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "run %" PRId64 ", with %d ranks: %s\n", run, ranks, what);
    exit(1);
}

static int64_t draw(int64_t bound)
{
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return (int64_t)(random_state >> 24) % bound;
}

static struct rank *earliest(void)
{
    struct rank *first = all;

    for (struct rank *rank = all; rank < all + ranks; rank++)
        if (rank->due < first->due)
            first = rank;
    return first;
}

static void pass(int64_t nanoseconds)
{
    if (++steps == MOST_STEPS)
        fail("a waiter is never let in");
    self->due = now + 1 + nanoseconds;
    if (earliest() != self)
        swapcontext(&self->context, &scheduler);
    now = self->due;
}

static void delay(void)
{
    pass(draw(draw(8) ? pace : pace << draw(8)));
}

int wf_spot_add(weft_win *win, struct wf_spot spot, uint64_t operand, uint64_t *old)
{
    (void)win;
    delay();
    *old = all[spot.rank].node;
    all[spot.rank].node += operand;
    return WEFT_OK;
}

int wf_spot_swap(weft_win *win, struct wf_spot spot, uint64_t expected, uint64_t value,
                 uint64_t *old)
{
    (void)win;
    delay();
    if ((*old = all[spot.rank].node) == expected)
        all[spot.rank].node = value;
    return WEFT_OK;
}

uint64_t wf_spot_peek(const weft_win *win, size_t offset)
{
    (void)offset;
    return all[win->rank].node;
}

bool wf_pause_for(const weft_win *win, struct wf_wait *wait, int64_t nanoseconds)
{
    (void)win, (void)wait;
    pass(nanoseconds);
    return false;
}

int64_t wf_poll_pause(const weft_win *win, int64_t since)
{
    (void)win;
    return wf_min((now - since) / 16, 16 * pace);
}

int wf_drop_out(weft_win *win)
{
    (void)win;
    fail("a rank has given up");
}

/* Epochs are few, since a later waiter could make up for a claim that has gone astray. */
static void take_turns(void)
{
    for (int64_t left = 1 + draw(3); left; left--) {
        const enum wf_mode mode = (enum wf_mode)draw(2);

        pass(draw(pace << draw(9)));
        if (wf_gate_mode_enter(&self->win, mode, &(struct wf_wait){0}))
            fail(weft_last_error());
        if (inside[!mode])
            fail("ranks are inside both modes");
        inside[mode]++;
        pass(draw(pace << draw(9)));
        inside[mode]--;
        if (wf_gate_mode_leave(&self->win))
            fail(weft_last_error());
    }
    self->due = INT64_MAX;
}

static int64_t read_clock(void)
{
    return now;
}

static uintptr_t thread_id(void)
{
    return (uintptr_t)self;
}

static void start(struct rank *rank)
{
    static const struct wf_platform platform = {.now = read_clock, .thread_id = thread_id};
    static struct wf_context context = {.worker.platform = &platform};
    static struct wf_member members[MOST_RANKS];
    static struct wf_group group = {.members = members};

    rank->win.context = &context;
    rank->win.group = &group;
    rank->win.rank = (int)(rank - all);
    rank->win.ranks = ranks;
    rank->win.locks = &rank->locks.locks;
    rank->node = 0;
    rank->due = now;
    getcontext(&rank->context);
    rank->context.uc_stack = (stack_t){.ss_sp = rank->stack, .ss_size = sizeof rank->stack};
    rank->context.uc_link = &scheduler;
    makecontext(&rank->context, take_turns, 0);
}

static void play(void)
{
    random_state = wf_hash(WF_HASH_SEED, &run, sizeof run);
    ranks = 2 + (int)draw(MOST_RANKS - 1);
    pace = WF_MILLISECOND / 16 << draw(7);
    steps = 0;
    now = 1;
    for (int rank = 0; rank < ranks; rank++)
        start(&all[rank]);
    while ((self = earliest())->due != INT64_MAX) {
        now = self->due;
        swapcontext(&scheduler, &self->context);
    }
}

int main(int argc, char **argv)
{
    const int64_t runs = argc > 1 ? strtoll(argv[1], NULL, 10) : 10000;

    for (run = 0; run < runs; run++)
        play();
    return 0;
}
