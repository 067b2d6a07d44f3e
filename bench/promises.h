/* Checks of what a fabric promises when ranks race, which one checked step cannot show. */
#ifndef BENCH_PROMISES_H
#define BENCH_PROMISES_H

#include "job.h"
#include "world.h"

struct promise {
    const char *title;
    /* Collective. A rank that sees the promise broken says how in `fault`. */
    void (*check)(weft_team *team, enum flavor flavor, char fault[FAULT_TEXT]);
};

/* Ends with a null title. */
extern const struct promise promises[];

#endif
