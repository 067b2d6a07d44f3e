/*
 * verbs promises atomics on any device, but some have none, and some answer in big-endian. Before
 * libfabric 2.2 it also sends the address of an operand in place of the operand. One addition
 * through a connection to this process itself tells all these apart.
 */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/log.h"
#include "mem/region.h"
#include "ofi/connections.h"

#define START UINT64_C(0x0102030405060708)

static void done(struct wf_completion *completion, int error, const char *cause)
{
    WF_CONTAINER(completion, struct wf_trial, completion)->result = error;
    if (error)
        wf_info("a trial atomic failed: %s", cause);
}

/* Returns WF_AGAIN if the NIC never answered. It counts naps, so a stopped process loses no time.
 */
static int add_one(struct wf_ofi *ofi, const struct wf_key *key)
{
    enum { NAP_NS = 100000, NAPS = 100000 };
    struct wf_trial *trial = &ofi->trial;
    const uint64_t one = 1;
    struct wf_atomic atomic = {.key = key->remote,
                               .address = key->address,
                               .basic = WEFT_BASIC_UINT64,
                               .op = WEFT_OP_SUM,
                               .count = 1,
                               .bytes = sizeof one,
                               .operand = &one,
                               .result = &trial->fetched,
                               .completion = &trial->completion};
    int error = wf_connected_self(ofi, &atomic.peer);

    *trial = (struct wf_trial){.completion.done = done, .word = START, .result = WF_AGAIN};
    if (error || (error = wf_atomic_post(&ofi->base, &atomic)))
        return error;
    for (int naps = 0; trial->result == WF_AGAIN && !ofi->broken && naps < NAPS; naps++)
        if (!wf_queue_poll(&ofi->base))
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return trial->result;
}

int wf_atomics_try(struct wf_ofi *ofi)
{
    struct wf_traits *traits = &ofi->base.traits;
    const struct wf_trial *trial = &ofi->trial;
    const struct wf_region word = {.base = (char *)&ofi->trial.word, .size = sizeof trial->word};
    struct wf_key key;
    uint64_t added;
    int result = wf_domain_pin(&ofi->domain, &word, WF_ACCESS_REMOTE, &key);

    if (result)
        return result;
    result = add_one(ofi, &key);
    wf_domain_unpin(&ofi->domain, &key);
    if (result == WF_AGAIN || ofi->broken)
        return wf_domain_check(&ofi->domain, "an atomic to this process itself", -FI_ETIMEDOUT);
    added = trial->word - START;
    ofi->atomics_by_value = added - (uintptr_t)ofi->posts.scratch.data < ofi->posts.scratch.size;
    if (!result && trial->fetched == START && (added == 1 || ofi->atomics_by_value))
        return WEFT_OK;
    wf_info("NIC %s has no usable atomics, so CPUs execute them", traits->nic);
    traits->has_atomics = traits->nic_atomics = false;
    wf_connected_forget_self(ofi);
    return WEFT_OK;
}
