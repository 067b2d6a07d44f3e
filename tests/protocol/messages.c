/*
 * messages [FOLDER]: a target applies right messages, refuses wrong ones and drops a stranger's.
 * With a folder, it leaves each conversation there as a seed for fuzz.c.
 */
#include "target.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { INT = WEFT_BASIC_INT32, NONE = WF_SLOT_NONE, SUM = WEFT_OP_SUM };

static const int64_t parts[] = {WINDOW, REGION, SECOND_REGION, RESULT_END - PART};
static struct target *target;
static const char *seed_folder;
static FILE *seed;

static struct {
    struct wf_header header;
    char records[4096];
    size_t length;
} message;

static void end(void)
{
    if (target)
        target_close();
    if (seed)
        fclose(seed);
}

static void begin(void)
{
    static int count;
    char path[4096];

    end();
    target = target_open();
    for (size_t i = 0; i < WF_COUNT(parts); i++)
        memset(wf_at(NULL, parts[i]), 0, PART);
    message.header = target->header;
    if (seed_folder) {
        snprintf(path, sizeof path, "%s/%d", seed_folder, count++);
        assert_non_null(seed = fopen(path, "w"));
    }
}

static int64_t bytes_changed(void)
{
    int64_t count = 0;

    for (size_t i = 0; i < WF_COUNT(parts); i++)
        for (int64_t address = parts[i]; address < parts[i] + PART; address++)
            count += *wf_at(NULL, address) != 0;
    return count;
}

/* Appends a record with a payload of ones, and returns where the payload is. */
static void *add(const void *head, size_t size)
{
    char *record = message.records + message.length;
    const size_t payload = ((const struct wf_record *)head)->length;

    memcpy(record, head, size);
    memset(record + size, 1, wf_padded(payload));
    message.length += size + wf_padded(payload);
    return record + size;
}

#define RECORD(name, ...) ((struct wf_record){.kind = WF_RECORD_##name, __VA_ARGS__})
#define ON_CREATED(name, ...) RECORD(name, .id = CREATED_ID, __VA_ARGS__)
#define ON_DYNAMIC(name, ...) RECORD(name, .id = DYNAMIC_ID, __VA_ARGS__)

static void *add_short(struct wf_record record, int64_t value)
{
    return add(&(struct wf_short){record, value}, sizeof(struct wf_short));
}

static void add_long(struct wf_record record, int64_t offset, int64_t count, int64_t position,
                     int64_t bytes)
{
    add(&(struct wf_long){record, offset, count, position, bytes, 7}, sizeof(struct wf_long));
}

static void add_region(struct wf_record record, int64_t base, int64_t size, int32_t rank)
{
    add(&(struct wf_region_record){record, base, size, .rank = rank},
        sizeof(struct wf_region_record));
}

/* Two ints, `stride` bytes apart. */
/* Frees `type`. */
static void add_type(uint8_t slot, weft_type *type)
{
    const struct wf_wire *wire;

    assert_int_equal(weft_type_commit(type), WEFT_OK);
    assert_int_equal(wf_type_wire(type, &wire), WEFT_OK);
    memcpy(add_short(RECORD(LAYOUT, .slot = slot, .length = wire->length, .id = wire->length), 0),
           wire->bytes, wire->length);
    weft_type_free(type);
}

static void add_layout(uint8_t slot, int64_t stride)
{
    weft_type *type;

    assert_int_equal(weft_type_hvector(2, 1, stride, WEFT_INT, &type), WEFT_OK);
    add_type(slot, type);
}

static void send_message(void)
{
    const uint16_t length = (uint16_t)(sizeof message.header + message.length);

    if (seed) {
        fwrite(&length, sizeof length, 1, seed);
        fwrite(&message, length, 1, seed);
    }
    target_receive(&message, length);
    message.header.sequence++;
    message.length = 0;
}

/* These two send the message, check its effect, and begin a new conversation. */
static void is_applied(int64_t changes)
{
    send_message();
    if (target->peer->error)
        fail_msg("refused: %s", target->peer->cause);
    assert_int_equal(target->answer.applied, message.header.sequence - 1);
    assert_int_equal(bytes_changed(), changes);
    begin();
}

static void is_refused(const char *cause)
{
    send_message();
    if (!target->peer->error || !strstr(target->peer->cause, cause))
        fail_msg("wanted \"%s\", got \"%s\"", cause,
                 target->peer->error ? target->peer->cause : "no refusal");
    assert_int_equal(target->answer.error, target->peer->error);

    /* From then on, even a right message changes nothing. */
    message.header.sequence = (uint32_t)target->peer->in.received + 1;
    add_short(ON_CREATED(SHORT_STORE, .length = 8), 0);
    send_message();
    assert_int_equal(bytes_changed(), 0);
    begin();
}

/* A sender cannot know of every detach, so it is told and not refused. */
static void finds_nothing_attached(void)
{
    send_message();
    assert_int_equal(target->detached, 1);
    add_short(ON_CREATED(SHORT_STORE, .length = 3), 0);
    is_applied(3);
}

#define INTS(name, bytes) ON_CREATED(name, .op = SUM, .basic = INT, .slot = NONE, .length = (bytes))

static void right_messages(void **state)
{
    (void)state;
    add_short(ON_CREATED(SHORT_STORE, .length = 5), PART - 5);
    is_applied(5);
    add_short(INTS(SHORT_UPDATE, 8), PART - 8);
    is_applied(8);
    add_long(INTS(UPDATE, 4), PART - 8, 2, 4, 4);
    add_long(INTS(FETCH, 4), 0, 1, 0, 4);
    add_long(INTS(SWAP, 8), 0, 1, 0, 4);
    add_long(INTS(LOAD, 0), 0, PART / 4, 0, PART);
    is_applied(8);
    add_layout(3, SECOND_REGION - REGION);
    add_long(ON_DYNAMIC(STORE, .slot = 3, .length = 8), REGION, 1, 0, 8);
    add_long(ON_DYNAMIC(LOAD, .slot = 3), REGION, 1, 0, 8);
    is_applied(8);
    add_short(RECORD(REPLY, .length = GET_BYTES, .id = GET_COOKIE), 0);
    is_applied(GET_BYTES);
    add_region(ON_DYNAMIC(LOOKUP), REGION, 1, 1);
    add_region(ON_DYNAMIC(REGION), 4096, 100, 1);
    add_region(ON_DYNAMIC(FORGET), 4096, 100, 1);
    add_short(ON_CREATED(SIGNAL, .op = WF_SIGNAL_POST), 1);
    is_applied(0);
}

static void a_queued_lock_is_granted_at_the_unlock(void **state)
{
    const struct wf_control *control = target->created->control;

    (void)state;
    add_short(ON_CREATED(LOCK, .op = WF_LOCK_EXCLUSIVE), 7);
    add_short(ON_CREATED(LOCK), 8);
    add_short(ON_CREATED(LOCK_NOTICE, .op = WF_NOTICE_INQUIRE), 1);
    send_message();
    assert_int_equal(control->far_waiters, 1);
    add_short(ON_CREATED(LOCK_NOTICE, .op = WF_NOTICE_UNLOCK), 0);
    send_message();
    assert_int_equal(control->far_waiters, 0);
}

/* As when a rank of this host is stopped halfway through an accumulate. */
static void a_held_range_holds_back_only_what_must_wait(void **state)
{
    struct wf_range_lock *lock = &target->created->control->updates;

    (void)state;
    assert_true(wf_range_seize(lock, wf_range(100, 103, 1)));
    add_short(INTS(SHORT_UPDATE, 4), 104);
    add_short(INTS(SHORT_UPDATE, 4), 100);
    send_message();
    add_short(INTS(SHORT_UPDATE, 4), 104);
    send_message();
    assert_memory_equal(wf_at(NULL, WINDOW + 100), "\0\0\0\0\1\1\1\1", 8);
    assert_int_equal(target->peer->in.received, 0);
    wf_range_release(lock, &lock->sole);
    target_receive(&message, 0);
    assert_memory_equal(wf_at(NULL, WINDOW + 100), "\1\1\1\1\2\2\2\2", 8);
    assert_int_equal(target->answer.applied, 2);
}

static void accesses_outside_the_window(void **state)
{
    static const int64_t offsets[] = {-1, PART - 7, PART, INT64_MIN, INT64_MAX, INT64_MAX - 7};
    const struct wf_record longs[] = {INTS(STORE, 8), INTS(UPDATE, 8), INTS(FETCH, 8),
                                      INTS(LOAD, 0)};

    (void)state;
    for (const int64_t *offset = offsets; offset < offsets + WF_COUNT(offsets); offset++) {
        add_short(INTS(SHORT_STORE, 8), *offset);
        is_refused("leaves the window");
        add_short(INTS(SHORT_UPDATE, 8), *offset);
        is_refused("leaves the window");
        for (size_t i = 0; i < WF_COUNT(longs); i++) {
            add_long(longs[i], *offset, 2, 0, 8);
            is_refused("leaves the window");
        }
    }
    add_long(INTS(SWAP, 8), PART - 3, 1, 0, 4);
    is_refused("leaves the window");
    for (int64_t stride = -PART; stride <= PART; stride += 2 * PART) {
        add_layout(0, stride);
        add_long(ON_CREATED(STORE, .length = 4), 0, 1, 0, 4);
        is_refused("leaves the window");
    }
    add_short(RECORD(SHORT_STORE, .length = 8, .id = 99), 0);
    is_refused("a window that this rank does not have");
}

static void accesses_outside_the_regions(void **state)
{
    static const int64_t addresses[] = {0, WINDOW, REGION - 1, REGION + PART - 7};

    (void)state;
    for (size_t i = 0; i < WF_COUNT(addresses); i++) {
        add_short(ON_DYNAMIC(SHORT_STORE, .length = 8), addresses[i]);
        finds_nothing_attached();
    }
    add_layout(0, PART);
    add_long(ON_DYNAMIC(STORE, .length = 8), REGION, 1, 0, 8);
    finds_nothing_attached();
    add_long(ON_DYNAMIC(LOAD, .basic = INT, .slot = NONE), REGION + PART - 4096, 2048, 0, PART);
    finds_nothing_attached();

    /* What a peer says of its own regions gives it nothing here, and it cannot speak for others. */
    add_region(ON_DYNAMIC(REGION), WINDOW, PART, 1);
    add_short(ON_DYNAMIC(SHORT_STORE, .length = 8), WINDOW);
    finds_nothing_attached();
    for (int32_t rank = -2; rank <= 2; rank += 2) {
        add_region(ON_DYNAMIC(REGION), WINDOW, PART, rank);
        is_refused("a region that cannot exist");
    }
    add_region(ON_CREATED(LOOKUP), REGION, 1, 1);
    is_refused("a region that cannot exist");
}

/* The same two blocks, in two regions, for longer than a walk over them could take. */
static void an_endless_load_does_not_stop_the_target(void **state)
{
    weft_type *pair, *in_place;

    (void)state;
    assert_int_equal(weft_type_hvector(2, 1, SECOND_REGION - REGION, WEFT_INT, &pair), WEFT_OK);
    assert_int_equal(weft_type_resized(pair, 0, 0, &in_place), WEFT_OK);
    weft_type_free(pair);
    add_type(0, in_place);
    add_long(ON_DYNAMIC(LOAD), REGION, INT64_C(1) << 50, 0, PART);
    alarm(60);
    is_applied(0);
    alarm(0);
}

static void chunks_that_do_not_fit(void **state)
{
    (void)state;
    add_long(INTS(STORE, 8), 0, 2, 4, 8);
    is_refused("does not fit its layout");
    add_long(INTS(STORE, 8), 0, 2, -4, 8);
    is_refused("does not fit its layout");
    add_long(INTS(STORE, 8), 0, 100, 0, 400);
    is_refused("does not fit its layout");
    add_long(INTS(STORE, 8), 0, INT64_MAX, 0, 8);
    is_refused("overflow");
    add_long(INTS(STORE, 8), 0, -1, 0, 8);
    is_refused("negative");
    add_long(INTS(UPDATE, 4), 0, 2, 2, 4);
    is_refused("part of an element");
    add_short(INTS(SHORT_UPDATE, 6), 0);
    is_refused("part of an element");
    add_long(INTS(LOAD, 0), 0, PART / 4, 0, 0);
    is_refused("a load of a wrong size");
    add_long(INTS(SWAP, 16), 0, 2, 0, 8);
    is_refused("compare-and-swap");
    add_short(ON_CREATED(SHORT_UPDATE, .op = WEFT_OP_BXOR, .basic = WEFT_BASIC_FLOAT, .length = 4),
              0);
    is_refused("its type does not take");
    add_short(ON_CREATED(SHORT_UPDATE, .op = 63, .length = 4), 0);
    is_refused("its type does not take");
}

static void wrong_layouts(void **state)
{
    (void)state;
    add_long(ON_CREATED(STORE, .slot = 5, .length = 4), 0, 1, 0, 4);
    is_refused("unknown layout");
    add_long(ON_CREATED(STORE, .basic = 200, .slot = NONE, .length = 4), 0, 1, 0, 4);
    is_refused("unknown layout");
    add_layout(200, 8);
    is_refused("slot 200");
    add_short(RECORD(LAYOUT, .length = 8, .id = UINT64_C(1) << 40), 0);
    is_refused("more layouts than");
    add_short(RECORD(LAYOUT, .length = 16, .id = 8), 0);
    is_refused("does not fit the rest");
    add_short(RECORD(LAYOUT, .length = 8, .id = 16), 8);
    is_refused("does not fit the rest");
    memset(add_short(RECORD(LAYOUT, .length = 8, .id = 8), 0), 0xff, 8);
    is_refused("datatype from another rank is malformed");
}

static void wrong_replies_locks_and_signals(void **state)
{
    (void)state;
    add_short(RECORD(REPLY, .length = 8, .id = GET_COOKIE + 1), 0);
    is_refused("answers no request");
    add_short(RECORD(REPLY, .length = GET_BYTES + 1, .id = GET_COOKIE), 0);
    is_refused("answers no request");
    add_short(RECORD(REPLY, .length = GET_BYTES, .id = GET_COOKIE), 8);
    is_refused("answers no request");
    add_short(ON_CREATED(LOCK_NOTICE, .op = WF_NOTICE_UNLOCK), 0);
    is_refused("does not hold");
    add_short(ON_CREATED(LOCK_NOTICE, .op = WF_NOTICES), 0);
    is_refused("means nothing");
    add_short(ON_CREATED(LOCK_NOTICE, .op = WF_NOTICE_PHASE), 0);
    is_refused("a leader that this rank is not");
    add_short(ON_CREATED(SIGNAL, .op = WF_SIGNAL_HERE), 3);
    is_refused("means nothing");
    add_short(ON_CREATED(SIGNAL, .op = WF_SIGNAL_ROLL_CALL), -1);
    is_refused("means nothing");
    add_short(RECORD(EVICT, .slot = 1), 0);
    is_refused("never sent");
    add_long(ON_DYNAMIC(DETACHED), 0, 0, 0, 8);
    is_refused("answers no request");
    add_short(ON_CREATED(LOCK, .length = 8), 0);
    is_refused("a wrong payload");
    add_short(ON_CREATED(LOCK, .op = WF_LOCK_LEASE), 0);
    is_refused("a wrong payload");
    add_short(ON_CREATED(SIGNAL, .op = WF_SIGNAL_POST), 2);
    is_refused("means nothing");
    add_short(ON_CREATED(SIGNAL, .op = 63), 0);
    is_refused("means nothing");
}

static void records_ahead_of_a_post_are_kept_within_a_bound(void **state)
{
    (void)state;
    add_short(ON_CREATED(SIGNAL, .op = WF_SIGNAL_AHEAD), 0);
    is_refused("means nothing");
    add_short(ON_CREATED(SIGNAL, .op = WF_SIGNAL_AHEAD), 1);
    add_short(INTS(SHORT_STORE, 8), 0);
    is_applied(0);
    add_short(ON_CREATED(SIGNAL, .op = WF_SIGNAL_AHEAD), 1);
    add_short(ON_DYNAMIC(SIGNAL, .op = WF_SIGNAL_AHEAD), 1);
    is_refused("two epochs ahead");
    add_short(ON_CREATED(SIGNAL, .op = WF_SIGNAL_AHEAD), 1);
    for (int i = 0; i < 2 * WF_EARLY_BYTES / 1024 && !target->peer->error; i++) {
        send_message();
        add_short(INTS(SHORT_STORE, 1024), 0);
    }
    is_refused("more ahead of a post");
}

static void nothing_with_a_result_comes_ahead_of_a_post(void **state)
{
    const struct wf_record records[] = {INTS(LOAD, 0), INTS(FETCH, 4), INTS(SWAP, 8)};

    (void)state;
    for (size_t i = 0; i < WF_COUNT(records); i++) {
        add_short(ON_CREATED(SIGNAL, .op = WF_SIGNAL_AHEAD), 1);
        add_long(records[i], 0, 1, 0, 4);
        is_refused("a result ahead of a post");
    }
}

static void broken_framing(void **state)
{
    (void)state;
    for (size_t length = 1; length < sizeof(struct wf_long) + 8; length++) {
        add_long(INTS(STORE, 8), 0, 2, 0, 8);
        message.length = length;
        is_refused("cut short");
    }
    add_short(RECORD(KINDS, .id = CREATED_ID), 0);
    is_refused("unknown");
    message.header.sequence = WF_MOST_CREDITS + 1;
    add_short(INTS(SHORT_STORE, 8), 0);
    is_refused("no credit");
}

static void messages_are_applied_in_order_and_once(void **state)
{
    (void)state;
    for (int copy = 0; copy < 2; copy++) {
        message.header.sequence = 2;
        add_short(INTS(SHORT_UPDATE, 4), 0);
        send_message();
    }
    assert_int_equal(bytes_changed(), 0);
    message.header.sequence = 1;
    add_short(INTS(SHORT_STORE, 4), 0);
    send_message();
    assert_memory_equal(wf_at(NULL, WINDOW), "\2\2\2\2", 4);
    assert_int_equal(target->answer.applied, 2);
}

/* Its first two messages come, out of order, while no window has it. */
static void late_notices_hold_up_no_later_window(void **state)
{
    struct wf_worker *worker = target->peer->worker;
    struct wf_contact *contact;

    (void)state;
    message.header.sender ^= 1;
    for (uint32_t sequence = 2; sequence; sequence--) {
        message.header.sequence = sequence;
        add_short(INTS(SHORT_STORE, 8), 0);
        send_message();
    }
    assert_int_equal(target->answers, 0);
    assert_int_equal(wf_contact_add(worker, message.header.sender, &contact), WEFT_OK);
    wf_contact_route(contact, target->peer->port, 0, target->peer->chunk_max, true);
    message.header.sequence = 3;
    add_short(INTS(SHORT_STORE, 1), 8);
    is_applied(1);
}

static void other_jobs_are_ignored(void **state)
{
    (void)state;
    for (int wrong = 1; wrong < 4; wrong++) {
        for (int16_t error = 0; error >= WEFT_ERR_PEER; error += WEFT_ERR_PEER) {
            message.header = target->header;
            message.header.sender ^= wrong & 1;
            message.header.receiver ^= wrong & 2;
            message.header.error = error;
            add_short(INTS(SHORT_STORE, 8), 0);
            send_message();
        }
    }
    message.header = target->header;
    for (size_t length = 0; length < sizeof message.header; length++)
        target_receive(&message, length);
    assert_int_equal(target->answers, 0);
    add_short(INTS(SHORT_STORE, 1), 8);
    is_applied(1);
}

static int set_up(void **state)
{
    (void)state;
    begin();
    return 0;
}

#define TEST(function) cmocka_unit_test_setup(function, set_up)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(right_messages),
        TEST(a_queued_lock_is_granted_at_the_unlock),
        TEST(a_held_range_holds_back_only_what_must_wait),
        TEST(accesses_outside_the_window),
        TEST(accesses_outside_the_regions),
        TEST(an_endless_load_does_not_stop_the_target),
        TEST(chunks_that_do_not_fit),
        TEST(wrong_layouts),
        TEST(wrong_replies_locks_and_signals),
        TEST(records_ahead_of_a_post_are_kept_within_a_bound),
        TEST(nothing_with_a_result_comes_ahead_of_a_post),
        TEST(broken_framing),
        TEST(messages_are_applied_in_order_and_once),
        TEST(late_notices_hold_up_no_later_window),
        TEST(other_jobs_are_ignored),
    };

    setenv("WEFT_LOG", "none", 1);
    seed_folder = argc > 1 ? argv[1] : NULL;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    end();
    return failures != 0;
}
