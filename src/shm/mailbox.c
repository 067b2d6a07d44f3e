#include "shm/mailbox.h"

#include "base/error.h"
#include "base/map.h"
#include "base/settings.h"
#include "base/site_costs.h"
#include "shm/offload.h"
#include "shm/ring.h"
#include "shm/segment.h"
#include "shm/socket.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK = 32 << 10,
    USUAL_BUFFERS = 32,
    MOST_BUFFERS = 256, /* the others get pages only if stopped peers hold those */
    /*
     * Slots are used in turn, until there are enough for one to have left its reader's cache by
     * then. Stores to it need not take its lines from that core, which takes longer than the copy.
     */
    ROTATING_SLOTS = 64,
    BUFFER_SIZE = CHUNK + WF_MESSAGE_OVERHEAD,
    PREFETCHED_BYTES = 4096 + WF_MESSAGE_OVERHEAD, /* The hardware keeps up from there. */
    IN_CELL = UINT16_MAX,
    POLLS_PER_THOROUGH = 256,
};

_Static_assert(BUFFER_SIZE <= UINT16_MAX, "a cell holds a message's length");
_Static_assert(BUFFER_SIZE % WF_CACHE_LINE == 0, "each slot starts on a cache line");

/* This is the part of a mailbox that its peers map. */
struct shared {
    uint64_t bell;                            /* the name of the socket that wakes the owner */
    _Atomic int64_t borrowed;                 /* by the owner */
    alignas(WF_CACHE_LINE) atomic_uint sleep; /* the number of the owner's sleep; 0 while awake */
    alignas(WF_CACHE_LINE) atomic_uint polls; /* the owner's count, which peers use as a hint */
    /* The owner sets a slot's flag when it sends from it, and the reader clears it. */
    alignas(WF_CACHE_LINE) atomic_bool unread[MOST_BUFFERS];
    struct wf_offload offload;
    struct wf_ring ring;
    char slots[MOST_BUFFERS][BUFFER_SIZE];
};

/* This is another endpoint's mailbox, as mapped here. A peer's address is that of this struct. */
struct other {
    struct wf_segment segment;
    uint64_t id, known_head;
    pid_t pid;
    _Atomic int64_t seen_alive; /* threads share this time alone, so it needs no ordering */
    unsigned known_polls, polls_at_offload;
};

struct mailbox {
    struct wf_endpoint endpoint;
    struct wf_sockets sockets;
    struct wf_segment segment;
    int file;
    struct wf_map others;
    unsigned polls, sleeps;
    bool thorough;
    size_t first_line; /* the bytes of a message that share a cache line with its cell's stamp */
    size_t buffer_count, slot_count, latest_slot, send_count;
    bool slot_busy[MOST_BUFFERS];
    struct wf_buffer buffers[MOST_BUFFERS];
    /* A send from a slot keeps its buffer until it is read, so a slow reader slows its writer. */
    struct {
        struct wf_buffer *buffer;
        size_t slot;
        const struct other *to;
    } sends[MOST_BUFFERS];
};

static struct mailbox *mailbox_of(const struct wf_endpoint *endpoint)
{
    return WF_CONTAINER(endpoint, struct mailbox, endpoint);
}

static struct other *other_at(uint64_t peer)
{
    return (struct other *)(uintptr_t)peer;
}

static struct shared *shared(const struct wf_segment *segment)
{
    return (struct shared *)(void *)segment->base;
}

static void close_mailbox(struct wf_endpoint *endpoint)
{
    struct mailbox *own = mailbox_of(endpoint);

    for (size_t i = 0; i < own->others.room; i++) {
        struct other *other = own->others.entries[i].value;

        if (other)
            wf_segments.unmap(&other->segment);
        free(other);
    }
    wf_map_clear(&own->others);
    while (own->buffer_count)
        free(own->buffers[--own->buffer_count].data);
    wf_segments.unmap(&own->segment);
    if (own->file >= 0)
        close(own->file);
    wf_sockets_close(&own->sockets);
    free(own);
}

static int own_file(const struct wf_endpoint *endpoint)
{
    return mailbox_of(endpoint)->file;
}

static int attach(struct wf_endpoint *endpoint, const struct wf_passed_file *passed, uint64_t *peer)
{
    struct mailbox *own = mailbox_of(endpoint);
    struct other *other = wf_map_find(&own->others, passed->sender);
    int error;

    if (!other) {
        other = calloc(1, sizeof *other);
        if (!other)
            return wf_fail_memory("a peer's mailbox");
        other->id = passed->sender;
        other->pid = passed->pid;
        if ((error = wf_segments.map(passed->file, sizeof(struct shared), 1, &other->segment)) ||
            (error = wf_map_add(&own->others, other->id, other))) {
            wf_segments.unmap(&other->segment);
            free(other);
            return error;
        }
        other->known_head = atomic_load(&shared(&other->segment)->ring.head);
    }
    *peer = (uintptr_t)other;
    return WEFT_OK;
}

static bool is_alive(uint64_t peer)
{
    return wf_socket_exists(WF_SOCKET_BELL, shared(&other_at(peer)->segment)->bell);
}

static bool can_copy(uint64_t peer)
{
    return other_at(peer)->pid && wf_settings()->cma;
}

/* Once the peer has ended, its pid may be another process's. Each look costs about a small copy. */
static enum wf_cma_result copy_with(uint64_t peer, const struct wf_cma_copy *copy, int64_t *moved)
{
    struct other *other = other_at(peer);
    const int64_t now = wf_now();

    if (now - atomic_load_explicit(&other->seen_alive, memory_order_relaxed) > WF_PID_TRUSTED_NS) {
        if (!is_alive(peer))
            return WF_CMA_GONE;
        atomic_store_explicit(&other->seen_alive, now, memory_order_relaxed);
    }
    return wf_cma_copy(other->pid, copy, false, moved);
}

static int reserve_slot(const struct mailbox *own, size_t slot)
{
    return wf_segment_reserve(own->file, offsetof(struct shared, slots) + slot * BUFFER_SIZE,
                              BUFFER_SIZE);
}

/* Each buffer came with a slot, so if all slots so far are busy, one more has its pages. */
static size_t take_slot(struct mailbox *own, size_t length)
{
    if (own->send_count == own->slot_count ||
        (own->latest_slot + 1 == own->slot_count && own->slot_count < ROTATING_SLOTS &&
         length >= BUFFER_SIZE / 8 && !reserve_slot(own, own->slot_count)))
        own->slot_count++;
    do
        own->latest_slot = own->latest_slot + 1 < own->slot_count ? own->latest_slot + 1 : 0;
    while (own->slot_busy[own->latest_slot]);
    own->slot_busy[own->latest_slot] = true;
    return own->latest_slot;
}

static int new_buffer(struct wf_endpoint *endpoint, struct wf_buffer **buffer)
{
    struct mailbox *own = mailbox_of(endpoint);
    const size_t index = own->buffer_count;
    int error;

    if (index == MOST_BUFFERS)
        return wf_fail(WEFT_ERR_LIMIT, "a mailbox has at most %d buffers", MOST_BUFFERS);
    if ((error = reserve_slot(own, index)))
        return error;
    if (!(own->buffers[index].data = aligned_alloc(WF_CACHE_LINE, BUFFER_SIZE)))
        return wf_fail_memory("a message buffer");
    *buffer = &own->buffers[own->buffer_count++];
    return WEFT_OK;
}

static void reclaim(struct wf_endpoint *endpoint)
{
    struct mailbox *own = mailbox_of(endpoint);

    for (size_t i = own->send_count; i--;) {
        struct wf_buffer *buffer = own->sends[i].buffer;
        const size_t slot = own->sends[i].slot;

        /* This acquires from deliver(), so the reader's loads precede the slot's next contents. */
        if (atomic_load_explicit(&shared(&own->segment)->unread[slot], memory_order_acquire))
            continue;
        own->sends[i] = own->sends[--own->send_count];
        own->slot_busy[slot] = false;
        endpoint->receiver->release(endpoint->receiver, buffer);
    }
}

/*
 * Wakes a peer that sleeps. The caller's news must have been stored before a fence, or by a
 * sequentially consistent operation; prepare_sleep() is the other half. The flag is cleared only
 * after the bell has rung, so a sender that is stopped in between cannot keep others from ringing,
 * and only if it has the same number, so a late sender cannot clear that of the next sleep.
 */
static void wake(struct wf_endpoint *endpoint, uint64_t peer)
{
    struct shared *theirs = shared(&other_at(peer)->segment);
    unsigned number = atomic_load(&theirs->sleep);

    if (number && wf_bell_ring(&mailbox_of(endpoint)->sockets, theirs->bell))
        atomic_compare_exchange_strong(&theirs->sleep, &number, 0);
}

static struct wf_cell *claim(struct wf_endpoint *endpoint, uint64_t peer, uint64_t *position)
{
    struct other *other = other_at(peer);
    struct wf_cell *cell =
        wf_ring_claim(&shared(&other->segment)->ring, &other->known_head, position);

    /* A ring can be full of void positions alone, for which nobody has woken its reader. */
    if (WF_UNLIKELY(!cell)) {
        wf_full_fence();
        wake(endpoint, peer);
    }
    return cell;
}

static int send_short(struct wf_endpoint *endpoint, uint64_t peer, const void *message,
                      size_t length, struct wf_completion *on_failure)
{
    const size_t first = mailbox_of(endpoint)->first_line;
    uint64_t position;
    struct wf_cell *cell = claim(endpoint, peer, &position);

    (void)on_failure;
    if (!cell)
        return WF_AGAIN;
    /* The line that the owner polls is written last, so that it changes hands once. */
    if (length > first)
        memcpy(cell->bytes + first, (const char *)message + first, length - first);
    memcpy(cell->bytes, message, length < first ? length : first);
    cell->buffer = IN_CELL;
    cell->length = (uint16_t)length;
    wf_ring_publish(cell, position);
    wake(endpoint, peer);
    return WEFT_OK;
}

static int send_buffer(struct wf_endpoint *endpoint, uint64_t peer, struct wf_buffer *buffer,
                       size_t length, struct wf_completion *on_failure)
{
    struct mailbox *own = mailbox_of(endpoint);
    struct wf_cell *cell;
    uint64_t position;
    size_t slot;

    if (length <= WF_CELL_BYTES) {
        if (send_short(endpoint, peer, buffer->data, length, on_failure))
            return WF_AGAIN;
        endpoint->receiver->release(endpoint->receiver, buffer);
        return WEFT_OK;
    }
    if (!(cell = claim(endpoint, peer, &position)))
        return WF_AGAIN;
    slot = take_slot(own, length);
    /* Publishing the cell releases both the flag and the slot's contents to the reader. */
    atomic_store_explicit(&shared(&own->segment)->unread[slot], true, memory_order_relaxed);
    memcpy(shared(&own->segment)->slots[slot], buffer->data, length);
    own->sends[own->send_count].buffer = buffer;
    own->sends[own->send_count].slot = slot;
    own->sends[own->send_count++].to = other_at(peer);
    cell->sender = own->sockets.id;
    cell->buffer = (uint16_t)slot;
    cell->length = (uint16_t)length;
    wf_ring_publish(cell, position);
    wake(endpoint, peer);
    return WEFT_OK;
}

/* The sender's core has these lines. Decoding would wait for the first before asking for more. */
static void prefetch_start(const char *message, size_t length)
{
    for (size_t at = 0; at < length && at < PREFETCHED_BYTES; at += WF_CACHE_LINE)
        __builtin_prefetch(message + at);
}

static void deliver(const struct wf_cell *cell, void *context)
{
    struct mailbox *own = context;
    struct wf_receiver *receiver = own->endpoint.receiver;
    const struct other *sender;

    if (cell->buffer == IN_CELL) {
        if (cell->length <= sizeof cell->bytes)
            receiver->receive(receiver, cell->bytes, cell->length);
        return;
    }
    sender = wf_map_find(&own->others, cell->sender);
    if (sender && cell->buffer < MOST_BUFFERS && cell->length <= BUFFER_SIZE) {
        struct shared *theirs = shared(&sender->segment);

        prefetch_start(theirs->slots[cell->buffer], cell->length);
        receiver->receive(receiver, theirs->slots[cell->buffer], cell->length);
        atomic_store_explicit(&theirs->unread[cell->buffer], false, memory_order_release);
    }
}

struct offload_work {
    struct wf_offload *offload;
    pid_t origin;
};

static void do_offload(void *context)
{
    const struct offload_work *work = context;

    wf_offload_run(work->offload, work->origin);
}

static WF_NOINLINE void run_offload(struct mailbox *own)
{
    struct wf_receiver *receiver = own->endpoint.receiver;
    struct wf_offload *offload = &shared(&own->segment)->offload;
    const struct other *origin = wf_map_find(&own->others, offload->origin);

    receiver->run_unlocked(receiver, do_offload,
                           &(struct offload_work){offload, origin ? origin->pid : 0});
}

static struct wf_offload *offload_of(uint64_t peer)
{
    return &shared(&other_at(peer)->segment)->offload;
}

static struct wf_cma_copy *reserve_copy(struct wf_endpoint *endpoint, uint64_t peer)
{
    struct other *other = other_at(peer);
    const unsigned before = other->polls_at_offload;

    (void)endpoint;
    other->polls_at_offload =
        atomic_load_explicit(&shared(&other->segment)->polls, memory_order_relaxed);
    return other->polls_at_offload != before && wf_offload_reserve(offload_of(peer))
               ? &offload_of(peer)->copy
               : NULL;
}

static void offer_copy(uint64_t peer, uint64_t own_id)
{
    wf_offload_offer(offload_of(peer), own_id);
}

static bool collect_copy(uint64_t peer, bool *done)
{
    return wf_offload_collect(offload_of(peer), done);
}

static void abandon_copy(uint64_t peer)
{
    wf_offload_abandon(offload_of(peer));
}

static int poll_mailbox(struct wf_endpoint *endpoint)
{
    struct mailbox *own = mailbox_of(endpoint);
    const bool thorough = ++own->polls % POLLS_PER_THOROUGH == 0 || own->thorough;

    own->thorough = false;
    /* The reader clears this flag in its own cache, and the next send would wait to see it. */
    if (own->send_count)
        __builtin_prefetch(&shared(&own->segment)->unread[own->sends->slot]);
    atomic_store_explicit(&shared(&own->segment)->polls, own->polls, memory_order_relaxed);
    if (wf_offload_take(&shared(&own->segment)->offload)) {
        run_offload(own);
        return 1;
    }
    return wf_ring_read(&shared(&own->segment)->ring, thorough, deliver, own);
}

static size_t in_flight(const struct wf_endpoint *endpoint)
{
    return mailbox_of(endpoint)->send_count;
}

static bool has_ended(struct wf_endpoint *endpoint, uint64_t peer)
{
    struct mailbox *own = mailbox_of(endpoint);

    if (is_alive(peer))
        return false;
    for (size_t i = 0; i < own->send_count; i++)
        if (own->sends[i].to == other_at(peer))
            atomic_store(&shared(&own->segment)->unread[own->sends[i].slot], false);
    return true;
}

static bool remove_peer(struct wf_endpoint *endpoint, uint64_t peer)
{
    struct other *other = other_at(peer);

    if (!has_ended(endpoint, peer))
        return false;
    reclaim(endpoint);
    wf_map_remove(&mailbox_of(endpoint)->others, other->id);
    wf_segments.unmap(&other->segment);
    free(other);
    return true;
}

static int prepare_sleep(struct wf_endpoint *endpoint, struct wf_sleep *sleep)
{
    struct mailbox *own = mailbox_of(endpoint);

    /* The wake-ups that ended the last sleep would end this one at once. */
    wf_bell_silence(&own->sockets);
    own->sleeps += 2;
    /*
     * A sender that sees this number rings after the silencing. The fence pairs with the one in
     * wf_ring_publish(): either the sender sees the number, or the look below sees its message.
     */
    atomic_store_explicit(&shared(&own->segment)->sleep, own->sleeps | 1, memory_order_release);
    wf_full_fence();
    *sleep = (struct wf_sleep){
        {{.fd = own->sockets.descriptors[WF_SOCKET_BELL], .events = POLLIN}}, 1, -1};
    own->thorough = wf_ring_has_news(&shared(&own->segment)->ring);
    return own->thorough ? WF_AGAIN : WEFT_OK;
}

static void end_sleep(struct wf_endpoint *endpoint)
{
    atomic_store(&shared(&mailbox_of(endpoint)->segment)->sleep, 0);
}

static bool is_asleep(struct wf_endpoint *endpoint, uint64_t peer)
{
    /* A helper thread polls fewer times than this on its way to sleep. */
    enum { ACTIVE_POLLS = 8 };
    struct other *other = other_at(peer);
    const unsigned before = other->known_polls;

    (void)endpoint;
    if (!atomic_load(&shared(&other->segment)->sleep))
        return false;
    other->known_polls =
        atomic_load_explicit(&shared(&other->segment)->polls, memory_order_relaxed);
    return other->known_polls - before < ACTIVE_POLLS;
}

/* The host's mailboxes, this one among them, each add `each` connections to the pool. */
static int64_t left_in_pool(const struct mailbox *own, int64_t each)
{
    int64_t left = 0;

    for (size_t i = 0; i < own->others.room; i++) {
        const struct other *other = own->others.entries[i].value;

        if (other)
            left += each - atomic_load(&shared(&other->segment)->borrowed);
    }
    return left;
}

/* A rank counts again once its claim shows, so no two can keep the last connection. */
static bool borrow(struct wf_endpoint *endpoint, int64_t count, int64_t each)
{
    const struct mailbox *own = mailbox_of(endpoint);
    _Atomic int64_t *borrowed = &shared(&own->segment)->borrowed;
    const int64_t before = atomic_load(borrowed);

    if (count > before && count - before > left_in_pool(own, each))
        return false;
    atomic_store(borrowed, count);
    if (count <= before || left_in_pool(own, each) >= 0)
        return true;
    atomic_store(borrowed, before);
    return false;
}

static uint64_t own_name(const struct wf_endpoint *endpoint)
{
    return mailbox_of(endpoint)->sockets.names[WF_SOCKET_FILES];
}

static bool name_exists(uint64_t name)
{
    return wf_socket_exists(WF_SOCKET_FILES, name);
}

static int pass(struct wf_endpoint *endpoint, uint64_t name, struct wf_passed_file passed)
{
    return wf_file_send(&mailbox_of(endpoint)->sockets, name, passed);
}

static int collect(struct wf_endpoint *endpoint, uint64_t tag, struct wf_passed_file *passed)
{
    return wf_file_collect(&mailbox_of(endpoint)->sockets, tag, passed);
}

static int requests(const struct wf_endpoint *endpoint)
{
    return mailbox_of(endpoint)->sockets.descriptors[WF_SOCKET_STATE];
}

static void answer_requests(struct wf_endpoint *endpoint, void (*write)(void *context, FILE *file),
                            void *context)
{
    wf_requests_answer(&mailbox_of(endpoint)->sockets, write, context);
}

static const struct wf_local_ops local = {
    .name = own_name,
    .name_exists = name_exists,
    .pass = pass,
    .collect = collect,
    .own_file = own_file,
    .attach = attach,
    .is_alive = is_alive,
    .is_asleep = is_asleep,
    .wake = wake,
    .borrow = borrow,
    .can_copy = can_copy,
    .copy = copy_with,
    .reserve_copy = reserve_copy,
    .offer_copy = offer_copy,
    .collect_copy = collect_copy,
    .abandon_copy = abandon_copy,
    .requests = requests,
    .answer_requests = answer_requests,
};

static const struct wf_transport transport = {
    .close = close_mailbox,
    .new_buffer = new_buffer,
    .send = send_buffer,
    .send_short = send_short,
    .reclaim = reclaim,
    .poll = poll_mailbox,
    .in_flight = in_flight,
    .prepare_sleep = prepare_sleep,
    .end_sleep = end_sleep,
    .has_ended = has_ended,
    .remove = remove_peer,
};

struct wf_costs wf_mailbox_costs(void)
{
    /* The kernel pins each block's pages apart, which for smaller ones outweighs a second copy. */
    struct wf_costs site = {.cma_block = 8 << 10};

    wf_site_costs_apply("host", &site);
    return (struct wf_costs){.chunk = CHUNK, .cma_block = site.cma_block};
}

int wf_mailbox_open(uint64_t id, struct wf_receiver *receiver, struct wf_endpoint **endpoint)
{
    struct mailbox *own = calloc(1, sizeof *own);
    int error;

    if (!own)
        return wf_fail_memory("a mailbox");
    own->endpoint = (struct wf_endpoint){.ops = &transport,
                                         .receiver = receiver,
                                         .local = &local,
                                         .traits = {.provider = "mailbox",
                                                    .chunk_max = CHUNK,
                                                    .buffers = USUAL_BUFFERS,
                                                    .cheap_poll = true,
                                                    .costs = wf_mailbox_costs()}};
    own->file = -1;
    own->first_line = wf_cache_line() - offsetof(struct wf_cell, bytes);
    if ((error = wf_sockets_open(&own->sockets, id))) {
        free(own);
        return error;
    }
    if ((error = wf_segments.create(sizeof(struct shared), offsetof(struct shared, slots),
                                    &own->file)) ||
        (error = wf_segments.map(own->file, sizeof(struct shared), 1, &own->segment))) {
        close_mailbox(&own->endpoint);
        return error;
    }
    shared(&own->segment)->bell = own->sockets.names[WF_SOCKET_BELL];
    *endpoint = &own->endpoint;
    return WEFT_OK;
}
