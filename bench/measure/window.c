#include "measure/window.h"

#include "common/world.h"

#include <stdlib.h>
#include <string.h>

void window_open(struct window *window, weft_team *team, enum flavor flavor, int64_t bytes,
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
    *window = (struct window){.team = team, .win = win, .flavor = flavor, .memory = memory};
}

void window_share(struct window *window)
{
    int64_t start = window->flavor == FLAVOR_DYNAMIC ? (intptr_t)window->memory : 0;

    window->starts = team_gather(window->team, &start, sizeof start);
}

void window_close(struct window *window)
{
    /* Freeing a dynamic window detaches its memory. */
    must(weft_win_free(window->win));
    if (window->flavor == FLAVOR_CREATE || window->flavor == FLAVOR_DYNAMIC)
        free(window->memory);
    free(window->starts);
}

static void sync_own(const struct window *window)
{
    int rank = weft_team_rank(window->team);

    must(weft_win_lock(window->win, WEFT_LOCK_SHARED, rank, 0));
    must(weft_win_sync(window->win));
    must(weft_win_unlock(window->win, rank));
}

void window_settle(const struct window *window)
{
    sync_own(window);
    must(weft_team_barrier(window->team));
    sync_own(window);
}

const char *window_hint(const struct window *window, const char *key)
{
    const char *name, *value;

    for (int index = 0; (name = weft_win_hint(window->win, index, &value)); index++)
        if (strcmp(name, key) == 0)
            return value;
    return NULL;
}
