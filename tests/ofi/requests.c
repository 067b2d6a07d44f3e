/* Orders of requests to src/connect that the simulator seldom or never makes, and its budget. */
#include "connect/connect.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum fate { UNDECIDED, ACCEPTED, REJECTED };

static struct wf_settings settings = {.connections = WF_AUTO, .timeout = WF_SECOND};
static struct wf_connections all;
static struct wf_connection connection;
static int64_t now = 1;

static int64_t read_clock(void)
{
    return now;
}

static int dial(struct wf_connections *table, struct wf_connection *to, struct wf_greeting greeting)
{
    (void)table, (void)to, (void)greeting;
    return 0;
}

static int accept_request(struct wf_connections *table, struct wf_connection *to, void *request)
{
    (void)table, (void)to;
    *(enum fate *)request = ACCEPTED;
    return 0;
}

static void reject(struct wf_connections *table, void *request, bool for_now)
{
    (void)table;
    assert_true(for_now);
    *(enum fate *)request = REJECTED;
}

static void do_nothing(struct wf_connections *table, struct wf_connection *to)
{
    (void)table, (void)to;
}

static int say(struct wf_connections *table, struct wf_connection *to,
               const struct wf_farewell *farewell)
{
    (void)table, (void)to;
    assert_true(farewell->agrees);
    return 0;
}

static void open_table(struct wf_fabric_request request, struct wf_connection_limits limits)
{
    static const struct wf_connection_ops ops = {.dial = dial,
                                                 .accept = accept_request,
                                                 .reject = reject,
                                                 .start = do_nothing,
                                                 .say = say,
                                                 .hang_up = do_nothing,
                                                 .fail = do_nothing};

    all = (struct wf_connections){.ops = &ops, .settings = &settings, .now = read_clock, .id = 1};
    connection = (struct wf_connection){.id = 2};
    wf_connections_init(&all, &request, limits);
}

static enum fate request(uint32_t closings, uint32_t dials)
{
    static enum fate fate;

    fate = UNDECIDED;
    wf_connection_requested(&all, &connection, &fate, (struct wf_greeting){closings, dials});
    wf_connections_advance(&all);
    return fate;
}

/* The peer may be using the newer connection already. */
static void an_overtaken_request_replaces_nothing(void **state)
{
    (void)state;
    open_table((struct wf_fabric_request){0}, (struct wf_connection_limits){0});
    assert_int_equal(request(0, 2), ACCEPTED);
    assert_int_equal(request(0, 1), REJECTED);
    assert_int_equal(request(0, 3), ACCEPTED);
}

/* Over TCP it would open and end at once, which looks like the peer's death. */
static void a_request_from_before_a_closing_is_rejected(void **state)
{
    (void)state;
    open_table((struct wf_fabric_request){0}, (struct wf_connection_limits){0});
    assert_int_equal(request(0, 1), ACCEPTED);
    wf_connection_opened(&all, &connection);
    wf_connection_heard(&all, &connection, &(struct wf_farewell){0});
    wf_connections_advance(&all);
    wf_connection_ended(&all, &connection, ECONNRESET);
    assert_false(wf_connection_has_ended(&connection));
    assert_int_equal(request(0, 2), REJECTED);
    assert_int_equal(request(1, 3), ACCEPTED);
}

/* The peer may compute with no helper thread, or this rank may have been stopped itself. */
static void a_dial_that_times_out_is_no_death(void **state)
{
    (void)state;
    open_table((struct wf_fabric_request){0}, (struct wf_connection_limits){0});
    assert_int_equal(wf_connection_post(&all, &connection), 0);
    for (int dials = 0; dials < 20; dials++) {
        assert_int_equal(connection.state, WF_CONNECTION_DIALLING);
        wf_connection_ended(&all, &connection, ETIMEDOUT);
        now += settings.timeout;
        wf_connections_advance(&all);
    }
}

static void the_budget_leaves_half_to_the_mpi(void **state)
{
    const struct wf_fabric_request full_host = {.host_size = 128};

    (void)state;
    open_table(full_host, (struct wf_connection_limits){.most = 1 << 18});
    /* Two of a rank's 1,024 are the ends of its connection to itself. */
    assert_int_equal(all.share, 511);
    assert_int_equal(all.spare, 511);
    open_table(full_host, (struct wf_connection_limits){.most = 1024, .is_per_process = true});
    assert_int_equal(all.share, 510);
    assert_int_equal(all.spare, 0);
    open_table(full_host, (struct wf_connection_limits){.most = 1});
    assert_int_equal(all.share, WF_CONNECTIONS_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overtaken_request_replaces_nothing),
        cmocka_unit_test(a_request_from_before_a_closing_is_rejected),
        cmocka_unit_test(a_dial_that_times_out_is_no_death),
        cmocka_unit_test(the_budget_leaves_half_to_the_mpi),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
