/* Opens and closes an endpoint of either kind, and fills the transport's table. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/log.h"
#include "ofi/connections.h"
#include "ofi/nic.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct wf_owned_buffer {
    struct wf_buffer buffer;
    struct wf_block block;
    struct wf_owned_buffer *next;
};

static int new_buffer(struct wf_endpoint *endpoint, struct wf_buffer **buffer)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    struct wf_owned_buffer *owned = calloc(1, sizeof *owned);
    int error;

    if (!owned)
        return wf_fail_memory("bounce buffers");
    error = wf_block_open(&ofi->domain, (size_t)endpoint->traits.chunk_max + WF_MESSAGE_OVERHEAD,
                          &owned->block);
    if (error) {
        free(owned);
        return error;
    }
    owned->buffer.data = owned->block.data;
    owned->buffer.descriptor = owned->block.descriptor;
    owned->next = ofi->buffers;
    ofi->buffers = owned;
    *buffer = &owned->buffer;
    return WEFT_OK;
}

static void each_block(struct wf_ofi *ofi, void (*visit)(struct wf_block *block))
{
    for (size_t i = 0; i < WF_COUNT(ofi->receives.blocks); i++)
        visit(&ofi->receives.blocks[i]);
    visit(&ofi->posts.scratch);
    for (struct wf_owned_buffer *owned = ofi->buffers; owned; owned = owned->next)
        visit(&owned->block);
}

/* The owners of cancelled posts unpin their memory. */
static void end_registrations(struct wf_ofi *ofi)
{
    wf_posts_cancel(ofi);
    each_block(ofi, wf_block_unregister);
}

static void close_objects(struct wf_ofi *ofi)
{
    /* A registration bound to the endpoint must close first; any other may be in use until then. */
    if (ofi->domain.bind_to)
        end_registrations(ofi);
    if (ofi->connections)
        wf_connected_end(ofi);
    if (ofi->fid)
        fi_close(&ofi->fid->fid);
    end_registrations(ofi);
    if (ofi->connections)
        wf_connected_free(ofi);
    wf_queue_close(&ofi->queue);
    if (ofi->peers)
        fi_close(&ofi->peers->fid);
    wf_domain_close(&ofi->domain);
    each_block(ofi, wf_block_close);
}

static void free_buffers(struct wf_ofi *ofi)
{
    while (ofi->buffers) {
        struct wf_owned_buffer *next = ofi->buffers->next;

        free(ofi->buffers);
        ofi->buffers = next;
    }
}

/*
 * ofi_rxm uses freed memory if a message arrives while it closes. No handshake can rule that out,
 * since it sends credits of its own. So such an endpoint stays open, and the next opening takes it.
 */
static struct wf_ofi *spares;
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;

static void keep_spare(struct wf_ofi *ofi)
{
    /* Posts to a dead peer may still complete, and would be taken for those of the next owner. */
    ofi->broken |= ofi->posts.busy > 0;
    wf_posts_cancel(ofi);
    for (struct wf_owned_buffer *owned = ofi->buffers; owned && !ofi->broken; owned = owned->next)
        wf_block_close(&owned->block);
    free_buffers(ofi);
    pthread_mutex_lock(&spares_lock);
    ofi->next_spare = spares;
    spares = ofi;
    pthread_mutex_unlock(&spares_lock);
}

static bool can_stand_for(const struct wf_ofi *spare, const struct fi_info *wanted)
{
    const struct fi_info *info = spare->domain.provider.info;

    return !spare->broken && info->caps == wanted->caps &&
           strcmp(info->fabric_attr->prov_name, wanted->fabric_attr->prov_name) == 0 &&
           strcmp(info->domain_attr->name, wanted->domain_attr->name) == 0;
}

static struct wf_ofi *take_spare(const struct fi_info *wanted)
{
    struct wf_ofi **place = &spares, *ofi;

    pthread_mutex_lock(&spares_lock);
    while ((ofi = *place) && !can_stand_for(ofi, wanted))
        place = &ofi->next_spare;
    if (ofi) {
        *place = ofi->next_spare;
        ofi->closing = false;
    }
    pthread_mutex_unlock(&spares_lock);
    return ofi;
}

static void close_endpoint(struct wf_endpoint *endpoint)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);

    ofi->closing = true;
    if (ofi->domain.provider.quirks->unsafe_close && ofi->has_peers) {
        keep_spare(ofi);
        return;
    }
    close_objects(ofi);
    free_buffers(ofi);
    free(ofi->posts.all);
    free(ofi->receives.all);
    free(ofi);
}

static size_t in_flight(const struct wf_endpoint *endpoint)
{
    return wf_ofi_of(endpoint)->posts.busy;
}

static int pin(struct wf_endpoint *endpoint, const struct wf_region *region, unsigned access,
               struct wf_key *key)
{
    return wf_domain_pin(&wf_ofi_of(endpoint)->domain, region, access, key);
}

static void unpin(struct wf_endpoint *endpoint, struct wf_key *key)
{
    wf_domain_unpin(&wf_ofi_of(endpoint)->domain, key);
}

#define COMMON_CALLS                                                                               \
    .close = close_endpoint, .new_buffer = new_buffer, .send = wf_message_send,                    \
    .send_short = wf_message_send_short, .poll = wf_queue_poll, .in_flight = in_flight,            \
    .prepare_sleep = wf_queue_prepare_sleep, .pin = pin, .unpin = unpin, .transfer = wf_rma_post,  \
    .atomic_count = wf_atomic_count, .atomic = wf_atomic_post

static const struct wf_transport connectionless = {
    COMMON_CALLS,
    .name = wf_addresses_name,
    .insert = wf_addresses_insert,
    .remove = wf_addresses_remove,
};

static const struct wf_transport connected = {
    COMMON_CALLS,
    .name = wf_connected_name,
    .insert = wf_connected_insert,
    .remove = wf_connected_remove,
    .has_ended = wf_connected_has_ended,
    .is_connected = wf_connected_is_open,
};

/* Without its card, libpsm2 names an endpoint by its process, and a second wipes the first's
 * queues. */
static int check_has_own_address(const struct wf_quirks *quirks,
                                 const struct wf_fabric_request *request)
{
    const char *devices = quirks->devices_variable ? getenv(quirks->devices_variable) : NULL;

    if (!request->is_for_further_worker || !devices || !*devices || strcasestr(devices, "hfi") ||
        strcasestr(devices, "ips"))
        return WEFT_OK;
    return wf_fail(WEFT_ERR_FABRIC, "%s leaves out the card, so only weft_worker 0 can use %s",
                   quirks->devices_variable, quirks->name);
}

/* FI_MR_ENDPOINT lets memory be registered only once the endpoint is enabled. */
static int open_parts(struct wf_ofi *ofi, const struct wf_provider *provider,
                      const struct wf_fabric_request *request)
{
    const bool connects = provider->info->ep_attr->type == FI_EP_MSG;
    int error;

    ofi->base.ops = connects ? &connected : &connectionless;
    ofi->base.beacons = wf_beacons_for(provider);
    ofi->inject_size = provider->info->tx_attr->inject_size;
    wf_list_init(&ofi->posts.backlog);
    wf_tx_queue_init(&ofi->tx);
    wf_fabric_describe(provider, &ofi->base.traits);
    wf_receives_plan(ofi, connects, request->job_size);
    ofi->base.traits.unreported_faults = provider->quirks->kernel_ip && !wf_streams_watch();
    if ((error = wf_domain_open(&ofi->domain, provider)) ||
        (error = check_has_own_address(provider->quirks, request)) ||
        (error = wf_queue_open(ofi)) ||
        (error = connects ? wf_connected_open(ofi, request)
                          : wf_addresses_open(ofi, request->job_size)) ||
        (error = wf_posts_open(ofi)) || (error = wf_receives_open(ofi)))
        return error;
    wf_queue_try_descriptors(ofi);
    return provider->quirks->word_atomics && ofi->base.traits.has_atomics ? wf_atomics_try(ofi)
                                                                          : WEFT_OK;
}

struct opening {
    const struct wf_fabric_request *request;
    struct wf_receiver *receiver;
    struct wf_endpoint **endpoint;
};

/* Until an endpoint is open, no peer has its name, and its owner hears nothing of it. */
static void ignore_message(struct wf_receiver *receiver, const void *message, size_t length)
{
    (void)receiver, (void)message, (void)length;
}

static void ignore_failure(struct wf_receiver *receiver, bool fatal, const char *cause)
{
    (void)receiver, (void)fatal;
    wf_info("while the endpoint opened, %s", cause);
}

static int open_with(const struct wf_provider *provider, void *context)
{
    static struct wf_receiver nobody = {.receive = ignore_message, .fail = ignore_failure};
    const struct opening *opening = context;
    struct wf_ofi *ofi = take_spare(provider->info);
    int error;

    if (ofi) {
        wf_fi.freeinfo(provider->info);
    } else if (!(ofi = calloc(1, sizeof *ofi))) {
        wf_fi.freeinfo(provider->info);
        return wf_fail_memory("the fabric's endpoint");
    } else {
        ofi->base.receiver = &nobody;
        if ((error = open_parts(ofi, provider, opening->request))) {
            close_endpoint(&ofi->base);
            return error;
        }
    }
    wf_info("provider %s, NIC %s: %s", ofi->base.traits.provider, ofi->base.traits.nic,
            provider->reason);
    ofi->base.receiver = opening->receiver;
    *opening->endpoint = &ofi->base;
    return WEFT_OK;
}

int wf_ofi_open(const struct wf_fabric_request *request, struct wf_receiver *receiver,
                struct wf_endpoint **endpoint)
{
    struct wf_fabric_request sized = *request;

    sized.job_size = (int)wf_max(request->job_size, wf_job_size());
    sized.host_size = (int)wf_max(request->host_size, wf_host_size());
    return wf_provider_try(&sized, open_with, &(struct opening){&sized, receiver, endpoint});
}
