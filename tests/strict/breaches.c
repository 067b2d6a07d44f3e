/* Each misuse of libfabric must end the process, with the right words. */
#include "rig.h"

#include <pthread.h>
#include <sys/mman.h>

static void write_with(void *buffer, size_t length, void *desc, uint64_t address, uint64_t key)
{
    POST(fi_write(rig.ep, buffer, length, desc, rig.self, address, key, rig.contexts));
    rig_wait();
}

static void nothing(void)
{
}

static void no_descriptor(void)
{
    write_with(rig.local, 8, NULL, rig.address, rig.key);
}

static void another_descriptor(void)
{
    write_with(rig.local, 8, fi_mr_desc(rig.remote_mr), rig.address, rig.key);
}

static void buffer_past_region(void)
{
    write_with(rig.local + RIG_WORDS - 1, 9, rig.desc, rig.address, rig.key);
}

static void closed_descriptor(void)
{
    fi_close(&rig.local_mr->fid);
    rig_write(0, 0);
}

static void local_access(void)
{
    rig.desc = fi_mr_desc(rig_register(rig.local, 8, FI_WRITE));
    rig_read(0);
}

static void remote_access(void)
{
    write_with(rig.local, 8, rig.desc, rig.address,
               fi_mr_key(rig_register(rig.remote, 8, FI_REMOTE_READ)));
}

static void remapped_buffer(void)
{
    int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;
    void *page = mmap(NULL, 8, access, flags, -1, 0);
    void *desc = fi_mr_desc(rig_register(page, 8, FI_WRITE));

    munmap(page, 8);
    CHECK(mmap(page, 8, access, flags | MAP_FIXED, -1, 0) == page);
    write_with(page, 8, desc, rig.address, rig.key);
}

static void wrong_key(void)
{
    write_with(rig.local, 8, rig.desc, rig.address, rig.key + 100);
}

static void range_past_region(void)
{
    write_with(rig.local, 8, rig.desc, rig.address + sizeof rig.remote - 7, rig.key);
}

static void offset_for_address(void)
{
    write_with(rig.local, 8, rig.desc, 0, rig.key);
}

static void address_for_offset(void)
{
    write_with(rig.local, 8, rig.desc, (uintptr_t)rig.remote, rig.key);
}

static void write_lists(size_t local_count, size_t remote_count, size_t remote_length)
{
    static struct iovec local[16];
    static void *descs[16];
    struct fi_rma_iov remote[2] = {{rig.address, remote_length, rig.key},
                                   {rig.address + 64, remote_length, rig.key}};
    struct fi_msg_rma msg = {local,  descs,        local_count,  rig.self,
                             remote, remote_count, rig.contexts, 0};

    for (size_t i = 0; i < local_count; i++) {
        local[i] = (struct iovec){&rig.local[2 * i], 8};
        descs[i] = rig.desc;
    }
    POST(fi_writemsg(rig.ep, &msg, 0));
    local[0].iov_len = 4;
    rig_wait();
}

static void five_local_entries(void)
{
    write_lists(5, 1, 40);
}

static void two_local_entries(void)
{
    write_lists(2, 1, 16);
}

static void two_remote_entries(void)
{
    write_lists(1, 2, 4);
}

static void unequal_lists(void)
{
    write_lists(1, 1, 16);
}

static void long_inject(void)
{
    POST(fi_inject(rig.ep, rig.local, 17, rig.self));
}

static void long_write(void)
{
    write_with(rig.local, 4097, rig.desc, rig.address, rig.key);
}

static void empty_write(void)
{
    write_with(rig.local, 0, rig.desc, rig.address, rig.key);
}

static void empty_region(void)
{
    rig_register(rig.local, 0, FI_WRITE);
}

static void unknown_address(void)
{
    rig.self++;
    rig_write(0, 0);
}

static void no_context(void)
{
    POST(fi_send(rig.ep, rig.local, 8, rig.desc, rig.self, NULL));
}

static void context_reused(void)
{
    rig_write(0, 0);
    rig_write(0, 0);
}

static void context_changed(void)
{
    rig_write(0, 0);
    rig.contexts[0].internal[7] = NULL;
    rig_wait();
}

static void source_changed(void)
{
    rig_write(0, 0);
    rig.local[0]++;
    rig_wait();
}

static void receive(size_t length, int context)
{
    POST(fi_recv(rig.ep, rig.local, length, rig.desc, FI_ADDR_UNSPEC, &rig.contexts[context]));
}

static void receive_posted_twice(void)
{
    receive(8, 0);
    receive(8, 1);
}

static void receive_changed(void)
{
    receive(8, 0);
    rig.local[0] = 0;
    POST(fi_inject(rig.ep, rig.remote, 8, rig.self));
    rig_wait();
}

static void receive_too_short(void)
{
    receive(7, 0);
    POST(fi_inject(rig.ep, rig.remote, 8, rig.self));
    rig_wait();
}

static void source_region_closed(void)
{
    rig_write(0, 0);
    fi_close(&rig.local_mr->fid);
}

/* The writes are complete, but some have not landed. */
static void target_region_closed(void)
{
    for (int i = 0; i < 64; i++) {
        rig_write(i, 0);
        rig_wait();
    }
    fi_close(&rig.remote_mr->fid);
    rig_wait();
}

static struct fid_mr *unbound_region(void)
{
    struct fid_mr *mr;

    CHECK(fi_mr_reg(rig.domain, rig.remote, 8, ANY_ACCESS, 0, 0, 0, &mr, NULL) == 0);
    return mr;
}

static void enable_before_bind(void)
{
    fi_mr_enable(unbound_region());
}

static void key_before_enable(void)
{
    write_with(rig.local, 8, NULL, 0, fi_mr_key(unbound_region()));
}

static void bind_before_endpoint_enabled(void)
{
    struct fid_ep *ep;

    CHECK(fi_endpoint(rig.domain, rig.info, &ep, NULL) == 0);
    fi_mr_bind(unbound_region(), &ep->fid, 0);
}

static void endpoint_closed_first(void)
{
    fi_close(&rig.ep->fid);
}

static void wide_key(void)
{
    struct fid_domain *domain;
    struct fid_mr *mr;

    rig.info->domain_attr->mr_mode &= ~FI_MR_PROV_KEY;
    rig.info->domain_attr->mr_key_size = 4;
    CHECK(fi_domain(rig.fabric, rig.info, &domain, NULL) == 0);
    fi_mr_reg(domain, rig.remote, 8, ANY_ACCESS, 0, UINT64_C(1) << 32, 0, &mr, NULL);
}

static void peer_of_another_job(void)
{
    uint64_t name[8];
    size_t length = sizeof name;

    CHECK(fi_getname(&rig.ep->fid, name, &length) == 0);
    name[length / sizeof *name - 1]++;
    CHECK(fi_av_insert(rig.av, name, 1, &rig.self, 0, NULL) == 1);
    rig_write(0, 0);
}

static void product(void)
{
    rig_atomic(FI_INT64, FI_PROD, 1, 0);
}

static void double_sum(void)
{
    rig_atomic(FI_DOUBLE, FI_SUM, 1, 0);
}

static void two_elements(void)
{
    rig_atomic(FI_INT64, FI_SUM, 2, 0);
}

static void misaligned_atomic(void)
{
    rig_atomic(FI_INT64, FI_SUM, 1, 4);
    rig_wait();
}

static void cpu_beside_nic(void)
{
    struct fi_cq_msg_entry entry;

    for (int i = 0; i < 1000; i++) {
        rig_atomic(FI_INT64, FI_SUM, 1, 0);
        while (fi_cq_read(rig.cq, &entry, 1) != 1)
            __atomic_fetch_add(rig.remote, 1, __ATOMIC_SEQ_CST);
    }
}

static void *poll_for_ever(void *unused)
{
    while (fi_cq_read(rig.cq, NULL, 0) == -FI_EAGAIN)
        continue;
    return unused;
}

static void two_threads(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, poll_for_ever, NULL) == 0);
    poll_for_ever(NULL);
}

static void trywait(void)
{
    fi_trywait(rig.fabric, &(struct fid *){&rig.cq->fid}, 1);
}

static void long_send(void)
{
    POST(fi_send(rig.ep, rig.local, sizeof rig.local, rig.desc, rig.self, rig.contexts));
}

static void long_first_entry(void)
{
    const struct iovec local[] = {{rig.local, 8192}, {&rig.local[2048], 8}};

    POST(fi_writev(rig.ep, local, NULL, 2, rig.self, rig.address, rig.key, rig.contexts));
}

static void large_job(void)
{
    struct fid_av *av;
    struct fid_cq *cq;
    struct fid_ep *ep;

    CHECK(fi_av_open(rig.domain, &(struct fi_av_attr){.count = 100}, &av, NULL) == 0);
    CHECK(fi_cq_open(rig.domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_MSG}, &cq, NULL) == 0);
    CHECK(fi_endpoint(rig.domain, rig.info, &ep, NULL) == 0);
    fi_ep_bind(ep, &av->fid, 0);
    fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV);
    fi_enable(ep);
}

static void small_queue(void)
{
    struct fid_cq *cq;

    fi_cq_open(rig.domain, &(struct fi_cq_attr){.size = 1024, .format = FI_CQ_FORMAT_MSG}, &cq,
               NULL);
}

static void single_insertions(void)
{
    char name[64];
    size_t length = sizeof name;

    CHECK(fi_getname(&rig.ep->fid, name, &length) == 0);
    for (int i = 0; i < 100; i++)
        fi_av_insert(rig.av, name, 1, NULL, 0, NULL);
}

static void many_windows(void)
{
    for (int i = 0; i < 1024; i++)
        rig_register(&rig.remote[i], 8, FI_REMOTE_READ);
}

static void one_buffer_often(void)
{
    for (int i = 0; i < 8; i++)
        fi_close(&rig_register(rig.local, 8, FI_WRITE)->fid);
}

static const struct rig_case cases[] = {
    CASE(long_send, "verbs", .breach = "copied in segments"),
    CASE(long_first_entry, "psm2", .breach = "not its list's last"),
    CASE(large_job, "verbs", .breach = "without a shared receive queue"),
    CASE(large_job, "verbs", .breach = "FI_UNIVERSE_SIZE", .variable = "FI_UNIVERSE_SIZE=99"),
    CASE(small_queue, "cxi", .breach = "shrinks the NIC's event queue"),
    CASE(single_insertions, "opx", .breach = "one by one"),
    CASE(many_windows, "verbs", .breach = "filled the registration cache"),
    CASE(many_windows, "cxi", .breach = "filled the registration cache"),
    CASE(one_buffer_often, "efa", .breach = "pinned afresh"),
    CASE(no_descriptor, "verbs", .breach = "no descriptor"),
    CASE(another_descriptor, "efa", .breach = "outside its descriptor's region"),
    CASE(buffer_past_region, "verbs", .breach = "outside its descriptor's region"),
    CASE(closed_descriptor, "gni", .breach = "descriptor belongs to no open region"),
    CASE(local_access, "verbs", .breach = "access flags"),
    CASE(remote_access, "verbs", .breach = "access flags"),
    CASE(remapped_buffer, "verbs", .breach = "unmapped"),
    CASE(wrong_key, "psm2", .breach = "belongs to no open region"),
    CASE(range_past_region, "opx", .breach = "outside their key's region"),
    CASE(offset_for_address, "verbs", .breach = "outside their key's region"),
    CASE(address_for_offset, "cxi", .breach = "outside their key's region"),
    CASE(five_local_entries, "verbs", .breach = "local list of 5"),
    CASE(two_local_entries, "gni", .breach = "local list of 2"),
    CASE(two_local_entries, "opx", .breach = "FI_ASYNC_IOV", .variable = "STRICT_IOV_LIMIT=2"),
    CASE(two_remote_entries, "psm2", .breach = "remote list of 2"),
    CASE(unequal_lists, "psm2", .breach = "8 local bytes against 16"),
    CASE(long_inject, "opx", .breach = "inject_size"),
    CASE(long_write, "verbs", .breach = "max_msg_size", .variable = "STRICT_MAX_MSG_SIZE=4096"),
    CASE(empty_write, "verbs", .breach = "zero bytes"),
    CASE(empty_region, "verbs", .breach = "region of zero bytes"),
    CASE(unknown_address, "efa", .breach = "not in the address vector"),
    CASE(no_context, "psm2", .breach = "no context"),
    CASE(context_reused, "psm2", .breach = "context was reused"),
    CASE(context_changed, "opx", .breach = "context was changed"),
    CASE(source_changed, "cxi", .breach = "source buffer"),
    CASE(receive_posted_twice, "verbs", .breach = "posted again"),
    CASE(receive_changed, "verbs", .breach = "receive buffer was changed"),
    CASE(receive_too_short, "verbs", .breach = "met a receive buffer of 7"),
    CASE(source_region_closed, "verbs", .breach = "closed while"),
    CASE(target_region_closed, "efa", .breach = "belongs to no open region"),
    CASE(enable_before_bind, "cxi", .breach = "before fi_mr_bind"),
    CASE(key_before_enable, "cxi", .breach = "belongs to no open region"),
    CASE(bind_before_endpoint_enabled, "cxi", .breach = "not enabled"),
    CASE(endpoint_closed_first, "cxi", .breach = "closed before its region"),
    CASE(wide_key, "cxi", .breach = "wider than mr_key_size"),
    CASE(nothing, "psm2", .breach = "no job key", .variable = "FI_PSM2_UUID"),
    CASE(nothing, "opx", .breach = "no job key", .variable = "FI_OPX_UUID"),
    CASE(nothing, "opx", .breach = "hex digits", .variable = "FI_OPX_UUID=12-34"),
    CASE(peer_of_another_job, "cxi", .breach = "another job key or VNI"),
    CASE(product, "cxi", .breach = "unsupported atomic", .atomics = true),
    CASE(double_sum, "gni", .breach = "unsupported atomic", .atomics = true),
    CASE(double_sum, "verbs", .breach = "unsupported atomic"),
    CASE(two_elements, "cxi", .breach = "2 elements", .atomics = true),
    CASE(misaligned_atomic, "gni", .breach = "misaligned", .atomics = true),
    CASE(cpu_beside_nic, "cxi", .breach = "CPU changed", .atomics = true),
    CASE(two_threads, "opx", .breach = "two threads"),
    CASE(no_descriptor, "opx", .breach = "op_flags", .variable = "RIG_NO_OP_FLAGS=1"),
    CASE(trywait, "opx", .breach = "no descriptor"),
};

int main(void)
{
    return rig_run(cases, WF_COUNT(cases));
}
