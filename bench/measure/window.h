/* A window of any flavour behind one interface. All calls but window_hint() are collective. */
#ifndef BENCH_WINDOW_H
#define BENCH_WINDOW_H

#include "workload/job.h"

#include <weft.h>

struct window {
    weft_team *team;
    weft_win *win;
    enum flavor flavor;
    char *memory;
    int64_t *starts; /* each rank's first displacement; set by window_share() */
};

void window_open(struct window *window, weft_team *team, enum flavor flavor, int64_t bytes,
                 const char *const *hints);
void window_share(struct window *window);
void window_close(struct window *window);

/* Outside an epoch: orders every rank's loads and stores against every rank's operations. */
void window_settle(const struct window *window);

/* The value in force, or null if the window has no such hint. */
const char *window_hint(const struct window *window, const char *key);

#endif
