/* The layer keeps each promise that a profile makes, and breaks those that it does not make. */
#include "rig.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { TRIES = 64 };

static uint64_t remote_word(int index)
{
    fi_cq_read(rig.cq, NULL, 0); /* takes the layer's lock, and so sees its thread's stores */
    return __atomic_load_n(&rig.remote[index], __ATOMIC_ACQUIRE);
}

/* Also closes everything, in the right order. */
static void round_trip(void)
{
    for (int i = 0; i < RIG_WORDS; i++)
        rig.local[i] = 3 * (uint64_t)i;
    POST(fi_recv(rig.ep, rig.remote, sizeof rig.remote, fi_mr_desc(rig.remote_mr), FI_ADDR_UNSPEC,
                 &rig.contexts[1]));
    POST(fi_send(rig.ep, rig.local, sizeof rig.local, rig.desc, rig.self, rig.contexts));
    CHECK(rig_wait().len + rig_wait().len == sizeof rig.local);
    POST(fi_read(rig.ep, rig.local, sizeof rig.local, rig.desc, rig.self, rig.address, rig.key,
                 rig.contexts));
    CHECK(rig.local[1] != 3);
    CHECK(rig_wait().op_context == rig.contexts);
    for (int i = 0; i < RIG_WORDS; i++)
        CHECK(rig.local[i] == 3 * (uint64_t)i);

    struct fid *fids[] = {&rig.local_mr->fid, &rig.remote_mr->fid, &rig.ep->fid,    &rig.cq->fid,
                          &rig.av->fid,       &rig.domain->fid,    &rig.fabric->fid};
    for (size_t i = 0; i < WF_COUNT(fids); i++)
        CHECK(fi_close(fids[i]) == 0);
}

/* How many writes were not in memory when they were complete. */
static int late_writes(uint64_t flags, bool read_behind)
{
    int late = 0;

    for (int i = 1; i < TRIES; i++) {
        rig.local[i] = 1;
        rig_write(i, flags);
        rig_wait();
        if (read_behind) {
            rig_read(0);
            rig_wait();
        }
        late += remote_word(i) != 1;
    }
    return late;
}

static void plain_writes_land_late(void)
{
    CHECK(late_writes(0, false) > 0);
    for (int i = 1; i < TRIES; i++)
        while (remote_word(i) != 1)
            usleep(100);
}

static void flag_delivers(void)
{
    CHECK(late_writes(FI_DELIVERY_COMPLETE, false) == 0);
}

static void flag_does_not_deliver(void)
{
    CHECK(late_writes(FI_DELIVERY_COMPLETE, false) > 0);
}

static void read_delivers(void)
{
    CHECK(late_writes(0, true) == 0);
}

static void read_does_not_deliver(void)
{
    CHECK(late_writes(0, true) > 0);
}

/* Returns how many messages were matched out of order. */
static int send_burst(int *completed_out_of_order)
{
    int misplaced = 0;

    for (int i = 0; i < TRIES; i++)
        POST(fi_recv(rig.ep, &rig.local[i], 8, rig.desc, FI_ADDR_UNSPEC, &rig.contexts[i]));
    for (uint64_t i = 0; i < TRIES; i++)
        POST(fi_inject(rig.ep, &i, 8, rig.self));
    for (int i = 0; i < TRIES; i++)
        *completed_out_of_order += rig_wait().op_context != &rig.contexts[i];
    for (int i = 0; i < TRIES; i++)
        misplaced += rig.local[i] != (uint64_t)i;
    return misplaced;
}

static void sends_match_in_order(void)
{
    int completed_out_of_order = 0;

    for (int i = 0; i < 8; i++)
        CHECK(send_burst(&completed_out_of_order) == 0);
    CHECK(completed_out_of_order > 0);
}

static void sends_overtake(void)
{
    int ignored = 0;

    while (send_burst(&ignored) == 0)
        continue;
}

static void sleeper_is_woken(void)
{
    struct fi_cq_msg_entry entry;
    struct fid *fid = &rig.cq->fid;

    for (int i = 0; i < TRIES; i++) {
        rig_atomic(FI_INT64, FI_SUM, 1, 0);
        while (fi_cq_read(rig.cq, &entry, 1) != 1)
            if (fi_trywait(rig.fabric, &fid, 1) == 0)
                CHECK(poll(&(struct pollfd){rig.fd, POLLIN, 0}, 1, -1) == 1);
    }
    CHECK(fi_trywait(rig.fabric, &fid, 1) == 0);
    CHECK(poll(&(struct pollfd){rig.fd, POLLIN, 0}, 1, 5) == 0);
}

/* These two watch the memory as an application would, unseen by the thread sanitizer. */
__attribute__((no_sanitize("thread"))) static void nic_serves_alone(void)
{
    rig.local[0] = 1;
    rig_write(0, 0);
    while (*(volatile uint64_t *)rig.remote != 1)
        usleep(100);
}

__attribute__((no_sanitize("thread"))) static void target_must_poll(void)
{
    rig.local[0] = 1;
    rig_write(0, FI_DELIVERY_COMPLETE);
    usleep(50000);
    CHECK(*(volatile uint64_t *)rig.remote == 0);
    rig_wait();
    CHECK(rig.remote[0] == 1);
}

static void atomics_compute(void)
{
    static const struct {
        enum fi_op op;
        int64_t operand, compare, after;
    } steps[] = {{FI_ATOMIC_WRITE, 5, 0, 5}, {FI_SUM, -7, 0, -2},  {FI_MAX, 6, 0, 6},
                 {FI_MIN, -1, 0, -1},        {FI_BAND, 12, 0, 12}, {FI_BXOR, 5, 0, 9},
                 {FI_CSWAP, 1, 8, 9},        {FI_CSWAP, 2, 9, 2},  {FI_BOR, 5, 0, 7},
                 {FI_ATOMIC_READ, 0, 0, 7}};
    int64_t before = 0;

    for (size_t i = 0; i < WF_COUNT(steps); before = steps[i++].after) {
        rig.local[0] = (uint64_t)steps[i].operand;
        rig.local[1] = (uint64_t)steps[i].compare;
        rig_atomic(FI_INT64, steps[i].op, 1, 0);
        rig_wait();
        CHECK((int64_t)rig.local[RIG_WORDS / 2] == before);
        CHECK((int64_t)rig.remote[0] == steps[i].after);
    }
}

static void eagain_lasts_until_polled(void)
{
    while (fi_inject(rig.ep, rig.local, 8, rig.self) == 0)
        continue;
    for (int i = 0; i < TRIES; i++)
        CHECK(fi_inject(rig.ep, rig.local, 8, rig.self) == -FI_EAGAIN);
    POST(fi_inject(rig.ep, rig.local, 8, rig.self));
}

static void check_error(int error, void *context)
{
    struct fi_cq_err_entry entry = {0};

    CHECK(fi_cq_read(rig.cq, NULL, 0) == -FI_EAVAIL && fi_cq_readerr(rig.cq, &entry, 0) == 1);
    CHECK(entry.err == error && entry.op_context == context);
}

static void second_operation_fails(void)
{
    rig_read(0);
    rig_wait();
    rig_read(1);
    check_error(FI_EIO, &rig.contexts[1]);
    rig_read(2);
    rig_wait();
}

static void receive_is_cancelled(void)
{
    POST(fi_recv(rig.ep, rig.local, 8, rig.desc, FI_ADDR_UNSPEC, rig.contexts));
    CHECK(fi_cancel(&rig.ep->fid, rig.contexts) == 0);
    check_error(FI_ECANCELED, rig.contexts);
}

static int try_register(void *base)
{
    struct fid_mr *mr;

    return fi_mr_reg(rig.domain, base, 8, FI_READ, 0, 0, 0, &mr, NULL);
}

static void third_registration_fails(void)
{
    CHECK(try_register(rig.local) == -FI_ENOMEM);
    CHECK(try_register(rig.local) == 0);
}

static void registrations_go_on_failing(void)
{
    CHECK(try_register(rig.local) == -FI_ENOMEM);
    CHECK(try_register(rig.local) == -FI_ENOMEM);
}

static void hole_cannot_be_pinned(void)
{
    CHECK(try_register(NULL) == -FI_EFAULT);
}

static void domain_needs_vni(void)
{
    struct fid_domain *domain;

    unsetenv("SLINGSHOT_VNIS");
    CHECK(fi_domain(rig.fabric, rig.info, &domain, NULL) != 0);
}

static void modes_must_be_offered(void)
{
    struct fi_info *hints = rig_hints(), *info;

    hints->mode = FI_CONTEXT;
    hints->domain_attr->mr_mode = FI_MR_ALLOCATED;
    CHECK(fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints, &info) == -FI_ENODATA);
}

static const struct rig_case cases[] = {
    CASE(round_trip, "verbs", .variable = "FI_OFI_RXM_SAR_LIMIT=0"),
    CASE(round_trip, "psm2"),
    CASE(round_trip, "opx"),
    CASE(round_trip, "cxi"),
    CASE(round_trip, "gni"),
    CASE(round_trip, "efa"),
    CASE(plain_writes_land_late, "cxi"),
    CASE(flag_delivers, "efa"),
    CASE(flag_does_not_deliver, "verbs"),
    CASE(flag_does_not_deliver, "opx"),
    CASE(read_delivers, "verbs"),
    CASE(read_delivers, "opx"),
    CASE(read_does_not_deliver, "cxi"),
    CASE(sends_match_in_order, "verbs"),
    CASE(sends_overtake, "opx"),
    CASE(sleeper_is_woken, "verbs", .atomics = true),
    CASE(sleeper_is_woken, "cxi", .atomics = true),
    CASE(nic_serves_alone, "gni"),
    CASE(target_must_poll, "psm2"),
    CASE(atomics_compute, "gni", .atomics = true),
    CASE(eagain_lasts_until_polled, "efa"),
    CASE(receive_is_cancelled, "opx"),
    CASE(second_operation_fails, "psm2", .variable = "STRICT_FAIL_OPERATION=2"),
    CASE(third_registration_fails, "verbs", .variable = "STRICT_FAIL_REGISTRATION=3"),
    CASE(registrations_go_on_failing, "verbs", .variable = "STRICT_FAIL_REGISTRATION=3+"),
    CASE(hole_cannot_be_pinned, "cxi"),
    CASE(domain_needs_vni, "cxi"),
    CASE(modes_must_be_offered, "opx"),
    CASE(modes_must_be_offered, "cxi"),
    CASE(modes_must_be_offered, "verbs"),
};

int main(void)
{
    return rig_run(cases, WF_COUNT(cases));
}
