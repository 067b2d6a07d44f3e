/* The planner's decisions under each provider's costs, and on one host. */
#include "base/util.h"
#include "ofi/costs.h"
#include "shm/mailbox.h"
#include "win/path/estimate.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

enum kind {
    PINS = 1 << 0,     /* the NIC serves RMA, from buffers that Weft registers */
    OFFLOADS = 1 << 1, /* the NIC serves RMA, and the provider registers buffers itself */
    ONLOADS = 1 << 2,  /* the target's CPU serves RMA */
    ONLOADS_AND_PINS = 1 << 3,
    SOCKETS = 1 << 4,
    SLOW_RMA = 1 << 5, /* messages are quicker for every layout */

    NIC_RMA = PINS | OFFLOADS,
    HOST_RMA = ONLOADS | ONLOADS_AND_PINS,
    REGISTERS = PINS | ONLOADS_AND_PINS,
    HARDWARE = NIC_RMA | HOST_RMA,
    ANY = HARDWARE | SOCKETS,
};

enum { PUT = 1 << WEFT_VERB_PUT, GET = 1 << WEFT_VERB_GET, BOTH = PUT | GET };

static struct provider {
    const char *name;
    enum kind kind;
    size_t local_entries, remote_entries;
    struct wf_traits traits;
} providers[] = {
#define PROVIDER(text, sort, local, remote)                                                        \
    {                                                                                              \
        .name = (text), .kind = (sort), .local_entries = (local), .remote_entries = (remote)       \
    }
    PROVIDER("verbs", PINS, 4, 1),          PROVIDER("verbs;ofi_rxm", PINS, 4, 1),
    PROVIDER("cxi", OFFLOADS, 1, 1),        PROVIDER("gni", OFFLOADS, 1, 1),
    PROVIDER("psm2", ONLOADS, 13, 1),       PROVIDER("psm3", SLOW_RMA, 1, 1),
    PROVIDER("opx", ONLOADS, 1, 1),         PROVIDER("efa", ONLOADS_AND_PINS, 4, 1),
    PROVIDER("tcp", SOCKETS, 4, 4),         PROVIDER("net", SOCKETS, 4, 4),
    PROVIDER("tcp;ofi_rxm", SOCKETS, 4, 4),
};

#define EACH_PROVIDER(p)                                                                           \
    for (const struct provider *(p) = providers; (p) < providers + WF_COUNT(providers); (p)++)

static int describe_providers(void **state)
{
    (void)state;
    if (setenv("WEFT_COSTS", "none", 1))
        return -1;
    for (struct provider *p = providers; p < providers + WF_COUNT(providers); p++) {
        p->traits = (struct wf_traits){.local_entries = p->local_entries,
                                       .remote_entries = p->remote_entries,
                                       .transfer_max = 1 << 30,
                                       .registers_local = p->kind & REGISTERS,
                                       .backs_regions = p->kind & (NIC_RMA | REGISTERS),
                                       .nic_rma = p->kind & NIC_RMA};
        wf_provider_costs(p->name, &p->traits.costs);
    }
    return 0;
}

static struct wf_outline outline(const char *text, int64_t *bytes)
{
    struct wf_outline result;
    weft_type *type;

    assert_int_equal(weft_type_parse(text, &type), WEFT_OK);
    result = wf_outline_of(type, 1);
    *bytes = wf_facts(type)->size;
    weft_type_free(type);
    return result;
}

/* A null target is laid out as the origin, and an empty side is contiguous. */
static struct wf_question ask(const struct provider *provider, enum weft_verb verb,
                              const char *origin, const char *target)
{
    struct wf_question q = {.verb = verb,
                            .place = WF_PLACE_FABRIC,
                            .keyed = true,
                            .costs = &provider->traits.costs,
                            .traits = &provider->traits};

    target = target ? target : origin;
    q.origin = outline(*origin ? origin : target, &q.bytes);
    q.target = outline(*target ? target : origin, &q.bytes);
    if (!*origin || !*target)
        *(*origin ? &q.target : &q.origin) = wf_outline_of(WEFT_BYTE, q.bytes);
    return q;
}

static void expect_way(const char *where, const struct wf_question *q, enum wf_way way)
{
    const struct wf_plan plan = wf_plan(q);

    if (wf_way_of(&plan) != way)
        fail_msg("%s, verb %d, %lld bytes in %lld and %lld blocks: %s, not %s", where, q->verb,
                 (long long)q->bytes, (long long)q->origin.blocks, (long long)q->target.blocks,
                 wf_way_name(q, wf_way_of(&plan)), wf_way_name(q, way));
}

#define BLOCKS(count, length, stride) "vector(" #count "," #length "," #stride ",byte)"
#define HUGE_AND_TINY "struct(4M * byte @ 0, vector(512, 8, 16, byte) @ 4200000)"
#define TRANSPOSE "256 * resized(0, 8, vector(256, 1, 256, double))"

static const struct row {
    const char *origin, *target;
    unsigned verbs, kinds;
    enum wf_way way;
} rows[] = {
    /* A message would need the target's CPU, which the NIC does not. */
    {"8 * byte", NULL, BOTH, NIC_RMA, WF_WAY_IN_PLACE},
    {"256 * byte", NULL, BOTH, NIC_RMA, WF_WAY_IN_PLACE},
    {"8 * byte", NULL, BOTH, HOST_RMA | SOCKETS, WF_WAY_ASSISTED},
    {BLOCKS(64, 8, 16), "", BOTH, NIC_RMA, WF_WAY_BOUNCE},
    {BLOCKS(64, 8, 16), "", BOTH, HOST_RMA | SOCKETS, WF_WAY_ASSISTED},

    {"8k * byte", NULL, BOTH, REGISTERS, WF_WAY_BOUNCE},
    {"8k * byte", NULL, BOTH, OFFLOADS | ONLOADS, WF_WAY_IN_PLACE},
    {"32k * byte", NULL, BOTH, ANY & ~SOCKETS, WF_WAY_IN_PLACE},
    {"32k * byte", NULL, BOTH, SOCKETS, WF_WAY_ASSISTED},
    {"64k * byte", NULL, BOTH, ANY, WF_WAY_IN_PLACE},
    {"64M * byte", NULL, BOTH, ANY, WF_WAY_IN_PLACE},

    {BLOCKS(64, 16k, 32k), NULL, BOTH, ANY & ~OFFLOADS, WF_WAY_IN_PLACE},
    {BLOCKS(64, 16k, 32k), "", BOTH, ANY & ~OFFLOADS, WF_WAY_IN_PLACE},
    {"", BLOCKS(64, 16k, 32k), BOTH, ANY & ~OFFLOADS, WF_WAY_IN_PLACE},
    /* A provider that pins each block as it is posted needs larger blocks, and fewer. */
    {BLOCKS(64, 16k, 32k), NULL, BOTH, OFFLOADS, WF_WAY_BOUNCE},
    {BLOCKS(64, 128k, 256k), NULL, BOTH, OFFLOADS, WF_WAY_IN_PLACE},
    {BLOCKS(1k, 128k, 256k), "", BOTH, OFFLOADS, WF_WAY_BOUNCE},
    {BLOCKS(64, 1M, 2M), NULL, BOTH, ANY, WF_WAY_IN_PLACE},
    {BLOCKS(128k, 8, 16), "", BOTH, ANY, WF_WAY_BOUNCE},
    {BLOCKS(128, 8k, 16k), NULL, BOTH, SOCKETS, WF_WAY_ASSISTED},

    /* The number of blocks counts as much as their size. */
    {BLOCKS(4, 24, 32), NULL, PUT, NIC_RMA, WF_WAY_IN_PLACE},
    {BLOCKS(4, 24, 1M), NULL, GET, NIC_RMA, WF_WAY_IN_PLACE},
    {BLOCKS(2k, 24, 32), NULL, PUT, ANY, WF_WAY_ASSISTED},
    {BLOCKS(16, 2k, 16k), NULL, BOTH, NIC_RMA, WF_WAY_BOUNCE},
    {BLOCKS(16, 4k, 16k), "", BOTH, PINS, WF_WAY_IN_PLACE},
    /* So sparse an origin would take a registration for each block. */
    {BLOCKS(16, 4k, 1M), "", BOTH, REGISTERS, WF_WAY_BOUNCE},

    {BLOCKS(4, 24, 32), NULL, GET, NIC_RMA, WF_WAY_HOLES},
    {BLOCKS(2k, 24, 32), NULL, GET, NIC_RMA, WF_WAY_HOLES},
    {BLOCKS(1M, 24, 32), NULL, GET, NIC_RMA, WF_WAY_HOLES},
    {BLOCKS(16k, 12, 16), NULL, BOTH, SOCKETS, WF_WAY_ASSISTED},
    {BLOCKS(16k, 8, 1k), NULL, BOTH, ANY, WF_WAY_ASSISTED},
    {"", TRANSPOSE, BOTH, ANY, WF_WAY_ASSISTED},

    {HUGE_AND_TINY, "", BOTH, ANY, WF_WAY_MIXED_BOUNCE},
    {HUGE_AND_TINY, NULL, PUT, ANY, WF_WAY_MIXED_ASSISTED},
    /* Some holes are wider than a page, and may be protected. */
    {HUGE_AND_TINY, NULL, GET, NIC_RMA, WF_WAY_MIXED_HOLES},
    {HUGE_AND_TINY, NULL, GET, HOST_RMA, WF_WAY_BOUNCE},
};

static void puts_and_gets_on_the_fabric(void **state)
{
    (void)state;
    EACH_PROVIDER(p)
    for (const struct row *row = rows; row < rows + WF_COUNT(rows); row++) {
        for (enum weft_verb verb = WEFT_VERB_PUT; verb <= WEFT_VERB_GET; verb++) {
            const struct wf_question q = ask(p, verb, row->origin, row->target);

            if (p->kind == SLOW_RMA)
                expect_way(p->name, &q, WF_WAY_ASSISTED);
            else if (row->kinds & p->kind && row->verbs & 1U << verb)
                expect_way(p->name, &q, row->way);
        }
    }
}

static void rma_that_cannot_be_trusted_is_used_only_if_forced(void **state)
{
    struct provider p = providers[0];

    (void)state;
    for (int unsafe = WEFT_VERB_PUT; unsafe <= WEFT_VERB_GET; unsafe++) {
        p.traits.unconfirmed_writes = unsafe == WEFT_VERB_PUT;
        p.traits.unreported_faults = unsafe == WEFT_VERB_GET;
        for (int verb = WEFT_VERB_PUT; verb <= WEFT_VERB_GET; verb++) {
            struct wf_question q = ask(&p, (enum weft_verb)verb, "64M * byte", NULL);

            expect_way(p.name, &q, verb == unsafe ? WF_WAY_ASSISTED : WF_WAY_IN_PLACE);
            q.force = WF_FORCE_IOVEC;
            expect_way(p.name, &q, WF_WAY_IN_PLACE);
        }
    }
}

/* Calls `check` with every row, verb and provider under each combination of circumstances. */
static void in_all_circumstances(const struct provider *p,
                                 void (*check)(const struct wf_question *q))
{
    for (const struct row *row = rows; row < rows + WF_COUNT(rows); row++) {
        struct wf_question q = ask(p, WEFT_VERB_PUT, row->origin, row->target);

        for (unsigned bits = 0; bits < 1 << 9; bits++) {
            q.verb = bits & 1;
            q.force = bits >> 1 & 3;
            q.no_target_cpu = bits >> 3 & 1;
            q.behind_messages = bits >> 4 & 1;
            q.checks_region = bits >> 5 & 1;
            q.origin_pinned = bits >> 6 & 1;
            q.notifies = bits >> 7 & 1;
            q.before_signal = bits >> 8 & 1;
            check(&q);
        }
    }
}

static void keeps_promises(const struct wf_question *q)
{
    static const enum wf_path forced[] = {[WF_FORCE_IOVEC] = WF_PATH_IOVEC,
                                          [WF_FORCE_BOUNCE] = WF_PATH_BOUNCE,
                                          [WF_FORCE_ASSISTED] = WF_PATH_ASSISTED};
    const struct wf_plan plan = wf_plan(q);
    struct wf_question other = *q;

    assert_true(wf_way_applies(q, wf_way_of(&plan)));
    assert_false(plan.reads_holes && q->verb != WEFT_VERB_GET);
    assert_false(plan.reads_holes && q->target.texture.widest_hole >= 4096 && !q->traits->nic_rma);
    assert_false(q->notifies && plan.mixed && plan.path == WF_PATH_ASSISTED);
    assert_false(q->no_target_cpu && plan.path == WF_PATH_ASSISTED);
    if (q->force && q->origin.blocks + q->target.blocks > 2 &&
        !(q->no_target_cpu && q->force == WF_FORCE_ASSISTED))
        assert_true(plan.path == forced[q->force] && !plan.mixed && !plan.reads_holes);
    other.keyed = false;
    assert_int_equal(wf_plan(&other).path, WF_PATH_ASSISTED);
    other.keyed = true;
    other.verb = WEFT_VERB_ACCUMULATE;
    assert_int_equal(wf_plan(&other).path, WF_PATH_ASSISTED);
}

static void no_cost_breaks_a_promise(void **state)
{
    (void)state;
    EACH_PROVIDER(p)
    for (int bits = 0; bits < 16; bits++) {
        struct provider tuned = *p;
        struct wf_costs *costs = &tuned.traits.costs;

        costs->post = costs->entry = bits & 1 ? 1000 * WF_SECOND : 0;
        costs->copy = bits & 2 ? 1 : 10000000;
        costs->registration = bits & 4 ? 1000 * WF_SECOND : 0;
        costs->wake = bits & 8 ? 1000 * WF_SECOND : 0;
        in_all_circumstances(&tuned, keeps_promises);
    }
}

static struct wf_decisions decisions;

static void is_remembered_rightly(const struct wf_question *q)
{
    const struct wf_plan plan = wf_plan(q);

    for (int again = 0; again < 2; again++) {
        const struct wf_plan remembered = wf_plan_remembering(q, &decisions);

        assert_true(remembered.path == plan.path && wf_way_of(&remembered) == wf_way_of(&plan));
    }
}

static void a_repeated_question_is_looked_up(void **state)
{
    struct provider verbs = providers[0];
    const struct wf_question q = ask(&verbs, WEFT_VERB_PUT, BLOCKS(4, 24, 32), NULL);

    (void)state;
    in_all_circumstances(&verbs, is_remembered_rightly);
    assert_int_equal(wf_plan_remembering(&q, &decisions).path, WF_PATH_IOVEC);
    verbs.traits.costs.post *= 1000;
    assert_int_equal(wf_plan(&q).path, WF_PATH_ASSISTED);
    assert_int_equal(wf_plan_remembering(&q, &decisions).path, WF_PATH_IOVEC);
}

static void costs_steer_the_model(void **state)
{
    struct provider verbs = providers[0];
    struct wf_costs *costs = &verbs.traits.costs;
    const struct wf_question few = ask(&verbs, WEFT_VERB_PUT, BLOCKS(4, 24, 32), NULL);
    const struct wf_question many = ask(&verbs, WEFT_VERB_GET, BLOCKS(4k, 512, 1k), NULL);
    const struct wf_question flat = ask(&verbs, WEFT_VERB_PUT, "1M * byte", NULL);

    (void)state;
    costs->post = costs->entry = 1000 * WF_MILLISECOND;
    expect_way("with slow posts", &few, WF_WAY_ASSISTED);
    *costs = providers[0].traits.costs;
    costs->post = costs->entry = costs->registration = 0;
    costs->copy = 1;
    expect_way("with slow copies", &many, WF_WAY_IN_PLACE);
    expect_way("with slow copies", &flat, WF_WAY_IN_PLACE);
    *costs = providers[0].traits.costs;
    costs->registration = 1000 * WF_SECOND;
    expect_way("with slow registration", &flat, WF_WAY_BOUNCE);
    costs->batch_max = MIB - 1;
    expect_way("above the most to batch", &flat, WF_WAY_BOUNCE);
    costs->batch_max = MIB;
    expect_way("at the most to batch", &flat, WF_WAY_ASSISTED);
}

static void a_round_trip_first_tips_a_small_transfer(void **state)
{
    (void)state;
    EACH_PROVIDER(p)
    for (int cause = 0; cause < 2; cause++) {
        struct wf_question small = ask(p, WEFT_VERB_GET, "8k * byte", NULL);
        struct wf_question large = ask(p, WEFT_VERB_GET, "16M * byte", NULL);

        *(cause ? &small.checks_region : &small.behind_messages) = true;
        *(cause ? &large.checks_region : &large.behind_messages) = true;
        expect_way(p->name, &small, WF_WAY_ASSISTED);
        expect_way(p->name, &large, p->kind == SLOW_RMA ? WF_WAY_ASSISTED : WF_WAY_IN_PLACE);
        assert_int_equal(wf_way_work(&large, WF_WAY_IN_PLACE).round_trips, 2);
    }
}

/* A message needs no answer before the one that ends a fence, but a write does. */
static void a_signal_after_tips_a_put_on_sockets(void **state)
{
    (void)state;
    EACH_PROVIDER(p)
    {
        struct provider tuned = *p;
        struct wf_question medium = ask(&tuned, WEFT_VERB_PUT, "32k * byte", NULL);
        struct wf_question large = ask(&tuned, WEFT_VERB_PUT, "1M * byte", NULL);

        medium.before_signal = large.before_signal = true;
        if (p->kind & (SOCKETS | NIC_RMA))
            expect_way(p->name, &medium, p->kind == SOCKETS ? WF_WAY_ASSISTED : WF_WAY_IN_PLACE);
        if (p->kind != ONLOADS_AND_PINS)
            expect_way(p->name, &large, p->kind == SLOW_RMA ? WF_WAY_ASSISTED : WF_WAY_IN_PLACE);
        tuned.traits.costs.batch_max = wf_min(tuned.traits.costs.batch_max, 4 * (int64_t)KIB);
        medium.force = WF_FORCE_IOVEC;
        expect_way(p->name, &medium, WF_WAY_IN_PLACE);
    }
}

static void an_estimate_by_hand(void **state)
{
    const struct wf_question q = ask(&providers[0], WEFT_VERB_PUT, BLOCKS(16, 4k, 16k), "");
    const struct wf_work work = wf_way_work(&q, WF_WAY_IN_PLACE);

    (void)state;
    assert_true(work.posts == 4 && work.entries == 12 && work.ranges == 1 && !work.target_cpu);
    /* A 16th of a registration, the wire, the first of four posts, and a round trip. */
    assert_float_equal(wf_work_time(&work, q.costs), 1000 + 65536 / 11.7 + (390 + 3 * 30) + 1700,
                       1);
}

static void one_host(void **state)
{
    const struct wf_costs costs = wf_mailbox_costs();
    struct wf_question coarse = ask(providers, WEFT_VERB_PUT, BLOCKS(16, 1M, 2M), NULL);
    struct wf_question fine = ask(providers, WEFT_VERB_GET, "", BLOCKS(128k, 8, 16));
    struct wf_question word = ask(providers, WEFT_VERB_GET, "double", NULL), other;

    (void)state;
    coarse.place = fine.place = word.place = WF_PLACE_HOST;
    coarse.may_cma = fine.may_cma = word.may_cma = true;
    coarse.costs = fine.costs = word.costs = &costs;

    assert_int_equal(wf_plan(&fine).path, WF_PATH_RING);
    fine.target_asleep = word.target_asleep = true;
    assert_int_equal(wf_plan(&fine).path, WF_PATH_RING);
    fine.no_target_cpu = true;
    assert_int_equal(wf_plan(&fine).path, WF_PATH_CMA);
    fine.place = WF_PLACE_MAPPED;
    assert_int_equal(wf_plan(&fine).path, WF_PATH_MAPPED);

    /* Mapped memory is left to its owner only for scattered blocks that it is waiting for. */
    other = fine;
    other.verb = WEFT_VERB_PUT;
    other.no_target_cpu = other.target_asleep = false;
    other.target.span = other.target.blocks * 4 * WF_CACHE_LINE;
    assert_int_equal(wf_plan(&other).path, WF_PATH_MAPPED);
    other.awaited = true;
    assert_int_equal(wf_plan(&other).path, WF_PATH_RING);
    other.target_asleep = true;
    assert_int_equal(wf_plan(&other).path, WF_PATH_MAPPED);
    other.target_asleep = false;
    other.target.span = 2 * other.bytes;
    assert_int_equal(wf_plan(&other).path, WF_PATH_MAPPED);

    assert_int_equal(wf_plan(&word).path, WF_PATH_CMA);
    word.behind_messages = coarse.behind_messages = true;
    assert_int_equal(wf_plan(&word).path, WF_PATH_RING);

    /* Large blocks take a ring only if it has room, and the epoch waits for the target anyway. */
    other = coarse;
    other.behind_messages = false;
    other.ring_room = other.bytes;
    assert_int_equal(wf_plan(&other).path, WF_PATH_CMA);
    other.before_signal = true;
    assert_int_equal(wf_plan(&other).path, WF_PATH_RING);
    other.verb = WEFT_VERB_GET;
    assert_int_equal(wf_plan(&other).path, WF_PATH_CMA);
    other.in_fence = true;
    assert_int_equal(wf_plan(&other).path, WF_PATH_RING);
    other.target_asleep = true;
    assert_int_equal(wf_plan(&other).path, WF_PATH_CMA);
    other.target_asleep = false;
    other.ring_room--;
    assert_int_equal(wf_plan(&other).path, WF_PATH_CMA);

    assert_int_equal(wf_plan(&coarse).path, WF_PATH_CMA);
    other = coarse;
    other.may_cma = false;
    assert_int_equal(wf_plan(&other).path, WF_PATH_RING);
    other = coarse;
    other.verb = WEFT_VERB_ACCUMULATE;
    assert_int_equal(wf_plan(&other).path, WF_PATH_RING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(puts_and_gets_on_the_fabric),
        cmocka_unit_test(rma_that_cannot_be_trusted_is_used_only_if_forced),
        cmocka_unit_test(no_cost_breaks_a_promise),
        cmocka_unit_test(a_repeated_question_is_looked_up),
        cmocka_unit_test(costs_steer_the_model),
        cmocka_unit_test(a_round_trip_first_tips_a_small_transfer),
        cmocka_unit_test(a_signal_after_tips_a_put_on_sockets),
        cmocka_unit_test(an_estimate_by_hand),
        cmocka_unit_test(one_host),
    };

    return cmocka_run_group_tests(tests, describe_providers, NULL);
}
