/*
 * model [SEED [OPERATIONS [THREADS]]]: a random program, checked against a sequential model.
 *
 * Every rank draws the same program and applies all of it to its own copy of every window, but
 * issues only its share. Within an epoch a byte belongs to one transfer, or to one run of atomics
 * whose outcome is certain; other transfers may well use the holes in between. A rank deals
 * its share of an epoch out to its threads, which then issue at once.
 */
#include "element.h"
#include "shape.h"

#include <inttypes.h>
#include <pthread.h>

enum { WINDOW = 512 * KIB, MOST_OPERATIONS = 160, LONGEST_RUN = 4, GUARD = 16, MOST_THREADS = 8 };
enum verb { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP, VERBS };
enum sync { FENCE, POST_START, LOCK_ALL, LOCK_EACH, SYNCS };

/* Memory at the origin, and what it must hold once its operation is complete. */
struct buffer {
    char *data, *want;
    int64_t bytes;
    struct shape shape;
};

struct operation {
    enum verb verb;
    enum weft_op op;
    int origin, target;
    weft_type *basic; /* null for put and get */
    int64_t size, offset;
    struct shape shape;
    char *operand, *before; /* packed */
    uint64_t compare;
};

/* One of this rank's operations. It has a reference to the target's type, but no map or data. */
struct pending {
    struct operation operation;
    struct buffer source, result;
    weft_request *request;
    int64_t number, ending;
    bool with_request, checked;
    int thread;
};

static struct {
    uint64_t seed, random;
    int64_t done;
    struct window window;
    enum sync sync;
    char *memory; /* every rank's window */
    bool *taken;  /* in this epoch */
    int64_t last_offset;
    struct pending pending[MOST_OPERATIONS * LONGEST_RUN];
    int pending_count;
    int threads, run_thread;
} model;

static int64_t below(int64_t bound)
{
    return random_below(&model.random, bound);
}

static void note_step(const char *step, int64_t number)
{
    note("%s %" PRId64 " (flavour %d, sync %d); replay with %d ranks of: model %" PRIu64, step,
         number, flavor, model.sync, ranks, model.seed);
}

static struct buffer buffer_new(const struct operation *operation, uint64_t *random,
                                const char *holds, const char *will_hold)
{
    struct buffer buffer = {.shape =
                                operation->verb >= FETCH_AND_OP
                                    ? shape_basic(operation->basic)
                                    : shape_random(random, operation->shape.bytes / operation->size,
                                                   operation->basic,
                                                   random_below(random, 4) ? operation->size : 1)};

    buffer.bytes = shape_span(&buffer.shape) + 2 * GUARD;
    buffer.data = allocate(2 * buffer.bytes);
    buffer.want = buffer.data + buffer.bytes;
    fill(buffer.data, buffer.bytes, *random);
    memcpy(buffer.want, buffer.data, (size_t)buffer.bytes);
    if (holds)
        shape_scatter(&buffer.shape, buffer.data + GUARD, holds);
    shape_scatter(&buffer.shape, buffer.want + GUARD, will_hold);
    return buffer;
}

/* Spoils the buffer too, in case Weft is not done with it after all. */
static void buffer_check(struct buffer *buffer)
{
    SAME(buffer->data, buffer->want, buffer->bytes);
    explicit_bzero(buffer->data, (size_t)buffer->bytes);
    free(buffer->data);
}

static void check(struct pending *pending)
{
    if (pending->checked)
        return;
    pending->checked = true;
    note_step("operation", pending->number);
    OK(weft_request_wait(&pending->request));
    if (pending->source.data)
        buffer_check(&pending->source);
    if (pending->result.data)
        buffer_check(&pending->result);
}

static int call(struct pending *pending)
{
#define SIDE(buffer)                                                                               \
    shape_buffer(&(buffer).shape, (buffer).data + GUARD), (buffer).shape.count, (buffer).shape.type
#define TARGET o->target, disp, o->shape.count, o->shape.type
    const struct operation *o = &pending->operation;
    const bool request = pending->with_request;
    weft_win *win = model.window.win;
    const int64_t disp = byte_at(&model.window, o->target, o->offset - o->shape.low);
    const struct buffer source = pending->source, result = pending->result;
    weft_request **out = &pending->request;

    switch (o->verb) {
    case PUT:
        return request ? weft_rput(win, SIDE(source), TARGET, out)
                       : weft_put(win, SIDE(source), TARGET);
    case GET:
        return request ? weft_rget(win, SIDE(result), TARGET, out)
                       : weft_get(win, SIDE(result), TARGET);
    case ACCUMULATE:
        return request ? weft_raccumulate(win, SIDE(source), TARGET, o->op, out)
                       : weft_accumulate(win, SIDE(source), TARGET, o->op);
    case GET_ACCUMULATE:
        return request ? weft_rget_accumulate(win, SIDE(source), SIDE(result), TARGET, o->op, out)
                       : weft_get_accumulate(win, SIDE(source), SIDE(result), TARGET, o->op);
    case FETCH_AND_OP:
        return weft_fetch_and_op(win, source.data + GUARD, result.data + GUARD, o->basic, o->target,
                                 disp, o->op);
    default: /* the value to compare lives in the source's guard, as it must outlast the call */
        memcpy(source.data, &o->compare, sizeof o->compare);
        memcpy(source.want, &o->compare, sizeof o->compare);
        return weft_compare_and_swap(win, source.data + GUARD, source.data, result.data + GUARD,
                                     o->basic, o->target, disp);
    }
}

/* Choices that only the origin makes come from `random`, so that all ranks' programs stay alike. */
static void prepare(const struct operation *operation, uint64_t random)
{
    struct pending *pending = &model.pending[model.pending_count++];

    *pending = (struct pending){.operation = *operation, .number = model.done};
    pending->with_request = operation->verb < FETCH_AND_OP && random_below(&random, 4) == 0;
    pending->ending = random_below(&random, 24);
    /* A run keeps its order, and two threads of a rank may not lock one target. */
    pending->thread =
        (model.sync == LOCK_EACH ? operation->target : model.run_thread) % model.threads;
    weft_type_retain(operation->shape.type);
    if (operation->verb != GET)
        pending->source = buffer_new(operation, &random, operation->operand, operation->operand);
    if (operation->verb != PUT && operation->verb != ACCUMULATE)
        pending->result = buffer_new(operation, &random, NULL, operation->before);
}

static void issue(struct pending *pending)
{
    weft_win *win = model.window.win;
    const int target = pending->operation.target;
    const int64_t ending = pending->ending;

    note_step("operation", pending->number);
    if (model.sync == LOCK_EACH)
        OK(weft_win_lock(win, ending % 2 ? WEFT_LOCK_SHARED : WEFT_LOCK_EXCLUSIVE, target, 0));
    OK(call(pending));
    weft_type_free(pending->operation.shape.type);
    shape_free(&pending->source.shape);
    shape_free(&pending->result.shape);

    if (model.sync == LOCK_EACH)
        OK(weft_win_unlock(win, target));
    else if (model.sync == LOCK_ALL && ending < 2)
        OK(ending ? weft_win_flush(win, target) : weft_win_flush_local(win, target));
    else if (model.sync == LOCK_ALL && ending == 2)
        OK(pending->number % 2 ? weft_win_flush_all(win) : weft_win_flush_local_all(win));
    else if (!pending->with_request || ending % 4)
        return;
    check(pending);
}

static void *issue_share(void *thread)
{
    for (int i = 0; i < model.pending_count; i++)
        if (model.pending[i].thread == (intptr_t)thread)
            issue(&model.pending[i]);
    return NULL;
}

static void issue_all(void)
{
    pthread_t threads[MOST_THREADS];
    const int count = model.threads;

    for (intptr_t i = 1; i < count; i++)
        EQUAL(pthread_create(&threads[i], NULL, issue_share, (void *)i), 0);
    issue_share(NULL);
    for (int i = 1; i < count; i++)
        EQUAL(pthread_join(threads[i], NULL), 0);
}

static void reduce(const struct operation *operation, char *after)
{
    const size_t size = (size_t)operation->size;
    const size_t skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 16 - size : 0;

    for (int64_t at = 0; at < operation->shape.bytes; at += operation->size) {
        struct value old = {0}, operand = {0};

        memcpy((char *)&old.first + skipped, operation->before + at, size);
        memcpy((char *)&operand.first + skipped, operation->operand + at, size);
        old = element_reduce(INTEGER, operation->op, old, operand);
        memcpy(after + at, (char *)&old.first + skipped, size);
    }
}

static void perform(struct operation *operation)
{
    const int64_t bytes = operation->shape.bytes;
    char *span = model.memory + (int64_t)operation->target * WINDOW + operation->offset;
    char *after = allocate(3 * bytes);

    operation->before = after + bytes;
    operation->operand = after + 2 * bytes;
    shape_gather(&operation->shape, span, operation->before);
    fill(operation->operand, bytes, random_next(&model.random));
    if (operation->verb == COMPARE_AND_SWAP) {
        operation->op = below(2) ? WEFT_OP_REPLACE : WEFT_OP_NO_OP;
        memcpy(&operation->compare, operation->before, (size_t)bytes);
        if (operation->op == WEFT_OP_NO_OP)
            ((char *)&operation->compare)[below(bytes)] ^= 0x10;
    }
    if (operation->basic)
        reduce(operation, after);
    if (operation->verb != GET)
        shape_scatter(&operation->shape, span, operation->basic ? after : operation->operand);
    const uint64_t random = random_next(&model.random);
    if (operation->origin == me)
        prepare(operation, random);
    model.done++;
    free(after);
}

/* Finds a place whose bytes nobody has used in this epoch, often amid the last operation's. */
static bool claim(struct operation *operation, int64_t alignment)
{
    const struct shape *shape = &operation->shape;
    const int64_t room = WINDOW - shape_span(shape);

    for (int attempt = 0; attempt < 8 && room >= 0; attempt++) {
        const int64_t wish = below(16) == 0 ? below(2) * room
                             : attempt < 4  ? model.last_offset + below(64)
                                            : below(room + 1);
        const int64_t offset = (wish < room ? wish : room) / alignment * alignment;
        bool *taken = model.taken + (int64_t)operation->target * WINDOW + offset;
        int64_t free_bytes = 0;

        while (free_bytes < shape->bytes && !taken[shape->map[free_bytes] - shape->low])
            free_bytes++;
        if (free_bytes < shape->bytes)
            continue;
        for (int64_t i = 0; i < shape->bytes; i++)
            taken[shape->map[i] - shape->low] = true;
        operation->offset = model.last_offset = offset;
        return true;
    }
    return false;
}

/* A run is one origin's atomics, which keep their order, or several origins' that commute. */
static void draw_run(void)
{
    static const enum weft_op commuting[] = {WEFT_OP_SUM, WEFT_OP_PROD, WEFT_OP_MAX, WEFT_OP_BXOR};
    struct operation operation = {.verb = (enum verb)below(below(2) ? VERBS : GET + 1), .size = 1};
    const bool atomic = operation.verb >= ACCUMULATE;
    const bool contended = operation.verb == ACCUMULATE && below(2);
    const int64_t power = atomic ? below(4) : 0;
    const int64_t bytes = 1 + below(INT64_C(8) << below(below(100) ? 8 : 15));

    model.run_thread = (model.run_thread + 1) % model.threads;
    operation.origin = (int)below(ranks);
    operation.target = (int)below(ranks);
    operation.size = INT64_C(1) << power;
    operation.basic = atomic ? weft_basic_types[WEFT_BASIC_UINT8 + power] : NULL;
    operation.op = commuting[below(COUNT(commuting))];
    const int64_t alignment = below(4) ? operation.size : 1, items = 1 + (bytes >> power);
    operation.shape = operation.verb >= FETCH_AND_OP
                          ? shape_basic(operation.basic)
                          : shape_random(&model.random, items > 64 ? items & ~7 : items,
                                         operation.basic, alignment);
    for (int64_t left = !claim(&operation, alignment) ? 0
                        : atomic                      ? 1 + below(LONGEST_RUN)
                                                      : 1;
         left > 0; left--) {
        if (contended) {
            operation.origin = (int)below(ranks);
        } else if (atomic) {
            const bool single = operation.verb >= FETCH_AND_OP;

            operation.verb = (enum verb)((single ? FETCH_AND_OP : ACCUMULATE) + below(2));
            operation.op = (enum weft_op)below(WEFT_OP_MINLOC);
            if (operation.verb == ACCUMULATE && operation.op == WEFT_OP_NO_OP)
                operation.op = WEFT_OP_REPLACE;
        }
        perform(&operation);
    }
    shape_free(&operation.shape);
}

static void run_epoch(const int *everyone)
{
    weft_win *win = model.window.win;

    model.sync = (enum sync)below(SYNCS);
    note_step("the epoch that starts at operation", model.done);
    memset(model.taken, 0, (size_t)ranks * WINDOW);
    if (model.sync == FENCE)
        OK(weft_win_fence(win, below(2) ? WEFT_MODE_NOPRECEDE : 0));
    if (model.sync == POST_START) {
        OK(weft_win_post(win, everyone, ranks, 0));
        OK(weft_win_start(win, everyone, ranks, 0));
    }
    if (model.sync >= LOCK_ALL)
        barrier();
    if (model.sync == LOCK_ALL)
        OK(weft_win_lock_all(win, below(2) ? WEFT_MODE_NOCHECK : 0));

    for (int64_t runs = 1 + below(MOST_OPERATIONS); runs > 0; runs--)
        draw_run();
    issue_all();

    if (model.sync == FENCE)
        OK(weft_win_fence(win, WEFT_MODE_NOSUCCEED));
    if (model.sync == POST_START)
        OK(weft_win_complete(win));
    if (model.sync == LOCK_ALL)
        OK(weft_win_unlock_all(win));
    while (model.pending_count)
        check(&model.pending[--model.pending_count]);
    if (model.sync == POST_START)
        OK(weft_win_wait(win));
    if (model.sync >= LOCK_ALL)
        barrier();
    note_step("the epoch that ends at operation", model.done);
    SAME(model.window.base, model.memory + (int64_t)me * WINDOW, WINDOW);
}

int main(int argc, char **argv)
{
    start();
    const int flavors = on_one_host() ? FLAVORS : SHARED;
    const int64_t operations = argc > 2 ? number(argv[2]) : scaled(6000);
    int *everyone = allocate(ranks * (int64_t)sizeof *everyone);

    model.random = model.seed = argc > 1 ? (uint64_t)number(argv[1]) : 1;
    model.threads = argc > 3 ? (int)number(argv[3]) : 1;
    CHECK(model.threads >= 1 && model.threads <= MOST_THREADS, "1 to %d threads", MOST_THREADS);
    model.memory = allocate((int64_t)ranks * WINDOW);
    model.taken = allocate((int64_t)ranks * WINDOW);
    for (int rank = 0; rank < ranks; rank++)
        everyone[rank] = rank;
    if (me == 0)
        printf("seed %" PRIu64 ", %d ranks of %d threads, %" PRId64 " operations\n", model.seed,
               ranks, model.threads, operations);
    for (int64_t turn = below(flavors); model.done < operations; turn++) {
        flavor = (enum flavor)(turn % flavors);
        model.window = window_open(WINDOW, NULL);
        fill(model.memory, (int64_t)ranks * WINDOW, random_next(&model.random));
        memcpy(model.window.base, model.memory + (int64_t)me * WINDOW, WINDOW);
        for (int64_t epochs = 1 + below(12); epochs > 0 && model.done < operations; epochs--)
            run_epoch(everyone);
        window_close(&model.window);
    }
    free(everyone);
    free(model.memory);
    free(model.taken);
    return finish();
}
