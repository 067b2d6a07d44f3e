/* What the provider is asked to do for a transfer, as seen from inside libfabric's own tables. */
#include "ofi/handshake.h"
#include "win/state/window.h"

#include "../rma/support.h"

enum { ROOM = MIB, BATCH = 16 };

static struct {
    int writes, reads, entries, inline_writes, with_more, completions, registrations;
    uint64_t key; /* of the latest registration */
} seen;

static struct fi_ops_rma real_rma, spy_rma;
static struct fi_ops_mr real_mr, spy_mr;
static struct window window;
static const struct wf_ofi *ofi;
static char *buffer;

static void see(bool write, size_t entries, uint64_t flags)
{
    ++*(write ? &seen.writes : &seen.reads);
    seen.entries += write ? (int)entries : 0;
    seen.inline_writes += (flags & FI_INJECT) != 0;
    seen.with_more += (flags & FI_MORE) != 0;
    seen.completions += (flags & FI_COMPLETION) != 0;
}

/* A call that libfabric asks to have repeated counts once. */
#define SEEN(call, ...)                                                                            \
    const ssize_t result = real_rma.call;                                                          \
    if (result == 0)                                                                               \
        see(__VA_ARGS__);                                                                          \
    return result

static ssize_t write_list(struct fid_ep *ep, const struct iovec *list, void **descriptors,
                          size_t count, fi_addr_t peer, uint64_t at, uint64_t key, void *context)
{
    SEEN(writev(ep, list, descriptors, count, peer, at, key, context), true, count, FI_COMPLETION);
}

static ssize_t read_list(struct fid_ep *ep, const struct iovec *list, void **descriptors,
                         size_t count, fi_addr_t peer, uint64_t at, uint64_t key, void *context)
{
    SEEN(readv(ep, list, descriptors, count, peer, at, key, context), false, count, FI_COMPLETION);
}

static ssize_t write_message(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
    SEEN(writemsg(ep, message, flags), true, message->iov_count, flags);
}

static ssize_t inject(struct fid_ep *ep, const void *data, size_t length, fi_addr_t peer,
                      uint64_t at, uint64_t key)
{
    SEEN(inject(ep, data, length, peer, at, key), true, 1, FI_INJECT);
}

static int enrol(struct fid *domain, const void *base, size_t size, uint64_t access,
                 uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **mr, void *context)
{
    const int result = real_mr.reg(domain, base, size, access, offset, key, flags, mr, context);

    /* Weft's own buffers are for messages too. */
    if (result == 0 && !(access & FI_SEND)) {
        seen.registrations++;
        seen.key = fi_mr_key(*mr);
    }
    return result;
}

static void spy_on_provider(void)
{
    struct wf_worker *worker = wf_worker_of(window.win);
    struct wf_ofi *own = wf_ofi_of(worker->rma_port->endpoint);
    struct wf_tx_queue *tx = &own->tx;

    ofi = own;
    wf_enter(worker, (struct wf_call){0});
    if (own->connections)
        tx = &wf_remote_at(wf_contact_of(window.win, 1)->addresses[WF_FABRIC_PORT])->tx;
    spy_rma = real_rma = *tx->fid->rma;
    spy_rma.writev = write_list;
    spy_rma.readv = read_list;
    spy_rma.writemsg = write_message;
    spy_rma.inject = inject;
    tx->fid->rma = &spy_rma;
    spy_mr = real_mr = *own->domain.fid->mr;
    spy_mr.reg = enrol;
    own->domain.fid->mr = &spy_mr;
    wf_leave(worker);
}

/* Puts `times` and flushes once; the target must then hold the data. Leaves that in `seen`. */
static void put(const char *from, const char *origin, const char *target, int times)
{
    static uint64_t round;
    char *sent = allocate(ROOM), *fetched = allocate(ROOM);
    weft_type *local, *remote;
    int64_t size;

    note("%s to %s", origin, target);
    OK(weft_type_parse(origin, &local));
    OK(weft_type_parse(target, &remote));
    OK(weft_type_size(local, &size));
    fill((char *)from, ROOM, ++round);
    OK(weft_pack(from, 1, local, 0, sent, size));
    memset(&seen, 0, sizeof seen);
    for (int i = 0; i < times; i++)
        OK(weft_put(window.win, from, 1, local, 1, i * size, 1, remote));
    OK(weft_win_flush(window.win, 1));

    const __typeof__(seen) of_puts = seen;

    OK(weft_get(window.win, fetched, size, WEFT_BYTE, 1, (times - 1) * size, 1, remote));
    OK(weft_win_flush(window.win, 1));
    SAME(fetched, sent, size);
    seen = of_puts;
    weft_type_free(local);
    weft_type_free(remote);
    free(sent);
    free(fetched);
}

static void small_pieces_go_inline_and_in_batches(void)
{
    enum { PIECES = 400, BATCHES = PIECES / BATCH };
    const struct wf_quirks *quirks = ofi->domain.provider.quirks;

    put(buffer, "vector(400, 24, 32, byte)", "vector(400, 24, 32, byte)", 1);
    EQUAL(seen.writes, PIECES);
    EQUAL(seen.inline_writes, PIECES);
    EQUAL(seen.registrations, 0);
    EQUAL(seen.reads, ofi->base.traits.needs_flush_read);
    /* A poll ends a batch early, and one comes whenever the queue is full. */
    if (quirks->batches)
        CHECK(seen.with_more >= PIECES / 2, "only %d posts had FI_MORE", seen.with_more);
    if (quirks->completes_in_order)
        CHECK(seen.completions >= BATCHES && seen.completions <= PIECES / 2,
              "%d posts asked for a completion", seen.completions);
    printf("%d small writes: %d with FI_MORE, %d completions\n", PIECES, seen.with_more,
           seen.completions);
}

static void many_puts_share_a_flush(void)
{
    put(buffer, "64 * byte", "64 * byte", 100);
    EQUAL(seen.writes, 100);
    EQUAL(seen.reads, ofi->base.traits.needs_flush_read);
}

static void lists_are_full_and_a_span_is_registered_once(void)
{
    uint64_t key = 0;

    for (int again = 0; again < 3; again++) {
        put(buffer, "vector(48, 4k, 16k, byte)", "192k * byte", 1);
        EQUAL(seen.entries, 48);
        EQUAL(seen.writes, 48 / ofi->base.traits.local_entries);
        EQUAL(seen.registrations, ofi->base.traits.registers_local);
        /* A real NIC gives each new registration a new key. */
        if (again && ofi->connections)
            EQUAL(seen.key, key);
        key = seen.key;
    }
}

static void a_sparse_origin_is_registered_by_its_pieces(void)
{
    put(buffer, "vector(8, 4k, 128k, byte)", "32k * byte", 1);
    EQUAL(seen.registrations, ofi->base.traits.registers_local ? 8 : 0);
}

static void an_origin_in_the_window_needs_no_registration(void)
{
    put(window.base, "vector(8, 4k, 128k, byte)", "32k * byte", 1);
    EQUAL(seen.entries, 8);
    EQUAL(seen.registrations, 0);
}

int main(void)
{
    start();
    CHECK(ranks == 2, "it takes two ranks");
    window = window_open(ROOM, HINTS("weft_path", "iovec"));
    buffer = allocate(ROOM);
    if (me == 0) {
        OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, 1, 0));
        cell_put(&window, 1, 0, 1); /* connects */
        spy_on_provider();
        small_pieces_go_inline_and_in_batches();
        many_puts_share_a_flush();
        lists_are_full_and_a_span_is_registered_once();
        a_sparse_origin_is_registered_by_its_pieces();
        an_origin_in_the_window_needs_no_registration();
        OK(weft_win_unlock(window.win, 1));
    }
    barrier();
    window_close(&window);
    free(buffer);
    return finish();
}
