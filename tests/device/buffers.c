/* Buffers on a GPU give what the same buffers give on the host, holes included. */
#include "../rma/shape.h"
#include "gpu.h"

#include <pthread.h>

enum { ROOM = 1 << 20, GUARD = 32, ON_HOST = MEMORIES };
enum verb { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP, VERBS };
enum role { SOURCE, RESULT, COMPARE, ROLES };

struct trial {
    enum verb verb;
    enum weft_op op;
    weft_type *type, *basic; /* the origin's, and the target's */
    int64_t count, elements;
    bool with_request;
    int memories[ROLES]; /* enum memory, or ON_HOST */
};

static struct window window;

static int call(const struct trial *t, char *const *buffers, int64_t offset)
{
#define SIDE(role) buffers[role], t->count, t->type
#define TARGET rank, disp, t->elements, t->basic
    const int rank = next_rank();
    const int64_t disp = byte_at(&window, rank, offset);
    weft_win *win = window.win;
    weft_request *request = NULL;
    int error;

    if (t->verb == FETCH_AND_OP)
        return weft_fetch_and_op(win, buffers[SOURCE], buffers[RESULT], t->basic, rank, disp,
                                 t->op);
    if (t->verb == COMPARE_AND_SWAP)
        return weft_compare_and_swap(win, buffers[SOURCE], buffers[COMPARE], buffers[RESULT],
                                     t->basic, rank, disp);
    if (!t->with_request)
        return t->verb == PUT   ? weft_put(win, SIDE(SOURCE), TARGET)
               : t->verb == GET ? weft_get(win, SIDE(RESULT), TARGET)
               : t->verb == ACCUMULATE
                   ? weft_accumulate(win, SIDE(SOURCE), TARGET, t->op)
                   : weft_get_accumulate(win, SIDE(SOURCE), SIDE(RESULT), TARGET, t->op);
    error = t->verb == PUT   ? weft_rput(win, SIDE(SOURCE), TARGET, &request)
            : t->verb == GET ? weft_rget(win, SIDE(RESULT), TARGET, &request)
            : t->verb == ACCUMULATE
                ? weft_raccumulate(win, SIDE(SOURCE), TARGET, t->op, &request)
                : weft_rget_accumulate(win, SIDE(SOURCE), SIDE(RESULT), TARGET, t->op, &request);
    return error ? error : weft_request_wait(&request);
}

static void move_bytes(bool get, char *bytes, int64_t count, int64_t offset)
{
    const int rank = next_rank();
    const int64_t disp = byte_at(&window, rank, offset);

    OK(get ? weft_get(window.win, bytes, count, WEFT_BYTE, rank, disp, count, WEFT_BYTE)
           : weft_put(window.win, bytes, count, WEFT_BYTE, rank, disp, count, WEFT_BYTE));
    OK(weft_win_flush(window.win, rank));
}

/* Runs the trial from fixed contents. Returns the three buffers and the target, end to end. */
static char *outcome(const struct trial *t, const int *memories, int64_t *size)
{
    int64_t low, span, extent, target_extent, unused;
    char *places[ROLES], *buffers[ROLES];

    OK(weft_type_true_extent(t->type, &low, &span));
    OK(weft_type_extent(t->type, &unused, &extent));
    OK(weft_type_extent(t->basic, &unused, &target_extent));
    low += extent < 0 ? (t->count - 1) * extent : 0;
    span += (t->count - 1) * llabs(extent) + 2 * GUARD;
    const int64_t exposed = t->elements * target_extent + 2 * GUARD;
    char *all = allocate(*size = ROLES * span + exposed), *target = all + ROLES * span;

    fill(all, *size, (uint64_t)span);
    if (t->verb == COMPARE_AND_SWAP && t->with_request) /* so that some comparisons hold */
        memcpy(all + COMPARE * span + GUARD, target + GUARD, (size_t)target_extent);
    move_bytes(false, target, exposed, 0);
    for (int role = 0; role < ROLES; role++) {
        char *own = all + role * span;

        places[role] = memories[role] == ON_HOST
                           ? own
                           : gpu_new((enum memory)memories[role], own, (size_t)span);
        buffers[role] = (char *)((uintptr_t)places[role] + GUARD - (uintptr_t)low);
    }
    OK(call(t, buffers, GUARD));
    OK(weft_win_flush(window.win, next_rank()));
    for (int role = 0; role < ROLES; role++)
        if (memories[role] != ON_HOST) {
            gpu_read((enum memory)memories[role], places[role], all + role * span, (size_t)span);
            gpu_free((enum memory)memories[role], places[role]);
        }
    move_bytes(true, target, exposed, 0);
    return all;
}

static void compare(const struct trial *trial)
{
    int64_t size;
    char *want = outcome(trial, (int[]){ON_HOST, ON_HOST, ON_HOST}, &size);
    char *got = outcome(trial, trial->memories, &size);

    SAME(got, want, size);
    free(got);
    free(want);
}

static void begin(const char *const *hints)
{
    window = window_open(ROOM, hints);
    OK(weft_win_lock_all(window.win, 0));
}

static void end(void)
{
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
}

/* Must come first. The window has been using its inline paths. */
static void a_runtime_that_comes_in_mid_epoch(void)
{
    begin(NULL);
    cell_put(&window, next_rank(), 0, 1);
    CHECK(!weft_gpu_runtime(), "a GPU runtime is loaded already");
    gpu_start();
    for (int verb = 0; verb < VERBS; verb++)
        compare(&(struct trial){(enum verb)verb,
                                WEFT_OP_SUM,
                                WEFT_INT64,
                                WEFT_INT64,
                                1,
                                1,
                                false,
                                {DEVICE, DEVICE, DEVICE}});
    CHECK(!strcmp(weft_gpu_runtime(), gpu_is_cuda() ? "cuda" : "rocm"), "the wrong runtime");
    end();
}

static void random_operations(void)
{
    static const enum weft_op ops[] = {WEFT_OP_SUM, WEFT_OP_MAX, WEFT_OP_BXOR, WEFT_OP_REPLACE};
    uint64_t random = (uint64_t)me + (uint64_t)ranks * flavor;

    gpu_start();
    begin(NULL);
    for (int i = 0; i < scaled(120); i++) {
        const int64_t power = random_below(&random, 4);
        struct trial trial = {.verb = (enum verb)(i % VERBS),
                              .op = ops[random_below(&random, COUNT(ops))],
                              .basic = weft_basic_types[WEFT_BASIC_UINT8 + power],
                              .elements = 1 + random_below(&random, 8 << random_below(&random, 9)),
                              .with_request = random_below(&random, 2)};

        note("trial %d", i);
        if (trial.verb >= FETCH_AND_OP)
            trial.elements = 1;
        if (trial.verb == GET_ACCUMULATE && i % 5 == 0)
            trial.op = WEFT_OP_NO_OP;
        for (int role = 0; role < ROLES; role++)
            trial.memories[role] = (int)random_below(&random, ON_HOST + 1);
        struct shape shape = trial.verb >= FETCH_AND_OP
                                 ? shape_basic(trial.basic)
                                 : shape_random(&random, trial.elements, trial.basic, 1);
        trial.type = shape.type;
        trial.count = shape.count;
        compare(&trial);
        shape_free(&shape);
    }
    end();
}

/* Returns the driver's copies, the test's own among them. */
static long compare_layout(enum verb verb, enum weft_op op, const char *layout, weft_type *basic,
                           int64_t elements)
{
    struct trial trial = {verb, op, NULL, basic, 1, elements, false, {DEVICE, DEVICE, ON_HOST}};
    const long before = gpu_count("standin_copies");

    note("verb %d on %s", verb, layout);
    OK(weft_type_parse(layout, &trial.type));
    compare(&trial);
    weft_type_free(trial.type);
    return gpu_count("standin_copies") - before;
}

static void structs_and_padded_pairs(void)
{
    const char *structs = "16384 * resized(0, 24, struct(double @ 0, int @ 12))";

    gpu_start();
    begin(NULL);
    for (enum verb verb = PUT; verb <= GET_ACCUMULATE; verb++) {
        const long copies = compare_layout(verb, WEFT_OP_REPLACE, structs, WEFT_BYTE, 16384 * 12);

        CHECK(copies < 200, "an array of structs took %ld copies", copies);
        compare_layout(verb, WEFT_OP_MAXLOC, "vector(300, 2, 3, short_int)", WEFT_TYPE(SHORT_INT),
                       600);
        compare_layout(verb, WEFT_OP_MINLOC, "7 * long_int", WEFT_TYPE(LONG_INT), 7);
        compare_layout(verb, WEFT_OP_SUM, "vector(50, 1, -3, int)", WEFT_INT, 50);
    }
    compare_layout(PUT, WEFT_OP_REPLACE, "hvector(40, 3, 4, int)", WEFT_INT, 120); /* overlaps */
    compare_layout(GET, WEFT_OP_REPLACE, "vector(50, 1, 2, int)", WEFT_INT, 20);   /* is longer */
    compare_layout(PUT, WEFT_OP_REPLACE, "vector(20, 1, 2, int)", WEFT_INT, 50);
    compare_layout(ACCUMULATE, WEFT_OP_SUM, "vector(20, 1, 2, int)", WEFT_INT, 50);
    compare_layout(GET_ACCUMULATE, WEFT_OP_NO_OP, "vector(50, 1, 2, int)", WEFT_INT, 20);
    end();
}

/* One type over the host's memory and three allocations, which may be evenly spaced or touch. */
static void gather_and_scatter(int64_t length)
{
    enum { PARTS = 4, SIZE = 512 };
    char host[SIZE], bytes[PARTS * SIZE], got[PARTS * SIZE], *parts[PARTS] = {host};
    int64_t addresses[PARTS];
    const int rank = next_rank();
    const int64_t disp = byte_at(&window, rank, 0), total = PARTS * length;
    weft_type *type;

    fill(bytes, sizeof bytes, 1);
    memcpy(host, bytes, SIZE);
    for (int i = 0; i < PARTS; i++) {
        parts[i] = i ? gpu_new(DEVICE, bytes + i * SIZE, SIZE) : host;
        addresses[i] = (int64_t)(intptr_t)parts[i];
    }
    OK(weft_type_hindexed_block(PARTS, length, addresses, WEFT_BYTE, &type));
    OK(weft_type_commit(type));
    OK(weft_put(window.win, NULL, 1, type, rank, disp, total, WEFT_BYTE));
    OK(weft_win_flush(window.win, rank));
    move_bytes(true, got, total, 0);
    for (int i = 0; i < PARTS; i++)
        SAME(got + i * length, bytes + i * SIZE, length);

    fill(got, total, 2);
    move_bytes(false, got, total, 0);
    OK(weft_get(window.win, NULL, 1, type, rank, disp, total, WEFT_BYTE));
    OK(weft_win_flush(window.win, rank));
    for (int i = 0; i < PARTS; i++) {
        memcpy(bytes + i * SIZE, got + i * length, (size_t)length);
        if (i) {
            gpu_read(DEVICE, parts[i], host, SIZE);
            gpu_free(DEVICE, parts[i]);
        }
        SAME(host, bytes + i * SIZE, SIZE);
    }
    weft_type_free(type);
}

static void absolute_addresses(void)
{
    gpu_start();
    begin(NULL);
    gather_and_scatter(100);
    gather_and_scatter(512);
    end();
}

static void a_fetch_of_more_than_the_origin_has(void)
{
    int64_t cells[] = {10, -1, -1, -1, -1};
    const int rank = next_rank();

    gpu_start();
    begin(NULL);
    int64_t *device = gpu_new(DEVICE, cells, sizeof cells);
    move_bytes(false, (char *)(int64_t[]){1, 2, 3}, 24, 0);
    OK(weft_get_accumulate(window.win, device, 1, WEFT_INT64, device + 1, 4, WEFT_INT64, rank,
                           cell_at(&window, rank, 0), 3, WEFT_INT64, WEFT_OP_SUM));
    OK(weft_win_flush(window.win, rank));
    gpu_read(DEVICE, device, cells, sizeof cells);
    SAME(cells, ((int64_t[]){10, 1, 2, 3, -1}), sizeof cells);
    move_bytes(true, (char *)cells, 24, 0);
    SAME(cells, ((int64_t[]){11, 2, 3}), 24);
    gpu_free(DEVICE, device);
    end();
}

/* Counter number N is for step N. The data is there by the time that its counter moves. */
static void notify_from_a_gpu(int64_t count)
{
#define BUFFER(at) device + (at)*2 * count, 1, alternate
#define CELLS(at) rank, cell_at(&window, rank, (at)*count), count, WEFT_INT64
    enum { STEPS = 5 };
    const int rank = next_rank();
    const size_t size = (size_t)(6 * count) * sizeof(int64_t);
    int64_t *host = allocate((int64_t)size), value;
    weft_type *alternate = alternate_cells(count);
    weft_request *request;

    for (int64_t i = 0; i < count; i++)
        host[2 * i] = i + 1;
    int64_t *device = gpu_new(DEVICE, host, size);
    window = window_open(ROOM, NULL);
    OK(weft_win_set_num_notify(window.win, STEPS));
    OK(weft_win_lock_all(window.win, 0));
    OK(weft_put_notify(window.win, BUFFER(0), CELLS(0), 0));
    OK(weft_raccumulate_notify(window.win, BUFFER(0), CELLS(1), WEFT_OP_SUM, 1, &request));
    OK(weft_request_wait(&request));
    OK(weft_get_notify(window.win, BUFFER(1), CELLS(0), 2));
    /* It adds to the first cell, and fetches them all. */
    OK(weft_get_accumulate_notify(window.win, device, 1, WEFT_INT64, BUFFER(2), CELLS(1),
                                  WEFT_OP_SUM, 3));
    OK(weft_put_notify(window.win, device, 0, WEFT_INT64, rank, 0, 0, WEFT_INT64, 4));
    for (int step = 0; step < STEPS; step++) {
        OK(weft_win_wait_notify_value(window.win, step, 1, NULL));
        if (step < 2)
            EQUAL(window.cells[step * count + count - 1], count);
    }
    OK(weft_win_unlock_all(window.win));
    barrier();
    for (int step = 0; step < STEPS; step++) {
        OK(weft_win_get_notify_value(window.win, step, &value));
        EQUAL(value, 1);
    }
    EQUAL(window.cells[count], 2);
    gpu_read(DEVICE, device, host, size);
    for (int64_t i = 0; i < 6 * count; i++)
        EQUAL(host[i], i % 2 ? 0 : i / 2 % count + 1);
    window_close(&window);
    weft_type_free(alternate);
    gpu_free(DEVICE, device);
    free(host);
}

static void notified_transfers_notify_once(void)
{
    gpu_start();
    notify_from_a_gpu(3);
    notify_from_a_gpu(20000);
}

static void *add_and_fetch(void *cells)
{
    OK(weft_fetch_and_op(window.win, cells, (int64_t *)cells + 1, WEFT_INT64, next_rank(),
                         cell_at(&window, next_rank(), 0), WEFT_OP_SUM));
    OK(weft_win_flush(window.win, next_rank()));
    return NULL;
}

static void a_thread_with_no_context(void)
{
    gpu_start();
    begin(NULL);
    for (enum memory memory = DEVICE; memory < MEMORIES; memory++) {
        int64_t cells[] = {5, -1};
        void *buffer = gpu_new(memory, cells, sizeof cells);
        pthread_t thread;

        EQUAL(pthread_create(&thread, NULL, add_and_fetch, buffer), 0);
        EQUAL(pthread_join(thread, NULL), 0);
        gpu_read(memory, buffer, cells, sizeof cells);
        EQUAL(cells[1], 5 * memory);
        gpu_free(memory, buffer);
    }
    end();
}

static void windows_refuse_gpu_memory(void)
{
    char host[64] = "";
    weft_win *win;

    gpu_start();
    for (enum memory memory = DEVICE; memory < MEMORIES; memory++) {
        void *buffer = gpu_new(memory, host, sizeof host);
        const int want = memory == PINNED ? WEFT_OK : WEFT_ERR_BUFFER;

        EQUAL(weft_on_gpu(buffer), memory != PINNED);
        REFUSED(weft_win_create(world, me == ranks - 1 ? buffer : host, sizeof host, 1, NULL, &win),
                want, want ? "GPU" : NULL);
        OK(want ? WEFT_OK : weft_win_free(win));
        OK(weft_win_create_dynamic(world, NULL, &win));
        REFUSED(weft_win_attach(win, buffer, sizeof host), want ? WEFT_ERR_ATTACH : WEFT_OK,
                want ? "GPU" : NULL);
        OK(weft_win_free(win));
        gpu_free(memory, buffer);
    }
}

static void asserted_kinds_are_honoured(void)
{
    static const char key[] = "mpi_assert_memory_alloc_kinds";

    gpu_start();
    begin(HINTS(key, "system,mpi:alloc_mem"));
    const long questions = gpu_count("standin_questions");
    cell_put(&window, next_rank(), 0, 3);
    EQUAL(cell_get(&window, next_rank(), 0), 3);
    EQUAL(gpu_count("standin_questions"), questions);
    CHECK(!strcmp(hint_of(window.win, key), "system,mpi:alloc_mem"), "it is not reported");
    CHECK(!strcmp(hint_of(window.win, "mpi_memory_alloc_kinds"), "mpi,system"),
          "it does not narrow the kinds");
    OK(weft_win_set_hint(window.win, key, "system,cuda,rocm"));
    compare_layout(PUT, WEFT_OP_REPLACE, "int", WEFT_INT, 1);
    end();

    begin(HINTS(key, "cuda:device,rocm,system"));
    compare_layout(GET_ACCUMULATE, WEFT_OP_SUM, "2 * int", WEFT_INT, 2);
    CHECK(strstr(hint_of(window.win, "mpi_memory_alloc_kinds"), weft_gpu_runtime()),
          "the runtime's kind is not reported");
    end();
    REFUSED(weft_hint_check(key, "system,level_zero"), WEFT_ERR_HINT, "level_zero");
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        ONCE(a_runtime_that_comes_in_mid_epoch),
        EACH_FLAVOR(random_operations),
        ONCE(structs_and_padded_pairs),
        ONCE(absolute_addresses),
        ONCE(a_thread_with_no_context),
        ONCE(windows_refuse_gpu_memory),
        ONCE(asserted_kinds_are_honoured),
        EACH_FLAVOR(notified_transfers_notify_once),
        ONCE(a_fetch_of_more_than_the_origin_has),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
