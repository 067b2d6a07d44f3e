/* A dynamic window with many regions, as coarrays make. */
#ifndef BENCH_REGIONS_H
#define BENCH_REGIONS_H

#include "measure/timing.h"

/*
 * Collective. Every rank attaches `depth` regions, gets from each of the next rank's twice, and
 * detaches its own. A step is one call of the variant's phase. Sets *wrong if any data was.
 */
struct timing measure_regions(weft_team *team, const struct variant *variant, bool *wrong);

#endif
