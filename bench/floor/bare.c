/* The messages that each step needs, with nothing between them and the wire. */
#include "steps.h"

#include <stdbool.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* A chunk nearly fills one of the kernel's packets. Sends of more than two are slower. */
enum { CHUNK = 60 << 10, LONGEST_SEND = 2 * CHUNK };

/* A request or a signal. Only those of `tiles` say anything. */
struct note {
    enum { LAST, TICKET, READ, REPLY } kind;
    long at, adds_at; /* The second is 0 unless a patch to add follows. */
    double ticket;
};

static struct {
    struct note note;
    double data[3 * CHUNK / 8];
} out, in;

static bool other_has_settled;

static void signal_from(int sender)
{
    if (rank == sender)
        give(&out, sizeof out.note);
    else
        take(&in, sizeof in.note);
}

static void barrier(void)
{
    signal_from(rank);
    signal_from(!rank);
}

INLINE void copy_blocks(void *to, size_t to_stride, const void *from, size_t from_stride,
                        size_t count, size_t bytes)
{
    for (size_t i = 0; i < count; i++)
        memcpy((char *)to + i * to_stride, (const char *)from + i * from_stride, bytes);
}

/* This rank's side of a transfer. It goes by chunks, so that the receiver unpacks meanwhile. */
INLINE void transfer(int sender, size_t count, size_t bytes, size_t stride)
{
    char *memory = (char *)(rank ? window : local);

    for (size_t first = 0, blocks; first < count; first += blocks, memory += blocks * stride) {
        void *packed = stride == bytes ? memory : rank == sender ? (void *)out.data : in.data;

        blocks =
            count == 1 || (count - first) * bytes < CHUNK * 3 / 2 ? count - first : CHUNK / bytes;
        if (rank == sender && stride != bytes)
            copy_blocks(packed, bytes, memory, stride, blocks, bytes);
        if (rank == sender)
            give(packed, blocks * bytes);
        else
            take(packed, blocks * bytes);
        if (rank != sender && stride != bytes)
            copy_blocks(memory, stride, packed, bytes, blocks, bytes);
    }
}

#define DEFINE_BARE(name, count, bytes, origin_stride, target_stride)                              \
    static void move_##name(int sender)                                                            \
    {                                                                                              \
        const size_t strides[] = {origin_stride, target_stride};                                   \
                                                                                                   \
        transfer(sender, count, bytes, strides[rank]);                                             \
    }                                                                                              \
    void bare_put_##name(void)                                                                     \
    {                                                                                              \
        move_##name(0);                                                                            \
        signal_from(1);                                                                            \
    }                                                                                              \
    void bare_get_##name(void)                                                                     \
    {                                                                                              \
        signal_from(0);                                                                            \
        move_##name(1);                                                                            \
    }
LAYOUTS(DEFINE_BARE)

/* In each fence, one rank's signal follows its data and the other's travels alone. */
void bare_pingpong(void)
{
    enum { BYTES = PING_BLOCKS * PING_BYTES };

    for (int turn = 0; turn < 2; turn++) {
        if (rank == turn)
            copy_blocks(out.data, PING_BYTES, local, PING_STRIDE, PING_BLOCKS, PING_BYTES);
        give(&out, sizeof out.note + (rank == turn ? BYTES : 0));
        take(&in, sizeof in.note + (rank == turn ? 0 : BYTES));
        if (rank != turn)
            copy_blocks(window, PING_STRIDE, in.data, PING_BYTES, PING_BLOCKS, PING_BYTES);
    }
}

/* Each epoch's number crosses the target's post. */
void bare_pipeline(void)
{
    for (int i = 0; i < EPOCHS; i++)
        barrier();
}

/* The opening fence, then the request with the closing fence, and then the reply. */
void bare_scatter(void)
{
    barrier();
    barrier();
    for (int i = 0; i < PICKS; i++)
        out.data[i] = window[picks[i]];
    give(out.data, PICKS * sizeof *out.data);
    take(in.data, PICKS * sizeof *in.data);
    for (int i = 0; i < PICKS; i++)
        local[places[i]] = in.data[i];
}

void bare_stream(void)
{
    signal_from(0);
    for (size_t at = 0, end = (size_t)STREAMED * MEBIBYTE, bytes; at < end; at += bytes) {
        bytes = end - at < LONGEST_SEND ? end - at : LONGEST_SEND;
        if (rank)
            give((char *)window + at, bytes);
        else
            take((char *)local + at, bytes);
    }
}

/* All messages of `tiles` have room for a patch, so that each takes one call to receive. */
enum { ROW_BYTES = PATCH * 8, ROW_STRIDE = PATCH_STRIDE * 8 };
enum { TILE_MESSAGE = sizeof(struct note) + (size_t)PATCH * ROW_BYTES };

/* Takes one message, answers it if it is a request, and returns whether it was a reply. */
static bool serve(void)
{
    take(&in, TILE_MESSAGE);
    for (long i = 0; in.note.adds_at && i < (long)PATCH * PATCH; i++)
        window[in.note.adds_at + i / PATCH * PATCH_STRIDE + i % PATCH] += in.data[i];
    other_has_settled |= in.note.kind == LAST;
    if (in.note.kind == LAST || in.note.kind == REPLY)
        return in.note.kind == REPLY;
    out.note = (struct note){.kind = REPLY};
    if (in.note.kind == TICKET)
        out.note.ticket = window[0]++;
    else
        copy_blocks(out.data, ROW_BYTES, window + in.note.at, ROW_STRIDE, PATCH, ROW_BYTES);
    give(&out, TILE_MESSAGE);
    return false;
}

/* An addition rides with the next request. */
static void ask(struct note request, long *adds_at)
{
    out.note = request;
    if ((out.note.adds_at = *adds_at))
        memcpy(out.data, local, (size_t)PATCH * ROW_BYTES);
    *adds_at = 0;
    give(&out, TILE_MESSAGE);
    while (!serve())
        continue;
}

void bare_tiles(void)
{
    static long adds_at;

    if (rank)
        ask((struct note){.kind = TICKET}, &adds_at);

    const long at = patch_for(rank ? in.note.ticket : window[0]++);
    for (int i = 0; i < 2; i++)
        ask((struct note){.kind = READ, .at = at + i}, &adds_at);
    adds_at = at;
}

void bare_settle(void)
{
    out.note = (struct note){.kind = LAST};
    give(&out, TILE_MESSAGE);
    while (!other_has_settled)
        serve();
    other_has_settled = false;
}
