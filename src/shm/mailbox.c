#include "shm/mailbox.h"

#include "base/error.h"
#include "base/map.h"
#include "base/util.h"
#include "shm/segment.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CELLS = 256,
    CELL_SIZE = 256,
    INLINE_MAX = CELL_SIZE - 8,
    BUFFERS = 32,
    BUFFER_SIZE = WF_MAILBOX_CHUNK + WF_MESSAGE_OVERHEAD,
    /* Buffers that long messages may not take, so that a slow reader cannot stop short ones. */
    SPARE_BUFFERS = 2,
    INLINE = UINT16_MAX,
};

struct cell {
    /* The position in the ring, plus 1, of the message that was last published here. */
    alignas(WF_CACHE_LINE) _Atomic uint32_t stamp;
    uint16_t length, buffer;
    union {
        uint64_t sender; /* of a buffer */
        char bytes[INLINE_MAX];
    };
};

_Static_assert(BUFFER_SIZE <= UINT16_MAX && sizeof(struct cell) == CELL_SIZE, "a cell's fields");

struct shared {
    alignas(WF_CACHE_LINE) _Atomic uint64_t tail; /* the next position for senders to claim */
    alignas(WF_CACHE_LINE) _Atomic uint64_t head; /* the next for the owner to read */
    alignas(WF_CACHE_LINE) atomic_bool asleep;
    alignas(WF_CACHE_LINE) atomic_uint polls; /* by the owner, whether or not its helper sleeps */
    alignas(WF_CACHE_LINE) atomic_bool lent[BUFFERS]; /* set by the owner, cleared by the reader */
    struct cell cells[CELLS];
    char buffers[BUFFERS][BUFFER_SIZE];
};

struct wf_mailbox {
    struct wf_segment segment;
    uint64_t id;
    pid_t pid;
    uint64_t known_head; /* spares the sender a look at the owner's cache line */
    unsigned known_polls;
};

static struct {
    struct wf_segment segment;
    int file;
    uint64_t id;
    wf_receive_fn *receive;
    struct wf_map others;
    struct wf_buffer buffers[BUFFERS];
    struct wf_mailbox *borrowers[BUFFERS];
    uint32_t idle, lent; /* a bit for each buffer */
    unsigned polls;
    bool sender_died;
    uint64_t stuck_head;
    int64_t stuck_since;
} own = {.file = -1};

static struct shared *shared(const struct wf_segment *segment)
{
    return (struct shared *)(void *)segment->base;
}

int wf_mailbox_open(uint64_t id, wf_receive_fn *receive)
{
    int error;

    if (own.file >= 0)
        return WEFT_OK;
    error = wf_segment_create(sizeof(struct shared), &own.file);
    if (!error)
        error = wf_segment_reserve(own.file, 0, sizeof(struct shared));
    if (!error)
        error = wf_segment_map(own.file, sizeof(struct shared), 1, &own.segment);
    if (error) {
        wf_mailbox_close();
        return error;
    }
    for (int i = 0; i < BUFFERS; i++)
        own.buffers[i].data = shared(&own.segment)->buffers[i];
    own.idle = UINT32_MAX >> (32 - BUFFERS);
    own.id = id;
    own.receive = receive;
    return WEFT_OK;
}

void wf_mailbox_close(void)
{
    for (size_t i = 0; i < own.others.room; i++) {
        struct wf_mailbox *other = own.others.entries[i].value;

        if (other)
            wf_segment_unmap(&other->segment);
        free(other);
    }
    wf_map_clear(&own.others);
    wf_segment_unmap(&own.segment);
    if (own.file >= 0)
        close(own.file);
    memset(&own, 0, sizeof own);
    own.file = -1;
}

int wf_mailbox_file(void)
{
    return own.file;
}

int wf_mailbox_attach(const struct wf_parcel *parcel, struct wf_mailbox **mailbox)
{
    struct wf_mailbox *other = wf_map_find(&own.others, parcel->sender);
    int error;

    if (!other) {
        other = calloc(1, sizeof *other);
        if (!other)
            return wf_fail_memory("a peer's mailbox");
        other->id = parcel->sender;
        other->pid = parcel->pid;
        error = wf_segment_map(parcel->file, sizeof(struct shared), 1, &other->segment);
        if (!error)
            error = wf_map_add(&own.others, other->id, other);
        if (error) {
            wf_segment_unmap(&other->segment);
            free(other);
            return error;
        }
        other->known_head = atomic_load(&shared(&other->segment)->head);
    }
    *mailbox = other;
    return WEFT_OK;
}

pid_t wf_mailbox_pid(const struct wf_mailbox *mailbox)
{
    return mailbox->pid;
}

static void reclaim(void)
{
    for (uint32_t lent = own.lent; lent; lent &= lent - 1) {
        int index = __builtin_ctz(lent);

        /* Acquire: the reader is done with the bytes that we are about to overwrite. */
        if (!atomic_load_explicit(&shared(&own.segment)->lent[index], memory_order_acquire)) {
            own.lent &= ~(1U << index);
            own.idle |= 1U << index;
        }
    }
}

struct wf_buffer *wf_mailbox_buffer_take(void)
{
    int index;

    reclaim();
    if (!own.idle)
        return NULL;
    index = __builtin_ctz(own.idle);
    own.idle &= own.idle - 1;
    return &own.buffers[index];
}

void wf_mailbox_buffer_return(struct wf_buffer *buffer)
{
    own.idle |= 1U << (buffer - own.buffers);
}

static bool claim(struct wf_mailbox *to, uint64_t *position)
{
    struct shared *ring = shared(&to->segment);
    uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);

    do {
        if (tail - to->known_head >= CELLS) {
            /* Acquire: the owner has finished reading the cells before its head. */
            to->known_head = atomic_load_explicit(&ring->head, memory_order_acquire);
            tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
            if (tail - to->known_head >= CELLS)
                return false;
        }
    } while (!atomic_compare_exchange_weak_explicit(&ring->tail, &tail, tail + 1,
                                                    memory_order_relaxed, memory_order_relaxed));
    *position = tail;
    return true;
}

static void publish(struct wf_mailbox *to, uint64_t position, uint16_t buffer, size_t length)
{
    struct cell *cell = &shared(&to->segment)->cells[position % CELLS];

    cell->buffer = buffer;
    cell->length = (uint16_t)length;
    /* Sequentially consistent: either we see the owner's `asleep`, or it sees this stamp. */
    atomic_store(&cell->stamp, (uint32_t)(position + 1));
    wf_mailbox_wake(to);
}

int wf_mailbox_send_short(struct wf_mailbox *to, const void *message, size_t length)
{
    enum { FIRST_LINE = WF_CACHE_LINE - 8 };
    uint64_t position;
    char *bytes;

    if (!claim(to, &position))
        return WF_AGAIN;
    bytes = shared(&to->segment)->cells[position % CELLS].bytes;
    /* The line that the owner polls is written last, so that it changes hands once. */
    if (length > FIRST_LINE)
        memcpy(bytes + FIRST_LINE, (const char *)message + FIRST_LINE, length - FIRST_LINE);
    memcpy(bytes, message, length < FIRST_LINE ? length : FIRST_LINE);
    publish(to, position, INLINE, length);
    return WEFT_OK;
}

int wf_mailbox_send(struct wf_mailbox *to, struct wf_buffer *buffer, size_t length)
{
    const uint16_t index = (uint16_t)(buffer - own.buffers);
    uint64_t position;

    if (length <= INLINE_MAX) {
        if (wf_mailbox_send_short(to, buffer->data, length))
            return WF_AGAIN;
        wf_mailbox_buffer_return(buffer);
        return WEFT_OK;
    }
    if (__builtin_popcount(own.lent) >= BUFFERS - SPARE_BUFFERS) {
        reclaim();
        return WF_AGAIN;
    }
    if (!claim(to, &position))
        return WF_AGAIN;
    atomic_store_explicit(&shared(&own.segment)->lent[index], true, memory_order_relaxed);
    own.lent |= 1U << index;
    own.borrowers[index] = to;
    shared(&to->segment)->cells[position % CELLS].sender = own.id;
    publish(to, position, index, length);
    return WEFT_OK;
}

static void deliver(const struct cell *cell)
{
    struct wf_mailbox *sender;

    if (cell->buffer == INLINE) {
        if (cell->length <= sizeof cell->bytes)
            own.receive(cell->bytes, cell->length);
        return;
    }
    sender = wf_map_find(&own.others, cell->sender);
    if (sender && cell->buffer < BUFFERS && cell->length <= BUFFER_SIZE) {
        struct shared *theirs = shared(&sender->segment);

        own.receive(theirs->buffers[cell->buffer], cell->length);
        atomic_store_explicit(&theirs->lent[cell->buffer], false, memory_order_release);
    }
}

/* A sender that died between claiming a cell and publishing it would block the ring for good. */
static WF_NOINLINE void skip_if_stuck(struct shared *ring, uint64_t head)
{
    if (head == atomic_load(&ring->tail)) {
        own.stuck_since = 0;
    } else if (head != own.stuck_head || !own.stuck_since) {
        own.stuck_head = head;
        own.stuck_since = wf_now();
    } else if (wf_now() - own.stuck_since > 2 * WF_SECOND) {
        atomic_store(&ring->head, head + 1);
    }
}

int wf_mailbox_poll(void)
{
    struct shared *ring = shared(&own.segment);
    uint64_t head;
    int count = 0;

    if (!ring)
        return 0;
    atomic_store_explicit(&ring->polls, ++own.polls, memory_order_relaxed);
    head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    /* A few at a time, so that replies leave while a flood comes in. */
    for (; count < 4; count++) {
        struct cell *cell = &ring->cells[head % CELLS];

        if (atomic_load_explicit(&cell->stamp, memory_order_acquire) != (uint32_t)(head + 1))
            break;
        deliver(cell);
        atomic_store_explicit(&ring->head, ++head, memory_order_release);
    }
    if (WF_UNLIKELY(own.sender_died) && !count)
        skip_if_stuck(ring, head);
    return count;
}

void wf_mailbox_abandon(struct wf_mailbox *dead)
{
    for (int i = 0; i < BUFFERS; i++)
        if (own.lent >> i & 1 && own.borrowers[i] == dead)
            atomic_store(&shared(&own.segment)->lent[i], false);
    own.sender_died = true;
}

void wf_mailbox_recover(void)
{
    if (__builtin_popcount(own.lent) < BUFFERS - SPARE_BUFFERS)
        return;
    for (int i = 0; i < BUFFERS; i++)
        if (own.lent >> i & 1 && !wf_process_alive(own.borrowers[i]->id))
            wf_mailbox_abandon(own.borrowers[i]);
}

int wf_mailbox_prepare_sleep(void)
{
    struct shared *ring = shared(&own.segment);
    uint64_t head;

    if (!ring)
        return WEFT_OK;
    head = atomic_load(&ring->head);
    atomic_store(&ring->asleep, true);
    return atomic_load(&ring->cells[head % CELLS].stamp) == (uint32_t)(head + 1) ? WF_AGAIN
                                                                                 : WEFT_OK;
}

void wf_mailbox_end_sleep(void)
{
    if (own.segment.base)
        atomic_store(&shared(&own.segment)->asleep, false);
}

static bool is_asleep(const struct wf_mailbox *mailbox)
{
    return atomic_load(&shared(&mailbox->segment)->asleep);
}

bool wf_mailbox_unattended(struct wf_mailbox *mailbox)
{
    /* More than a helper thread polls on its way to sleep. */
    enum { LIVELY = 8 };
    const unsigned before = mailbox->known_polls;

    if (!is_asleep(mailbox))
        return false;
    mailbox->known_polls =
        atomic_load_explicit(&shared(&mailbox->segment)->polls, memory_order_relaxed);
    return mailbox->known_polls - before < LIVELY;
}

void wf_mailbox_wake(struct wf_mailbox *mailbox)
{
    if (is_asleep(mailbox) && atomic_exchange(&shared(&mailbox->segment)->asleep, false))
        wf_bell_ring(mailbox->id);
}
