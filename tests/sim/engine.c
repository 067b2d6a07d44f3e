/*
 * A rank that waits in Weft polls, and simulating each poll would make a long wait cost as much as
 * long work. So a yield sleeps until there is a reason to poll again: the network has something for
 * the rank, another actor has changed a word that this one read with an atomic operation, or an
 * eighth of the wait's length has passed, which serves whatever goes by the clock.
 *
 * Two waiters that take the same lock in each turn would keep each other awake. So an actor passes
 * on less energy than it was woken with, and only real news restores it.
 *
 * A large job cannot afford every idle turn. There the turns after a long sleep take no time, and
 * a wait of many seconds looks up less often, though still several times between its roll calls.
 */
/* The fortified longjmp() refuses to go to another stack. */
#undef _FORTIFY_SOURCE

#include "engine.h"

#include "job.h"

#include <ucontext.h>

enum { STACK_BYTES = 256 * KIB, WATCH_BUCKETS_PER_RANK = 64 };
enum { FULL_ENERGY = 12, TIMER_ENERGY = 2 };
enum { TURN_NS = 40, SHORTEST_NAP_NS = 2000, NAP_SHARE = 8 };

/*
 * Only once in 16 turns does a wait look at the clock or poll the rank's other workers. It checks
 * on its peers four times a second.
 */
enum { QUICK_TURNS = 15, LONG_NAP_NS = 16 * WF_MILLISECOND, LONGEST_NAP_NS = WF_SECOND / 4 };
enum { COARSE_NAP_SHARE = 32, COARSEST_NAP_NS = WF_SECOND };

int64_t now = WF_SECOND;
uint64_t digest;
struct actor *self;

static uint64_t random_state;
static jmp_buf scheduler;

/* A binary heap that starts at place 1. */
static struct entry {
    int64_t time;
    uint64_t number;
    struct event *event;
} * heap;
static size_t heap_count, heap_room;

static struct wf_list *buckets;
static size_t bucket_count;

void engine_seed(uint64_t seed)
{
    random_state = random_next(&seed);
}

uint64_t draw_bits(void)
{
    return random_next(&random_state);
}

int64_t draw(int64_t bound)
{
    return random_below(&random_state, bound);
}

bool chance(int per_mille)
{
    return per_mille && draw(1000) < per_mille;
}

int64_t draw_scale(int64_t most)
{
    return 1 + draw(most >> draw(64 - __builtin_clzll((uint64_t)most)));
}

static bool precedes(const struct entry *a, const struct entry *b)
{
    return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void put(size_t place, struct entry entry)
{
    heap[place] = entry;
    entry.event->place = place;
}

static void settle(size_t place, struct entry entry)
{
    for (; place > 1 && precedes(&entry, &heap[place / 2]); place /= 2)
        put(place, heap[place / 2]);
    for (size_t child; (child = 2 * place) <= heap_count; place = child) {
        child += child < heap_count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &entry))
            break;
        put(place, heap[child]);
    }
    put(place, entry);
}

void event_at(struct event *event, int64_t time)
{
    static uint64_t number;

    if (heap_count + 1 >= heap_room) {
        heap_room = 2 * heap_room + 64;
        heap = own_resize(heap, heap_room * sizeof *heap);
    }
    settle(event->place ? event->place : ++heap_count,
           (struct entry){wf_max(time, now), number++, event});
}

void event_cancel(struct event *event)
{
    const size_t place = event->place;

    if (place && place <= --heap_count)
        settle(place, heap[heap_count + 1]);
    event->place = 0;
}

bool engine_step(void)
{
    if (!heap_count || heap[1].time == NEVER)
        return false;
    const struct entry first = heap[1];

    event_cancel(first.event);
    now = first.time;
    digest = (digest ^ digest >> 31 ^ first.number) * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)now;
    first.event->fire(first.event);
    return true;
}

static void give_way(void)
{
    if (!_setjmp(self->context))
        _longjmp(scheduler, 1);
}

static void begin_actor(void)
{
    actor_refresh();
    self->run(self->argument);
    self->has_ended = true;
    wf_list_remove(&self->link);
    if (self->joiner)
        actor_wake(self->joiner, 0);
    _longjmp(scheduler, 1);
}

/* Only this first switch makes a system call, as each swapcontext() would. */
static void enter_new_stack(void)
{
    ucontext_t context;

    self->stack = stack_new(STACK_BYTES);
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = self->stack, .ss_size = STACK_BYTES};
    context.uc_link = NULL;
    makecontext(&context, begin_actor, 0);
    setcontext(&context);
}

static void run_actor(struct event *event)
{
    struct actor *actor = WF_CONTAINER(event, struct actor, event);

    if (actor->rank->is_dead)
        return;
    if (actor->rank->stopped_until > now) {
        actor->is_blocked = false;
        event_at(event, actor->rank->stopped_until);
        return;
    }
    self = actor;
    rank_enter(self->rank);
    if (!_setjmp(scheduler)) {
        if (self->stack)
            _longjmp(self->context, 1);
        enter_new_stack();
    }
    rank_leave(self->rank);
    if (self->has_ended)
        stack_free(self->stack);
    self = NULL;
}

struct actor *actor_start(struct rank *rank, void (*run)(void *argument), void *argument)
{
    struct actor *actor = own_allocate(sizeof *actor);

    actor->event.fire = run_actor;
    actor->rank = rank;
    actor->run = run;
    actor->argument = argument;
    actor->began = now;
    wf_list_append(&rank->actors, &actor->link);
    event_at(&actor->event, now);
    return actor;
}

void actor_join(struct actor *actor)
{
    actor->joiner = self;
    while (!actor->has_ended)
        actor_block(NEVER);
}

void actor_pause(int64_t nanoseconds)
{
    const int64_t end = now + nanoseconds;

    if ((!heap_count || heap[1].time > end) && self->rank->stopped_until <= now &&
        !self->rank->is_dead) {
        now = end;
        return;
    }
    event_at(&self->event, end);
    give_way();
}

void actor_spend(int64_t nanoseconds)
{
    if (!setup.is_coarse || !self->quick_turns || self->stirred)
        actor_pause(nanoseconds * self->rank->slowness);
}

void actor_block(int64_t deadline)
{
    if (deadline != NEVER)
        event_at(&self->event, deadline);
    self->is_blocked = true;
    give_way();
    self->is_blocked = false;
}

void actor_wake(struct actor *actor, int64_t delay)
{
    if (actor->is_blocked && (!actor->event.place || heap[actor->event.place].time > now + delay))
        event_at(&actor->event, now + delay);
}

void actor_yield(void)
{
    if (self->stirred || self->quick_turns) {
        self->quick_turns -= self->quick_turns > 0;
        actor_spend(TURN_NS);
    } else {
        const int64_t nap = SHORTEST_NAP_NS + (now - self->began) / NAP_SHARE;
        const int64_t coarse = wf_min((now - self->began) / COARSE_NAP_SHARE, COARSEST_NAP_NS);
        const int64_t longest = wf_max(LONGEST_NAP_NS, setup.is_coarse ? coarse : 0);

        self->is_napping = true;
        actor_block(now + wf_min(nap + draw(nap / 4), longest));
        self->is_napping = false;
        /* A wait polls the other workers only every few turns, and their timers must be seen. */
        self->quick_turns =
            !self->stirred && (nap > LONG_NAP_NS || self->rank->workers > 1) ? QUICK_TURNS : 0;
    }
    if (self->stirred == FULL_ENERGY && self->rank->workers > 1)
        self->quick_turns = QUICK_TURNS;
    self->energy = self->stirred ? self->stirred : TIMER_ENERGY;
    self->stirred = 0;
}

void actor_refresh(void)
{
    self->began = now;
    self->energy = FULL_ENERGY;
    self->quick_turns = 0;
}

static void stir(struct actor *actor, unsigned energy)
{
    if (energy > actor->stirred)
        actor->stirred = energy;
    if (actor->is_napping)
        actor_wake(actor, TURN_NS);
}

void actor_stir(struct actor *actor)
{
    stir(actor, FULL_ENERGY);
}

static struct wf_list *bucket_of(const volatile void *address)
{
    struct wf_list *bucket;

    if (!buckets) {
        bucket_count = (size_t)ranks * WATCH_BUCKETS_PER_RANK;
        buckets = own_allocate(bucket_count * sizeof *buckets);
    }
    bucket =
        &buckets[((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 32) * bucket_count >> 32];
    if (!bucket->next)
        wf_list_init(bucket);
    return bucket;
}

void watch_address(const volatile void *address)
{
    for (size_t i = 0; i < WATCHES; i++)
        if (self->watched[i] == address)
            return;
    const size_t oldest = self->next_watch++ % WATCHES;

    if (self->watched[oldest])
        wf_list_remove(&self->watches[oldest].link);
    self->watched[oldest] = address;
    self->watches[oldest].actor = self;
    wf_list_append(bucket_of(address), &self->watches[oldest].link);
}

void stir_watchers(const volatile void *address)
{
    struct wf_list *bucket = bucket_of(address);

    if (self->energy <= 1)
        return;
    WF_LIST_EACH (link, bucket) {
        const struct watch *watch = WF_CONTAINER(link, struct watch, link);
        struct actor *actor = watch->actor;
        const volatile void **watched = &actor->watched[watch - actor->watches];

        if (*watched != address || actor == self)
            continue;
        *watched = NULL;
        wf_list_remove(link);
        stir(actor, self->energy - 1);
    }
}
