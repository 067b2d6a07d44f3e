/* The ranks settle how a window will lock and update, and check that it can. */
#include "win/create/meeting.h"

#include "base/log.h"
#include "win/scheme/gate.h"
#include "win/scheme/scheme.h"

#include <stdlib.h>
#include <string.h>

#define CANNOT "weft_target_cpu=never cannot be kept: "

enum { MASK_WORDS = (WF_BASIC_COUNT + 3) / 4 };

/* Gives each word the bits that any rank has. Each step adds the largest's, until all are alike. */
static int unite(struct wf_meeting *meeting, uint64_t *words, size_t count)
{
    for (bool alike = false; !alike;) {
        struct wf_spread spreads[MASK_WORDS];
        int error;

        for (size_t i = 0; i < count; i++)
            spreads[i] = wf_spread_of(words[i]);
        if ((error = wf_find_maxima(meeting, spreads, count * sizeof *spreads)))
            return error;
        alike = true;
        for (size_t i = 0; i < count; i++) {
            alike &= wf_is_alike(spreads[i]);
            words[i] |= wf_largest(spreads[i]);
        }
    }
    return WEFT_OK;
}

/* The NIC takes atomics only if every rank promises single elements. */
static int ask_nics(struct wf_meeting *meeting, weft_win *win)
{
    uint64_t which_ops = (uint64_t)win->hints.which_ops, lacks[MASK_WORDS] = {0};
    uint16_t ops[WF_BASIC_COUNT] = {0};
    bool any = false;
    int error;

    if (!meeting->on_fabric || !meeting->single_elements ||
        (win->flavor != WF_FLAVOR_CREATE && win->flavor != WF_FLAVOR_ALLOCATE))
        return WEFT_OK;
    if ((error = unite(meeting, &which_ops, 1)))
        return error;
    wf_meeting_enter(meeting);
    wf_nic_offer(win->fabric, (int64_t)which_ops, meeting->same_op, ops);
    wf_meeting_leave(meeting);
    for (int basic = 0; basic < WF_BASIC_COUNT; basic++)
        lacks[basic / 4] |= (uint64_t)(uint16_t)~ops[basic] << basic % 4 * 16;
    if ((error = unite(meeting, lacks, MASK_WORDS)))
        return error;
    for (int basic = 0; basic < WF_BASIC_COUNT; basic++)
        any |= (ops[basic] = (uint16_t) ~(lacks[basic / 4] >> basic % 4 * 16)) != 0;
    if (!any)
        return WEFT_OK;
    meeting->all_far = win->hints.nic_relies = true;
    if ((win->atomics = calloc(1, sizeof *win->atomics)))
        memcpy(win->atomics->nic_ops, ops, sizeof ops);
    return wf_agree(meeting, win->atomics ? WEFT_OK : wf_fail_memory("a window"));
}

static int check_nic(const struct wf_meeting *meeting)
{
    struct wf_endpoint *endpoint = wf_fabric_of(meeting->context);
    const struct wf_traits *traits = &endpoint->traits;
    bool has_words;

    wf_enter(&meeting->context->worker, (struct wf_call){0});
    has_words = traits->nic_atomics &&
                endpoint->ops->atomic_count(endpoint, WEFT_BASIC_UINT64, WEFT_OP_SUM, false) &&
                endpoint->ops->atomic_count(endpoint, WEFT_BASIC_UINT64, WEFT_OP_REPLACE, true);
    wf_leave(&meeting->context->worker);
    if (!traits->nic_rma || !has_words)
        return wf_fail(WEFT_ERR_FABRIC, CANNOT "provider %s on %s needs the target's CPU for %s",
                       traits->provider, traits->nic,
                       traits->nic_rma ? "atomics, and so for locks" : "reads and writes");
    return WEFT_OK;
}

int wf_negotiate_schemes(struct wf_meeting *meeting, weft_win *win)
{
    int error;

    win->hints.target_cpu = meeting->no_target_cpu && win->flavor != WF_FLAVOR_TEAM
                                ? WF_TARGET_CPU_NEVER
                                : WF_TARGET_CPU_AUTO;
    if (wf_spares_target_cpu(win) && meeting->on_fabric) {
        if ((error = wf_agree(meeting, check_nic(meeting))))
            return error;
        meeting->all_far = true;
    }
    return ask_nics(meeting, win);
}

int wf_choose_schemes(weft_win *win)
{
    const bool never = wf_spares_target_cpu(win);
    const bool origin_combines =
        never && (win->fabric || (win->ranks > 1 && !wf_is_allocated(win)));

    win->unflushed.messages = !never;
    if (win->flavor == WF_FLAVOR_TEAM || win->annex_of)
        return WEFT_OK;
    win->locks = never && win->fabric                  ? wf_lock_nic_new()
                 : win->host.ranks.count == win->ranks ? wf_lock_host_new()
                                                       : wf_lock_message_new(win);
    if (!win->locks ||
        (origin_combines && !win->atomics && !(win->atomics = calloc(1, sizeof *win->atomics))))
        return wf_fail_memory("a window");
    if (win->atomics) {
        win->atomics->ops = origin_combines ? &wf_atomic_origin : &wf_atomic_nic;
        win->target_state |= WF_SCHEME_UPDATES;
    }
    wf_trace("has a window with the schemes %s for locks and %s for atomics", win->locks->ops->name,
             win->atomics ? win->atomics->ops->name : "cpu");
    return WEFT_OK;
}

struct probe {
    const weft_win *win;
    int forbidden; /* the first rank that cannot be read */
};

/* All ranks are mates. The record is the address of something that can be read. */
static void try_copy(int rank, const void *record, void *state)
{
    struct probe *probe = state;
    const weft_win *win = probe->win;
    const struct wf_local_ops *local = wf_local_of(win->context)->local;
    const uint64_t mailbox = win->group->mates[rank].contact->addresses[WF_HOST_PORT];
    struct wf_cma_copy copy = {
        .read = true, .bytes = 1, .local_count = 1, .remote_count = 1, .local = {{&(char){0}, 1}}};

    copy.remote->iov_len = 1;
    memcpy(&copy.remote->iov_base, record, sizeof copy.remote->iov_base);
    if (rank != win->rank && rank < probe->forbidden &&
        !(local->can_copy(mailbox) && local->copy(mailbox, &copy, &(int64_t){0}) == WF_CMA_MOVED))
        probe->forbidden = rank;
}

int wf_equip_for_idle_targets(struct wf_meeting *meeting, weft_win *win)
{
    struct probe probe = {win, win->ranks};
    int error;

    if (win->fabric) {
        wf_meeting_enter(meeting);
        wf_ring_connect(win);
        wf_meeting_leave(meeting);
        return wf_create_annex(meeting->team, win, sizeof(struct wf_gate_words), WEFT_OK,
                               &win->locks->annex);
    }
    if (!win->atomics)
        return WEFT_OK;
    if ((error = wf_share(meeting, &win, sizeof(void *), false, try_copy, &probe)))
        return error;
    if (probe.forbidden < win->ranks)
        error = wf_fail(WEFT_ERR_SYSTEM,
                        CANNOT "the kernel or WEFT_CMA forbids cross-process copy with rank %d; "
                               "an allocated window needs none",
                        probe.forbidden);
    return wf_agree(meeting, error);
}
