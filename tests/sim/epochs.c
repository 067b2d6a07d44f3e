/*
 * Fences, and posts and starts between random groups. A rank has a record for each origin to put
 * to, and one for all to get. It uses them itself until the last moment before it exposes them. In
 * some epochs its gets land in further records, one for each target.
 */
#include "scene.h"

struct epoch {
    int64_t number;
    bool by_fence, gets_into_window;
    int origins[MOST_RANKS], targets[MOST_RANKS], origin_count, target_count;
};

static int64_t stamp(const struct epoch *epoch, int rank)
{
    return epoch->number * MOST_RANKS + rank;
}

static int landing_for(int target)
{
    return ranks + 1 + target;
}

static void draw_groups(struct stage *stage, struct epoch *epoch)
{
    const int64_t sparseness = 1 + agree_below(stage, ranks);

    for (int origin = 0; origin < ranks; origin++) {
        for (int target = 0; target < ranks; target++) {
            if (agree_below(stage, sparseness))
                continue;
            if (target == me)
                epoch->origins[epoch->origin_count++] = origin;
            if (origin == me)
                epoch->targets[epoch->target_count++] = target;
        }
    }
}

static void begin(const struct stage *stage, const struct epoch *epoch)
{
    weft_win *win = stage->window.win;

    dawdle();
    for (int origin = 0; origin < ranks; origin++)
        record_expect(stage, origin, 0);
    record_store(stage, ranks, stamp(epoch, me));
    if (epoch->by_fence) {
        OK(weft_win_fence(win, epoch->number % 2 ? WEFT_MODE_NOPRECEDE : 0));
    } else {
        OK(weft_win_post(win, epoch->origins, epoch->origin_count, 0));
        dawdle();
        OK(weft_win_start(win, epoch->targets, epoch->target_count, 0));
    }
}

static void access_targets(const struct stage *stage, const struct epoch *epoch)
{
    weft_win *win = stage->window.win;
    int64_t *source = record_new(stage, stamp(epoch, me)), *results[MOST_RANKS] = {0};

    for (int i = 0; i < epoch->target_count; i++) {
        const int target = epoch->targets[i];

        if (draw(4))
            OK(weft_put(win, RECORD(stage, source, target, me)));
        else
            OK(weft_accumulate(win, RECORD(stage, source, target, me), WEFT_OP_SUM));
        if (epoch->gets_into_window) {
            OK(weft_get(win, record_cells_of(stage, me, landing_for(target)), 1, stage->record,
                        target, record_at(stage, target, ranks), 1, stage->record));
        } else if (draw(2)) {
            results[i] = record_new(stage, -1);
            OK(weft_get(win, RECORD(stage, results[i], target, ranks)));
        }
    }
    dawdle();
    OK(epoch->by_fence ? weft_win_fence(win, WEFT_MODE_NOSUCCEED) : weft_win_complete(win));
    record_check(stage, source, stamp(epoch, me));
    for (int i = 0; i < epoch->target_count; i++)
        if (results[i])
            record_check(stage, results[i], stamp(epoch, epoch->targets[i]));
}

static void await_by_testing(weft_win *win)
{
    int done = 0, error;

    while (!(error = weft_win_test(win, &done)) && !done)
        actor_yield();
    OK(error);
}

static void end(const struct stage *stage, const struct epoch *epoch)
{
    if (!epoch->by_fence && draw(4))
        OK(weft_win_wait(stage->window.win));
    else if (!epoch->by_fence)
        await_by_testing(stage->window.win);
    record_store(stage, ranks, -1);
    for (int i = 0; i < epoch->origin_count; i++) {
        record_expect(stage, epoch->origins[i], stamp(epoch, epoch->origins[i]));
        record_store(stage, epoch->origins[i], 0);
        /* This rank may now reach that memory by a path that follows no reply. */
        CHECK(!epoch->gets_into_window ||
                  record_peek(stage, epoch->origins[i], landing_for(me)) >= stamp(epoch, me),
              "the epoch has ended, but the get of rank %d has not reached its window",
              epoch->origins[i]);
    }
}

void play_epochs(struct scene *scene)
{
    struct stage stage;

    stage_open(&stage, scene, landing_for(ranks), 0);
    for (int64_t number = 1, last = 2 + agree_below(&stage, 8); number <= last; number++) {
        struct epoch epoch = {.number = number, .by_fence = !agree_below(&stage, 3)};

        note("epoch %d, by %s", (int)number, epoch.by_fence ? "fence" : "post and start");
        epoch.gets_into_window = !agree_below(&stage, 3);
        draw_groups(&stage, &epoch);
        begin(&stage, &epoch);
        access_targets(&stage, &epoch);
        end(&stage, &epoch);
    }
    stage_close(&stage);
}
