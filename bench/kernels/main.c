/*
 * Times Weft's kernels beside hand-written loops, after checking that both give the same bytes.
 *
 *   kernels [--chunk BYTES] [NAME-PREFIX]
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cases.h"
#include "dtype/kernels/kernels.h"

enum {
    SPAN = 18 << 20,
    BLOCKS_MAX = 1 << 14,
    BATCHES = 9,
    BATCH_TIME = 500000, /* nanoseconds */
    MALLOC_OFFSET = 16,  /* from a page, as large arrays from malloc are */
};

struct trial {
    const struct bench_case *subject;
    enum verb verb;
    weft_type *type, *source;
    struct blocks blocks;
    char *to, *from, *expected;
    int64_t count, chunk;
    struct wf_span span;
};

static void check(int status)
{
    if (status) {
        fprintf(stderr, "kernels: %s\n", weft_last_error());
        exit(EXIT_FAILURE);
    }
}

static void by_hand(const struct trial *trial)
{
    trial->subject->loops[trial->verb](trial->to, trial->from, &trial->blocks);
}

static void by_weft(const struct trial *trial)
{
    struct wf_view to = {trial->to, trial->count, trial->type};
    struct wf_view from = {trial->from, trial->count, trial->source};

    for (int64_t at = 0; at < trial->span.bytes; at += trial->chunk) {
        int64_t bytes = wf_min(trial->chunk, trial->span.bytes - at);

        if (trial->verb == PACK)
            wf_pack(&from, at, trial->to + at, bytes);
        else if (trial->verb == UNPACK)
            wf_unpack(&to, at, trial->from + at, bytes);
        else if (trial->verb == COPY)
            wf_copy(&to, &from, at, bytes);
        else
            wf_reduce_packed(&to, at, trial->from + at, bytes, WEFT_OP_SUM);
    }
}

static void use_once(weft_type *type)
{
    const struct wf_wire *wire;

    check(weft_type_commit(type));
    check(wf_type_wire(type, &wire));
    weft_type_free(type);
}

static void make_vector(const struct trial *trial)
{
    weft_type *type;

    (void)trial;
    check(weft_type_vector(16, 16, 64, WEFT_DOUBLE, &type));
    use_once(type);
}

static void make_subarray(const struct trial *trial)
{
    weft_type *type;

    (void)trial;
    check(weft_type_subarray(2, (int64_t[]){64, 64}, (int64_t[]){16, 16}, (int64_t[]){1, 1},
                             WEFT_ORDER_C, WEFT_DOUBLE, &type));
    use_once(type);
}

static void find_span(const struct trial *trial)
{
    struct wf_span span;

    check(wf_type_span(WEFT_TYPE(DOUBLE_INT), trial->count, &span));
}

typedef void step_fn(const struct trial *trial);

static double batch(step_fn *step, const struct trial *trial, long count)
{
    int64_t start = wf_now();

    for (long i = 0; i < count; i++)
        step(trial);
    return (double)(wf_now() - start) / (double)count;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, BATCHES, sizeof *values, by_value);
    return values[BATCHES / 2];
}

static long batch_size(step_fn *step, const struct trial *trial)
{
    long count = 1;

    step(trial);
    while (batch(step, trial, count) * (double)count < BATCH_TIME)
        count *= 2;
    return count;
}

/* Nanoseconds a step. A rival's batches alternate with its own, so that noise falls on both. */
static double race(step_fn *step, step_fn *rival, const struct trial *trial, double *speedup)
{
    long count = batch_size(step, trial), rival_count = rival ? batch_size(rival, trial) : 0;
    double times[BATCHES], ratios[BATCHES];

    for (int i = 0; i < BATCHES; i++) {
        times[i] = batch(step, trial, count);
        ratios[i] = rival ? batch(rival, trial, rival_count) / times[i] : 1;
    }
    if (speedup)
        *speedup = median(ratios);
    return median(times);
}

static void fill(char *memory, size_t length, int salt)
{
    for (size_t i = 0; i < length / sizeof(double); i++)
        ((double *)(void *)memory)[i] = (double)(i + 1) * 1.000000123 + salt;
}

static void verify(const struct trial *trial)
{
    size_t length = wf_align_up((size_t)trial->span.high, 4096) + 4096;

    fill(trial->to, length, 1);
    by_hand(trial);
    memcpy(trial->expected, trial->to, length);
    fill(trial->to, length, 1);
    by_weft(trial);
    if (memcmp(trial->expected, trial->to, length) != 0)
        check(wf_fail(WEFT_ERR_TYPE, "%s gives different bytes by hand", trial->subject->name));
}

static int list_blocks(const weft_type *type, int64_t items, int *offsets, int *lengths)
{
    static struct iovec runs[BLOCKS_MAX];
    size_t count = BLOCKS_MAX;
    int64_t position = 0;

    check(weft_lower(NULL, items, type, &position, INT64_MAX, runs, &count));
    for (size_t i = 0; i < count; i++) {
        offsets[i] = (int)(intptr_t)runs[i].iov_base;
        lengths[i] = (int)runs[i].iov_len;
    }
    return (int)count;
}

static void load(struct trial *trial, const struct bench_case *subject)
{
    static int offsets[BLOCKS_MAX], source_offsets[BLOCKS_MAX], lengths[BLOCKS_MAX];

    trial->subject = subject;
    trial->count = wf_max(subject->count, 1);
    check(weft_type_parse(subject->layout, &trial->type));
    check(weft_type_parse(subject->source ? subject->source : subject->layout, &trial->source));
    check(wf_type_span(trial->type, trial->count, &trial->span));
    list_blocks(trial->source, trial->count, source_offsets, lengths);
    trial->blocks = (struct blocks){list_blocks(trial->type, trial->count, offsets, lengths),
                                    offsets, lengths, source_offsets};
}

static void print_kernel(const struct trial *trial)
{
    weft_type *items;

    check(weft_type_contiguous(trial->count, trial->type, &items));
    printf("  %s\n", wf_type_kernel(items));
    weft_type_free(items);
}

/* Runs cases [first, end) whose names start with `prefix`, and prints their geometric means. */
static void run_cases(struct trial *trial, size_t first, size_t end, const char *prefix)
{
    double logs[VERBS] = {0};
    int counts[VERBS] = {0};

    for (size_t i = first; i < end; i++) {
        if (strncmp(cases[i].name, prefix, strlen(prefix)) != 0)
            continue;
        load(trial, &cases[i]);
        printf("%-18s", cases[i].name);
        for (trial->verb = 0; trial->verb < VERBS; trial->verb++) {
            double weft, ratio;

            if (!cases[i].loops[trial->verb]) {
                printf("%17s", "-");
                continue;
            }
            verify(trial);
            weft = race(by_weft, by_hand, trial, &ratio);
            logs[trial->verb] += log(ratio);
            counts[trial->verb]++;
            printf("%10.3f %5.2fx", weft / 1000, ratio);
        }
        print_kernel(trial);
        weft_type_free(trial->type);
        weft_type_free(trial->source);
    }
    if (counts[COPY] == 0)
        return;
    printf("%-18s", "geomean");
    for (int verb = 0; verb < VERBS; verb++) {
        if (counts[verb])
            printf("%16.2fx", exp(logs[verb] / counts[verb]));
        else
            printf("%17s", "-");
    }
    printf("\n\n");
}

int main(int argc, char **argv)
{
    static _Alignas(4096) char memory[3][SPAN];
    struct trial trial = {.to = memory[0] + MALLOC_OFFSET,
                          .from = memory[1] + MALLOC_OFFSET,
                          .expected = memory[2],
                          .chunk = SPAN};
    bool chunked = argc > 2 && strcmp(argv[1], "--chunk") == 0;
    int used = chunked ? 3 : 1;
    const char *prefix = argc > used ? argv[used] : "";

    if (argc > used + 1 || *prefix == '-' ||
        (chunked &&
         (!wf_parse_bytes(argv[2], &trial.chunk) || trial.chunk < 8 || trial.chunk % 8))) {
        fprintf(stderr, "usage: kernels [--chunk BYTES] [NAME-PREFIX]; BYTES is a multiple of 8\n");
        return 2;
    }
    fill(trial.from, SPAN - MALLOC_OFFSET, 0);
    printf("Microseconds with the %s kernels, and their speed as a multiple of a plain loop's\n\n",
           wf_isa()->name);
    printf("%-18s%17s%17s%17s%17s  kernel\n", "layout", "pack", "unpack", "copy", "sum");
    run_cases(&trial, 0, application_cases, prefix);
    run_cases(&trial, application_cases, case_count, prefix);
    printf("create, commit, encode and free: a vector %.0f ns, a subarray %.0f ns\n",
           race(make_vector, NULL, &trial, NULL), race(make_subarray, NULL, &trial, NULL));
    trial.count = 16;
    printf("check the span of 16 items: %.1f ns\n", race(find_span, NULL, &trial, NULL));
    return 0;
}
