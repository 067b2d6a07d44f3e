/* The planner's decisions under each provider's costs, and on one host. */
#include "base/util.h"
#include "ofi/costs.h"
#include "win/path/plan.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

enum kind {
    PINS = 1 << 0,     /* the NIC serves RMA, from buffers that Weft registers */
    OFFLOADS = 1 << 1, /* the NIC serves RMA, and the provider registers buffers itself */
    ONLOADS = 1 << 2,  /* the target's CPU serves RMA */
    ONLOADS_AND_PINS = 1 << 3,
    SOCKETS = 1 << 4,

    NIC_RMA = PINS | OFFLOADS,
    HOST_RMA = ONLOADS | ONLOADS_AND_PINS,
    REGISTERS = PINS | ONLOADS_AND_PINS,
    HARDWARE = NIC_RMA | HOST_RMA,
    ANY = HARDWARE | SOCKETS,
};

static const struct provider {
    const char *name;
    enum kind kind;
} providers[] = {
    {"verbs;ofi_rxm", PINS}, {"cxi", OFFLOADS},        {"gni", OFFLOADS},         {"psm2", ONLOADS},
    {"psm3", ONLOADS},       {"opx", ONLOADS},         {"efa", ONLOADS_AND_PINS}, {"tcp", SOCKETS},
    {"net", SOCKETS},        {"tcp;ofi_rxm", SOCKETS},
};

/* A target's holes are as long as its blocks. */
static struct wf_question ask(enum weft_verb verb, int64_t bytes, int64_t origin_block,
                              int64_t target_block)
{
    return (struct wf_question){.verb = verb,
                                .bytes = bytes,
                                .origin_blocks = bytes / origin_block,
                                .target_blocks = bytes / target_block,
                                .target_span = 2 * bytes - target_block};
}

static struct wf_question over(const struct provider *provider, struct wf_question question)
{
    static struct wf_costs costs;

    wf_provider_costs(provider->name, &costs);
    question.place = WF_PLACE_FABRIC;
    question.keyed = true;
    question.registers_local = provider->kind & REGISTERS;
    question.costs = &costs;
    return question;
}

static struct wf_question on_host(struct wf_question question)
{
    question.place = WF_PLACE_HOST;
    question.may_cma = true;
    question.cma_block = wf_plan_cma_block();
    return question;
}

static void expect(const char *where, struct wf_question question, enum wf_path path)
{
    const struct wf_plan plan = wf_plan(&question);

    if (plan.path != path)
        fail_msg("%s, verb %d, %lld bytes in %lld and %lld blocks: path %d, not %d, as %s", where,
                 question.verb, (long long)question.bytes, (long long)question.origin_blocks,
                 (long long)question.target_blocks, plan.path, path, plan.reason);
}

static void puts_and_gets_on_the_fabric(void **state)
{
    static const struct {
        int64_t bytes, origin_block, target_block;
        unsigned kinds;
        enum wf_path path;
    } rows[] = {
        /* A message would need the target's CPU, which the NIC does not. */
        {8, 8, 8, NIC_RMA, WF_PATH_DIRECT},
        {256, 256, 256, NIC_RMA, WF_PATH_DIRECT},
        {8, 8, 8, HOST_RMA | SOCKETS, WF_PATH_ASSISTED},
        {512, 8, 512, NIC_RMA, WF_PATH_BOUNCE},
        {512, 8, 512, HOST_RMA | SOCKETS, WF_PATH_ASSISTED},

        {8 * KIB, 8 * KIB, 8 * KIB, REGISTERS, WF_PATH_BOUNCE},
        {8 * KIB, 8 * KIB, 8 * KIB, OFFLOADS | ONLOADS, WF_PATH_DIRECT},
        {32 * KIB, 32 * KIB, 32 * KIB, HARDWARE, WF_PATH_DIRECT},
        {64 * MIB, 64 * MIB, 64 * MIB, ANY, WF_PATH_DIRECT},

        {MIB, 16 * KIB, 16 * KIB, HARDWARE, WF_PATH_IOVEC},
        {MIB, 16 * KIB, MIB, HARDWARE, WF_PATH_IOVEC},
        {MIB, MIB, 16 * KIB, HARDWARE, WF_PATH_IOVEC},
        {64 * MIB, MIB, MIB, ANY, WF_PATH_IOVEC},

        {MIB, 8, MIB, HARDWARE, WF_PATH_BOUNCE},
        {MIB, 4 * KIB, 16 * KIB, HARDWARE, WF_PATH_BOUNCE},

        {MIB, MIB, 4 * KIB, HARDWARE, WF_PATH_ASSISTED},
        {MIB, MIB, 8, ANY, WF_PATH_ASSISTED},
        {MIB, 8, 8, ANY, WF_PATH_ASSISTED},
    };

    (void)state;
    for (size_t p = 0; p < WF_COUNT(providers); p++)
        for (size_t i = 0; i < WF_COUNT(rows); i++)
            for (enum weft_verb verb = WEFT_VERB_PUT; verb <= WEFT_VERB_GET; verb++)
                if (rows[i].kinds & providers[p].kind)
                    expect(providers[p].name,
                           over(&providers[p], ask(verb, rows[i].bytes, rows[i].origin_block,
                                                   rows[i].target_block)),
                           rows[i].path);
}

static void only_a_small_dense_get_reads_holes(void **state)
{
    (void)state;
    for (const struct provider *p = providers; p < providers + WF_COUNT(providers); p++) {
        struct wf_question dense = over(p, ask(WEFT_VERB_GET, 2 * KIB, 2 * KIB, 8)), other;

        assert_false(wf_plan(&dense).reads_holes);
        dense.holes_readable = true;
        if (p->kind & HARDWARE) {
            expect(p->name, dense, WF_PATH_BOUNCE);
            assert_true(wf_plan(&dense).reads_holes);
        }
        other = dense;
        other.verb = WEFT_VERB_PUT;
        assert_false(wf_plan(&other).reads_holes);
        other = dense;
        other.target_span = MIB;
        assert_false(wf_plan(&other).reads_holes);
    }
}

static void what_rma_cannot_do_is_assisted_even_if_forced(void **state)
{
    (void)state;
    for (const struct provider *p = providers; p < providers + WF_COUNT(providers); p++) {
        for (enum wf_force force = WF_FORCE_NONE; force <= WF_FORCE_ASSISTED; force++) {
            struct wf_question sum = over(p, ask(WEFT_VERB_ACCUMULATE, MIB, MIB, MIB));
            struct wf_question unregistered = over(p, ask(WEFT_VERB_PUT, MIB, MIB, MIB));

            sum.force = unregistered.force = force;
            unregistered.keyed = false;
            expect(p->name, sum, WF_PATH_ASSISTED);
            expect(p->name, unregistered, WF_PATH_ASSISTED);
        }
    }
}

static void a_forced_path_is_taken(void **state)
{
    static const enum wf_path paths[] = {[WF_FORCE_IOVEC] = WF_PATH_IOVEC,
                                         [WF_FORCE_BOUNCE] = WF_PATH_BOUNCE,
                                         [WF_FORCE_ASSISTED] = WF_PATH_ASSISTED};

    (void)state;
    for (const struct provider *p = providers; p < providers + WF_COUNT(providers); p++) {
        for (enum wf_force force = WF_FORCE_IOVEC; force <= WF_FORCE_ASSISTED; force++) {
            for (int64_t block = 4; block <= MIB; block *= 8) {
                struct wf_question question = over(p, ask(WEFT_VERB_GET, 4 * block, block, block));

                question.force = force;
                expect(p->name, question, paths[force]);
            }
        }
    }
}

static void one_host(void **state)
{
    const struct wf_question coarse = on_host(ask(WEFT_VERB_PUT, 16 * MIB, MIB, MIB));
    struct wf_question question = on_host(ask(WEFT_VERB_GET, MIB, MIB, 8));

    (void)state;
    expect("fine blocks", question, WF_PATH_RING);
    question.target_asleep = true;
    expect("fine blocks at a sleeping target", question, WF_PATH_RING);
    question.place = WF_PLACE_MAPPED;
    expect("mapped memory", question, WF_PATH_MAPPED);

    question = on_host(ask(WEFT_VERB_GET, 8, 8, 8));
    question.target_asleep = true;
    expect("a word at a sleeping target", question, WF_PATH_CMA);

    expect("large blocks", coarse, WF_PATH_CMA);
    question = coarse;
    question.may_cma = false;
    expect("no cross-process copy", question, WF_PATH_RING);
    question = coarse;
    question.verb = WEFT_VERB_ACCUMULATE;
    expect("private memory", question, WF_PATH_RING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(puts_and_gets_on_the_fabric),
        cmocka_unit_test(only_a_small_dense_get_reads_holes),
        cmocka_unit_test(what_rma_cannot_do_is_assisted_even_if_forced),
        cmocka_unit_test(a_forced_path_is_taken),
        cmocka_unit_test(one_host),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
