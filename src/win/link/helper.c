/*
 * The thread that serves other ranks while the application computes. While the application polls
 * it only dozes by the clock, since sleeping on the descriptors would wake it for every message.
 */
#include "win/link/engine.h"

#include "base/error.h"
#include "base/settings.h"
#include "ofi/legacy.h"
#include "shm/mailbox.h"
#include "win/link/link.h"
#include "win/sync/claims.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    DOZE_NS = WF_MILLISECOND,

    SHORTEST_NAP_NS = 20000,
    LONGEST_NAP_NS = 4 * WF_MILLISECOND,
    ROUNDS = 64, /* of polling, before the lock is offered to the application */
};

enum { ALARM, BELL, FABRIC };

static struct {
    struct pollfd watched[FABRIC + WF_SLEEP_MAX];
    size_t fabric_count;
    pthread_t thread;
    int alarm;
    atomic_bool stop;
} helper;

void wf_helper_wake(void)
{
    wf_engine.watching = false;
    eventfd_write(helper.alarm, 1);
}

/* Returns whether the application raised the alarm. A negative time is for ever. */
static bool rest(int64_t nanoseconds, bool watch)
{
    struct pollfd *watched = helper.watched;
    struct timespec limit = {.tv_nsec = nanoseconds};
    eventfd_t count;

    watched[ALARM] = (struct pollfd){.fd = helper.alarm, .events = POLLIN};
    watched[BELL] = (struct pollfd){.fd = wf_bell_descriptor(), .events = POLLIN};
    ppoll(watched, watch ? FABRIC + helper.fabric_count : 1, nanoseconds < 0 ? NULL : &limit, NULL);
    if (watched[BELL].revents)
        wf_bell_silence();
    return watched[ALARM].revents && !eventfd_read(helper.alarm, &count);
}

/* With the lock. Returns how long to sleep: 0 for not at all, -1 until woken. */
static int64_t serve(int64_t *nap)
{
    int rounds = 0;

    wf_engine.watching = false;
    wf_mailbox_end_sleep();
    while (wf_helper_poll()) {
        *nap = SHORTEST_NAP_NS;
        if (++rounds == ROUNDS || atomic_load(&wf_engine.contenders))
            return 0;
    }
    helper.fabric_count = 0;
    if ((wf_fabric && wf_ofi_prepare_sleep(helper.watched + FABRIC, &helper.fabric_count)) ||
        wf_mailbox_prepare_sleep())
        return 0;
    wf_engine.watching = true;
    wf_engine.stirred = false;
    if (!wf_link_stalled() && !wf_claims_waiting() && (!wf_fabric || helper.fabric_count))
        return -1;
    *nap = wf_min(*nap + *nap / 4, LONGEST_NAP_NS);
    return *nap;
}

static bool application_polled(unsigned *seen)
{
    unsigned before = *seen;

    *seen = atomic_load_explicit(&wf_engine.polls, memory_order_relaxed);
    return *seen - before >= WF_BUSY_POLLS;
}

static void *run(void *unused)
{
    int64_t nap = SHORTEST_NAP_NS;
    unsigned seen = 0;
    bool doze = false;

    while (!atomic_load(&helper.stop)) {
        int64_t sleep;

        if (doze) {
            rest(DOZE_NS, false);
            doze = application_polled(&seen);
            continue;
        }
        if (!wf_try_enter()) {
            /* Descriptors would stay ready, and whoever has the lock may not be polling. */
            nap = wf_min(4 * nap, DOZE_NS);
            rest(nap, false);
            doze = application_polled(&seen);
            continue;
        }
        sleep = serve(&nap);
        wf_leave();
        seen = atomic_load_explicit(&wf_engine.polls, memory_order_relaxed);
        if (sleep)
            doze = rest(sleep, true);
        else if (atomic_load(&wf_engine.contenders))
            doze = true;
        if (doze)
            nap = SHORTEST_NAP_NS;
    }
    return unused;
}

int wf_helper_start(void)
{
    sigset_t all, before;
    int error;

    if (wf_engine.has_helper || wf_settings()->progress != WF_PROGRESS_THREAD)
        return WEFT_OK;
    helper.alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (helper.alarm < 0)
        return wf_fail(WEFT_ERR_SYSTEM, "eventfd failed: %s", strerror(errno));
    atomic_store(&helper.stop, false);

    /* The application's signals are for its own threads. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    error = pthread_create(&helper.thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        close(helper.alarm);
        return wf_fail(WEFT_ERR_SYSTEM,
                       "cannot start the helper thread: %s; WEFT_PROGRESS=manual needs none",
                       strerror(error));
    }
    pthread_setname_np(helper.thread, "weft-helper");
    wf_engine.has_helper = true;
    return WEFT_OK;
}

void wf_helper_stop(void)
{
    if (!wf_engine.has_helper)
        return;
    atomic_store(&helper.stop, true);
    eventfd_write(helper.alarm, 1);
    pthread_join(helper.thread, NULL);
    wf_engine.has_helper = wf_engine.watching = false;
    close(helper.alarm);
}
