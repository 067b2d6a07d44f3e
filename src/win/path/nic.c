/*
 * Atomics that the provider executes. They are not atomic against the CPU's, so all operations that
 * the hints allow to meet on one element must go here, or none.
 */
#include "win/path/paths.h"

#include "win/path/post.h"

static uint16_t supported(enum weft_basic basic, uint16_t *applicable)
{
    uint16_t ops = wf_ofi_atomic_count(basic, WEFT_OP_REPLACE, true) ? 1 << WF_OP_SWAP : 0;

    *applicable = wf_basic_swappable(basic) ? 1 << WF_OP_SWAP : 0;
    for (enum weft_op op = 0; op < (enum weft_op)WF_OP_COUNT; op++) {
        *applicable |= (uint16_t)(wf_op_applies(op, basic) << op);
        ops |= (uint16_t)((wf_ofi_atomic_count(basic, op, false) > 0) << op);
    }
    return ops & *applicable;
}

void wf_nic_offer(int64_t which_ops, bool same_op, uint16_t ops[WF_BASIC_COUNT])
{
    for (enum weft_basic basic = 0; basic < (enum weft_basic)WF_BASIC_COUNT; basic++) {
        uint16_t applicable, offered = supported(basic, &applicable);

        ops[basic] = same_op || !(which_ops & applicable & ~offered) ? offered : 0;
    }
}

static uint64_t element_offset(const struct wf_access *access)
{
    return (uintptr_t)access->remote.base + (uint64_t)access->span.low;
}

bool wf_nic_takes(const struct wf_access *access)
{
    const struct wf_type_facts *facts = wf_facts(access->remote.type);
    int op = access->verb == WF_SWAP ? WF_OP_SWAP : (int)access->op;

    return facts->basic < WF_BASIC_COUNT && (access->win->nic_ops[facts->basic] >> op & 1) &&
           access->span.bytes == facts->element_size &&
           element_offset(access) % facts->element_size == 0 &&
           (!access->result.type || wf_is_one_run(&access->result));
}

int wf_path_nic(struct wf_access *access)
{
    const weft_win *win = access->win;
    const bool own = access->rank == win->rank;
    char operand[WF_ELEMENT_MAX];
    struct wf_atomic atomic = {
        .peer = access->peer->contact->address,
        .key = own ? win->exposure.key : access->reach.key,
        .address = (own ? win->exposure.address : access->reach.shift) + element_offset(access),
        .basic = wf_facts(access->remote.type)->basic,
        .op = access->op,
        .count = 1,
        .bytes = (size_t)access->span.bytes,
        .compare = access->compare,
    };
    int error = wf_pending_begin(access->peer, false, &access->pending);

    if (error)
        return error;
    if (access->source.type) {
        wf_pack(&access->source, 0, operand, access->span.bytes);
        atomic.operand = operand;
    }
    if (access->result.type) {
        atomic.result = wf_at(access->result.base, wf_facts(access->result.type)->true_lb);
        access->pending->borrows = true;
    }
    atomic.completion = &access->pending->completion;
    return wf_post_atomic(access->pending, &atomic);
}
