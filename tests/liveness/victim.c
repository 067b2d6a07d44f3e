/*
 * victim WAIT FLAVOR COMMAND: the last rank starts a shell command that does away with it, while
 * the others wait for it in the named way. Each must get an error that names it, still reach the
 * others, and finish.
 */
#include "../rma/support.h"

#include <spawn.h>
#include <unistd.h>

enum { CELLS = 200000 };

static struct window window;
static int victim;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const int result = (call);                                                                 \
        if (result)                                                                                \
            return result;                                                                         \
    } while (0)

static int exchange_with(int rank)
{
    static int64_t data[CELLS];
    static weft_type *type;
    const int64_t disp = cell_at(&window, rank, 0);
    weft_request *request;

    type = type ? type : alternate_cells(CELLS);
    TRY(weft_accumulate(window.win, data, CELLS, WEFT_INT64, rank, disp, 1, type, WEFT_OP_SUM));
    TRY(weft_win_flush(window.win, rank));
    TRY(weft_put(window.win, data, CELLS, WEFT_INT64, rank, disp, CELLS, WEFT_INT64));
    TRY(weft_win_flush(window.win, rank));
    TRY(weft_rget(window.win, data, CELLS, WEFT_INT64, rank, disp, 1, type, &request));
    return weft_request_wait(&request);
}

/* Mapped memory outlives its owner, so there the error may come only with the barrier. */
static int transfer(void)
{
    OK(weft_win_lock_all(window.win, 0));
    for (const double end = seconds_now() + 1; seconds_now() < end;)
        TRY(exchange_with(victim));
    return weft_team_barrier(world);
}

static int lock(void)
{
    static int64_t got;

    TRY(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, 0, 0));
    TRY(weft_get(window.win, &got, 1, WEFT_INT64, 0, cell_at(&window, 0, 0), 1, WEFT_INT64));
    return weft_win_unlock(window.win, 0);
}

static int fence(void)
{
    TRY(weft_win_fence(window.win, 0));
    return weft_win_fence(window.win, 0);
}

/* Only rank 0 has data for the victim, so it alone fails before the fence's barrier. */
static int deliver(void)
{
    if (me == 0) {
        sleep_ms(500);
        /* This may fail already, and the fence must tell the others all the same. */
        weft_accumulate(window.win, &victim, 1, WEFT_INT, victim, 0, 1, WEFT_INT, WEFT_OP_SUM);
    }
    return weft_win_fence(window.win, 0);
}

static int expose(void)
{
    TRY(weft_win_post(window.win, &victim, 1, 0));
    return weft_win_wait(window.win);
}

static int reach(void)
{
    TRY(weft_win_start(window.win, &victim, 1, 0));
    TRY(weft_put(window.win, &victim, 1, WEFT_INT, victim, cell_at(&window, victim, me), 1,
                 WEFT_INT));
    return weft_win_complete(window.win);
}

static int notification(void)
{
    return weft_win_wait_notify_value(window.win, 0, 1, NULL);
}

static int create(void)
{
    void *base;
    weft_win *win;

    return weft_win_allocate(world, 8, 1, NULL, &base, &win);
}

/* More than the victim can have left in any buffer or ring. */
static void survivors_carry_on(const struct window *spare)
{
    static int64_t data[CELLS], back[CELLS];
    static const int64_t one = 1;
    const int next = (me + 1) % victim;
    weft_type *type = alternate_cells(CELLS);

    fill(data, sizeof data, (uint64_t)me);
    OK(weft_win_lock_all(spare->win, 0));
    OK(weft_accumulate(spare->win, data, CELLS, WEFT_INT64, next, 0, 1, type, WEFT_OP_SUM));
    OK(weft_win_flush(spare->win, next));
    OK(weft_get(spare->win, back, CELLS, WEFT_INT64, next, 0, 1, type));
    OK(weft_win_flush(spare->win, next));
    SAME(back, data, sizeof data);
    for (int rank = 0; rank < victim; rank++)
        OK(weft_accumulate(spare->win, &one, 1, WEFT_INT64, rank, 8, 1, WEFT_INT64, WEFT_OP_SUM));
    cell_await(spare, 1, victim);
    weft_type_free(type);
}

static _Noreturn void be_the_victim(int (*wait)(void), char *command)
{
    char shell[] = "sh", option[] = "-c";
    pid_t child;

    EQUAL(
        posix_spawnp(&child, shell, NULL, NULL, (char *[]){shell, option, command, NULL}, environ),
        0);
    if (wait == transfer) {
        OK(weft_win_lock_all(window.win, 0));
        while (exchange_with(0) == WEFT_OK)
            continue;
    }
    for (;; weft_progress())
        sleep_ms(1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*wait)(void);
    } waits[] = {{"transfer", transfer}, {"lock", lock},
                 {"fence", fence},       {"deliver", deliver},
                 {"expose", expose},     {"reach", reach},
                 {"create", create},     {"notification", notification}};
    int (*wait)(void) = NULL;
    char name[32];

    for (int i = 0; argc == 4 && i < COUNT(waits); i++)
        if (!strcmp(argv[1], waits[i].name))
            wait = waits[i].wait;
    CHECK(wait, "wrong arguments");
    start();
    victim = ranks - 1;
    flavor = strcmp(argv[2], "created") == 0 ? CREATED : ALLOCATED;
    window = window_open(16 * CELLS, NULL);
    struct window spare = window_open(16 * CELLS, NULL);
    /* A window's first lock_all needs every host, but later ones need nobody. */
    OK(weft_win_lock_all(spare.win, 0));
    OK(weft_win_unlock_all(spare.win));
    if (me == victim && wait == lock) {
        OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, 0, 0));
        cell_get(&window, 0, 0);
    }
    if (wait == notification)
        OK(weft_win_set_num_notify(window.win, 1));
    if (wait == deliver)
        OK(weft_win_fence(window.win, 0));
    barrier();
    if (me == victim)
        be_the_victim(wait, argv[3]);

    snprintf(name, sizeof name, "rank %d", victim);
    const double began = seconds_now();
    REFUSED(wait(), WEFT_ERR_PEER, name);
    printf("was told after %.1f s: %s\n", seconds_now() - began, weft_last_error());
    survivors_carry_on(&spare);

    /* The way out may report the same failure, but must not hang. */
    weft_win_unlock(window.win, 0);
    weft_win_unlock_all(window.win);
    weft_win_unlock_all(spare.win);
    if (me != 0) {
        /* Rank 0 is in its free by now, and must keep the window for this rank. */
        sleep_ms(500);
        OK(weft_win_lock(spare.win, WEFT_LOCK_SHARED, 0, WEFT_MODE_NOCHECK));
        EQUAL(cell_fetch(&spare, 0, 1, WEFT_OP_SUM, 0), victim);
        OK(weft_win_unlock(spare.win, 0));
    }
    weft_win_free(spare.win);
    weft_win_free(window.win);
    weft_team_free(world);
    weft_finalize();
    printf("got out after %.1f s\n", seconds_now() - began);
    return 0;
}
