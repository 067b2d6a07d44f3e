/*
 * Stresses the mailbox and the reader-writer lock with threads in the place of processes. The
 * thread sanitizer can then check their orderings against C11's model, which is weaker than Arm's.
 * For that this is linked with a mailbox.c whose state is per thread, and maps each segment only
 * once.
 */
#include "../rma/support.h"

#include "base/error.h"
#include "shm/mailbox.h"
#include "shm/segment.h"
#include "win/sync/rwlock.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

enum { THREADS = 4, MOST_FILES = 1024 };

static pthread_barrier_t together;
static _Thread_local int self;
static char *segments[MOST_FILES];
static int files[THREADS];
static atomic_bool bells[THREADS];

int wf_segment_create(size_t size, int *file)
{
    *file = open("/dev/null", O_RDONLY);
    CHECK(*file >= 0 && *file < MOST_FILES, "no descriptor");
    segments[*file] = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return segments[*file] == MAP_FAILED ? WEFT_ERR_NOMEM : WEFT_OK;
}

int wf_segment_reserve(int file, size_t offset, size_t size)
{
    (void)file, (void)offset, (void)size;
    return WEFT_OK;
}

int wf_segment_map(int file, size_t size, size_t alignment, struct wf_segment *segment)
{
    (void)alignment;
    *segment = (struct wf_segment){segments[file], size};
    return WEFT_OK;
}

void wf_segment_unmap(struct wf_segment *segment)
{
    *segment = (struct wf_segment){0};
}

/* Relaxed, like all of the test's own atomics, so that it hides no missing ordering. */
void wf_bell_ring(uint64_t id)
{
    atomic_store_explicit(&bells[id - 1], true, memory_order_relaxed);
}

struct letter {
    int64_t sender, number;
    char body[];
};

static _Thread_local int64_t received[THREADS], missing;

/* Most fit in a cell, and the others borrow a buffer. */
static size_t body_size(int64_t number)
{
    return (size_t)(number % 5 ? number % 240 : number % 3000);
}

static void receive(const void *message, size_t length)
{
    const struct letter *letter = message;
    char want[3000];

    EQUAL(letter->number, received[letter->sender]++);
    EQUAL(length, sizeof *letter + body_size(letter->number));
    fill(want, (int64_t)body_size(letter->number), (uint64_t)(letter->number + letter->sender));
    SAME(letter->body, want, (int64_t)body_size(letter->number));
    missing--;
}

static void poll_or_yield(void)
{
    if (!wf_mailbox_poll())
        sched_yield();
}

static void send_letter(struct wf_mailbox *to, int64_t number)
{
    struct wf_buffer *buffer;

    while (!(buffer = wf_mailbox_buffer_take()))
        poll_or_yield();
    struct letter *letter = (void *)buffer->data;
    *letter = (struct letter){self, number};
    fill(letter->body, (int64_t)body_size(number), (uint64_t)(number + self));
    while (wf_mailbox_send(to, buffer, sizeof *letter + body_size(number)) == WF_AGAIN)
        poll_or_yield();
}

static void sleep_until_rung(void)
{
    const double deadline = seconds_now() + 60;

    if (wf_mailbox_prepare_sleep() == WEFT_OK) {
        while (!atomic_exchange_explicit(&bells[self], false, memory_order_relaxed)) {
            CHECK(seconds_now() < deadline, "a wake-up was lost");
            sched_yield();
        }
    }
    wf_mailbox_end_sleep();
}

/* Single letters, whose readers sleep, take turns with bursts that fill the rings. */
static void exchange_letters(void)
{
    const int64_t rounds = scaled(2000);
    struct wf_mailbox *mailboxes[THREADS];
    int64_t number = 0;

    OK(wf_mailbox_open((uint64_t)self + 1, receive));
    files[self] = wf_mailbox_file();
    pthread_barrier_wait(&together);
    for (int i = 0; i < THREADS; i++)
        OK(wf_mailbox_attach(&(struct wf_parcel){.sender = (uint64_t)i + 1, .file = files[i]},
                             &mailboxes[i]));
    for (int64_t round = 0; round < rounds; round++) {
        for (int burst = round % 10 ? 1 : 300; burst; burst--, number++) {
            missing += THREADS - 1;
            for (int i = 1; i < THREADS; i++)
                send_letter(mailboxes[(self + i) % THREADS], number);
        }
        while (missing > 0)
            if (!wf_mailbox_poll())
                sleep_until_rung();
    }
    pthread_barrier_wait(&together);
    wf_mailbox_close();
}

static struct wf_rwlock lock;
static int64_t guarded[2];
static _Atomic int64_t writes;

static void contend_for_the_lock(void)
{
    uint64_t random = (uint64_t)self;

    for (int64_t round = scaled(20000); round; round--) {
        const bool exclusive = random_below(&random, 3) == 0;
        struct wf_attempt attempt;

        if (!wf_rwlock_begin(&lock, exclusive, &attempt))
            while (!wf_rwlock_retry(&lock, &attempt))
                sched_yield();
        const int64_t seen = guarded[0];
        if (exclusive)
            guarded[0] = seen + 1;
        /* Now and then for long enough that readers pass a waiting writer. */
        if (round % 4000 == 1)
            sleep_ms(25);
        else if (round % 16 == 0)
            sched_yield();
        EQUAL(guarded[1], seen);
        if (exclusive)
            guarded[1] = seen + 1;
        wf_rwlock_release(&lock, exclusive);
        atomic_fetch_add_explicit(&writes, exclusive, memory_order_relaxed);
    }
}

static void *run(void *number)
{
    self = (int)(intptr_t)number;
    exchange_letters();
    contend_for_the_lock();
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];

    EQUAL(pthread_barrier_init(&together, NULL, THREADS), 0);
    for (intptr_t i = 0; i < THREADS; i++)
        EQUAL(pthread_create(&threads[i], NULL, run, (void *)i), 0);
    for (int i = 0; i < THREADS; i++)
        EQUAL(pthread_join(threads[i], NULL), 0);
    EQUAL(guarded[1], writes);
    return 0;
}
