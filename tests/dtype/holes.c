/* No kernel reads or writes a hole: one may be unmapped, or belong to another thread. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"

enum { ITEMS = 80 };

/* Every other page is inaccessible, and each item lies at the start or the end of its own. */
static void check_pages(const char *item, int64_t extent, bool at_end)
{
    int64_t page = sysconf(_SC_PAGESIZE);
    struct guarded laid[2] = {guarded_new(2 * ITEMS * page), guarded_new(2 * ITEMS * page)};
    struct wf_view views[2];
    struct guarded packed[2];
    char text[200];
    weft_type *type;
    int64_t size;

    snprintf(text, sizeof text, "hvector(%d, 1, %d, %s)", ITEMS, (int)(2 * page), item);
    type = parsed(text);
    size = wf_facts(type)->size;
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < ITEMS; i++)
            assert_int_equal(
                mprotect(laid[side].bytes + (2 * i + 1) * page, (size_t)page, PROT_NONE), 0);
        views[side] = (struct wf_view){laid[side].bytes + (at_end ? page - extent : 0), 1, type};
        packed[side] = guarded_new(size);
    }
    wf_reduce_packed(&views[0], 0, packed[0].bytes, size, WEFT_OP_SUM);
    wf_reduce(&views[1], &views[0], 0, size, WEFT_OP_MAX);
    wf_unpack(&views[0], 0, packed[0].bytes, size);
    wf_copy(&views[1], &views[0], 0, size);
    wf_pack(&views[1], 0, packed[1].bytes, size);
    assert_memory_equal(packed[0].bytes, packed[1].bytes, size);
    for (int side = 0; side < 2; side++) {
        guarded_free(&laid[side]);
        guarded_free(&packed[side]);
    }
    weft_type_free(type);
}

static void holes_may_be_unmapped(void **state)
{
    static const char *const items[] = {
        "struct(byte, 3 * byte @ 3, 9 * byte @ 11)",
        "hindexed([6, 1, 1], [0, 48, 64], int)",
        "vector(70, 1, 2, byte)",
        "vector(21, 3, 4, int)",
        "random(40, 1..70, 1..9, byte)",
        "random(40, 3, 1..4, int)",
        "random(40, 1, 1..3, hindexed([1, 3], [0, 8], int))",
        "hvector(5, 1, 300, vector(7, 3, 5, int))",
        "hvector(5, 1, 8, vector(19, 1, 9, int64))",
    };

    (void)state;
    seed_round(0);
    for (int length = 1; length < 140; length += length < 66 ? 1 : 31) {
        char item[32];

        snprintf(item, sizeof item, "%d * byte", length);
        check_pages(item, length, length % 2 || one_in(2));
    }
    for (size_t i = 0; i < WF_COUNT(items); i++) {
        weft_type *item = parsed(items[i]);

        check_pages(items[i], wf_facts(item)->true_ub, true);
        check_pages(items[i], wf_facts(item)->true_ub, false);
        weft_type_free(item);
    }
}

enum { THREADS = 2, TURNS = 3000, CELLS = 1024 };

struct worker {
    weft_type *type;
    char *cells;
    const struct wf_wire *wire;
    bool lost;
};

/* Writes its own bytes again and again, and sees whether an old value ever comes back. */
static void *work(void *argument)
{
    struct worker *worker = argument;
    struct wf_view view = {worker->cells, CELLS / wf_facts(worker->type)->size, worker->type};
    char written[CELLS], found[CELLS];

    worker->lost = wf_type_wire(worker->type, &worker->wire) != WEFT_OK;
    for (int turn = 0; turn < TURNS; turn++) {
        weft_type_retain(worker->type);
        memset(written, turn, sizeof written);
        wf_unpack(&view, 0, written, sizeof written);
        wf_pack(&view, 0, found, sizeof found);
        worker->lost |= memcmp(written, found, sizeof found) != 0;
        weft_type_free(worker->type);
    }
    return NULL;
}

/* The threads also race to build the type's pattern, passes and wire form. */
static void share_cells(const char *layout)
{
    static char cells[2 * THREADS * CELLS];
    weft_type *type = parsed(layout);
    struct worker workers[THREADS];
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.type = type, .cells = cells + i};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_false(workers[i].lost);
        assert_ptr_equal(workers[i].wire, workers[0].wire);
    }
    weft_type_free(type);
}

static void holes_may_be_another_threads(void **state)
{
    (void)state;
    share_cells("resized(0, 2, byte)");
    share_cells("resized(0, 14, hindexed_block(1, [0, 2, 6, 12], byte))");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holes_may_be_unmapped),
        cmocka_unit_test(holes_may_be_another_threads),
    };

    return run_each_variant(tests, WF_COUNT(tests));
}
