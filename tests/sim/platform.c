#include "platform.h"

#include "job.h"

enum { CLOCK_NS = 20 };

struct wf_thread {
    struct actor *actor;
    struct bell alarm;
    int64_t doze_end;
};

static struct wf_map bells;

void bell_open(struct bell *bell)
{
    *bell = (struct bell){.descriptor = (int)bells.count};
    table_add(&bells, (uint64_t)bell->descriptor, bell);
}

void bell_ring(struct bell *bell)
{
    bell->is_ready = true;
    if (bell->sleeper)
        actor_wake(bell->sleeper, nic_wake_time(&setup.nic));
}

static int64_t read_clock(void)
{
    const int64_t time = now;

    actor_spend(CLOCK_NS);
    return time;
}

static int give_random(uint64_t *value)
{
    while (!(*value = draw_bits()))
        continue;
    return WEFT_OK;
}

static uintptr_t thread_id(void)
{
    return (uintptr_t)self;
}

static int start_thread(void (*run)(void *argument), void *argument, struct wf_thread **thread)
{
    *thread = own_allocate(sizeof **thread);
    bell_open(&(*thread)->alarm);
    (*thread)->actor = actor_start(self->rank, run, argument);
    (*thread)->actor->is_helper = true;
    return WEFT_OK;
}

static void join_thread(struct wf_thread *thread)
{
    actor_join(thread->actor);
}

static void alert(struct wf_thread *thread)
{
    bell_ring(&thread->alarm);
}

/* Sets each one's sleeper and result. Returns whether any is ready. */
static bool visit_bells(struct pollfd *descriptors, size_t count, struct actor *sleeper)
{
    bool any = false;

    for (size_t i = 0; i < count; i++) {
        struct bell *bell = table_find(&bells, (uint64_t)descriptors[i].fd);

        bell->sleeper = sleeper;
        descriptors[i].revents = bell->is_ready ? POLLIN : 0;
        any |= bell->is_ready;
    }
    return any;
}

/* Another actor may move the deadline meanwhile. */
static bool sleep_until(struct wf_thread *thread, struct pollfd *descriptors, size_t count,
                        const int64_t *deadline)
{
    descriptors[count] = (struct pollfd){.fd = thread->alarm.descriptor};
    if (visit_bells(descriptors, count + 1, self)) {
        actor_spend(MICROSECOND);
    } else {
        int64_t end;

        do
            actor_block(end = *deadline);
        while (end != *deadline && !visit_bells(descriptors, count + 1, self));
        self->rank->counts[WAKEUPS] += visit_bells(descriptors, count, NULL);
    }
    self->rank->counts[TIMEOUTS] += !visit_bells(descriptors, count + 1, NULL);
    thread->alarm.is_ready = false;
    actor_refresh();
    return descriptors[count].revents;
}

static bool sleep_on(struct wf_thread *thread, struct pollfd *descriptors, size_t count,
                     int64_t nanoseconds)
{
    return sleep_until(thread, descriptors, count,
                       &(int64_t){nanoseconds < 0 ? NEVER : now + nanoseconds});
}

static void prolong(struct wf_thread *thread, int64_t nanoseconds)
{
    thread->doze_end = now + nanoseconds;
}

static bool doze(struct wf_thread *thread, struct pollfd *descriptors, size_t count,
                 int64_t nanoseconds)
{
    prolong(thread, nanoseconds);
    return sleep_until(thread, descriptors, count, &thread->doze_end);
}

const struct wf_platform *platform_get(void)
{
    static struct wf_platform platform = {.now = read_clock,
                                          .random = give_random,
                                          .yield = actor_yield,
                                          .thread_id = thread_id,
                                          .start = start_thread,
                                          .join = join_thread,
                                          .alert = alert,
                                          .sleep = sleep_on,
                                          .doze = doze,
                                          .prolong = prolong};

    platform.spins = setup.spins;
    return &platform;
}
