/* The completion queue: reading it, and sleeping on it. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/util.h"

#include <rdma/fi_eq.h>
#include <string.h>

/* Wait sets are deprecated in libfabric 2, but serve only a provider that it no longer has. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { SHORTEST_NAP = 20000, LONGEST_NAP = 4 * WF_MILLISECOND };

/*
 * A new list holds only libfabric's own signal, which stays readable, until a timed wait has taken
 * in the provider's descriptors. A wait may expire before it gets that far.
 */
static size_t list_descriptors(struct wf_queue *queue)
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
    struct wf_queue *queue = &ofi->queue;
    bool listed = quirks->fixed_pollfds && !strchr(ofi->base.traits.provider, ';');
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
        .size = 2 * (ofi->base.traits.posts + WF_RECEIVES),
        .format = FI_CQ_FORMAT_MSG,
        .wait_obj = FI_WAIT_NONE,
    };

    ofi->queue.nap = SHORTEST_NAP;
    if (wf_settings()->progress == WF_PROGRESS_THREAD && !domain->provider.quirks->no_wait_fd &&
        !open_sleepable(ofi, attributes))
        return WEFT_OK;
    return wf_domain_check(domain, "fi_cq_open",
                           fi_cq_open(domain->fid, &attributes, &ofi->queue.fid, NULL));
}

void wf_queue_close(struct wf_queue *queue)
{
    if (queue->fid)
        fi_close(&queue->fid->fid);
    if (queue->wait_set)
        fi_close(&queue->wait_set->fid);
}

static WF_NOINLINE int read_trouble(struct wf_ofi *ofi, ssize_t result)
{
    if (result == -FI_EAVAIL)
        return wf_read_failure(ofi);
    if (result != -FI_EINTR)
        wf_break(ofi, "fi_cq_read", result);
    return 0;
}

int wf_queue_poll(struct wf_endpoint *endpoint)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    struct fi_cq_msg_entry entries[32];
    ssize_t count;

    /* Reposting here rather than after each message keeps it off the path to the reply. */
    if (ofi->receives.unposted)
        wf_receives_post(ofi);
    wf_domain_enter(&ofi->domain);
    count = fi_cq_read(ofi->queue.fid, entries, WF_COUNT(entries));
    wf_domain_leave(&ofi->domain);
    if (count <= 0)
        return !count || count == -FI_EAGAIN ? 0 : read_trouble(ofi, count);
    ofi->queue.nap = SHORTEST_NAP;
    for (ssize_t i = 0; i < count; i++) {
        struct wf_post *post = wf_post_find(ofi, entries[i].op_context);

        if (post)
            wf_post_finish(ofi, post, WEFT_OK, NULL);
        else
            wf_receive_finish(ofi, entries[i].op_context, entries[i].len);
    }
    return (int)count;
}

/* Returns libfabric's code: 0 if the descriptors will become ready when there is work. */
static int arm(struct wf_ofi *ofi)
{
    struct fid *queue = &ofi->queue.fid->fid;
    int result;

    wf_domain_enter(&ofi->domain);
    if (ofi->queue.wait_set) {
        result = fi_wait(ofi->queue.wait_set, 0);
        result = result == -FI_ETIMEDOUT ? 0 : result ? result : -FI_EAGAIN;
    } else {
        result = fi_trywait(ofi->domain.fabric, &queue, 1);
    }
    wf_domain_leave(&ofi->domain);
    return result;
}

int wf_queue_prepare_sleep(struct wf_endpoint *endpoint, struct wf_sleep *sleep)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    struct wf_queue *queue = &ofi->queue;
    int result = wf_receives_post(ofi) && queue->descriptor_count ? arm(ofi) : -FI_ENOSYS;

    *sleep = (struct wf_sleep){.longest = -1};
    if (ofi->broken)
        return WEFT_OK;
    if (result == -FI_EAGAIN)
        return WF_AGAIN;
    if (result) {
        sleep->longest = queue->nap;
        queue->nap = wf_min(queue->nap + queue->nap / 4, LONGEST_NAP);
    } else {
        memcpy(sleep->descriptors, queue->descriptors, sizeof queue->descriptors);
        sleep->count = queue->descriptor_count;
    }
    return WEFT_OK;
}
