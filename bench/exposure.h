/* A window of any flavour behind one interface. All calls but exposure_hint() are collective. */
#ifndef BENCH_EXPOSURE_H
#define BENCH_EXPOSURE_H

#include "job.h"

#include <weft.h>

struct exposure {
    weft_team *team;
    weft_win *win;
    enum flavor flavor;
    char *memory;
    int64_t *starts; /* each rank's first displacement; set by exposure_share() */
};

void exposure_open(struct exposure *exposure, weft_team *team, enum flavor flavor, int64_t bytes,
                   const char *const *hints);
void exposure_share(struct exposure *exposure);
void exposure_close(struct exposure *exposure);

/* Outside an epoch: orders every rank's loads and stores against every rank's operations. */
void exposure_settle(const struct exposure *exposure);

/* The value in force, or null if the window has no such hint. */
const char *exposure_hint(const struct exposure *exposure, const char *key);

#endif
