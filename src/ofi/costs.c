/* weft-costs(5) gives the source of each figure, and says which are only estimates. */
#include "ofi/costs.h"

#include "base/settings.h"
#include "base/site_costs.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define KIB INT64_C(1024)
#define NS INT64_C(1000)

static const struct row {
    const char *providers;
    int64_t post, entry, round_trip; /* nanoseconds */
    int64_t bandwidth;               /* MB/s */
    int64_t chunk, batch_max;
    bool cpu_drives_wire;
} table[] = {
    /* Where the NIC serves RMA alone, nothing is batched: a message needs the target's CPU. */
    {"verbs", 390, 30, 1700, 11700, 64 * KIB, 0, false},
    {"cxi", 200, 30, 2100, 22100, 64 * KIB, 0, false},
    {"gni", 560, 30, 3300, 9500, 64 * KIB, 0, false},
    {"efa", 680, 30, 44600, 5400, 64 * KIB, 1 * KIB, false},
    /* With its headers, a chunk fills two of the kernel's packets of up to 64 KiB. */
    {"net|tcp|shm|sockets", 8300, 100, 11000, 3500, 120 * KIB, 32 * KIB, true},
    /* Its RMA goes in pieces of 1 KiB by default, so a message of any size is quicker. */
    {"psm3", 330, 330, 2000, 12400, 64 * KIB, 1024 * KIB *KIB, false},
    /* Omni-Path's, for psm2, opx and all others. They send a list piece by piece. */
    {NULL, 330, 330, 2000, 12400, 64 * KIB, 1 * KIB, false},
};

void wf_provider_costs(const char *provider, struct wf_costs *costs)
{
    const struct row *row = table;
    char core[32] = "";
    int64_t index;

    /* ofi_rxd builds RMA out of datagrams, so nothing known of the provider below it holds. */
    if (!strstr(provider, ";ofi_rxd"))
        snprintf(core, sizeof core, "%.*s", (int)strcspn(provider, ";"), provider);
    while (row->providers && !wf_parse_choice(core, row->providers, &index))
        row++;
    wf_costs_clear(costs);
    costs->post = row->post * NS;
    costs->entry = row->entry * NS;
    costs->round_trip = row->round_trip * NS;
    costs->bandwidth = row->bandwidth;
    costs->cpu_drives_wire = row->cpu_drives_wire;
    costs->chunk = row->chunk;
    costs->batch_max = row->batch_max;

    /* These depend more on the host than on its NIC. */
    costs->copy = 14000;
    costs->block = NS / 2;
    costs->registration = 16000 * NS;
    costs->wake = 17000 * NS;

    wf_site_costs_apply(core, costs);
    wf_site_costs_apply(provider, costs);
}
