/*
 * The transport's table, on several endpoints of one process, over whatever provider the
 * environment selects. Arguments: the provider's name that is due, then a filter on test names.
 */
#include "base/error.h"
#include "base/util.h"
#include "mem/region.h"
#include "ofi/handshake.h"

#include <dirent.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { NODES = 3, WINDOW = 1 << 20, LONG = 40000 };

struct node {
    struct wf_receiver receiver;
    struct wf_endpoint *endpoint;
    uint64_t peers[NODES];
    struct wf_region window;
    int heard[NODES], released, mishaps;
};

struct outcome {
    struct wf_completion completion;
    int count, error;
};

static struct node nodes[NODES];
static char names[NODES][WF_ADDRESS_MAX];
static const char *provider;

#define CALL(node, call, ...) nodes[node].endpoint->ops->call(nodes[node].endpoint, __VA_ARGS__)
#define TRAITS (&nodes[0].endpoint->traits)

/* The script that runs this sets the time limit. */
#define UNTIL(condition)                                                                           \
    while (!(condition))                                                                           \
    poll_all()

static void poll_all(void)
{
    for (int i = 0; i < NODES; i++)
        if (nodes[i].endpoint)
            nodes[i].endpoint->ops->poll(nodes[i].endpoint);
    sched_yield(); /* to the threads that stand for NICs */
}

static void receive(struct wf_receiver *receiver, const void *message, size_t length)
{
    const unsigned char *bytes = message;

    assert_in_range(bytes[0], 0, NODES - 1);
    assert_int_equal(bytes[length - 1], bytes[0]);
    WF_CONTAINER(receiver, struct node, receiver)->heard[bytes[0]]++;
}

static void release(struct wf_receiver *receiver, struct wf_buffer *buffer)
{
    (void)buffer;
    WF_CONTAINER(receiver, struct node, receiver)->released++;
}

static void mishap(struct wf_receiver *receiver, bool fatal, const char *cause)
{
    if (fatal)
        fail_msg("%s", cause);
    WF_CONTAINER(receiver, struct node, receiver)->mishaps++;
}

static void run_unlocked(struct wf_receiver *receiver, void (*work)(void *), void *context)
{
    (void)receiver;
    work(context);
}

static void done(struct wf_completion *completion, int error, const char *cause)
{
    struct outcome *outcome = WF_CONTAINER(completion, struct outcome, completion);

    assert_true(!error || *cause);
    outcome->count++;
    outcome->error = error ? error : outcome->error;
}

static char *map(size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    assert_ptr_not_equal(pages, MAP_FAILED);
    return pages;
}

static void ok(int result)
{
    if (result)
        fail_msg("result %d: %s", result, weft_last_error());
}

static int open_nodes(void **state)
{
    const char *peers = getenv("TEST_JOB_SIZE");
    const struct wf_fabric_request request = {.job_size =
                                                  peers ? (int)strtol(peers, NULL, 10) : NODES};

    (void)state;
    for (int i = 0; i < NODES; i++) {
        nodes[i] = (struct node){.receiver = {.receive = receive,
                                              .release = release,
                                              .fail = mishap,
                                              .run_unlocked = run_unlocked},
                                 .window = {.base = map(WINDOW), .size = WINDOW}};
        ok(wf_ofi_open(&request, &nodes[i].receiver, &nodes[i].endpoint));
        assert_string_equal(nodes[i].endpoint->traits.provider, provider);
        ok(CALL(i, name, names[i]));
        ok(wf_region_register(&nodes[i].window, nodes[i].endpoint,
                              WF_ACCESS_REMOTE | WF_ACCESS_SOURCE | WF_ACCESS_RESULT));
    }
    for (int i = 0; i < NODES; i++)
        ok(CALL(i, insert, (const char(*)[WF_ADDRESS_MAX])names, NODES, nodes[i].peers));
    return 0;
}

static void close_node(struct node *node)
{
    if (!node->endpoint)
        return;
    wf_region_deregister(&node->window);
    node->endpoint->ops->close(node->endpoint);
    node->endpoint = NULL;
    munmap(node->window.base, WINDOW);
}

static int close_nodes(void **state)
{
    (void)state;
    for (int i = 0; i < NODES; i++)
        close_node(&nodes[i]);
    return 0;
}

static bool has_connections(void)
{
    return nodes[0].endpoint->ops->has_ended;
}

static int try_hello(int from, int to, struct outcome *on_failure)
{
    const char hello[8] = {[0] = (char)from, [7] = (char)from};

    return CALL(from, send_short, nodes[from].peers[to], hello, sizeof hello,
                &on_failure->completion);
}

static int post(int from, int to, size_t offset, struct wf_transfer transfer,
                struct outcome *outcome)
{
    struct iovec remote = {(void *)(uintptr_t)(nodes[to].window.key.address + offset), 0};
    int result;

    for (size_t i = 0; i < transfer.local_count; i++)
        remote.iov_len += transfer.local[i].iov_len;
    transfer.peer = nodes[from].peers[to];
    transfer.key = nodes[to].window.key.remote;
    transfer.remote = &remote;
    transfer.remote_count = 1;
    transfer.completion = &outcome->completion;
    transfer.last = true;
    UNTIL((result = CALL(from, transfer, &transfer)) != WF_AGAIN);
    return result;
}

/* Returns the error, from the post or from its completion. */
static int move(int from, int to, size_t offset, struct wf_transfer transfer)
{
    struct outcome outcome = {.completion.done = done};
    int error = post(from, to, offset, transfer, &outcome);

    UNTIL(error || outcome.count);
    return error ? error : outcome.error;
}

static void flush(int from, int to)
{
    char byte;

    if (TRAITS->needs_flush_read)
        ok(move(from, to, 0,
                (struct wf_transfer){
                    .local = &(struct iovec){&byte, 1}, .local_count = 1, .read = true}));
}

/* Nobody polls until all have posted, so every pair's calls cross. */
static void all_connect_at_once(void **state)
{
    struct outcome failures = {.completion.done = done};
    int result;

    (void)state;
    for (int round = 1; round <= 40; round++) {
        for (int i = 0; i < NODES * NODES; i++) {
            result = try_hello(i / NODES, i % NODES, &failures);
            if (result == WF_AGAIN && !(round == 1 && has_connections()))
                UNTIL((result = try_hello(i / NODES, i % NODES, &failures)) != WF_AGAIN);
            ok(result);
        }
    }
    for (int i = 0; i < NODES * NODES; i++)
        UNTIL(nodes[i / NODES].heard[i % NODES] == 40 || failures.count);
    for (int i = 0; i < NODES; i++)
        UNTIL(!nodes[i].endpoint->ops->in_flight(nodes[i].endpoint));
    assert_int_equal(failures.count + nodes[0].mishaps + nodes[1].mishaps + nodes[2].mishaps, 0);
}

/* In a large job on verbs, a dial that has no answer is given up and made again. */
static void a_slow_listener_is_reached(void **state)
{
    const struct wf_connection *connection = &wf_remote_at(nodes[0].peers[1])->connection;
    struct outcome failures = {.completion.done = done};

    (void)state;
    if (!has_connections() || !wf_ofi_of(nodes[0].endpoint)->connections->table.redials)
        skip();
    ok(try_hello(0, 1, &failures));
    while (connection->dials < 3 && !failures.count)
        nodes[0].endpoint->ops->poll(nodes[0].endpoint);
    UNTIL(nodes[1].heard[0] || failures.count);
    ok(try_hello(1, 0, &failures));
    UNTIL(nodes[0].heard[1] || failures.count);
    assert_int_equal(failures.count, 0);
}

/* Node 0 does not poll until more messages have come than it has receives for. */
static void receives_double_after_running_out(void **state)
{
    enum { MESSAGES = 100 };
    const struct wf_receive_demand *demand = &wf_ofi_of(nodes[0].endpoint)->receives.demand;
    const size_t at_first = demand->count;
    struct outcome failures = {.completion.done = done};

    (void)state;
    if (!has_connections() || !getenv("TEST_JOB_SIZE"))
        skip();
    ok(try_hello(1, 0, &failures));
    UNTIL(nodes[0].heard[1]);
    assert_int_equal(demand->count, at_first);
    for (int round = 1; round <= 3; round++) {
        for (int i = 0; i < MESSAGES; i++)
            while (try_hello(1, 0, &failures) == WF_AGAIN)
                nodes[1].endpoint->ops->poll(nodes[1].endpoint);
        poll(NULL, 0, 100);
        UNTIL(nodes[0].heard[1] == 1 + round * MESSAGES || failures.count);
    }
    assert_int_equal(failures.count, 0);
    assert_in_range(demand->count, 2 * at_first, demand->most);
}

static void a_long_message_returns_its_buffer(void **state)
{
    struct outcome failures = {.completion.done = done};
    struct wf_buffer *buffer;
    int result;

    (void)state;
    ok(CALL(1, new_buffer, &buffer));
    memset(buffer->data, 1, LONG);
    UNTIL((result = CALL(1, send, nodes[1].peers[2], buffer, LONG, &failures.completion)) !=
          WF_AGAIN);
    ok(result);
    UNTIL((nodes[2].heard[1] && nodes[1].released) || failures.count);
    assert_int_equal(failures.count, 0);
}

static void short_lists_need_no_registration(void **state)
{
    char out[] = "ab-cd-ef", in[] = "........";
    const size_t count = TRAITS->local_entries < 3 ? 1 : 3;
    const struct iovec from[] = {{out, 2}, {out + 3, 2}, {out + 6, 2}};
    const struct iovec to[] = {{in + 6, 2}, {in + 3, 2}, {in, 2}};

    (void)state;
    ok(move(0, 1, 5, (struct wf_transfer){.local = from, .local_count = count}));
    flush(0, 1);
    assert_string_equal(nodes[1].window.base + 5, count == 1 ? "ab" : "abcdef");
    ok(move(2, 1, 5, (struct wf_transfer){.local = to, .local_count = count, .read = true}));
    assert_string_equal(in, count == 1 ? "......ab" : "ef.cd.ab");
}

/* The last post promises more too, so only the poll can end the batch. */
static void a_batch_ends_at_the_next_poll(void **state)
{
    enum { POSTS = 50, BYTES = 5000 };
    const size_t count = TRAITS->local_entries < 2 ? 1 : 2;
    void *const descriptors[] = {nodes[0].window.key.descriptor, nodes[0].window.key.descriptor};
    struct outcome outcome = {.completion.done = done};
    char *source = nodes[0].window.base;

    (void)state;
    for (size_t i = 0; i < WINDOW; i++)
        source[i] = (char)(i % 251);
    for (size_t at = 0; at < count * POSTS * BYTES; at += count * BYTES) {
        const struct iovec local[] = {{source + at, BYTES}, {source + at + BYTES, BYTES}};

        ok(post(0, 1, at,
                (struct wf_transfer){
                    .local = local, .local_count = count, .descriptors = descriptors, .more = true},
                &outcome));
    }
    UNTIL(outcome.count == POSTS);
    ok(outcome.error);
    flush(0, 1);
    assert_memory_equal(nodes[1].window.base, source, count * POSTS * BYTES);
}

static void an_unmapped_buffer_is_to_blame(void **state)
{
    struct wf_region hole = {.base = map(WINDOW), .size = WINDOW};
    struct wf_transfer write = {.local = &(struct iovec){hole.base, WINDOW}, .local_count = 1};
    char byte;

    (void)state;
    if (strncmp(provider, "psm", 3) == 0 || strcmp(provider, "opx") == 0)
        skip(); /* these copy with the CPU, which faults */
    /* Connecting maps memory, which could fill the hole. */
    ok(move(
        0, 1, 0,
        (struct wf_transfer){.local = &(struct iovec){&byte, 1}, .local_count = 1, .read = true}));
    munmap(hole.base, WINDOW);
    if (TRAITS->registers_local) {
        assert_int_equal(move(0, 1, 0, write), WF_UNREGISTERED);
        assert_int_equal(wf_region_register(&hole, nodes[0].endpoint, WF_ACCESS_SOURCE),
                         WEFT_ERR_BUFFER);
    } else {
        assert_int_equal(move(0, 1, 0, write), WEFT_ERR_BUFFER);
    }
}

static void a_peer_that_has_gone_is_to_blame(void **state)
{
    char byte;
    const struct wf_transfer read = {
        .local = &(struct iovec){&byte, 1}, .local_count = 1, .read = true};
    struct outcome failure = {.completion.done = done};

    (void)state;
    if (!has_connections())
        skip();
    ok(move(0, 1, 0, read));
    close_node(&nodes[1]);
    UNTIL(CALL(0, has_ended, nodes[0].peers[1]));
    assert_int_equal(try_hello(0, 1, &failure), WEFT_ERR_PEER);
    ok(try_hello(2, 1, &failure));
    UNTIL(failure.count);
    assert_int_equal(failure.error, WEFT_ERR_PEER);
    ok(move(0, 2, 0, read));
}

/* Whoever finds the listener's address, but lacks its id, never reaches the provider's parser. */
static void a_request_without_the_listeners_id_is_rejected(void **state)
{
    struct outcome failure = {.completion.done = done};

    (void)state;
    if (!has_connections())
        skip();
    names[1][offsetof(struct wf_listener_name, id)] ^= 1;
    ok(CALL(0, insert, (const char(*)[WF_ADDRESS_MAX]) & names[1], 1, &nodes[0].peers[1]));
    ok(try_hello(0, 1, &failure));
    UNTIL(failure.count || nodes[1].heard[0]);
    assert_int_equal(failure.error, WEFT_ERR_PEER);
}

static void pinning_has_a_cost_wherever_it_happens(void **state)
{
    (void)state;
    assert_int_equal(TRAITS->costs.registration > 0, TRAITS->backs_regions);
}

static struct fi_ops_eq real_events, failover_events;
static struct fid *failed_over;

static ssize_t read_event(struct fid_eq *queue, uint32_t *kind, void *event, size_t size,
                          uint64_t flags)
{
    return failed_over ? -FI_EAVAIL : real_events.read(queue, kind, event, size, flags);
}

static ssize_t read_failover(struct fid_eq *queue, struct fi_eq_err_entry *entry, uint64_t flags)
{
    if (!failed_over)
        return real_events.readerr(queue, entry, flags);
    entry->fid = failed_over;
    entry->err = EADDRNOTAVAIL;
    failed_over = NULL;
    return sizeof *entry;
}

/* The event is made up here, in the form that verbs gives RDMA_CM_EVENT_ADDR_CHANGE. */
static void a_connection_outlives_a_failover(void **state)
{
    char byte;
    const struct wf_transfer read = {
        .local = &(struct iovec){&byte, 1}, .local_count = 1, .read = true};
    struct fid_eq *events = wf_ofi_of(nodes[0].endpoint)->queue.events;

    (void)state;
    if (!has_connections())
        skip();
    ok(move(0, 1, 0, read));
    failover_events = real_events = *events->ops;
    failover_events.read = read_event;
    failover_events.readerr = read_failover;
    events->ops = &failover_events;
    failed_over = &wf_remote_at(nodes[0].peers[1])->fid->fid;
    UNTIL(!failed_over);
    ok(move(0, 1, 0, read));
    ok(move(1, 0, 0, read));
}

static void apply(int from, struct wf_atomic atomic)
{
    struct outcome outcome = {.completion.done = done};
    int result;

    atomic.peer = nodes[from].peers[0];
    atomic.key = nodes[0].window.key.remote;
    atomic.address += nodes[0].window.key.address;
    atomic.count = 1;
    atomic.completion = &outcome.completion;
    UNTIL((result = CALL(from, atomic, &atomic)) != WF_AGAIN);
    ok(result);
    UNTIL(outcome.count);
    ok(outcome.error);
}

/* A word takes 5 from its owner and 5 from a peer, and is then read. Its neighbour stays. */
#define CHECK_SUM(type, name, at)                                                                  \
    if (CALL(0, atomic_count, name, WEFT_OP_SUM, false)) {                                         \
        type five = 5, seen, *word = (void *)(nodes[0].window.base + (at));                        \
        struct wf_atomic sum = {.address = (at),                                                   \
                                .basic = (name),                                                   \
                                .op = WEFT_OP_SUM,                                                 \
                                .bytes = sizeof five,                                              \
                                .operand = &five,                                                  \
                                .result = &seen};                                                  \
                                                                                                   \
        word[0] = word[1] = -7;                                                                    \
        apply(0, sum);                                                                             \
        assert_true(seen == -7);                                                                   \
        apply(1, sum);                                                                             \
        sum.op = WEFT_OP_NO_OP, sum.operand = NULL;                                                \
        apply(2, sum);                                                                             \
        assert_true(seen == 3 && word[0] == 3 && word[1] == -7);                                   \
    }

static void what_atomics_it_claims_are_right(void **state)
{
    int64_t expected = 4, value = INT64_MIN + 1, old;
    const struct wf_atomic swap = {.basic = WEFT_BASIC_INT64,
                                   .bytes = 8,
                                   .operand = &value,
                                   .compare = &expected,
                                   .result = &old};

    (void)state;
    if (strcmp(provider, "verbs") == 0)
        assert_true(TRAITS->nic_atomics);
    if (!TRAITS->has_atomics)
        skip();
    assert_true(CALL(0, atomic_count, WEFT_BASIC_INT64, WEFT_OP_SUM, false));
    CHECK_SUM(int64_t, WEFT_BASIC_INT64, 0)
    CHECK_SUM(int32_t, WEFT_BASIC_INT32, 64)
    CHECK_SUM(double, WEFT_BASIC_DOUBLE, 128)
    CHECK_SUM(float, WEFT_BASIC_FLOAT, 192)
    apply(1, swap);
    expected = old;
    apply(2, swap);
    assert_int_equal(old, 3);
    assert_memory_equal(nodes[0].window.base, &value, sizeof value);
}

static atomic_int pinning;

static void *pin_many(void *unused)
{
    enum { MANY = 1100 };
    static struct wf_region regions[MANY];
    char *pages = map(MANY);
    int error = WEFT_OK;

    for (int i = 0; i < MANY && !error; i++) {
        regions[i] = (struct wf_region){.base = pages + i, .size = 1};
        error = wf_region_register(&regions[i], nodes[0].endpoint, WF_ACCESS_REMOTE);
    }
    for (int i = 0; i < MANY; i++)
        wf_region_deregister(&regions[i]);
    munmap(pages, MANY);
    pinning = error;
    return unused;
}

static void many_windows_are_pinned_beside_traffic(void **state)
{
    char byte;
    const struct wf_transfer read = {
        .local = &(struct iovec){&byte, 1}, .local_count = 1, .read = true};
    pthread_t thread;

    (void)state;
    ok(move(1, 0, 0, read));
    pinning = WF_AGAIN;
    assert_int_equal(pthread_create(&thread, NULL, pin_many, NULL), 0);
    while (pinning == WF_AGAIN)
        ok(move(1, 0, 0, read));
    pthread_join(thread, NULL);
    assert_int_equal(pinning, WEFT_OK);
}

/* Whatever it is told to sleep on, an idle thread does sleep, and a message reaches it. */
static void a_sleeper_rests_and_wakes(void **state)
{
    struct outcome failures = {.completion.done = done};
    struct wf_sleep sleep;
    int tries = 0, result = WF_AGAIN;

    (void)state;
    UNTIL(!CALL(1, prepare_sleep, &sleep) &&
          (!poll(sleep.descriptors, sleep.count, 0) || ++tries == 100));
    assert_true(tries < 100);
    assert_true(sleep.count || sleep.longest > 0);
    while (!nodes[1].heard[0]) {
        if (result == WF_AGAIN)
            result = try_hello(0, 1, &failures);
        nodes[0].endpoint->ops->poll(nodes[0].endpoint);
        if (sleep.longest >= 0 || poll(sleep.descriptors, sleep.count, 1) > 0)
            do
                nodes[1].endpoint->ops->poll(nodes[1].endpoint);
            while (CALL(1, prepare_sleep, &sleep));
    }
    UNTIL(!nodes[0].endpoint->ops->in_flight(nodes[0].endpoint));
}

/* On psm2 and psm3 each step of a peer's get waits for a nap's end, and completes nothing here. */
static void served_rma_shortens_naps(void **state)
{
    char byte;
    struct wf_sleep sleep;

    (void)state;
    if (strncmp(provider, "psm", 3) != 0)
        skip();
    ok(CALL(1, prepare_sleep, &sleep));
    poll(NULL, 0, 500);
    ok(CALL(1, prepare_sleep, &sleep));
    assert_true(sleep.longest > 100000);
    ok(move(
        0, 1, 0,
        (struct wf_transfer){.local = &(struct iovec){&byte, 1}, .local_count = 1, .read = true}));
    ok(CALL(1, prepare_sleep, &sleep));
    assert_in_range(sleep.longest, 1, 100000);
}

static void many_addresses_are_inserted(void **state)
{
    enum { MANY = 40 };
    char many[MANY][WF_ADDRESS_MAX];
    uint64_t peers[MANY];
    struct outcome failures = {.completion.done = done};

    (void)state;
    for (int i = 0; i < MANY; i++)
        memcpy(many[i], names[i == MANY - 1 ? 2 : 1], WF_ADDRESS_MAX);
    ok(CALL(0, insert, (const char(*)[WF_ADDRESS_MAX])many, MANY, peers));
    nodes[0].peers[2] = peers[MANY - 1];
    UNTIL(try_hello(0, 2, &failures) != WF_AGAIN);
    UNTIL(nodes[2].heard[0] && !nodes[0].endpoint->ops->in_flight(nodes[0].endpoint));
}

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    assert_non_null(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void reopening_leaks_nothing(void **state)
{
    int first = 0;

    for (int round = 0; round < 3; round++) {
        short_lists_need_no_registration(state);
        close_nodes(state);
        first = round ? first : count_descriptors();
        assert_in_range(count_descriptors(), 0, first);
        open_nodes(state);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_nodes, close_nodes)

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        TEST(all_connect_at_once),
        TEST(a_slow_listener_is_reached),
        TEST(receives_double_after_running_out),
        TEST(a_long_message_returns_its_buffer),
        TEST(short_lists_need_no_registration),
        TEST(a_batch_ends_at_the_next_poll),
        TEST(an_unmapped_buffer_is_to_blame),
        TEST(a_peer_that_has_gone_is_to_blame),
        TEST(a_request_without_the_listeners_id_is_rejected),
        TEST(pinning_has_a_cost_wherever_it_happens),
        TEST(a_connection_outlives_a_failover),
        TEST(what_atomics_it_claims_are_right),
        TEST(many_windows_are_pinned_beside_traffic),
        TEST(a_sleeper_rests_and_wakes),
        TEST(served_rma_shortens_naps),
        TEST(many_addresses_are_inserted),
        TEST(reopening_leaks_nothing),
    };

    if (count < 2)
        return 2;
    provider = arguments[1];
    if (count > 2)
        cmocka_set_test_filter(arguments[2]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
