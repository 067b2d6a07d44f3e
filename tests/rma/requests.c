/* A complete request means that the origin's buffers are done with, without any flush. */
#include "support.h"

static const int64_t sizes[] = {1, 100, 30000};

static void test_until_done(weft_request **request)
{
    for (int done = 0; !done;)
        OK(weft_request_test(request, &done));
    CHECK(!*request, "a complete request was not set to null");
}

static void fetched_data_is_there(void)
{
    const int64_t most = scaled(sizes[2]) + sizes[1];
    struct window window = window_open(16 * most, NULL);
    const int rank = next_rank();
    const int64_t disp = cell_at(&window, rank, 0);
    int64_t *got = allocate(16 * most);

    for (int64_t i = 0; i < 2 * most; i++)
        window.cells[i] = i * ranks + me;
    barrier();
    OK(weft_win_lock_all(window.win, 0));
    for (int turn = 0; turn < 4 * COUNT(sizes); turn++) {
        const int64_t count = turn < 8 ? sizes[turn / 4] : scaled(sizes[2]);
        const bool strided_target = turn & 1;
        weft_type *type = alternate_cells(count), *target = strided_target ? type : WEFT_INT64;
        weft_request *request;

        note("turn %d", turn);
        memset(got, 0xff, (size_t)(16 * count));
        if (turn & 2)
            OK(weft_rget_accumulate(window.win, NULL, 0, NULL, got, 1, type, rank, disp,
                                    strided_target ? 1 : count, target, WEFT_OP_NO_OP, &request));
        else
            OK(weft_rget(window.win, got, 1, type, rank, disp, strided_target ? 1 : count, target,
                         &request));
        weft_type_free(type);
        if (turn % 3)
            OK(weft_request_wait(&request));
        else
            test_until_done(&request);
        for (int64_t i = count - 1; i >= 0; i--) {
            EQUAL(got[2 * i], (strided_target ? 2 * i : i) * ranks + rank);
            EQUAL(got[2 * i + 1], -1);
        }
    }
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
    free(got);
}

static void sent_buffers_may_be_reused(void)
{
    const int64_t count = scaled(60000);
    struct window window = window_open(32 * count, NULL);
    const int rank = next_rank();
    int64_t *out = allocate(8 * count);
    weft_type *type = alternate_cells(count);
    weft_request *request;

    OK(weft_win_lock(window.win, WEFT_LOCK_EXCLUSIVE, rank, 0));
    for (int64_t turn = 0; turn < 3; turn++) {
        for (int64_t i = 0; i < count; i++)
            out[i] = 3 * i + turn;
        if (turn == 0)
            OK(weft_rput(window.win, out, count, WEFT_INT64, rank, cell_at(&window, rank, 0), 1,
                         type, &request));
        else if (turn == 1)
            OK(weft_raccumulate(window.win, out, count, WEFT_INT64, rank, cell_at(&window, rank, 1),
                                1, type, WEFT_OP_SUM, &request));
        else
            OK(weft_rput(window.win, out, count, WEFT_INT64, rank,
                         cell_at(&window, rank, 2 * count), count, WEFT_INT64, &request));
        OK(weft_request_wait(&request));
        memset(out, 0xff, (size_t)(8 * count));
    }
    OK(weft_win_unlock(window.win, rank));
    barrier();
    for (int64_t i = 0; i < count; i++) {
        EQUAL(window.cells[2 * i], 3 * i);
        EQUAL(window.cells[2 * i + 1], 3 * i + 1);
        EQUAL(window.cells[2 * count + i], 3 * i + 2);
    }
    window_close(&window);
    weft_type_free(type);
    free(out);
}

static void any_number_may_be_outstanding(void)
{
    const int64_t count = scaled(10000), one = 1;
    struct window window = window_open(8, NULL);
    weft_request **requests = allocate(count * (int64_t)sizeof *requests);
    int64_t *got = allocate(8 * count);

    OK(weft_win_lock_all(window.win, 0));
    for (int64_t i = 0; i < count; i++)
        OK(weft_rget_accumulate(window.win, &one, 1, WEFT_INT64, &got[i], 1, WEFT_INT64,
                                next_rank(), cell_at(&window, next_rank(), 0), 1, WEFT_INT64,
                                WEFT_OP_SUM, &requests[i]));
    for (int64_t i = count - 1; i >= 0; i--) {
        OK(weft_request_wait(&requests[i]));
        EQUAL(got[i], i);
    }
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
    free(requests);
    free(got);
}

static void requests_outlive_their_epoch_and_window(void)
{
    struct window window = window_open(8, NULL);
    weft_request *requests[2];
    int64_t got[2] = {0};
    int done = 0;

    window.cells[0] = 50 + me;
    OK(weft_win_fence(window.win, 0));
    for (int i = 0; i < 2; i++)
        OK(weft_rget(window.win, &got[i], 1, WEFT_INT64, next_rank(),
                     cell_at(&window, next_rank(), 0), 1, WEFT_INT64, &requests[i]));
    OK(weft_win_fence(window.win, 0));
    OK(weft_request_test(&requests[0], &done));
    EQUAL(done, 1);
    window_close(&window);
    OK(weft_request_wait(&requests[1]));
    EQUAL(got[0], 50 + next_rank());
    EQUAL(got[1], 50 + next_rank());
}

struct notice {
    int64_t got;
    int *calls;
};

static void on_done(int result, void *context)
{
    const struct notice *notice = context;

    OK(result);
    EQUAL(notice->got, 50 + next_rank());
    ++*notice->calls;
}

static void callbacks_run_once(void)
{
    enum { NOTICES = 40 };
    struct window window = window_open(8, NULL);
    struct notice notices[NOTICES];
    int calls = 0;

    window.cells[0] = 50 + me;
    barrier();
    OK(weft_win_lock_all(window.win, 0));
    for (int i = 0; i < NOTICES; i++) {
        weft_request *request;

        notices[i] = (struct notice){0, &calls};
        OK(weft_rget(window.win, &notices[i].got, 1, WEFT_INT64, next_rank(),
                     cell_at(&window, next_rank(), 0), 1, WEFT_INT64, &request));
        if (i == NOTICES - 2) /* one is complete before it is given up */
            OK(weft_win_flush_all(window.win));
        weft_request_notify(request, i % 2 ? NULL : on_done, &notices[i]);
    }
    while (calls < NOTICES / 2)
        weft_progress();
    OK(weft_win_unlock_all(window.win));
    window_close(&window);
    weft_progress();
    EQUAL(calls, NOTICES / 2);
}

static void a_null_request_is_complete(void)
{
    weft_request *request = NULL;
    int done = 0, calls = 0;

    OK(weft_request_wait(&request));
    OK(weft_request_test(&request, &done));
    EQUAL(done, 1);
    weft_request_notify(NULL, on_done, &(struct notice){50 + next_rank(), &calls});
    EQUAL(calls, 1);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        EACH_FLAVOR(fetched_data_is_there),
        EACH_FLAVOR(sent_buffers_may_be_reused),
        EACH_FLAVOR(any_number_may_be_outstanding),
        EACH_FLAVOR(requests_outlive_their_epoch_and_window),
        EACH_FLAVOR(callbacks_run_once),
        ONCE(a_null_request_is_complete),
    };

    return run_tests(argc, argv, tests, COUNT(tests));
}
