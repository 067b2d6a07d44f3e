/* The state of a running rank, for weft-info --state. */
#include "win/create/runtime.h"

#include "win/sync/sync.h"

#include <inttypes.h>
#include <unistd.h>

/* Lines of each kind, so that the answer is one datagram. */
enum { MOST_LINES = 64 };

struct report {
    FILE *file;
    int lines;
};

static void report_locks(const weft_win *win, FILE *file)
{
    int named = 0;

    for (int rank = 0; rank < win->ranks && named < MOST_LINES; rank++) {
        const struct wf_target *target = wf_target_find(win, rank);
        const uint32_t state = target ? wf_state(target) : 0;

        if (state & WF_LOCKED)
            fprintf(file, "%s %s lock of rank %d%s", named++ ? "," : ":",
                    state & WF_EXCLUSIVE ? "the exclusive" : "a shared",
                    wf_contact_of(win, rank)->world_rank, state & WF_OPEN ? "" : " (not yet held)");
    }
}

static void report_window(const weft_win *win, FILE *file)
{
    static const char *const epochs[] = {[WF_EPOCH_NONE] = "no access epoch",
                                         [WF_EPOCH_FENCE] = "between fences",
                                         [WF_EPOCH_START] = "between start and complete",
                                         [WF_EPOCH_LOCK] = "in passive epochs",
                                         [WF_EPOCH_LOCK_ALL] = "in a lock_all"};
    char name[80];

    wf_window_describe(win, name, sizeof name);
    fprintf(file, "  %s, rank %d of %d, after %" PRIu32 " fences: %s", name, win->rank, win->ranks,
            win->barrier.number - win->barrier.others - (win->barrier.awaited != 0),
            epochs[win->epoch.kind]);
    if (win->epoch.kind == WF_EPOCH_LOCK)
        report_locks(win, file);
    fprintf(file, "%s\n", wf_is_exposing(win) ? "; a post awaits its wait" : "");
}

static void report_peer(struct wf_peer *peer, void *context)
{
    struct report *report = context;
    const unsigned operations = wf_partner_of(peer)->operations.count;
    const uint64_t messages =
        peer->out.written > peer->out.applied ? peer->out.written - peer->out.applied : 0;

    if (peer->contact->world_rank < 0 || !(peer->error || operations || messages || peer->posts) ||
        report->lines++ >= MOST_LINES)
        return;
    if (peer->error)
        fprintf(report->file, "  has lost rank %d: %s\n", peer->contact->world_rank,
                peer->cause ? peer->cause : weft_strerror(peer->error));
    else
        fprintf(report->file,
                "  pending with rank %d: %u operations, %u posts, %" PRIu64
                " messages of updates\n",
                peer->contact->world_rank, operations, peer->posts, messages);
}

void wf_report_state(void *context, FILE *file)
{
    struct wf_worker *worker = context;
    const struct wf_map *windows = &wf_context_of(worker)->windows;
    struct report report = {file, 0};
    int lines = 0;

    fprintf(file, "rank %d (process %d)\n", worker->world_rank, (int)getpid());
    wf_waits_report(worker, file);
    wf_peers_each(worker, report_peer, &report);
    if (report.lines > MOST_LINES)
        fprintf(file, "  and with %d more ranks\n", report.lines - MOST_LINES);
    for (size_t slot = 0; slot < windows->room; slot++) {
        const weft_win *win = windows->entries[slot].value;

        if (win && win->flavor != WF_FLAVOR_TEAM && !win->annex_of && lines++ < MOST_LINES)
            report_window(win, file);
    }
    if (lines > MOST_LINES)
        fprintf(file, "  and %d more windows\n", lines - MOST_LINES);
}
