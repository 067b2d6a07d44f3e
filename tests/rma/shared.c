/* Shared windows, each among the ranks of one host. */
#include "support.h"

#include <unistd.h>

struct segment {
    int64_t size, unit;
    char *base;
};

static struct segment query(weft_win *win, int rank)
{
    struct segment segment;
    void *base;

    OK(weft_win_shared_query(win, rank, &segment.size, &segment.unit, &base));
    segment.base = base;
    return segment;
}

static weft_team *host_team(void)
{
    weft_team *host;

    OK(weft_team_split(world, WEFT_COLOR_HOST, me, &host));
    return host;
}

static int64_t size_in(unsigned filled, int rank)
{
    return filled >> rank % 4 & 1 ? 5 + 3 * rank : 0;
}

static void check_contiguous(weft_team *host, unsigned filled)
{
    const int self = weft_team_rank(host), size = weft_team_size(host);
    struct segment first = {0};
    void *base;
    weft_win *win;

    note("segments 0x%x are not empty", filled);
    OK(weft_win_allocate_shared(host, size_in(filled, self), self + 1, NULL, &base, &win));
    CHECK(query(win, self).base == base, "query and allocation disagree");
    char *end = query(win, 0).base;
    for (int rank = 0; rank < size; rank++) {
        const struct segment segment = query(win, rank);

        EQUAL(segment.size, size_in(filled, rank));
        EQUAL(segment.unit, rank + 1);
        CHECK(segment.base == end, "segment %d is not where the last one ends", rank);
        end = segment.size ? end + segment.size : end;
        if (!first.size)
            first = segment;
    }
    EQUAL(query(win, WEFT_PROC_NULL).size, first.size);
    if (first.size) {
        EQUAL(query(win, WEFT_PROC_NULL).unit, first.unit);
        CHECK(query(win, WEFT_PROC_NULL).base == first.base, "not the first segment with data");
    }
    OK(weft_win_free(win));
}

static void check_apart(weft_team *host, unsigned filled)
{
    const int self = weft_team_rank(host);
    void *base;
    weft_win *win;

    OK(weft_win_allocate_shared(host, size_in(filled, self), 1,
                                HINTS("alloc_shared_noncontig", "true"), &base, &win));
    CHECK(query(win, self).base == base, "query and allocation disagree");
    for (int rank = 0; rank < weft_team_size(host); rank++)
        EQUAL(query(win, rank).base != NULL, size_in(filled, rank) > 0);
    OK(weft_win_free(win));
}

static void every_pattern_of_empty_segments(void)
{
    weft_team *host = host_team(), *alone;

    for (unsigned filled = 0; filled < 16; filled++) {
        check_contiguous(host, filled);
        check_apart(host, filled);
    }
    OK(weft_team_free(host));
    OK(weft_team_split(world, me, 0, &alone));
    check_contiguous(alone, 0);
    check_contiguous(alone, 1);
    OK(weft_team_free(alone));
}

static void check_alignment(weft_team *host, const char *const *hints, int64_t alignment,
                            bool shared)
{
    void *base;
    weft_win *win;

    OK((shared ? weft_win_allocate_shared : weft_win_allocate)(host, 24 + me, 1, hints, &base,
                                                               &win));
    EQUAL((intptr_t)base % alignment, 0);
    memset(base, 1, 24 + (size_t)me);
    OK(weft_win_free(win));
}

static void alignment_hints(void)
{
    weft_team *host = host_team();

    check_alignment(host, HINTS("alloc_shared_noncontig", "true"), sysconf(_SC_PAGESIZE), true);
    check_alignment(host, NULL, 16, false);
    check_alignment(world, HINTS("mpi_minimum_memory_alignment", "256"), 256, false);
    check_alignment(world, HINTS("mpi_minimum_memory_alignment", "4194304"), 4 * MIB, false);
    check_alignment(
        host, HINTS("alloc_shared_noncontig", "true", "mpi_minimum_memory_alignment", "131072"),
        128 * KIB, true);
    OK(weft_team_free(host));
}

/* A store is seen by a get, and a put by a load, wherever the query gives an address. */
static void loads_and_stores_meet_transfers(void)
{
    weft_team *host = host_team();
    const int self = weft_team_rank(host), size = weft_team_size(host), next = (self + 1) % size;

    for (flavor = ALLOCATED; flavor < FLAVORS; flavor++) {
        if (flavor == DYNAMIC)
            continue;
        struct window window = window_open_on(host, 16, NULL);
        const struct segment segment = query(window.win, next);
        int64_t *cells = (int64_t *)(void *)segment.base;

        note("flavour %d", flavor);
        CHECK(cells || flavor != SHARED, "a shared window has no address");
        CHECK(cells || flavor != ALLOCATED || getenv("WEFT_SHM"),
              "an allocated window on this host has no address");
        EQUAL(segment.size, cells ? 16 : 0);
        OK(weft_win_lock_all(window.win, 0));
        if (cells) {
            cells[0] = 70 + self;
            OK(weft_win_sync(window.win));
            EQUAL(cell_get(&window, next, 0), 70 + self);
            cell_put(&window, next, 1, 80 + self);
            OK(weft_win_sync(window.win));
            EQUAL(cells[1], 80 + self);
        }
        OK(weft_win_unlock_all(window.win));
        window_close(&window);
    }
    OK(weft_team_free(host));
}

static void hosts_cannot_share(void)
{
    const bool one_host = on_one_host();
    weft_team *host = host_team();
    int reachable = 0;
    void *base;
    weft_win *win;

    if (!one_host)
        REFUSED(weft_win_allocate_shared(world, 8, 1, NULL, &base, &win), WEFT_ERR_SHARED, "host");
    OK(weft_win_allocate(world, 8, 1, NULL, &base, &win));
    for (int rank = 0; rank < ranks; rank++) {
        const struct segment segment = query(win, rank);

        EQUAL(segment.size, segment.base ? 8 : 0);
        reachable += segment.base != NULL;
    }
    CHECK(reachable >= 1 && reachable <= weft_team_size(host), "%d segments are reachable",
          reachable);
    OK(weft_win_free(win));
    OK(weft_team_free(host));
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        ONCE(every_pattern_of_empty_segments),
        ONCE(alignment_hints),
        ONCE(loads_and_stores_meet_transfers),
        ONCE(hosts_cannot_share),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
