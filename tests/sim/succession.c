/* Windows that follow each other, mostly alike, so that each may get an earlier one's segment. */
#include "scene.h"

enum { WINDOWS = 7, CELLS = 3 };

static void put_ahead(const struct window *window, const int64_t *value, int next, int cell)
{
    OK(weft_put(window->win, value, 1, WEFT_INT64, next, cell_at(window, next, cell), 1,
                WEFT_INT64));
}

/* Each kind of epoch leaves something in the control blocks, which the next window must not find.
 */
static void use_window(weft_team *team, int64_t number, bool is_larger)
{
    const int rank = weft_team_rank(team), size = weft_team_size(team);
    const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    const int64_t value = number * MOST_RANKS + rank;
    struct window window =
        window_open_on(team, (is_larger ? 1000 : CELLS) * (int64_t)sizeof value, NULL);

    dawdle();
    OK(weft_win_post(window.win, &previous, 1, 0));
    OK(weft_win_start(window.win, &next, 1, 0));
    put_ahead(&window, &value, next, 0);
    OK(weft_win_complete(window.win));
    OK(weft_win_wait(window.win));
    EQUAL(window.cells[0], number * MOST_RANKS + previous);
    OK(weft_win_lock_all(window.win, 0));
    put_ahead(&window, &value, next, 1);
    OK(weft_win_unlock_all(window.win));
    OK(weft_win_fence(window.win, 0));
    put_ahead(&window, &value, next, 2);
    OK(weft_win_fence(window.win, WEFT_MODE_NOSUCCEED));
    for (int cell = 0; cell < CELLS; cell++)
        EQUAL(window.cells[cell], number * MOST_RANKS + previous);
    window_close(&window);
}

void play_succession(struct scene *scene)
{
    struct stage stage = {.scene = scene, .random = scene->seed};
    const int colors = (int)agree_below(&stage, 3);
    weft_team *team = world;

    if (colors)
        OK(weft_team_split(world, me % colors, (int)draw(ranks), &team));
    for (int number = 1; number <= WINDOWS; number++) {
        note("window %d of a succession", number);
        use_window(team, number, agree_below(&stage, 5 * ranks) == me);
    }
    if (colors)
        OK(weft_team_free(team));
}
