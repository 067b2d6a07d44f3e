#include "win/stats.h"

#include "base/settings.h"
#include "ofi/legacy.h"
#include "win/link/engine.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <weft/observe.h>

uint64_t wf_stats_messages;

/* The paths within a host count as one. */
static struct {
    _Atomic int64_t operations, bytes;
} counts[WF_PATH_MAPPED + 1];

static atomic_bool started;

bool wf_stats_wanted(void)
{
    return started || wf_settings()->stats;
}

void weft_counters_start(void)
{
    started = true;
}

const char *weft_counter(int index, int64_t *value)
{
    static const char *const names[][2] = {
        {"direct_ops", "direct_bytes"}, {"iovec_ops", "iovec_bytes"},
        {"bounce_ops", "bounce_bytes"}, {"assisted_ops", "assisted_bytes"},
        {"atomic_ops", "atomic_bytes"}, {"local_ops", "local_bytes"}};

    if (index < 0 || index >= 2 * (int)WF_COUNT(names))
        return NULL;
    if (value)
        *value = index % 2 ? counts[index / 2].bytes : counts[index / 2].operations;
    return names[index / 2][index % 2];
}

void wf_stats_count(enum wf_path path, int64_t bytes)
{
    int64_t row = wf_min(path, WF_PATH_MAPPED);

    atomic_fetch_add_explicit(&counts[row].operations, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&counts[row].bytes, bytes, memory_order_relaxed);
}

/*
 * Launchers merge all ranks' output as it comes, and MPICH leaves stdout unbuffered. So the report
 * is one write, and starts a line of its own in case the program's last is still on its way.
 */
void wf_stats_report(void)
{
    char report[1024] = "\n";
    int rank = (int)wf_max(wf_engine.host.world_rank, 0);

    if (!wf_settings()->stats)
        return;
    for (size_t row = 0; row < WF_COUNT(counts); row++) {
        int64_t operations = atomic_exchange(&counts[row].operations, 0);
        int64_t bytes = atomic_exchange(&counts[row].bytes, 0);
        size_t used = strlen(report);

        if (operations)
            snprintf(report + used, sizeof report - used,
                     "weft: rank=%d provider=%s path=%s ops=%" PRId64 " bytes=%" PRId64 "\n", rank,
                     wf_fabric ? wf_fabric->provider : "none", wf_path_name((enum wf_path)row),
                     operations, bytes);
    }
    fprintf(stderr, "%sweft: rank=%d messages=%" PRIu64 "\n", report, rank, wf_stats_messages);
    wf_stats_messages = 0;
}
