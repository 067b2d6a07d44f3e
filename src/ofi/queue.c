/* The completion queue: reading it, and sleeping on it. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/util.h"

#include <rdma/fi_eq.h>
#include <stdio.h>
#include <string.h>

/* Wait sets are deprecated in libfabric 2, but serve only a provider that it no longer has. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static struct pollfd sleep_on[WF_SLEEP_MAX];
static size_t sleep_count;
static struct fid_wait *wait_set;

/*
 * A new list holds only libfabric's own signal, which stays readable, until a timed wait has taken
 * in the provider's descriptors. A wait may expire before it gets that far.
 */
static size_t list_descriptors(void)
{
    enum { WAIT_MS = 2, TRIES = 50 };

    for (int i = 0; i < TRIES; i++) {
        struct fi_wait_pollfd list = {.nfds = WF_SLEEP_MAX, .fd = sleep_on};

        fi_cq_sread(wf_endpoint.queue, NULL, 0, NULL, WAIT_MS);
        if (!fi_control(&wf_endpoint.queue->fid, FI_GETWAIT, &list) && list.nfds > 1)
            return list.nfds;
    }
    return 0;
}

static int open_sleepable(struct fi_cq_attr attributes)
{
    struct wf_endpoint *e = &wf_endpoint;
    bool listed = e->provider.quirks->fixed_pollfds && !strchr(wf_fabric->provider, ';');
    struct fi_wait_attr set = {.wait_obj = listed ? FI_WAIT_POLLFD : FI_WAIT_FD};
    int result;

    attributes.wait_obj = set.wait_obj;
    if (e->provider.quirks->trywait_never_rearms && !fi_wait_open(e->fabric, &set, &wait_set)) {
        attributes.wait_obj = FI_WAIT_SET;
        attributes.wait_set = wait_set;
    }
    result = fi_cq_open(e->domain, &attributes, &e->queue, NULL);
    if (result)
        return result;
    sleep_on->events = POLLIN;
    sleep_count =
        listed ? list_descriptors() : !fi_control(&e->queue->fid, FI_GETWAIT, &sleep_on->fd);
    return 0;
}

int wf_queue_open(void)
{
    struct wf_endpoint *e = &wf_endpoint;
    struct fi_cq_attr attributes = {
        .size = 2 * (wf_posts_max() + WF_RECEIVES),
        .format = FI_CQ_FORMAT_MSG,
        .wait_obj = FI_WAIT_NONE,
    };

    if (wf_settings()->progress == WF_PROGRESS_THREAD && !e->provider.quirks->no_wait_fd &&
        !open_sleepable(attributes))
        return WEFT_OK;
    return wf_ofi_result("fi_cq_open", fi_cq_open(e->domain, &attributes, &e->queue, NULL));
}

void wf_queue_forget(void)
{
    wait_set = NULL;
    sleep_count = 0;
}

void wf_queue_close(void)
{
    if (wf_endpoint.queue)
        fi_close(&wf_endpoint.queue->fid);
    if (wait_set)
        fi_close(&wait_set->fid);
    wf_queue_forget();
}

static WF_NOINLINE int read_failure(void)
{
    struct fi_cq_err_entry entry = {0};
    char cause[160];

    if (fi_cq_readerr(wf_endpoint.queue, &entry, 0) != 1)
        return 0;
    /* An injected message has no context; its loss shows as silence. */
    if (!entry.op_context || wf_receive_finish(entry.op_context, 0) ||
        !wf_post_is(entry.op_context))
        return 1;
    snprintf(cause, sizeof cause, "%s reports \"%s\" (provider code %d)", wf_fabric->provider,
             fi_strerror(entry.err), entry.prov_errno);
    wf_post_finish(entry.op_context, cause);
    return 1;
}

int wf_ofi_poll(void)
{
    struct fi_cq_msg_entry entries[32];
    ssize_t count;

    /* Reposting here rather than after each message keeps it off the path to the reply. */
    wf_receives_post();
    count = fi_cq_read(wf_endpoint.queue, entries, WF_COUNT(entries));
    if (count < 0)
        return count == -FI_EAVAIL ? read_failure() : 0;
    for (ssize_t i = 0; i < count; i++)
        if (!wf_receive_finish(entries[i].op_context, entries[i].len) &&
            wf_post_is(entries[i].op_context))
            wf_post_finish(entries[i].op_context, NULL);
    return (int)count;
}

int wf_ofi_prepare_sleep(struct pollfd descriptors[WF_SLEEP_MAX], size_t *count)
{
    struct fid *queue = &wf_endpoint.queue->fid;
    int result;

    *count = 0;
    if (!wf_receives_post() || !sleep_count)
        return WEFT_OK;
    if (wait_set) {
        result = fi_wait(wait_set, 0);
        result = result == -FI_ETIMEDOUT ? 0 : result ? result : -FI_EAGAIN;
    } else {
        result = fi_trywait(wf_endpoint.fabric, &queue, 1);
    }
    if (!result) {
        memcpy(descriptors, sleep_on, sizeof sleep_on);
        *count = sleep_count;
    }
    return result == -FI_EAGAIN ? WF_AGAIN : WEFT_OK;
}
