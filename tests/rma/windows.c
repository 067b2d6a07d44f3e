/* How windows are addressed, and what a transfer may assume of its types and memory. */
#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

static void each_rank_has_its_own_unit(void)
{
    const int64_t unit = 1 + 7 * me;
    const char out = (char)(me + 1);
    char *base = allocate(4 * unit * ranks), *want = allocate(4 * unit * ranks);
    void *allocated;
    weft_win *wins[2];

    OK(weft_win_create(world, base, 4 * unit * ranks, unit, NULL, &wins[0]));
    OK(weft_win_allocate(world, 4 * unit * ranks, unit, NULL, &allocated, &wins[1]));
    memset(allocated, 0, (size_t)(4 * unit * ranks));
    for (int i = 0; i < 2; i++) {
        OK(weft_win_fence(wins[i], 0));
        for (int rank = 0; rank < ranks; rank++) {
            OK(weft_put(wins[i], &out, 1, WEFT_BYTE, rank, 3 * me + 1, 1, WEFT_BYTE));
            want[(3 * rank + 1) * unit] = (char)(rank + 1);
        }
        OK(weft_win_fence(wins[i], 0));
        SAME(i ? allocated : base, want, 4 * unit * ranks);
        OK(weft_win_free(wins[i]));
    }
    free(base);
    free(want);
}

static void only_one_rank_exposes_memory(void)
{
    int64_t cells[4] = {10, 11, 12, 13}, got[2] = {0};
    const int owner = ranks - 1;
    weft_type *alternate = alternate_cells(2);
    weft_win *win;

    OK(weft_win_create(world, me == owner ? cells : NULL, me == owner ? sizeof cells : 0, 8, NULL,
                       &win));
    OK(weft_win_fence(win, 0));
    OK(weft_get(win, got, 2, WEFT_INT64, owner, 1, 1, alternate));
    if (owner)
        REFUSED(weft_get(win, cells, 1, WEFT_BYTE, 0, 0, 1, WEFT_BYTE), WEFT_ERR_RANGE, NULL);
    OK(weft_win_fence(win, 0));
    EQUAL(got[0], 11);
    EQUAL(got[1], 13);
    OK(weft_win_free(win));
    weft_type_free(alternate);
}

static void nothing_to_move(void)
{
    struct window window = window_open(0, NULL);
    weft_type *empty = alternate_cells(0);
    int64_t value = 5, result = 6;
    weft_request *request;

    OK(weft_win_lock_all(window.win, 0));
    for (int rank = 0; rank < ranks; rank++) {
        OK(weft_put(window.win, NULL, 0, WEFT_INT, rank, 0, 0, WEFT_INT));
        OK(weft_get(window.win, &result, 3, empty, rank, 0, 0, WEFT_DOUBLE));
        OK(weft_accumulate(window.win, &value, 0, WEFT_INT64, rank, 0, 2, empty, WEFT_OP_SUM));
        OK(weft_rget(window.win, NULL, 0, WEFT_INT, rank, 0, 0, WEFT_INT, &request));
        OK(weft_request_wait(&request));
    }
    OK(weft_put(window.win, &value, 1, WEFT_INT64, WEFT_PROC_NULL, 99, 1, WEFT_INT64));
    OK(weft_get(window.win, &result, 1, WEFT_INT64, WEFT_PROC_NULL, 99, 1, WEFT_INT64));
    OK(weft_fetch_and_op(window.win, &value, &result, WEFT_INT64, WEFT_PROC_NULL, 0, WEFT_OP_SUM));
    OK(weft_compare_and_swap(window.win, &value, &value, &result, WEFT_INT64, WEFT_PROC_NULL, 0));
    OK(weft_win_flush(window.win, WEFT_PROC_NULL));
    OK(weft_win_unlock_all(window.win));
    OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, WEFT_PROC_NULL, 0));
    OK(weft_win_unlock(window.win, WEFT_PROC_NULL));
    EQUAL(result, 6);
    window_close(&window);
    weft_type_free(empty);
}

/* One type joins the stack, the heap and static memory, terabytes apart. */
static void absolute_addresses(void)
{
    static int64_t fixed;
    int64_t stacked, *heaped = allocate(8), *const places[] = {&stacked, heaped, &fixed};
    const int64_t addresses[] = {(intptr_t)&stacked, (intptr_t)heaped, (intptr_t)&fixed};
    struct window window = window_open(24, NULL);
    const int64_t disp = cell_at(&window, next_rank(), 0);
    weft_type *type;

    OK(weft_type_hindexed_block(3, 1, addresses, WEFT_INT64, &type));
    OK(weft_type_commit(type));
    for (int i = 0; i < 3; i++)
        *places[i] = 10 * me + i;
    OK(weft_win_fence(window.win, 0));
    OK(weft_put(window.win, NULL, 1, type, next_rank(), disp, 3, WEFT_INT64));
    OK(weft_win_fence(window.win, 0));
    OK(weft_accumulate(window.win, NULL, 1, type, next_rank(), disp, 3, WEFT_INT64, WEFT_OP_SUM));
    OK(weft_win_fence(window.win, 0));
    OK(weft_get(window.win, NULL, 1, type, next_rank(), disp, 3, WEFT_INT64));
    OK(weft_win_fence(window.win, 0));
    for (int i = 0; i < 3; i++) {
        EQUAL(window.cells[i], 2 * (10 * previous_rank() + i));
        EQUAL(*places[i], 2 * (10 * me + i));
    }
    window_close(&window);
    weft_type_free(type);
    free(heaped);
}

/* The origin's holes are pages that fault, and what is put is read-only. */
static void holes_may_be_unmapped(void)
{
    enum { BLOCKS = 9 };
    const int64_t page = sysconf(_SC_PAGESIZE), bytes = BLOCKS * page;
    const size_t mapped = (size_t)(2 * bytes + page);
    char *map = mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *want = allocate(bytes);
    struct window window = window_open(bytes, NULL);
    const int64_t disp = byte_at(&window, next_rank(), 0);
    weft_type *type;

    CHECK(map != MAP_FAILED, "mmap failed");
    OK(weft_type_hvector(BLOCKS, page, 2 * page, WEFT_BYTE, &type));
    OK(weft_type_commit(type));
    fill(window.base, bytes, (uint64_t)me);
    for (int i = 0; i < BLOCKS; i++)
        EQUAL(mprotect(map + (2 * i + 1) * page, (size_t)page, PROT_READ | PROT_WRITE), 0);
    OK(weft_win_fence(window.win, 0));
    OK(weft_get(window.win, map + page, 1, type, next_rank(), disp, bytes, WEFT_BYTE));
    OK(weft_win_fence(window.win, 0));
    memset(window.base, 0, (size_t)bytes);
    for (int i = 0; i < BLOCKS; i++)
        EQUAL(mprotect(map + (2 * i + 1) * page, (size_t)page, PROT_READ), 0);
    OK(weft_win_fence(window.win, 0));
    OK(weft_put(window.win, map + page, 1, type, next_rank(), disp, bytes, WEFT_BYTE));
    OK(weft_win_fence(window.win, 0));
    fill(want, bytes, (uint64_t)me);
    SAME(window.base, want, bytes);
    window_close(&window);
    weft_type_free(type);
    munmap(map, mapped);
    free(want);
}

/* Each rank's holes are the other ranks' data, written at the same time. */
static void ranks_interleave(void)
{
    const int64_t count = scaled(4000);
    struct window window = window_open(count * ranks, NULL);
    char *out = allocate(count);
    weft_type *type;

    OK(weft_type_vector(count, 1, ranks, WEFT_BYTE, &type));
    OK(weft_type_commit(type));
    for (int round = 1; round <= 4; round++) {
        memset(out, 16 * round + me, (size_t)count);
        OK(weft_win_fence(window.win, 0));
        OK(weft_put(window.win, out, count, WEFT_BYTE, 0, byte_at(&window, 0, me), 1, type));
        OK(weft_win_fence(window.win, 0));
        for (int64_t i = 0; me == 0 && i < count * ranks; i++)
            EQUAL(window.base[i], (char)(16 * round + i % ranks));
    }
    window_close(&window);
    weft_type_free(type);
    free(out);
}

static weft_type *three_cells(int64_t kind)
{
    weft_type *type;

    OK(weft_type_indexed_block(3, 1, (int64_t[]){0, 2 + kind % 61, 64 + kind / 61}, WEFT_INT64,
                               &type));
    OK(weft_type_commit(type));
    return type;
}

/*
 * More types than a target would cache, used twice over. The odd ones are freed while in use, so
 * that new types take their addresses.
 */
static void many_types(void)
{
    enum { ROOM = 128 };
    const int64_t kinds = scaled(1500);
    struct window window = window_open(kinds * ROOM * 8, NULL);
    weft_type **kept = allocate(kinds * (int64_t)sizeof *kept);
    int64_t want[ROOM];

    for (int64_t round = 1; round <= 2; round++) {
        const int64_t out[3] = {round, 2 * round, 3 * round};

        OK(weft_win_fence(window.win, 0));
        for (int64_t kind = 0; kind < kinds; kind++) {
            weft_type *type = kept[kind] ? kept[kind] : three_cells(kind % 3000);

            OK(weft_put(window.win, out, 3, WEFT_INT64, next_rank(),
                        cell_at(&window, next_rank(), kind * ROOM), 1, type));
            if (kind % 2 || round == 2)
                weft_type_free(type);
            else
                kept[kind] = type;
        }
        OK(weft_win_fence(window.win, 0));
        for (int64_t kind = 0; kind < kinds; kind++) {
            memset(want, 0, sizeof want);
            want[0] = out[0];
            want[2 + kind % 3000 % 61] = out[1];
            want[64 + kind % 3000 / 61] = out[2];
            SAME(window.cells + kind * ROOM, want, sizeof want);
        }
    }
    window_close(&window);
    free(kept);
}

static void overlapping_windows(void)
{
    struct window whole = window_open(32, NULL), part = {.starts = allocate(8 * ranks)};

    OK(weft_win_create(world, whole.cells + 1, 16, 1, NULL, &part.win));
    OK(weft_win_lock_all(whole.win, 0));
    OK(weft_win_lock_all(part.win, 0));
    cell_put(&whole, next_rank(), 1, 41);
    EQUAL(cell_get(&part, next_rank(), 0), 41);
    cell_put(&part, next_rank(), 1, 42);
    OK(weft_win_unlock_all(part.win));
    window_close(&part);
    EQUAL(cell_get(&whole, next_rank(), 2), 42);
    OK(weft_win_unlock_all(whole.win));
    window_close(&whole);
}

/* No rank's window may go while another still uses it. */
static void free_waits_for_every_rank(void)
{
    int64_t cell = 0, out = 7;
    weft_win *win;

    OK(weft_win_create(world, &cell, sizeof cell, 1, NULL, &win));
    if (me == 0) {
        sleep_ms(30);
        OK(weft_win_lock(win, WEFT_LOCK_EXCLUSIVE, ranks - 1, 0));
        OK(weft_put(win, &out, 1, WEFT_INT64, ranks - 1, 0, 1, WEFT_INT64));
        OK(weft_win_unlock(win, ranks - 1));
    }
    OK(weft_win_free(win));
    EQUAL(cell, me == ranks - 1 ? 7 : 0);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        ONCE(each_rank_has_its_own_unit),
        ONCE(only_one_rank_exposes_memory),
        EACH_FLAVOR(nothing_to_move),
        EACH_FLAVOR(absolute_addresses),
        EACH_FLAVOR(holes_may_be_unmapped),
        EACH_FLAVOR(ranks_interleave),
        EACH_FLAVOR(many_types),
        EACH_FLAVOR(overlapping_windows),
        ONCE(free_waits_for_every_rank),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
