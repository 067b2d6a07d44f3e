#include "win/path/stats.h"

#include "base/settings.h"
#include "win/state/context.h"

#include <inttypes.h>
#include <string.h>
#include <weft/observe.h>

struct wf_stats wf_stats;

void weft_counters_start(void)
{
    if (!wf_stats.counting)
        wf_stats.counting = true;
}

static int64_t count_messages(void)
{
    int64_t messages = 0;

    for (size_t i = 0; i < WF_CONTEXTS_MAX && wf_process.contexts[i]; i++)
        messages += wf_process.contexts[i]->worker.messages;
    return messages;
}

const char *weft_counter(int index, int64_t *value)
{
#define FIELDS(path) path "_ops", path "_bytes", path "_posts", path "_lists"
    static const char *const names[] = {FIELDS("direct"),   FIELDS("iovec"),  FIELDS("bounce"),
                                        FIELDS("assisted"), FIELDS("atomic"), FIELDS("local"),
                                        "messages"};
    const int last = (int)WF_COUNT(names) - 1;

    if (index < 0 || index > last)
        return NULL;
    if (value)
        *value =
            index < last ? wf_stats.counts[index / WF_FIELDS][index % WF_FIELDS] : count_messages();
    return names[index];
}

static const char *provider(void)
{
    for (size_t i = 0; i < WF_CONTEXTS_MAX && wf_process.contexts[i]; i++)
        if (wf_fabric_of(wf_process.contexts[i]))
            return wf_fabric_of(wf_process.contexts[i])->traits.provider;
    return "none";
}

/*
 * Launchers merge all ranks' output as it comes, and MPICH leaves stdout unbuffered. So the report
 * is one write, and starts a line of its own in case the program's last is still on its way.
 */
void wf_stats_report(void)
{
    char report[1024] = "\n";
    int rank = (int)wf_max(wf_process.host.world_rank, 0);

    if (!wf_settings()->stats)
        return;
    for (enum wf_path path = 0; path <= WF_PATH_MAPPED; path++) {
        const size_t used = strlen(report);
        int64_t counts[WF_FIELDS];

        for (size_t field = 0; field < WF_FIELDS; field++)
            counts[field] = atomic_exchange(&wf_stats.counts[path][field], 0);
        if (counts[WF_OPS])
            snprintf(report + used, sizeof report - used,
                     "weft: rank=%d provider=%s path=%s ops=%" PRId64 " bytes=%" PRId64
                     " posts=%" PRId64 " lists=%" PRId64 "\n",
                     rank, provider(), wf_path_name(path), counts[WF_OPS], counts[WF_BYTES],
                     counts[WF_POSTS], counts[WF_LISTS]);
    }
    fprintf(stderr, "%sweft: rank=%d messages=%" PRId64 "\n", report, rank, count_messages());
}
