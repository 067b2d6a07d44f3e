/*
 * In each round a rank puts a few records to a partner, and then gets one from it. Only the
 * counters say when a record may be read or overwritten.
 */
#include "scene.h"

/* Each of the first records has the counter of its own number. */
enum { PUTS = 3, OFFER = PUTS, OFFER_READY, COUNTERS };

int await_threshold(weft_win *win, int counter, int64_t least)
{
    weft_request *request;
    int done, error = weft_win_notify_threshold(win, counter, least, &request);

    if (error || draw(2))
        return error ? error : weft_request_wait(&request);
    while (!(error = weft_request_test(&request, &done)) && !done)
        actor_yield();
    return error;
}

static void await(const struct stage *stage, int counter, int64_t least)
{
    weft_win *win = stage->window.win;
    int64_t value = 0;
    int error;

    /* A rank that only looks at a counter cannot learn of a death. */
    if (!draw(3)) {
        OK(await_threshold(win, counter, least));
        error = weft_win_get_notify_value(win, counter, &value);
    } else if (draw(4) || setup.faults.death_after) {
        error = weft_win_wait_notify_value(win, counter, least, &value);
    } else {
        while (!(error = weft_win_get_notify_value(win, counter, &value)) && value < least)
            actor_yield();
    }
    OK(error);
    EQUAL(value, least);
}

static void send_records(const struct stage *stage, int to, int64_t round)
{
    weft_win *win = stage->window.win;
    int64_t *source = record_new(stage, round);

    for (int i = 0; i < PUTS; i++)
        OK(draw(4) ? weft_put_notify(win, RECORD(stage, source, to, i), i)
                   : weft_accumulate_notify(win, RECORD(stage, source, to, i), WEFT_OP_MAX, i));
    OK(weft_win_flush_local(win, to));
    record_check(stage, source, round);
}

static void play_round(const struct stage *stage, int to, int from, int64_t round)
{
    weft_win *win = stage->window.win;
    int64_t *result = record_new(stage, 0);

    dawdle();
    send_records(stage, to, round);
    for (int i = PUTS; i--;) {
        await(stage, i, round);
        record_expect(stage, i, round);
    }
    record_store(stage, OFFER, round);
    OK(weft_put_notify(win, NULL, 0, WEFT_BYTE, from, record_at(stage, from, 0), 0, WEFT_BYTE,
                       OFFER_READY));
    await(stage, OFFER_READY, round);
    OK(weft_get_notify(win, RECORD(stage, result, to, OFFER), OFFER));
    await(stage, OFFER, round);
    record_store(stage, OFFER, -1);
    OK(weft_win_flush_local(win, to));
    record_check(stage, result, round);
}

void play_notifications(struct scene *scene)
{
    struct stage stage;

    stage_open(&stage, scene, OFFER + 1, 0);
    const int distance = 1 + (int)agree_below(&stage, ranks - 1);

    OK(weft_win_set_num_notify(stage.window.win, COUNTERS));
    OK(weft_win_lock_all(stage.window.win, agree_below(&stage, 2) ? WEFT_MODE_NOCHECK : 0));
    for (int64_t round = 1, last = 1 + agree_below(&stage, 6); round <= last; round++) {
        note("round %d of notifications", (int)round);
        play_round(&stage, (me + distance) % ranks, (me + ranks - distance) % ranks, round);
    }
    OK(weft_win_unlock_all(stage.window.win));
    stage_close(&stage);
}
