/*
 * Atomics that the provider executes. They are not atomic against the CPU's, so all operations that
 * the hints allow to meet on one element must go here, or none.
 */
#include "win/path/paths.h"

#include "win/path/post.h"

static uint16_t supported(struct wf_endpoint *endpoint, enum weft_basic basic, uint16_t *applicable)
{
    uint16_t ops =
        endpoint->ops->atomic_count(endpoint, basic, WEFT_OP_REPLACE, true) ? 1 << WF_OP_SWAP : 0;

    *applicable = wf_basic_swappable(basic) ? 1 << WF_OP_SWAP : 0;
    for (enum weft_op op = 0; op < (enum weft_op)WF_OP_COUNT; op++) {
        *applicable |= (uint16_t)(wf_op_applies(op, basic) << op);
        ops |= (uint16_t)((endpoint->ops->atomic_count(endpoint, basic, op, false) > 0) << op);
    }
    return ops & *applicable;
}

void wf_nic_offer(struct wf_endpoint *endpoint, int64_t which_ops, bool same_op,
                  uint16_t ops[WF_BASIC_COUNT])
{
    for (enum weft_basic basic = 0; basic < (enum weft_basic)WF_BASIC_COUNT; basic++) {
        uint16_t applicable, offered = supported(endpoint, basic, &applicable);

        ops[basic] = same_op || !(which_ops & applicable & ~offered) ? offered : 0;
    }
}

static const struct wf_key *own_key(const weft_win *win)
{
    return wf_region_key(&win->exposed, wf_fabric_of(win->context));
}

static uint64_t element_offset(const struct wf_access *access)
{
    return (uintptr_t)access->remote.base + (uint64_t)access->span.low;
}

bool wf_nic_takes(const struct wf_access *access)
{
    const struct wf_type_facts *facts = wf_facts(access->remote.type);
    int op = access->verb == WF_SWAP ? WF_OP_SWAP : (int)access->op;

    return (access->rank == access->win->rank ? own_key(access->win) != NULL
                                              : access->reach.keyed) &&
           facts->basic < WF_BASIC_COUNT && (access->win->nic_ops[facts->basic] >> op & 1) &&
           access->remote.count * facts->size == facts->element_size &&
           element_offset(access) % facts->element_size == 0 &&
           (!access->result.type || wf_is_one_run(&access->result));
}

int wf_path_nic(struct wf_access *access)
{
    const struct wf_key *own = access->rank == access->win->rank ? own_key(access->win) : NULL;
    char operand[WF_ELEMENT_MAX];
    struct wf_atomic atomic = {
        .key = own ? own->remote : access->reach.key,
        .address = (own ? own->address : access->reach.shift) + element_offset(access),
        .basic = wf_facts(access->remote.type)->basic,
        .op = access->op,
        .count = 1,
        .bytes = (size_t)access->span.bytes,
        .compare = access->compare,
    };
    int error = wf_post_begin(access);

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
    error = wf_post_atomic(access->pending, &atomic);
    /* A get from this rank's own memory does not look at what is pending. */
    return error || !own ? error : wf_post_await(access->pending);
}
