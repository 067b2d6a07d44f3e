/* The thread that stands for the NIC: it moves data while the application computes or sleeps. */
#include "strict.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* The software provider makes its connections only as it is polled. */
#define BUSY_TICK WF_MILLISECOND
#define IDLE_TICK (100 * WF_MILLISECOND)
#define DRAIN_TIME WF_SECOND

static void set_alarm(struct endpoint *endpoint, int64_t when)
{
    struct itimerspec time = {.it_value = {when / WF_SECOND, when % WF_SECOND | 1}};

    endpoint->alarm = when;
    timerfd_settime(endpoint->timer, TFD_TIMER_ABSTIME, &time, NULL);
}

void nic_schedule(struct endpoint *endpoint)
{
    struct queue *queue = endpoint->queue;
    int64_t now = wf_now(), due = now + (wire_busy(endpoint->wire) ? BUSY_TICK : IDLE_TICK);

    if (queue->armed) {
        int64_t completion = queue_next_due(queue);

        if (completion <= now) {
            queue->armed = false;
            eventfd_write(queue->fd, 1);
        } else {
            due = wf_min(due, completion);
        }
    }
    due = wf_min(due, target_next_due(endpoint));
    if (due < endpoint->alarm)
        set_alarm(endpoint, due);
}

static void *run(void *argument)
{
    struct endpoint *endpoint = argument;

    lock();
    while (!endpoint->stopping) {
        wire_progress(endpoint->wire);
        target_serve(endpoint, false);
        endpoint->alarm = NEVER; /* setting it again clears the timer */
        nic_schedule(endpoint);

        struct pollfd fds[] = {{wire_trywait(endpoint->wire), POLLIN, 0},
                               {endpoint->timer, POLLIN, 0}};
        unlock();
        poll(fds, WF_COUNT(fds), fds[0].fd < 0 ? 0 : -1);
        lock();
    }
    unlock();
    return NULL;
}

void nic_start(struct endpoint *endpoint)
{
    sigset_t all, before;

    wire_open(endpoint);
    endpoint->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (endpoint->timer < 0 || pthread_create(&endpoint->nic, NULL, run, endpoint) != 0)
        breach("the strict provider cannot start its thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* A NIC acknowledges what it has received at once, so acknowledgements still leave. */
void nic_stop(struct endpoint *endpoint)
{
    for (int64_t end = wf_now() + DRAIN_TIME; wire_busy(endpoint->wire) && wf_now() < end;) {
        unlock();
        poll(NULL, 0, 1);
        lock();
    }
    endpoint->stopping = true;
    set_alarm(endpoint, 0);
    unlock();
    pthread_join(endpoint->nic, NULL);
    lock();
    close(endpoint->timer);
    wire_close(endpoint->wire);
}
