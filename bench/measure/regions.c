#include "measure/regions.h"

#include "base/util.h"
#include "common/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Each region is one word, and none touches the next. */
enum { SPACING = 16, CYCLES_MOST = 1000 };

struct regions {
    weft_team *team;
    weft_win *win;
    int64_t count, cycle;
    int64_t *memory, *starts;
    char fault[FAULT_TEXT];
};

static int64_t value_of(const struct regions *regions, int rank, int64_t index)
{
    return (regions->cycle << 44) + ((int64_t)rank << 24) + index + 1;
}

static void attach_all(struct regions *regions)
{
    int rank = weft_team_rank(regions->team);

    for (int64_t i = 0; i < regions->count; i++) {
        regions->memory[i * SPACING] = value_of(regions, rank, i);
        must(weft_win_attach(regions->win, &regions->memory[i * SPACING], sizeof(int64_t)));
    }
}

static void get_all(struct regions *regions)
{
    int target = (weft_team_rank(regions->team) + 1) % weft_team_size(regions->team);

    for (int64_t i = 0; i < regions->count; i++) {
        int64_t found = 0, at = regions->starts[target] + i * SPACING * (int64_t)sizeof found;

        must(weft_get(regions->win, &found, 1, WEFT_INT64, target, at, 1, WEFT_INT64));
        must(weft_win_flush(regions->win, target));
        if (found != value_of(regions, target, i))
            snprintf(regions->fault, FAULT_TEXT, "region %" PRId64 " of rank %d gave %#" PRIx64, i,
                     target, (uint64_t)found);
    }
}

static void detach_all(struct regions *regions)
{
    for (int64_t i = 0; i < regions->count; i++)
        must(weft_win_detach(regions->win, &regions->memory[i * SPACING]));
}

/* Returns the microseconds of one call in the phase `timed`. */
static double run_cycle(struct regions *regions, enum phase timed)
{
    static void (*const phases[PHASE_COUNT])(struct regions *) = {attach_all, get_all, get_all,
                                                                  detach_all};
    int64_t elapsed = 0;

    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        int64_t start = wf_now();

        phases[phase](regions);
        if (phase == timed)
            elapsed = wf_now() - start;
        must(weft_win_sync(regions->win));
        must(weft_team_barrier(regions->team));
    }
    return (double)elapsed / 1e3 / (double)regions->count;
}

struct timing measure_regions(weft_team *team, const struct variant *variant, bool *wrong)
{
    struct regions regions = {.team = team, .count = variant->depth};
    int64_t address, end = wf_now() + variant->job->time;
    double samples[CYCLES_MOST];
    struct timing timing;

    regions.memory = allocate((size_t)regions.count * SPACING, sizeof *regions.memory);
    address = (intptr_t)regions.memory;
    regions.starts = team_gather(team, &address, sizeof address);
    must_all(team, weft_win_create_dynamic(team, NULL, &regions.win));
    must(weft_win_lock_all(regions.win, 0));
    do {
        samples[regions.cycle] = run_cycle(&regions, variant->phase);
    } while (++regions.cycle < CYCLES_MOST && team_max(team, wf_now() < end));
    must(weft_win_unlock_all(regions.win));
    must(weft_win_free(regions.win));
    free(regions.memory);
    free(regions.starts);

    *wrong |= !team_agrees(team, "a dynamic window's regions", regions.fault);
    timing = timing_of_slowest(team, timing_summarise(samples, regions.cycle, regions.count));
    timing.transfers = weft_team_size(team);
    return timing;
}
