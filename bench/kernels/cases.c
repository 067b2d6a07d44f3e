/* Hand-written loops: every size is a constant, and the compiler may do what it can with that. */
#ifndef __clang__
#pragma GCC optimize("O3")
#endif

#include "cases.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

struct cursor {
    char *restrict to;
    const char *restrict from;
    enum verb verb;
    long packed;
};

INLINE void block(struct cursor *c, long offset, long length)
{
    char *to = c->to + (c->verb == PACK ? c->packed : offset);
    const char *from = c->from + (c->verb == PACK || c->verb == COPY ? offset : c->packed);

    if (c->verb != SUM)
        memcpy(to, from, (size_t)length);
    for (long i = 0; c->verb == SUM && i < length / 8; i++)
        ((double *)(void *)to)[i] += ((const double *)(const void *)from)[i];
    c->packed += length;
}

INLINE void strided(struct cursor *c, long offset, long count, long length, long stride)
{
    for (long i = 0; i < count; i++)
        block(c, offset + i * stride, length);
}

#define ODD "resized(0, 23, struct(char, 3 * short @ 3, short @ 11, double @ 14))"

INLINE void odd(struct cursor *c, long offset)
{
    block(c, offset, 1);
    block(c, offset + 3, 6);
    block(c, offset + 11, 2);
    block(c, offset + 14, 8);
}

#define LOOP(name, suffix, verb, ...)                                                              \
    static __attribute__((unused)) void name##_##suffix(                                           \
        char *restrict to, const char *restrict from, const struct blocks *blocks)                 \
    {                                                                                              \
        struct cursor cursor = {to, from, verb, 0}, *c = &cursor;                                  \
                                                                                                   \
        (void)blocks;                                                                              \
        __VA_ARGS__;                                                                               \
    }

#define LOOPS(name, ...)                                                                           \
    LOOP(name, pack, PACK, __VA_ARGS__)                                                            \
    LOOP(name, unpack, UNPACK, __VA_ARGS__)                                                        \
    LOOP(name, copy, COPY, __VA_ARGS__)                                                            \
    LOOP(name, sum, SUM, __VA_ARGS__)

#define EACH(count) for (long i = 0, end = (count); i < end; i++)

enum { ROW = 130 * 8, PLANE = 130 * ROW };

LOOPS(flat_128k, block(c, 0, 128 << 10))
LOOPS(flat_4m, block(c, 0, 4 << 20))
LOOPS(struct_16, strided(c, 0, 16, 12, 16))
LOOPS(struct_16k, strided(c, 0, 16384, 12, 16))
LOOPS(particles,
      EACH (4096)(block(c, i * 80, 24), block(c, i * 80 + 48, 4), block(c, i * 80 + 64, 4)))
LOOPS(face_points, EACH (128) strided(c, (i + 1) * PLANE + ROW, 128, 8, ROW))
LOOPS(face_rows, strided(c, PLANE + 8, 128, 1024, PLANE))
LOOPS(mesh, EACH (8192) block(c, blocks->offsets[i], 24))
LOOPS(transpose, EACH (256) strided(c, i * 8, 256, 8, 2048))
LOOPS(gather, strided(c, 0, 16384, 16, 64))
LOOPS(slabs, strided(c, 0, 32, 65536, 98304))

LOOPS(bytes, strided(c, 0, 65536, 1, 2))
LOOPS(doubles, strided(c, 0, 16384, 8, 16))
LOOPS(odd_struct, EACH (8192) odd(c, i * 23))
LOOPS(odd_16, EACH (16) odd(c, i * 23))
LOOPS(odd_indexed, EACH (blocks->count / 4) odd(c, blocks->offsets[4 * i]))
LOOPS(wide_struct,
      EACH (2048)(block(c, i * 400, 8), block(c, i * 400 + 96, 40), block(c, i * 400 + 256, 16)))
LOOPS(ragged, EACH (blocks->count) block(c, blocks->offsets[i], blocks->lengths[i]))
LOOPS(
    cyclic, EACH (250) {
        long row = (i / 5 * 10 + i % 5) * 503 * 8;

        strided(c, row, 50, 40, 80);
        block(c, row + 4000, 24);
    })
LOOPS(
    narrow_cyclic, EACH (500) {
        long row = (i / 2 * 4 + i % 2) * 33 * 8;

        strided(c, row, 8, 16, 32);
        block(c, row + 256, 8);
    })
LOOPS(patch_4, strided(c, 0, 4, 32, 512))
LOOPS(patch_8, strided(c, 0, 8, 64, 512))
LOOPS(patch_16, strided(c, 0, 16, 128, 512))
LOOPS(cube, EACH (4) strided(c, i * 8192, 4, 32, 256))
LOOPS(rows_200, strided(c, 0, 1024, 200, 328))
LOOPS(float_transpose, EACH (300) strided(c, i * 4, 300, 4, 1200))
LOOPS(complex_transpose, EACH (200) strided(c, i * 16, 200, 16, 3200))
LOOPS(pencils, EACH (48) for (long k = 0; k < 48; k++) strided(c, i * 8 + k * 384, 48, 8, 48 * 384))

/* Blocks of 24 bytes into blocks of 16. */
static void unlike_copy(char *restrict to, const char *restrict from, const struct blocks *blocks)
{
    (void)blocks;
    for (long i = 0; i < 4096; i++, to += 3 * 40, from += 2 * 56) {
        memcpy(to, from, 16);
        memcpy(to + 40, from + 16, 8);
        memcpy(to + 48, from + 56, 8);
        memcpy(to + 80, from + 64, 16);
    }
}

/* A 4 x 4 patch into a 2 x 8 one. */
static void unlike_patch_copy(char *restrict to, const char *restrict from,
                              const struct blocks *blocks)
{
    (void)blocks;
    for (long i = 0; i < 4; i++)
        memcpy(to + i / 2 * 512 + i % 2 * 32, from + i * 80, 32);
}

static void two_lists_copy(char *restrict to, const char *restrict from,
                           const struct blocks *blocks)
{
    for (long i = 0; i < blocks->count; i++)
        memcpy(to + blocks->offsets[i], from + blocks->source_offsets[i], 24);
}

#define MOVES(name)                                                                                \
    {                                                                                              \
        name##_pack, name##_unpack, name##_copy, NULL                                              \
    }
#define ALL(name)                                                                                  \
    {                                                                                              \
        name##_pack, name##_unpack, name##_copy, name##_sum                                        \
    }

const struct bench_case cases[] = {
    {"flat-128k", "16k * double", .loops = ALL(flat_128k)},
    {"flat-4m", "512k * double", .loops = ALL(flat_4m)},
    {"struct-16", "16 * struct(double, int)", .loops = MOVES(struct_16)},
    {"struct-16k", "16k * struct(double, int)", .loops = MOVES(struct_16k)},
    {"particles", "4k * resized(0, 80, struct(3 * double, int @ 48, float @ 64))",
     .loops = MOVES(particles)},
    {"face-points", "subarray([130, 130, 130], [128, 128, 1], [1, 1, 0], double)",
     .loops = ALL(face_points)},
    {"face-rows", "subarray([130, 130, 130], [128, 1, 128], [1, 0, 1], double)",
     .loops = ALL(face_rows)},
    {"mesh", "random(8k, 1, 1..16, 3 * double)", .loops = ALL(mesh)},
    {"transpose", "256 * resized(0, 8, vector(256, 1, 256, double))", .loops = ALL(transpose)},
    {"gather", "vector(16k, 2, 8, double)", .loops = ALL(gather)},
    {"slabs", "vector(32, 8k, 12k, double)", .loops = ALL(slabs)},

    {"bytes", "vector(64k, 1, 2, byte)", .loops = MOVES(bytes)},
    {"doubles", "vector(16k, 1, 2, double)", .loops = ALL(doubles)},
    {"odd-struct", ODD, .loops = MOVES(odd_struct), .count = 8192},
    {"odd-16", ODD, .loops = MOVES(odd_16), .count = 16},
    {"odd-indexed", "random(4k, 1, 1..4, " ODD ")", .loops = MOVES(odd_indexed)},
    {"wide-struct", "2k * resized(0, 400, hindexed([1, 5, 2], [0, 96, 256], double))",
     .loops = ALL(wide_struct)},
    {"ragged-short", "random(8k, 1..8, 1..8, double)", .loops = ALL(ragged)},
    {"ragged-rows", "random(512, 1..128, 1..64, double)", .loops = ALL(ragged)},
    {"block-cyclic", "darray(0, [500, 503], [cyclic(5), cyclic(5)], [2, 2], double)",
     .loops = ALL(cyclic)},
    {"narrow-cyclic", "darray(0, [1000, 33], [cyclic(2), cyclic(2)], [2, 2], double)",
     .loops = ALL(narrow_cyclic)},
    {"patch-4", "subarray([64, 64], [4, 4], [0, 0], double)", .loops = ALL(patch_4)},
    {"patch-8", "subarray([64, 64], [8, 8], [0, 0], double)", .loops = ALL(patch_8)},
    {"patch-16", "subarray([64, 64], [16, 16], [0, 0], double)", .loops = ALL(patch_16)},
    {"cube", "subarray([32, 32, 32], [4, 4, 4], [0, 0, 0], double)", .loops = ALL(cube)},
    {"rows-200", "vector(1k, 25, 41, double)", .loops = ALL(rows_200)},
    {"float-transpose", "300 * resized(0, 4, vector(300, 1, 300, float))",
     .loops = MOVES(float_transpose)},
    {"complex-transpose", "200 * resized(0, 16, vector(200, 2, 400, double))",
     .loops = ALL(complex_transpose)},
    {"transpose-3d", "hvector(48, 1, 8, hvector(48, 1, 384, vector(48, 1, 2304, double)))",
     .loops = ALL(pencils)},
    {"unlike", "vector(12k, 2, 5, double)", .loops = {[COPY] = unlike_copy},
     .source = "vector(8k, 3, 7, double)"},
    {"unlike-patch", "vector(2, 8, 64, double)", .loops = {[COPY] = unlike_patch_copy},
     .source = "vector(4, 4, 10, double)"},
    {"two-lists", "random(8k, 1, 1..4, 3 * double)", .loops = {[COPY] = two_lists_copy},
     .source = "random(8k, 1, 1..3, 3 * double)"},
};

const size_t case_count = sizeof cases / sizeof *cases, application_cases = 11;
