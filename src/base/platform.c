#include "base/platform.h"

#include "base/random.h"
#include "base/util.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

struct wf_thread {
    pthread_t thread;
    int alarm, timer;
    void (*run)(void *argument);
    void *argument;
};

static void yield(void)
{
    sched_yield();
}

static uintptr_t thread_id(void)
{
    return (uintptr_t)pthread_self();
}

static void *run_thread(void *argument)
{
    const struct wf_thread *thread = argument;

    /* A new thread inherits the floating-point traps that its maker had on at that moment. */
    fesetmode(FE_DFL_MODE);
    thread->run(thread->argument);
    return NULL;
}

/* A fault belongs to the thread that causes it, and ends the process if that thread blocks it. */
static int create_without_signals(struct wf_thread *thread)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, before;
    int error;

    sigfillset(&blocked);
    for (size_t i = 0; i < WF_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    error = pthread_create(&thread->thread, NULL, run_thread, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static void free_thread(struct wf_thread *thread)
{
    if (thread->alarm >= 0)
        close(thread->alarm);
    if (thread->timer >= 0)
        close(thread->timer);
    free(thread);
}

static int start(void (*run)(void *argument), void *argument, struct wf_thread **started)
{
    struct wf_thread *thread = *started = malloc(sizeof *thread);
    int error;

    if (!thread)
        return wf_fail_memory("a thread");
    *thread = (struct wf_thread){.alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                 .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
                                 .run = run,
                                 .argument = argument};
    error = thread->alarm < 0 || thread->timer < 0 ? errno : create_without_signals(thread);
    if (!error) {
        pthread_setname_np(thread->thread, "weft-helper");
        return WEFT_OK;
    }
    free_thread(thread);
    return wf_fail(WEFT_ERR_SYSTEM, "%s", strerror(error));
}

static void join(struct wf_thread *thread)
{
    pthread_join(thread->thread, NULL);
    free_thread(thread);
}

static void alert(struct wf_thread *thread)
{
    eventfd_write(thread->alarm, 1);
}

static struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / WF_SECOND, nanoseconds % WF_SECOND};
}

static bool sleep_on(struct wf_thread *thread, struct pollfd *descriptors, size_t count,
                     int64_t nanoseconds)
{
    const struct timespec limit = timespec_of(nanoseconds);

    descriptors[count] = (struct pollfd){.fd = thread->alarm, .events = POLLIN};
    ppoll(descriptors, count + 1, nanoseconds < 0 ? NULL : &limit, NULL);
    return descriptors[count].revents && !eventfd_read(thread->alarm, &(eventfd_t){0});
}

static void prolong(struct wf_thread *thread, int64_t nanoseconds)
{
    timerfd_settime(thread->timer, 0, &(struct itimerspec){.it_value = timespec_of(nanoseconds)},
                    NULL);
}

/* Setting the timer also clears an expiry that nobody has read. */
static bool doze(struct wf_thread *thread, struct pollfd *descriptors, size_t count,
                 int64_t nanoseconds)
{
    prolong(thread, nanoseconds);
    descriptors[count] = (struct pollfd){.fd = thread->timer, .events = POLLIN};
    return sleep_on(thread, descriptors, count + 1, -1);
}

const struct wf_platform wf_system_platform = {
    .now = wf_now,
    .random = wf_random,
    .yield = yield,
    .spins = 256, /* This outlasts a round trip, so the usual wait makes no system call. */
    .thread_id = thread_id,
    .start = start,
    .join = join,
    .alert = alert,
    .sleep = sleep_on,
    .doze = doze,
    .prolong = prolong,
};
