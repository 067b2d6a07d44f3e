#include "programs.h"

#include "base/log.h"
#include "job.h"

#include <inttypes.h>

enum { TICKETS_EACH = 32, SMALL_JOB = 1024 };

static const struct program {
    void (*run)(weft_win *win, int64_t *cells);
    void (*report)(void);
    int64_t cells, cells_per_rank;
} * program;

static int64_t ring_wait;

/* Each is the worst rank's or host's. */
static int64_t window_bytes, rank_bytes, host_bytes, team_host_bytes;

static void put(weft_win *win, const int64_t *value, int rank, int64_t cell)
{
    OK(weft_put(win, value, 1, WEFT_INT64, rank, cell, 1, WEFT_INT64));
}

/* A notification goes once round the ring, from a rank that is late. */
static void pass_notification(weft_win *win, const int64_t *value, int64_t cell)
{
    if (me == 0)
        compute(ring_wait);
    else
        OK(weft_win_wait_notify_value(win, 0, 1, NULL));
    OK(weft_put_notify(win, value, 1, WEFT_INT64, next_rank(), cell, 1, WEFT_INT64, 0));
    OK(weft_win_flush(win, next_rank()));
    OK(weft_win_wait_notify_value(win, 0, 1, NULL));
}

enum ring_cell { OWN, PASSIVE, NOTIFIED, FENCED, POSTED, RING_CELLS };

static void ring(weft_win *win, int64_t *cells)
{
    const int next = next_rank(), previous = previous_rank();
    const int64_t value = 1 + me;

    OK(weft_win_set_num_notify(win, 1));
    note("locking its own part");
    OK(weft_win_lock(win, WEFT_LOCK_EXCLUSIVE, me, 0));
    cells[OWN] = value;
    OK(weft_win_unlock(win, me));
    host_barrier();

    note("a lock_all");
    OK(weft_win_lock_all(win, 0));
    put(win, &value, next, PASSIVE);
    OK(weft_win_flush(win, next));
    note("waiting for a notification");
    pass_notification(win, &value, NOTIFIED);
    EQUAL(cells[NOTIFIED], 1 + previous);
    EQUAL(cells[PASSIVE], 1 + previous);
    OK(weft_win_unlock_all(win));

    note("a fence");
    OK(weft_win_fence(win, WEFT_MODE_NOPRECEDE));
    put(win, &value, next, FENCED);
    OK(weft_win_fence(win, WEFT_MODE_NOSUCCEED));
    EQUAL(cells[FENCED], 1 + previous);

    note("a post and a start");
    OK(weft_win_post(win, &previous, 1, 0));
    OK(weft_win_start(win, &next, 1, 0));
    put(win, &value, next, POSTED);
    OK(weft_win_complete(win));
    OK(weft_win_wait(win));
    EQUAL(cells[POSTED], 1 + previous);
    EQUAL(cells[OWN], value);
}

/* Twice, so that a connection which was closed to make room is needed again. */
static void all_to_all(weft_win *win, int64_t *cells)
{
    const int64_t value = 1 + me;

    OK(weft_win_lock_all(win, 0));
    note("putting to all");
    for (int step = 0; step < ranks; step++)
        put(win, &value, (me + step) % ranks, me);
    OK(weft_win_flush_all(win));
    host_barrier();
    for (int rank = 0; rank < ranks; rank++)
        EQUAL(cells[rank], 1 + rank);

    note("getting from all");
    for (int step = 0; step < ranks; step++) {
        const int rank = (me + step) % ranks;
        int64_t found = 0;

        OK(weft_get(win, &found, 1, WEFT_INT64, rank, rank, 1, WEFT_INT64));
        OK(weft_win_flush(win, rank));
        EQUAL(found, 1 + rank);
    }
    OK(weft_win_unlock_all(win));
}

static struct {
    bool *is_taken;
    int64_t began, ended, longest_wait;
} tickets;

static void take_ticket(weft_win *win)
{
    const int64_t one = 1, asked = now;
    int64_t ticket = -1;

    OK(weft_fetch_and_op(win, &one, &ticket, WEFT_INT64, 0, 0, WEFT_OP_SUM));
    OK(weft_win_flush(win, 0));
    CHECK(ticket >= 0 && ticket < (int64_t)ranks * (1 + TICKETS_EACH) && !tickets.is_taken[ticket],
          "ticket %" PRId64 " is wrong, or was given twice", ticket);
    tickets.is_taken[ticket] = true;
    tickets.longest_wait = wf_max(tickets.longest_wait, now - asked);
    tickets.ended = now;
}

/* The first ticket may need a connection. It counts for the longest wait, but not for the rate. */
static void counter(weft_win *win, int64_t *cells)
{
    if (!tickets.is_taken)
        tickets.is_taken = own_allocate((size_t)ranks * (1 + TICKETS_EACH));
    OK(weft_win_lock_all(win, 0));
    note("taking tickets");
    take_ticket(win);
    host_barrier();
    if (!tickets.began)
        tickets.began = now;
    for (int i = 0; i < TICKETS_EACH; i++)
        take_ticket(win);
    OK(weft_win_unlock_all(win));
    OK(weft_win_fence(win, WEFT_MODE_NOSUCCEED));
    EQUAL(*cells, me ? 0 : (int64_t)ranks * (1 + TICKETS_EACH));
}

static void report_counter(void)
{
    printf("tickets_per_second %" PRId64 "\nlongest_wait_seconds %.6f\n",
           (int64_t)ranks * TICKETS_EACH * WF_SECOND / wf_max(tickets.ended - tickets.began, 1),
           (double)tickets.longest_wait / WF_SECOND);
}

/* Shows how a deadlock is reported. */
static void deadlock(weft_win *win, int64_t *cells)
{
    (void)cells;
    OK(weft_win_lock(win, WEFT_LOCK_EXCLUSIVE, me, 0));
    host_barrier();
    note("locking the next rank's part");
    OK(weft_win_lock(win, WEFT_LOCK_EXCLUSIVE, next_rank(), 0));
}

static bool leads_host(void)
{
    return me % setup.per_host == 0;
}

/* What the caller's host shares, if the caller is the one to measure it. */
static int64_t shared_bytes(void)
{
    int64_t bytes;

    host_barrier();
    bytes = leads_host() ? account_bytes(&self->rank->host->shared) : 0;
    host_barrier();
    return bytes;
}

/*
 * An empty window lives meanwhile, and keeps what all windows of the same ranks share. A window's
 * private memory is what its freeing gives back, which leaves out the peers that it has met.
 */
static void run_rank(void)
{
    const int64_t size =
        (program->cells + program->cells_per_rank * ranks) * (int64_t)sizeof(int64_t);
    int64_t before, after, own;
    weft_win *empty, *win;
    void *base;

    note("creating windows");
    OK(weft_win_allocate(world, 0, 1, NULL, &base, &empty));
    before = shared_bytes();
    OK(weft_win_allocate(world, size, sizeof(int64_t), NULL, &base, &win));
    memset(base, 0, (size_t)size);
    host_barrier();
    program->run(win, base);
    after = shared_bytes();
    own = account_bytes(&self->rank->account);
    note("freeing the window");
    OK(weft_win_free(win));
    host_barrier();
    rank_bytes = wf_max(rank_bytes, own);
    window_bytes = wf_max(window_bytes, own - account_bytes(&self->rank->account));
    team_host_bytes = wf_max(team_host_bytes, before);
    host_bytes = wf_max(host_bytes, after - before - wf_min(setup.per_host, ranks - me) * size);
    OK(weft_win_free(empty));
}

static void report(void)
{
    static const char *const names[COUNTS] = {[CONNECTIONS] = "connections",
                                              [MESSAGES_SENT] = "messages_sent",
                                              [MESSAGES_RECEIVED] = "messages_received",
                                              [POSTS] = "posts",
                                              [CROSSINGS] = "round_trips",
                                              [WAKEUPS] = "wakeups",
                                              [TIMEOUTS] = "timeouts",
                                              [RECEIVES_LACKED] = "receives_lacked",
                                              [DIALS_DROPPED] = "dials_dropped"};
    int64_t peak = 0, connections = 0;

    for (enum count count = 0; count < COUNTS; count++) {
        int64_t worst = 0;

        for (int rank = 0; rank < ranks; rank++)
            worst = wf_max(worst, job.ranks[rank].counts[count]);
        printf("%s %" PRId64 "\n", names[count], count == CROSSINGS ? (worst + 1) / 2 : worst);
    }
    for (int rank = 0; rank < ranks; rank++) {
        peak = wf_max(peak, job.ranks[rank].account.peak);
        connections = wf_max(connections, job.ranks[rank].host->connections);
    }
    printf("host_connections %" PRId64 "\nwindow_bytes %" PRId64 "\nhost_bytes %" PRId64
           "\nteam_host_bytes %" PRId64 "\nrank_bytes %" PRId64 "\npeak_heap_bytes %" PRId64
           "\nseconds %.6f\n",
           connections, window_bytes, host_bytes, team_host_bytes, rank_bytes, peak,
           (double)(now - WF_SECOND) / WF_SECOND);
}

void run_program(int kind, int64_t wait)
{
    static const struct program programs[] = {
        {.run = ring, .cells = RING_CELLS},
        {.run = all_to_all, .cells_per_rank = 1},
        {.run = counter, .report = report_counter, .cells = 1},
        {.run = play_idioms, .report = report_idioms, .cells = IDIOM_CELLS},
        {.run = deadlock}};

    program = &programs[kind];
    ring_wait = wait;
    wf_tracing = setup.is_verbose;
    setup.is_coarse = setup.ranks > SMALL_JOB;
    if (setup.ranks <= SMALL_JOB)
        memory_protect();
    job_run(run_rank);
    report();
    if (program->report)
        program->report();
    puts("ok");
}
