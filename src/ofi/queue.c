/* The completion queue: reading it, and sleeping on it. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/settings.h"
#include "ofi/connections.h"

#include <rdma/fi_eq.h>
#include <string.h>
#include <time.h>

/* Wait sets are deprecated in libfabric 2, but serve only a provider that it no longer has. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/*
 * A new list holds only libfabric's own signal, which stays readable, until a timed wait has taken
 * in the provider's descriptors. A wait may expire before it gets that far.
 */
static size_t list_descriptors(struct wf_completions *queue)
{
    enum { WAIT_MS = 2, TRIES = 50 };

    for (int i = 0; i < TRIES; i++) {
        struct fi_wait_pollfd list = {.nfds = WF_SLEEP_MAX, .fd = queue->descriptors};

        fi_cq_sread(queue->fid, NULL, 0, NULL, WAIT_MS);
        if (!fi_control(&queue->fid->fid, FI_GETWAIT, &list) && list.nfds > 1)
            return list.nfds;
    }
    return 0;
}

static int open_sleepable(struct wf_ofi *ofi, struct fi_cq_attr attributes)
{
    const struct wf_quirks *quirks = ofi->domain.provider.quirks;
    struct wf_completions *queue = &ofi->queue;
    bool listed = quirks->fixed_pollfds && !strchr(ofi->base.traits.provider, ';') &&
                  ofi->domain.provider.info->ep_attr->type == FI_EP_RDM;
    struct fi_wait_attr set = {.wait_obj = listed ? FI_WAIT_POLLFD : FI_WAIT_FD};
    int result;

    attributes.wait_obj = set.wait_obj;
    if (quirks->trywait_never_rearms && !fi_wait_open(ofi->domain.fabric, &set, &queue->wait_set)) {
        attributes.wait_obj = FI_WAIT_SET;
        attributes.wait_set = queue->wait_set;
    }
    result = fi_cq_open(ofi->domain.fid, &attributes, &queue->fid, NULL);
    if (result)
        return result;
    queue->descriptors->events = POLLIN;
    queue->descriptor_count =
        listed ? list_descriptors(queue)
               : !fi_control(&queue->fid->fid, FI_GETWAIT, &queue->descriptors->fd);
    return 0;
}

int wf_queue_open(struct wf_ofi *ofi)
{
    struct wf_domain *domain = &ofi->domain;
    struct fi_cq_attr attributes = {
        .size = domain->provider.quirks->own_queue_size
                    ? 0
                    : 2 * (ofi->base.traits.posts + ofi->receives.demand.most),
        .format = FI_CQ_FORMAT_MSG,
        .wait_obj = FI_WAIT_NONE,
    };

    ofi->queue.had_traffic = true;
    if (wf_settings()->progress == WF_PROGRESS_THREAD && !domain->provider.quirks->no_wait_fd &&
        !open_sleepable(ofi, attributes))
        return WEFT_OK;
    return wf_domain_check(domain, "fi_cq_open",
                           fi_cq_open(domain->fid, &attributes, &ofi->queue.fid, NULL));
}

int wf_queue_open_events(struct wf_ofi *ofi)
{
    struct wf_completions *queue = &ofi->queue;
    struct pollfd *descriptor = &queue->descriptors[queue->descriptor_count];
    struct fi_eq_attr attributes = {.wait_obj = queue->wait_set ? FI_WAIT_SET : FI_WAIT_FD,
                                    .wait_set = queue->wait_set};
    int result = fi_eq_open(ofi->domain.fabric, &attributes, &queue->events, NULL);

    if (!result && queue->descriptor_count && !queue->wait_set) {
        queue->descriptor_count++;
        descriptor->events = POLLIN;
        result = fi_control(&queue->events->fid, FI_GETWAIT, &descriptor->fd);
    }
    return wf_domain_check(&ofi->domain, "fi_eq_open", result);
}

void wf_queue_close(struct wf_completions *queue)
{
    if (queue->fid)
        fi_close(&queue->fid->fid);
    if (queue->served)
        fi_close(&queue->served->fid);
    if (queue->events)
        fi_close(&queue->events->fid);
    if (queue->wait_set)
        fi_close(&queue->wait_set->fid);
}

static WF_NOINLINE int handle_read_error(struct wf_ofi *ofi, ssize_t result)
{
    if (result == -FI_EAVAIL)
        return wf_read_failure(ofi);
    if (result != -FI_EINTR)
        wf_break(ofi, "fi_cq_read", result);
    return 0;
}

static int read_completions(struct wf_ofi *ofi)
{
    struct fi_cq_msg_entry entries[32];
    const size_t posted = ofi->receives.posted;
    ssize_t count;

    wf_domain_enter(&ofi->domain);
    count = fi_cq_read(ofi->queue.fid, entries, WF_COUNT(entries));
    wf_domain_leave(&ofi->domain);
    if (count <= 0)
        return !count || count == -FI_EAGAIN ? 0 : handle_read_error(ofi, count);
    ofi->queue.had_traffic = true;
    ofi->base.is_breaking = ofi->domain.faulted;
    for (ssize_t i = 0; i < count; i++) {
        struct wf_post *post = wf_post_find(ofi, entries[i].op_context);

        if (post)
            wf_post_finish(ofi, post, WEFT_OK, NULL);
        else
            wf_receive_finish(ofi, entries[i].op_context, entries[i].len);
    }
    if (WF_UNLIKELY(wf_receives_should_double(&ofi->receives.demand, posted - ofi->receives.posted,
                                              count == WF_COUNT(entries))))
        wf_receives_double(ofi);
    return (int)count;
}

/* This runs between libfabric's calls, where the endpoint can be closed. */
static void act_on_failures(struct wf_ofi *ofi)
{
    if (WF_UNLIKELY(ofi->domain.faulted || ofi->stream_checks.pending))
        wf_streams_poll(ofi);
    if (WF_UNLIKELY(ofi->broken))
        wf_disconnect(ofi);
}

int wf_queue_poll(struct wf_endpoint *endpoint)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    int events = 0;

    if (WF_UNLIKELY(ofi->closing))
        return 0;
    /* Reposting here rather than after each message keeps it off the path to the reply. */
    if (ofi->receives.unposted)
        wf_receives_post(ofi);
    if (ofi->connections)
        events += wf_connected_poll(ofi);
    if (WF_UNLIKELY(ofi->posts.refused || !wf_list_empty(&ofi->posts.backlog)))
        events += wf_tx_queues_poll(ofi);
    events += read_completions(ofi);
    act_on_failures(ofi);
    return events;
}

/* Returns libfabric's code: 0 if the descriptors will become ready when there is work. */
static int arm(struct wf_ofi *ofi)
{
    struct fid *queues[] = {&ofi->queue.fid->fid,
                            ofi->queue.events ? &ofi->queue.events->fid : NULL};
    int result;

    wf_domain_enter(&ofi->domain);
    if (ofi->queue.wait_set) {
        result = fi_wait(ofi->queue.wait_set, 0);
        result = result == -FI_ETIMEDOUT ? 0 : result ? result : -FI_EAGAIN;
    } else {
        result = fi_trywait(ofi->domain.fabric, queues, queues[1] ? 2 : 1);
    }
    wf_domain_leave(&ofi->domain);
    return result;
}

/* Up to libfabric 2.0, cxi waits for a file in sysfs to be readable, which it always is. */
void wf_queue_try_descriptors(struct wf_ofi *ofi)
{
    struct wf_completions *queue = &ofi->queue;

    for (int tries = 0; tries < 8; tries++)
        if (!queue->descriptor_count || arm(ofi) ||
            poll(queue->descriptors, queue->descriptor_count, 0) <= 0)
            return;
    queue->descriptor_count = 0;
}

/* RMA that this CPU serves leaves nothing in the queue. */
static bool has_served_rma(struct wf_ofi *ofi)
{
    const uint64_t before = ofi->queue.served_seen;

    if (!ofi->queue.served)
        return false;
    wf_domain_enter(&ofi->domain);
    ofi->queue.served_seen = fi_cntr_read(ofi->queue.served);
    wf_domain_leave(&ofi->domain);
    return ofi->queue.served_seen != before;
}

static bool process_rests(struct wf_completions *queue, int64_t now)
{
    struct timespec clock;

    if (now - queue->last_sample > 16 * WF_MILLISECOND &&
        !clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &clock)) {
        const int64_t used = clock.tv_sec * WF_SECOND + clock.tv_nsec;

        queue->resting = used - queue->processor_time < (now - queue->last_sample) / 4;
        queue->processor_time = used;
        queue->last_sample = now;
    }
    return queue->resting;
}

/*
 * Where no descriptor ends a sleep, a peer waits for up to one nap at each step of its protocol,
 * and each nap's end interrupts the application. So naps grow with the time for which nothing has
 * been heard, and less far if even a get needs this CPU. A process that sleeps should cost nothing,
 * so there they grow quickly.
 */
static int64_t longest_nap(struct wf_ofi *ofi)
{
    enum { SHORTEST = 50000, SHARE = 8192, SHARE_AT_REST = 16 };
    const int64_t now = wf_now();
    const bool rests = process_rests(&ofi->queue, now);

    if (has_served_rma(ofi) || ofi->queue.had_traffic)
        ofi->queue.last_traffic = now;
    ofi->queue.had_traffic = false;
    return wf_min(SHORTEST + (now - ofi->queue.last_traffic) / (rests ? SHARE_AT_REST : SHARE),
                  rests || ofi->base.traits.nic_rma ? 4 * WF_MILLISECOND : WF_MILLISECOND / 2);
}

int wf_queue_prepare_sleep(struct wf_endpoint *endpoint, struct wf_sleep *sleep)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    struct wf_completions *queue = &ofi->queue;
    int64_t handshakes;
    int result;

    *sleep = (struct wf_sleep){.longest = -1};
    if (ofi->closing)
        return WEFT_OK;
    result = wf_receives_post(ofi) && queue->descriptor_count ? arm(ofi) : -FI_ENOSYS;
    handshakes = ofi->connections ? wf_connected_prepare_sleep(ofi) : -1;
    act_on_failures(ofi);
    if (ofi->broken)
        return WEFT_OK;
    if (result == -FI_EAGAIN || ofi->posts.refused)
        return WF_AGAIN;
    if (result) {
        sleep->longest = longest_nap(ofi);
        return WEFT_OK;
    }
    sleep->longest = ofi->stream_checks.pending || !wf_list_empty(&ofi->posts.backlog)
                         ? WF_MILLISECOND
                         : handshakes;
    memcpy(sleep->descriptors, queue->descriptors, sizeof queue->descriptors);
    sleep->count = queue->descriptor_count;
    return WEFT_OK;
}
