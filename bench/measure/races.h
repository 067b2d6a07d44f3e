/* Checks of what a fabric promises when ranks race, which one checked step cannot show. */
#ifndef BENCH_RACES_H
#define BENCH_RACES_H

#include "common/world.h"
#include "workload/job.h"

struct race {
    const char *title;
    /* Collective. A rank that sees the promise broken says how in `fault`. */
    void (*check)(weft_team *team, enum flavor flavor, char fault[FAULT_TEXT]);
};

/* Ends with a null title. */
extern const struct race races[];

#endif
