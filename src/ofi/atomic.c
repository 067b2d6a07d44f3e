/* The provider's atomics. Only the fetching forms are used: their completion means delivery. */
#include "ofi/atomic.h"

#include "base/error.h"
#include "ofi/endpoint.h"

#include <string.h>

enum { NONE = -1 };

_Static_assert(3 * WF_ATOMIC_MAX <= WF_SHORT_MAX, "result, operand and comparand share it");

static int datatype(enum weft_basic basic)
{
    switch (basic) {
    case WEFT_BASIC_INT8:
        return FI_INT8;
    case WEFT_BASIC_INT16:
        return FI_INT16;
    case WEFT_BASIC_INT32:
        return FI_INT32;
    case WEFT_BASIC_INT64:
        return FI_INT64;
    case WEFT_BASIC_UINT8:
        return FI_UINT8;
    case WEFT_BASIC_UINT16:
        return FI_UINT16;
    case WEFT_BASIC_UINT32:
        return FI_UINT32;
    case WEFT_BASIC_UINT64:
        return FI_UINT64;
    case WEFT_BASIC_FLOAT:
        return FI_FLOAT;
    case WEFT_BASIC_DOUBLE:
        return FI_DOUBLE;
    default:
        return NONE;
    }
}

static const int operations[] = {
    [WEFT_OP_REPLACE] = FI_ATOMIC_WRITE,
    [WEFT_OP_NO_OP] = FI_ATOMIC_READ,
    [WEFT_OP_SUM] = FI_SUM,
    [WEFT_OP_PROD] = FI_PROD,
    [WEFT_OP_MIN] = FI_MIN,
    [WEFT_OP_MAX] = FI_MAX,
    [WEFT_OP_LAND] = FI_LAND,
    [WEFT_OP_LOR] = FI_LOR,
    [WEFT_OP_LXOR] = FI_LXOR,
    [WEFT_OP_BAND] = FI_BAND,
    [WEFT_OP_BOR] = FI_BOR,
    [WEFT_OP_BXOR] = FI_BXOR,
};

bool wf_atomic_name(const struct wf_quirks *quirks, enum weft_basic basic, enum weft_op op,
                    bool swap, struct wf_atomic_name *name)
{
    const int type = datatype(basic);

    if (type == NONE || (!swap && op >= WF_COUNT(operations)))
        return false;
    *name = (struct wf_atomic_name){type, swap ? FI_CSWAP : operations[op]};
    return !quirks->word_atomics || ((type == FI_INT64 || type == FI_UINT64) &&
                                     (swap || op == WEFT_OP_SUM || op == WEFT_OP_NO_OP));
}

size_t wf_atomic_count(struct wf_endpoint *endpoint, enum weft_basic basic, enum weft_op op,
                       bool swap)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    const struct wf_quirks *quirks = ofi->domain.provider.quirks;
    struct wf_atomic_name name;
    size_t count = 0;
    int result;

    if (!endpoint->traits.has_atomics || !ofi->fid ||
        !wf_atomic_name(quirks, basic, op, swap, &name))
        return 0;
    if (quirks->word_atomics)
        return 1;
    wf_domain_enter(&ofi->domain);
    result = swap ? fi_compare_atomicvalid(ofi->fid, name.type, name.op, &count)
                  : fi_fetch_atomicvalid(ofi->fid, name.type, name.op, &count);
    wf_domain_leave(&ofi->domain);
    return result ? 0 : count;
}

static ssize_t issue(struct fid_ep *fid, struct wf_post *post, uint64_t more)
{
    const uint64_t flags = FI_COMPLETION | post->flags | more;

    post->atomic.addr = post->address;
    if (post->atomic.op == FI_CSWAP)
        return fi_compare_atomicmsg(fid, &post->atomic, &post->compare, post->descriptors, 1,
                                    &post->result, post->descriptors, 1, flags);
    return fi_fetch_atomicmsg(fid, &post->atomic, &post->result, post->descriptors, 1, flags);
}

/* Before libfabric 2.2, verbs loses the operand in the calls that take a message. */
static ssize_t issue_word(struct fid_ep *fid, struct wf_post *post, uint64_t more)
{
    void *descriptor = post->descriptors[0];

    (void)more;
    if (post->atomic.op == FI_CSWAP)
        return fi_compare_atomic(fid, post->operand.addr, 1, descriptor, post->compare.addr,
                                 descriptor, post->result.addr, descriptor, post->address,
                                 post->elements.addr, post->elements.key, FI_UINT64, FI_CSWAP,
                                 &post->context);
    return fi_fetch_atomic(fid, post->operand.addr, 1, descriptor, post->result.addr, descriptor,
                           post->address, post->elements.addr, post->elements.key, FI_UINT64,
                           FI_SUM, &post->context);
}

/*
 * A read becomes the addition of 0, since an RDMA read is not promised to be atomic.
 *
 * Before libfabric 2.2, verbs sends an operand's address in place of its value. So
 * there the value goes where the address should, which atomic_trial.c has found to work. Without
 * that, those versions would have no NIC atomics, and so no weft_target_cpu=never.
 */
static void make_word(const struct wf_ofi *ofi, struct wf_post *post)
{
    post->issue = issue_word;
    if (post->atomic.op == FI_ATOMIC_READ)
        memset(post->operand.addr, 0, sizeof(uint64_t));
    if (ofi->atomics_by_value) {
        post->operand.addr = *(void **)post->operand.addr;
        post->compare.addr = *(void **)post->compare.addr;
    }
}

int wf_atomic_post(struct wf_endpoint *endpoint, const struct wf_atomic *atomic)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    struct wf_post *post = wf_post_take(ofi, atomic->completion);

    if (!post)
        return WF_AGAIN;
    post->result = (struct fi_ioc){post->scratch, atomic->count};
    post->operand = (struct fi_ioc){post->scratch + WF_ATOMIC_MAX, atomic->count};
    post->compare = (struct fi_ioc){(char *)post->operand.addr + WF_ATOMIC_MAX, atomic->count};
    post->elements = (struct fi_rma_ioc){atomic->address, atomic->count, atomic->key};
    post->descriptors[0] = ofi->posts.scratch.descriptor;
    post->local[0] = (struct iovec){atomic->result, atomic->bytes};
    post->copies_out = atomic->result != NULL;
    post->local_count = post->copies_out;
    if (atomic->operand)
        memcpy(post->operand.addr, atomic->operand, atomic->bytes);
    if (atomic->compare)
        memcpy(post->compare.addr, atomic->compare, atomic->bytes);
    post->atomic = (struct fi_msg_atomic){.msg_iov = &post->operand,
                                          .desc = post->descriptors,
                                          .iov_count = 1,
                                          .rma_iov = &post->elements,
                                          .rma_iov_count = 1,
                                          .datatype = datatype(atomic->basic),
                                          .op = atomic->compare ? FI_CSWAP : operations[atomic->op],
                                          .context = &post->context};
    /* Without the flag, cxi answers while the new value is still in the NIC's cache. */
    post->flags = endpoint->traits.nic_atomics ? FI_DELIVERY_COMPLETE : 0;
    post->issue = issue;
    post->call = "an atomic";
    if (ofi->domain.provider.quirks->word_atomics)
        make_word(ofi, post);
    return wf_post_start(ofi, post, atomic->peer, WF_POST_OR_QUEUE);
}
