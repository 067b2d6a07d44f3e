/*
 * How many receives the connections share. A message that finds none holds up its connection while
 * the NIC pauses and tries again. Each receive takes a whole chunk of pinned memory, so their
 * number doubles only on a rank that has run out.
 */
#ifndef WF_CONNECT_RECEIVES_H
#define WF_CONNECT_RECEIVES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WF_RECEIVE_DOUBLINGS = 5 };

struct wf_receive_demand {
    size_t count, most;
    size_t backlog; /* messages read since the completion queue was last found short */
};

/* `bytes` is the size of one receive, and `memory` what all of them may grow to. */
static inline struct wf_receive_demand wf_receive_demand(size_t count, int job_size, size_t bytes,
                                                         int64_t memory)
{
    enum { EACH_SENDER = 4 };
    size_t most = count;

    while (most < count << WF_RECEIVE_DOUBLINGS && most < EACH_SENDER * (size_t)job_size &&
           2 * most * bytes <= (size_t)memory)
        most *= 2;
    return (struct wf_receive_demand){.count = count, .most = most};
}

/* After a read of the completion queue, which was `full` if it got all that it had room for. */
static inline bool wf_receives_should_double(struct wf_receive_demand *demand, size_t messages,
                                             bool full)
{
    /* Some may not have been posted again when the messages came. */
    const bool ran_out = (demand->backlog += messages) >= demand->count - demand->count / 4;

    if (ran_out || !full)
        demand->backlog = 0;
    return ran_out && demand->count < demand->most;
}

#endif
