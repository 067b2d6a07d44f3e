#include "win/state/window.h"

#include "base/log.h"
#include "base/memcheck.h"
#include "mem/device.h"

#include <stdlib.h>
#include <string.h>

int wf_fail_no_window(void)
{
    return wf_fail(WEFT_ERR_WIN, "the window is null");
}

int wf_ranks_reserve(struct wf_ranks *ranks, int count)
{
    int room = (int)wf_max(count, wf_max(2 * (int64_t)ranks->room, 4));
    int *at;

    if (count <= ranks->room)
        return WEFT_OK;
    at = realloc(ranks->at, (size_t)room * sizeof *at);
    if (!at)
        return wf_fail_memory("a list of ranks");
    ranks->at = at;
    ranks->room = room;
    return WEFT_OK;
}

int wf_ranks_compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

struct wf_control *wf_control_of(const weft_win *win, int rank)
{
    if (win->host.is_alone)
        return rank == win->rank ? win->control : NULL;
    return wf_is_mate(win->group, rank) ? wf_control_at(win, win->group->members[rank].place)
                                        : NULL;
}

const struct wf_peer *wf_peer_so_far(const weft_win *win, int rank)
{
    static const struct wf_partner nobody;
    const struct wf_contact *contact = wf_contact_so_far(win, rank);

    return contact ? wf_peer_slot(wf_worker_of(win), contact->index) : &nobody.peer;
}

weft_win *wf_window_new(struct wf_context *context, enum wf_flavor flavor, int rank, int ranks)
{
    weft_win *win = calloc(1, sizeof *win);

    if (win)
        win->targets = wf_target_table_new(8);
    if (!win || !atomic_load(&win->targets)) {
        free(win);
        return NULL;
    }
    for (size_t i = 0; i < WF_SHORTCUTS; i++)
        atomic_init(&win->shortcuts[i], &wf_no_target);
    win->context = context;
    win->stats = &context->instance->stats;
    win->flavor = flavor;
    win->rank = rank;
    win->ranks = ranks;
    win->directory.least[WF_ADDRESS] = WF_NO_ADDRESS;
    wf_list_init(&win->service.streams);
    return win;
}

void wf_window_expect_gpu(weft_win *win)
{
    const struct wf_hints *hints = &win->hints;

    if (!wf_worker_of(win)->settings->gpu || win->flavor == WF_FLAVOR_TEAM ||
        !(hints->kinds ? hints->kinds & ~WF_HOST_KINDS : hints->gpu || wf_device_possible()))
        return;
    wf_enter(wf_worker_of(win), (struct wf_call){0});
    win->target_state |= WF_MAY_BE_GPU;
    WF_EACH_TARGET (target, win)
        wf_state_change(target, WF_MAY_BE_GPU, 0);
    wf_leave(wf_worker_of(win));
}

int wf_window_expose(const weft_win *win, struct wf_region *region)
{
    int error = win->fabric && region->size ? wf_region_register(region, win->fabric, WF_ACCESS_ALL)
                                            : WEFT_OK;

    wf_written_unseen(&(struct iovec){region->base, region->size}, 1);
    if (error && wf_spares_target_cpu(win))
        return wf_fail(error, "weft_target_cpu=never needs the memory registered, but %s",
                       weft_last_error());
    if (error && !atomic_exchange(&win->context->instance->warned_of_pinning, true))
        wf_warn("%s; such memory is reached by messages", weft_last_error());
    return WEFT_OK;
}

int wf_window_register(weft_win *win, uint64_t id)
{
    int error = wf_map_add(&win->context->windows, id, win);

    if (!error)
        win->id = id;
    if (!error && win->flavor != WF_FLAVOR_TEAM)
        win->context->instance->stats.had_window = true;
    return error;
}

static bool overlaps(const char *base, int64_t size, int64_t low, int64_t high)
{
    return (intptr_t)base < high && low < (intptr_t)base + size;
}

/* Other workers' windows are under other locks, and a search of very many would cost too much. */
bool wf_may_lie_in_window(const struct wf_context *context, int64_t low, int64_t high)
{
    enum { MOST_SLOTS = 256 };

    if (context->instance->contexts[1] || context->windows.room > MOST_SLOTS)
        return true;
    for (size_t slot = 0; slot < context->windows.room; slot++) {
        const weft_win *win = context->windows.entries[slot].value;

        if (win && (win->flavor == WF_FLAVOR_DYNAMIC || overlaps(win->base, win->size, low, high) ||
                    overlaps(win->host.segment.base, (int64_t)win->host.segment.size, low, high)))
            return true;
    }
    return false;
}

void wf_window_describe(const weft_win *win, char *text, size_t room)
{
    if (win->annex_of)
        win = win->annex_of;
    if (win->name && *win->name)
        snprintf(text, room, "window \"%.64s\"", win->name);
    else
        snprintf(text, room, "%s %04x", win->flavor == WF_FLAVOR_TEAM ? "team" : "unnamed window",
                 (unsigned)(win->id & 0xffff));
}

void wf_window_fault(weft_win *win, int error, const char *cause)
{
    if (win->unflushed.fault)
        return;
    win->unflushed.fault = error;
    win->unflushed.cause = strdup(cause);
}

int wf_window_report_fault(weft_win *win, int error)
{
    const int fault = win->unflushed.fault;
    const char *cause = win->unflushed.cause ? win->unflushed.cause : weft_strerror(fault);

    if (error)
        return wf_fail(error, "an earlier operation failed: %s; then %s", cause, weft_last_error());
    wf_error_set("an earlier operation failed: %s", cause);
    free(win->unflushed.cause);
    win->unflushed.cause = NULL;
    win->unflushed.fault = WEFT_OK;
    return fault;
}

void wf_window_quiesce(weft_win *win)
{
    win->service.withdrawing++;
    while (win->service.active) {
        const struct wf_call call = wf_step_out(wf_worker_of(win));

        wf_yield(wf_worker_of(win));
        wf_enter(wf_worker_of(win), call);
    }
    win->service.withdrawing--;
}

void wf_notice(const weft_win *win, struct wf_peer *peer, enum wf_record_kind kind, unsigned op,
               int64_t value)
{
    struct wf_short *message = peer->port ? wf_reply_reserve(peer, sizeof *message) : NULL;

    if (!message)
        return;
    *message = (struct wf_short){{.kind = (uint8_t)kind, .op = (uint8_t)op, .id = win->id}, value};
    wf_link_send(peer);
}
