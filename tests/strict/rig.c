#include "rig.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CASE_SECONDS = 60 };

struct rig rig;

void rig_fail(const char *condition, int line)
{
    fprintf(stderr, "line %d: %s is false\n", line, condition);
    _exit(1);
}

struct fi_info *rig_hints(void)
{
    struct fi_info *hints = fi_allocinfo();

    CHECK(hints);
    hints->caps = FI_MSG | FI_RMA;
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV;
    hints->tx_attr->op_flags = getenv("RIG_NO_OP_FLAGS") ? 0 : FI_COMPLETION;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    return hints;
}

struct fid_mr *rig_register(void *base, size_t length, uint64_t access)
{
    static uint64_t key;
    struct fid_mr *mr;

    CHECK(fi_mr_reg(rig.domain, base, length, access, 0, ++key, 0, &mr, NULL) == 0);
    if (rig.info->domain_attr->mr_mode & FI_MR_ENDPOINT)
        CHECK(fi_mr_bind(mr, &rig.ep->fid, 0) == 0 && fi_mr_enable(mr) == 0);
    return mr;
}

static void open_rig(const struct rig_case *test)
{
    struct fi_cq_attr cq = {.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    struct fi_info *hints = rig_hints();
    char name[64];
    size_t length = sizeof name;

    hints->caps |= test->atomics ? FI_ATOMIC : 0;
    CHECK(fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints, &rig.info) == 0);
    fi_freeinfo(hints);
    /* Without the layer, these cases would misuse a real provider on a real interface. */
    CHECK(strcmp(rig.info->fabric_attr->name, test->profile) == 0);
    CHECK(fi_fabric(rig.info->fabric_attr, &rig.fabric, NULL) == 0);
    CHECK(fi_domain(rig.fabric, rig.info, &rig.domain, NULL) == 0);
    CHECK(fi_av_open(rig.domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, &rig.av, NULL) == 0);
    if (fi_cq_open(rig.domain, &cq, &rig.cq, NULL) != 0) {
        cq.wait_obj = FI_WAIT_NONE;
        CHECK(fi_cq_open(rig.domain, &cq, &rig.cq, NULL) == 0);
    }
    if (fi_control(&rig.cq->fid, FI_GETWAIT, &rig.fd) != 0)
        rig.fd = -1;
    CHECK(fi_endpoint(rig.domain, rig.info, &rig.ep, NULL) == 0);
    CHECK(fi_ep_bind(rig.ep, &rig.av->fid, 0) == 0);
    CHECK(fi_ep_bind(rig.ep, &rig.cq->fid, FI_TRANSMIT | FI_RECV) == 0);
    CHECK(fi_enable(rig.ep) == 0);
    CHECK(fi_getname(&rig.ep->fid, name, &length) == 0);
    CHECK(fi_av_insert(rig.av, name, 1, &rig.self, 0, NULL) == 1);
    rig.local_mr = rig_register(rig.local, sizeof rig.local, ANY_ACCESS);
    rig.remote_mr = rig_register(rig.remote, sizeof rig.remote, ANY_ACCESS);
    rig.desc = fi_mr_desc(rig.local_mr);
    rig.key = fi_mr_key(rig.remote_mr);
    rig.address = rig.info->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)rig.remote : 0;
}

struct fi_cq_msg_entry rig_wait(void)
{
    struct fi_cq_msg_entry entry;
    ssize_t result;

    while ((result = fi_cq_read(rig.cq, &entry, 1)) == -FI_EAGAIN)
        usleep(10);
    CHECK(result == 1);
    return entry;
}

static struct fi_context2 *context_of(int index)
{
    return &rig.contexts[(size_t)index % WF_COUNT(rig.contexts)];
}

void rig_write(int index, uint64_t flags)
{
    struct iovec local = {&rig.local[index], 8};
    struct fi_rma_iov remote = {rig.address + 8 * index, 8, rig.key};
    struct fi_msg_rma msg = {&local, &rig.desc, 1, rig.self, &remote, 1, context_of(index), 0};

    POST(fi_writemsg(rig.ep, &msg, flags));
}

void rig_read(int index)
{
    POST(fi_read(rig.ep, &rig.local[index], 8, rig.desc, rig.self, rig.address + 8 * index, rig.key,
                 context_of(index)));
}

void rig_atomic(enum fi_datatype datatype, enum fi_op op, size_t count, uint64_t offset)
{
    struct fi_ioc operand = {rig.local, count}, compare = {rig.local + 1, count};
    struct fi_ioc result = {rig.local + RIG_WORDS / 2, count};
    struct fi_rma_ioc remote = {rig.address + offset, count, rig.key};
    struct fi_msg_atomic msg = {&operand, &rig.desc, 1,  rig.self,     &remote,
                                1,        datatype,  op, rig.contexts, 0};

    if (op == FI_CSWAP)
        POST(fi_compare_atomicmsg(rig.ep, &msg, &compare, &rig.desc, 1, &result, &rig.desc, 1,
                                  FI_DELIVERY_COMPLETE));
    else
        POST(fi_fetch_atomicmsg(rig.ep, &msg, &result, &rig.desc, 1, FI_DELIVERY_COMPLETE));
}

static _Noreturn void run_child(const struct rig_case *test)
{
    static const char *const inherited[] = {"SLURM_JOB_ID", "I_MPI_HYDRA_UUID"};

    alarm(CASE_SECONDS);
    signal(SIGABRT, SIG_DFL); /* libpsm's handler would leave a file behind */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (size_t i = 0; i < WF_COUNT(inherited); i++)
        unsetenv(inherited[i]);
    setenv("STRICT_PROFILE", test->profile, 1);
    setenv("FI_PSM2_UUID", "00000000-0000-0000-0000-000000000001", 1);
    setenv("FI_OPX_UUID", "1f", 1);
    setenv("SLINGSHOT_VNIS", "7", 1);
    setenv("SLINGSHOT_DEVICES", "cxi0", 1);
    setenv("SLINGSHOT_SVC_IDS", "2", 1);
    if (test->variable && strchr(test->variable, '='))
        putenv((char *)test->variable);
    else if (test->variable)
        unsetenv(test->variable);
    open_rig(test);
    test->body();
    _exit(0);
}

static bool run_case(const struct rig_case *test)
{
    char output[4096] = "";
    FILE *log = tmpfile();
    int status;

    CHECK(log);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(log), STDERR_FILENO);
        run_child(test);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(pread(fileno(log), output, sizeof output - 1, 0) >= 0);
    fclose(log);

    bool passed = test->breach ? WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT &&
                                     strstr(output, "BREACH") && strstr(output, test->breach)
                               : status == 0;
    printf("%s %s on %s\n", passed ? "ok" : "FAILED", test->name, test->profile);
    if (!passed)
        printf("wanted: %s\nwait status %#x: %s\n", test->breach ? test->breach : "success", status,
               output);
    return passed;
}

int rig_run(const struct rig_case *cases, size_t count)
{
    struct fi_param *parameters;
    int parameter_count;
    bool passed = true;

    /* Starts libfabric, which is slow, once for all cases. */
    CHECK(fi_getparams(&parameters, &parameter_count) == 0);
    fi_freeparams(parameters);
    for (size_t i = 0; i < count; i++)
        passed &= run_case(&cases[i]);
    return !passed;
}
