/* What the two ends of a copy within a host do for each other, with threads for processes. */
#include "../rma/support.h"

#include "shm/errand.h"
#include "shm/handover.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { BYTES = 32 << 10 };

static alignas(WF_CACHE_LINE) char from[BYTES], to[BYTES + WF_CACHE_LINE];
static const char zeros[BYTES];
static struct wf_errand errand;
static atomic_bool over;

/* Each length is handed over often enough to go both ways. */
static void hands_over_every_length(void)
{
    struct wf_handover handover = {0};

    for (int64_t length = 1; length <= BYTES; length += 1 + length / 64) {
        fill(from, length, (uint64_t)length);
        wf_hand_over(&handover, to, from, (size_t)length);
        SAME(to, from, length);
        SAME(to + wf_align_up((size_t)length, WF_CACHE_LINE), zeros, WF_CACHE_LINE);
    }
}

static void offer(bool read, void *remote)
{
    CHECK(wf_errand_reserve(&errand), "there is no room for an errand");
    CHECK(!wf_errand_reserve(&errand), "there is room for two errands");
    errand.copy.read = read;
    errand.copy.bytes = BYTES;
    errand.copy.local_count = errand.copy.remote_count = 1;
    errand.copy.local[0] = (struct iovec){read ? to : from, BYTES};
    errand.copy.remote[0] = (struct iovec){remote, BYTES};
    wf_errand_offer(&errand, 1);
}

static bool collect(void)
{
    bool done;

    while (!wf_errand_collect(&errand, &done))
        sched_yield();
    return done;
}

static void *take_errands(void *unused)
{
    for (; !over; sched_yield())
        if (wf_errand_take(&errand))
            wf_errand_run(&errand, getpid());
    return unused;
}

/* An errand is either done in full, or not begun; and it is never begun after it was taken back. */
static void races_the_target(void)
{
    pthread_t target;

    EQUAL(pthread_create(&target, NULL, take_errands, NULL), 0);
    for (int64_t round = 0; round < scaled(2000); round++) {
        fill(from, BYTES, (uint64_t)round);
        memset(to, 0, BYTES);
        offer(round % 2, round % 2 ? from : to);
        for (int64_t turns = round % 5; turns; turns--)
            sched_yield();
        const char *wanted = collect() ? from : zeros;
        SAME(to, wanted, BYTES);
    }
    over = true;
    EQUAL(pthread_join(target, NULL), 0);
}

static void leaves_what_it_cannot_do(void)
{
    bool done;

    memset(to, 0, BYTES);
    offer(true, NULL);
    CHECK(wf_errand_take(&errand), "the errand is gone");
    wf_errand_run(&errand, getpid());
    CHECK(!collect(), "an errand read from address 0");

    offer(true, from);
    CHECK(wf_errand_take(&errand), "the errand is gone");
    CHECK(!wf_errand_collect(&errand, &done), "an errand was taken back from its target");
    wf_errand_abandon(&errand);
    wf_errand_run(&errand, getpid());
    SAME(to, zeros, BYTES);
}

int main(void)
{
    struct wf_cma_copy trial = {true, 1, 1, 1, {{to, 1}}, {{from, 1}}};

    hands_over_every_length();
    if (wf_cma_copy(getpid(), &trial, false, &(int64_t){0}) == WF_CMA_FORBIDDEN) {
        puts("skipped: the kernel forbids cross-process copy");
        return 77;
    }
    races_the_target();
    leaves_what_it_cannot_do();
    return 0;
}
