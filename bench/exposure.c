#include "exposure.h"

#include "world.h"

#include <stdlib.h>
#include <string.h>

void exposure_open(struct exposure *exposure, weft_team *team, enum flavor flavor, int64_t bytes,
                   const char *const *hints)
{
    weft_win *win = NULL;
    void *memory = NULL;

    switch (flavor) {
    case FLAVOR_ALLOCATE:
        must_all(team, weft_win_allocate(team, bytes, 1, hints, &memory, &win));
        break;
    case FLAVOR_SHARED:
        must_all(team, weft_win_allocate_shared(team, bytes, 1, hints, &memory, &win));
        break;
    case FLAVOR_CREATE:
        memory = allocate_pages(bytes);
        must_all(team, weft_win_create(team, memory, bytes, 1, hints, &win));
        break;
    case FLAVOR_DYNAMIC:
        memory = allocate_pages(bytes);
        must_all(team, weft_win_create_dynamic(team, hints, &win));
        must(weft_win_attach(win, memory, bytes));
        break;
    }
    *exposure = (struct exposure){.team = team, .win = win, .flavor = flavor, .memory = memory};
}

void exposure_share(struct exposure *exposure)
{
    int64_t start = exposure->flavor == FLAVOR_DYNAMIC ? (intptr_t)exposure->memory : 0;

    exposure->starts = team_gather(exposure->team, &start, sizeof start);
}

void exposure_close(struct exposure *exposure)
{
    /* Freeing a dynamic window detaches its memory. */
    must(weft_win_free(exposure->win));
    if (exposure->flavor == FLAVOR_CREATE || exposure->flavor == FLAVOR_DYNAMIC)
        free(exposure->memory);
    free(exposure->starts);
}

static void sync_own(const struct exposure *exposure)
{
    int rank = weft_team_rank(exposure->team);

    must(weft_win_lock(exposure->win, WEFT_LOCK_SHARED, rank, 0));
    must(weft_win_sync(exposure->win));
    must(weft_win_unlock(exposure->win, rank));
}

void exposure_settle(const struct exposure *exposure)
{
    sync_own(exposure);
    must(weft_team_barrier(exposure->team));
    sync_own(exposure);
}

const char *exposure_hint(const struct exposure *exposure, const char *key)
{
    const char *name, *value;

    for (int index = 0; (name = weft_win_hint(exposure->win, index, &value)); index++)
        if (strcmp(name, key) == 0)
            return value;
    return NULL;
}
