/* What the two forms of each step share: steps.c has the one in MPI, and bare.c the other. */
#ifndef BENCH_FLOOR_STEPS_H
#define BENCH_FLOOR_STEPS_H

#include <stddef.h>

enum {
    CELLS = 1 << 22, /* of the window, and of the origin's buffer */
    FACE = 128,
    EDGE = FACE + 2,
    PICKS = 3000,
    EPOCHS = 64,
    PATCH = 8,
    PATCH_STRIDE = 512,
    MEBIBYTE = 1 << 20,
    STREAMED = 16,
};

/* An entry is X(name, blocks, bytes in each, the origin's stride, the target's stride). */
#define LAYOUTS(X)                                                                                 \
    X(word, 1, 8, 8, 8)                                                                            \
    X(run_128k, 1, 128 << 10, 128 << 10, 128 << 10)                                                \
    X(few_structs, 16, 12, 16, 16)                                                                 \
    X(face_points, (FACE * FACE), 8, (EDGE * 8), (EDGE * 8))                                       \
    X(face_rows, FACE, (FACE * 8), (EDGE * EDGE * 8), (EDGE * EDGE * 8))                           \
    X(pairs, (FACE * FACE), 16, 64, 16)

enum { PING_BLOCKS = 64, PING_BYTES = 64, PING_STRIDE = 96 };

/* Both forms use the same memory, so that they meet the same caches and page tables. */
extern double *window, *local;
extern int rank, picks[PICKS], places[PICKS];

static inline long patch_for(double ticket)
{
    return 1 + (long)((unsigned long)ticket * 2654435761U % (CELLS / 4));
}

/* The wire, from sockets.c or fabric.c. Each message is taken with the length that it was given. */
void connect_ranks(void);
void give(const void *data, size_t bytes);
void take(void *data, size_t bytes);

/* Waits until what was given needs no more calls to leave. */
void finish_giving(void);

/* Both ranks call each step. Rank 0 is the origin of the puts and gets. */
#define DECLARE_BARE(name, ...) void bare_put_##name(void), bare_get_##name(void);
LAYOUTS(DECLARE_BARE)

void bare_pingpong(void);
void bare_pipeline(void);
void bare_scatter(void);
void bare_stream(void);
void bare_tiles(void);

/* Ends a batch. It serves the other rank until that has ended its own. */
void bare_settle(void);

#endif
