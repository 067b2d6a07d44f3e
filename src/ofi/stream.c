/*
 * Bad memory under the TCP providers, where the kernel copies between a socket and the program.
 *
 * If a send meets a protected page, the provider drops the rest of that transfer and keeps the
 * connection. The receiver then takes all later bytes for the missing ones, and both sides wait.
 * Nothing can mend such a stream, so the endpoint breaks, and its peers see it disconnect.
 */
#include "ofi/endpoint.h"

#include "base/log.h"

#include <errno.h>
#include <pthread.h>
#include <rdma/fi_ext.h>
#include <sys/uio.h>
#include <unistd.h>

#define CHECK_LIMIT (3 * WF_SECOND)

_Thread_local struct wf_domain *wf_watched_domain;

static __typeof__(((struct fi_ops_log *)0)->enabled) log_enabled;

/*
 * A failure to serve a peer's read or write reaches no queue and no counter, from libfabric 1.17 to
 * 2.6. Its only trace is a warning about the completion queue, made while errno is still EFAULT.
 */
static int notice_fault(const struct fi_provider *provider, enum fi_log_level level,
                        enum fi_log_subsys subsystem, uint64_t flags)
{
    if (level == FI_LOG_WARN && subsystem == FI_LOG_CQ && errno == EFAULT && wf_watched_domain)
        wf_watched_domain->faulted = true;
    return log_enabled(provider, level, subsystem, flags);
}

static void watch_log(void)
{
    static struct fi_ops_log calls = {.size = sizeof calls, .enabled = notice_fault};
    static struct fid_logging watcher = {.fid.fclass = FI_CLASS_LOG, .ops = &calls};
    struct fid *log;

    if (wf_fi.open(FI_VERSION(1, 17), "logging", NULL, 0, 0, &log, NULL) != 0)
        return;
    log_enabled = WF_CONTAINER(log, struct fid_logging, fid)->ops->enabled;
    if (fi_import_fid(log, &watcher.fid, 0) != 0)
        log_enabled = NULL;
    fi_close(log);
}

bool wf_streams_watch(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_log);
    return log_enabled;
}

static void check_done(struct wf_completion *completion, int error, const char *cause)
{
    struct wf_ofi *ofi = WF_CONTAINER(completion, struct wf_ofi, stream_checks.completion);

    (void)cause;
    ofi->stream_checks.pending--;
    if (error)
        ofi->domain.faulted = true;
}

static bool starts_in_bad_memory(const struct wf_post *post)
{
    char byte;

    return post->local_count &&
           process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1,
                            &(struct iovec){post->local->iov_base, 1}, 1, 0) < 0 &&
           errno == EFAULT;
}

/*
 * A write that sent no byte leaves the stream whole, and then a read behind it is answered. After
 * one that sent some data an answer proves nothing, since the receiver may have taken later data
 * for empty messages, and so fallen into step again.
 */
void wf_stream_check(struct wf_ofi *ofi, const struct wf_post *post)
{
    struct wf_stream_checks *checks = &ofi->stream_checks;
    struct wf_transfer read = {.peer = post->peer,
                               .key = post->remote->key,
                               .local = &(struct iovec){&checks->byte, 1},
                               .remote = &(struct iovec){(void *)(uintptr_t)post->remote->addr, 1},
                               .local_count = 1,
                               .remote_count = 1,
                               .completion = &checks->completion,
                               .read = true};

    checks->completion.done = check_done;
    checks->deadline = wf_now() + CHECK_LIMIT;
    if (post->is_write && starts_in_bad_memory(post) && wf_rma_post(&ofi->base, &read) == WEFT_OK)
        checks->pending++;
    else
        ofi->domain.faulted = true;
}

void wf_streams_poll(struct wf_ofi *ofi)
{
    static const char cause[] = "a put or get touched memory of this process that is unmapped or "
                                "protected, which has ended its TCP connections";

    if (ofi->broken || (!ofi->domain.faulted && wf_now() < ofi->stream_checks.deadline))
        return;
    /* The target of the access may never call Weft again, and only it knows the cause. */
    wf_warn("%s", cause);
    wf_break_because(ofi, cause);
}
