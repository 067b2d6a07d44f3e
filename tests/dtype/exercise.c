#include "exercise.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

enum { BYTES_MAX = 4096, SPAN_MAX = 1 << 18 };

#define require(condition) ((condition) ? (void)0 : fail(#condition))

static _Noreturn void fail(const char *condition)
{
    fprintf(stderr, "a datatype breaks this rule: %s\n", condition);
    abort();
}

/* With memory, also compares what the iovecs point at with `packed`. */
static void check_runs(const struct wf_view *view, const struct wf_span *span, int64_t position,
                       int64_t bytes, const char *packed)
{
    for (int64_t done = 0, covered; done < bytes; done += covered) {
        struct iovec run;
        int64_t offset;

        require(wf_lower(view, position + done, bytes - done, &run, 1, &covered) == 1);
        offset = (int64_t)((uintptr_t)run.iov_base - (uintptr_t)view->base);
        require(covered > 0 && offset >= span->low && offset <= span->high - covered);
        require(!packed || memcmp(run.iov_base, packed + done, (size_t)covered) == 0);
    }
}

static void check_items(const weft_type *type, const weft_type *twin, int64_t count)
{
    int64_t unit = wf_facts(type)->element_size, bytes, position, width;
    char *memory[2], *packed;
    struct wf_view views[2] = {{NULL, count, type}, {NULL, count, twin}};
    struct wf_span span;

    if (wf_type_span(type, count, &span) || span.bytes == 0)
        return;
    bytes = wf_min(span.bytes, BYTES_MAX / unit * unit);
    position = (span.bytes - bytes) / unit / count * unit;
    check_runs(views, &span, position, bytes, NULL);
    width = span.high - span.low;
    if (width > SPAN_MAX)
        return;
    packed = malloc((size_t)bytes);
    for (int side = 0; side < 2; side++) {
        memory[side] = calloc(1, (size_t)width);
        require(memory[side] && packed);
        views[side].base = wf_at(memory[side], (int64_t)(0 - (uint64_t)span.low));
    }
    for (int64_t i = 0; i < wf_min(width, 8 * BYTES_MAX); i++)
        memory[0][i] = (char)(i % 251 + 1);
    wf_pack(&views[0], position, packed, bytes);
    check_runs(&views[0], &span, position, bytes, packed);
    wf_copy(&views[1], &views[0], position, bytes);
    check_runs(&views[1], &span, position, bytes, packed);
    wf_unpack(&views[1], position, packed, bytes);
    wf_reduce_packed(&views[1], position, packed, bytes, WEFT_OP_SUM);
    wf_reduce(&views[1], &views[0], position, bytes, WEFT_OP_MAXLOC);
    free(memory[0]);
    free(memory[1]);
    free(packed);
}

void exercise(const weft_type *type)
{
    const struct wf_type_facts *a = wf_facts(type), *b;
    const struct wf_wire *wire;
    weft_type *twin;
    char text[100];

    wf_type_describe(type, text, sizeof text);
    require(wf_type_kernel(type) != NULL);
    require(wf_type_wire(type, &wire) == WEFT_OK);
    require(wf_type_from_wire(wire->bytes, wire->length, &twin) == WEFT_OK);
    b = wf_facts(twin);
    require(a->size == b->size && a->extent == b->extent && a->basic == b->basic);
    require(a->true_lb == b->true_lb && a->true_ub == b->true_ub);
    check_items(type, twin, 1);
    check_items(type, twin, 70);
    weft_type_free(twin);
}
