/* Completion queues. Entries come out after a random delay each, so in any order. */
#include "strict.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static uint64_t flags_of(const struct operation *operation)
{
    static const uint64_t flags[] = {
        [SEND] = FI_MSG | FI_SEND,       [RECEIVE] = FI_MSG | FI_RECV,
        [WRITE] = FI_RMA | FI_WRITE,     [READ] = FI_RMA | FI_READ,
        [ATOMIC] = FI_ATOMIC | FI_WRITE, [FETCH] = FI_ATOMIC | FI_READ,
        [COMPARE] = FI_ATOMIC | FI_READ,
    };

    return flags[operation->verb];
}

void queue_complete(struct operation *operation, int error)
{
    struct queue *queue = operation->endpoint->queue;

    operation->error = error;
    if (error) {
        operation_release(operation);
        TAILQ_INSERT_TAIL(&queue->failed, operation, link);
    } else if (operation->silent) {
        operation_free(operation);
    } else {
        operation->due = wf_now() + short_delay();
        if (one_in(4)) /* or a slow reader would find them all due, and in order */
            TAILQ_INSERT_HEAD(&queue->done, operation, link);
        else
            TAILQ_INSERT_TAIL(&queue->done, operation, link);
    }
}

int64_t queue_next_due(const struct queue *queue)
{
    const struct operation *operation;
    int64_t due = NEVER;

    if (!TAILQ_EMPTY(&queue->failed) || (queue->endpoint && target_awaits_poll(queue->endpoint)))
        return 0;
    TAILQ_FOREACH (operation, &queue->done, link)
        due = wf_min(due, operation->due);
    return due;
}

static ssize_t take_due(struct queue *queue, struct fi_cq_msg_entry *entries, size_t most)
{
    struct operation *next;
    int64_t now = wf_now();
    size_t count = 0;

    for (struct operation *done = TAILQ_FIRST(&queue->done); done && count < most; done = next) {
        next = TAILQ_NEXT(done, link);
        if (done->due > now)
            continue;
        /* The length means something only for a receive. */
        struct fi_cq_msg_entry entry = {done->context, flags_of(done),
                                        done->verb == RECEIVE ? done->answer->length : 0};
        entries[count++] = entry;
        TAILQ_REMOVE(&queue->done, done, link);
        operation_finish(done);
        operation_free(done);
    }
    return count ? (ssize_t)count : -FI_EAGAIN;
}

static ssize_t queue_read(struct fid_cq *fid, void *entries, size_t most)
{
    struct queue *queue = (struct queue *)fid;

    enter(queue->domain);
    struct endpoint *endpoint = queue->endpoint;
    bool live = endpoint && endpoint->enabled;
    if (live) {
        endpoint->stalled = false;
        wire_progress(endpoint->wire);
        target_serve(endpoint, true);
    }
    ssize_t result = TAILQ_EMPTY(&queue->failed) ? take_due(queue, entries, most) : -FI_EAVAIL;
    if (live)
        nic_schedule(endpoint);
    leave(queue->domain);
    return result;
}

static ssize_t queue_readerr(struct fid_cq *fid, struct fi_cq_err_entry *entry, uint64_t flags)
{
    struct queue *queue = (struct queue *)fid;

    (void)flags;
    enter(queue->domain);
    struct operation *failed = TAILQ_FIRST(&queue->failed);
    ssize_t result = failed ? 1 : -FI_EAGAIN;
    if (failed) {
        *entry = (struct fi_cq_err_entry){.op_context = failed->context,
                                          .flags = flags_of(failed),
                                          .err = failed->error,
                                          .prov_errno = failed->error};
        TAILQ_REMOVE(&queue->failed, failed, link);
        operation_free(failed);
    }
    leave(queue->domain);
    return result;
}

static const char *queue_strerror(struct fid_cq *fid, int error, const void *data, char *text,
                                  size_t size)
{
    const char *fixed = strerror(error);

    (void)fid, (void)data;
    if (text && size)
        snprintf(text, size, "%s", fixed);
    return fixed;
}

int queue_trywait(struct fid_fabric *fabric, struct fid **fids, int count)
{
    struct queue *queue = (struct queue *)fids[0];
    eventfd_t ignored;

    (void)fabric;
    if (count != 1 || fids[0]->fclass != FI_CLASS_CQ)
        unmodelled();
    enter(queue->domain);
    if (queue->fd < 0)
        breach("fi_trywait on a queue that has no descriptor");
    if (options.stuck_descriptor)
        eventfd_write(queue->fd, 1);
    else
        eventfd_read(queue->fd, &ignored);
    bool ready = queue_next_due(queue) <= wf_now();
    queue->armed = !ready && options.profile->waiting == WAIT_FD;
    if (queue->endpoint && queue->endpoint->enabled)
        nic_schedule(queue->endpoint);
    leave(queue->domain);
    return ready ? -FI_EAGAIN : 0;
}

static int queue_control(struct fid *fid, int command, void *argument)
{
    struct queue *queue = (struct queue *)fid;

    if (command != FI_GETWAIT || queue->fd < 0)
        return -FI_ENOSYS;
    *(int *)argument = queue->fd;
    return 0;
}

static int queue_close(struct fid *fid)
{
    struct queue *queue = (struct queue *)fid;

    enter(queue->domain);
    if (queue->endpoint)
        breach("a queue was closed before its endpoint");
    queue->domain->children--;
    leave(queue->domain);
    if (queue->fd >= 0)
        close(queue->fd);
    free(queue);
    return 0;
}

int queue_open(struct fid_domain *fid, struct fi_cq_attr *attr, struct fid_cq **out, void *context)
{
    static struct fi_ops base = {
        .size = sizeof base, .close = queue_close, .control = queue_control};
    static struct fi_ops_cq ops = {.size = sizeof ops,
                                   .read = queue_read,
                                   .readerr = queue_readerr,
                                   .strerror = queue_strerror,
                                   UNMODELLED(fi_ops_cq, readfrom),
                                   UNMODELLED(fi_ops_cq, sread),
                                   UNMODELLED(fi_ops_cq, signal)};
    enum waiting waiting = options.profile->waiting;
    bool wants_fd = attr->wait_obj == FI_WAIT_FD;

    if (attr->format != FI_CQ_FORMAT_MSG || (!wants_fd && attr->wait_obj != FI_WAIT_NONE))
        unmodelled();
    thrift_queue(attr);
    if (wants_fd && waiting == WAIT_REFUSED)
        return -FI_ENOSYS;

    struct queue *queue = allocate(sizeof *queue);
    queue->fid = (struct fid_cq){{FI_CLASS_CQ, context, &base}, &ops};
    queue->domain = (struct domain *)fid;
    queue->fd = wants_fd && waiting != WAIT_IGNORED ? eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC) : -1;
    TAILQ_INIT(&queue->done);
    TAILQ_INIT(&queue->failed);
    enter(queue->domain);
    queue->domain->children++;
    leave(queue->domain);
    *out = &queue->fid;
    return 0;
}
