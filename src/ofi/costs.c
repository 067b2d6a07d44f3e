#include "ofi/costs.h"

#include "base/settings.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define KIB INT64_C(1024)

/*
 * The hardware costs are not measured. They are the crossovers that MPICH (blocks) and Open MPI
 * (copy or register) use on the same NICs. Where the NIC serves RMA alone, small transfers stay out
 * of messages, which would need the target's CPU.
 */
static const struct row {
    const char *providers;
    int64_t chunk, batch_max, copy_max;
} table[] = {
    {"cxi|gni|verbs", 64 * KIB, 0, 16 * KIB},
    /* Measured on tcp, where each call costs as much as copying tens of kilobytes. */
    {"net|tcp|shm|sockets", 128 * KIB, 4 * KIB, 0},
    {NULL, 64 * KIB, 1 * KIB, 16 * KIB},
};

static int64_t either(int64_t setting, int64_t usual)
{
    return setting == WF_AUTO ? usual : setting;
}

void wf_provider_costs(const char *provider, struct wf_costs *costs)
{
    const struct wf_settings *settings = wf_settings();
    const struct row *row = table;
    char core[32] = "";
    int64_t index;

    if (!strstr(provider, ";ofi_rxd"))
        snprintf(core, sizeof core, "%.*s", (int)strcspn(provider, ";"), provider);
    while (row->providers && !wf_parse_choice(core, row->providers, &index))
        row++;
    *costs = (struct wf_costs){.chunk = either(settings->chunk, row->chunk),
                               .batch_max = either(settings->batch_max, row->batch_max),
                               .copy_max = either(settings->copy_max, row->copy_max),
                               .iovec_block = either(settings->iovec_block, 16 * KIB),
                               .remote_block = either(settings->remote_block, 16 * KIB)};
}
