/* Opens and closes an endpoint, names its peers, and fills the transport's table. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/log.h"

#include <rdma/fi_cm.h>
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
    visit(&ofi->receives.block);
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
    if (ofi->fid)
        fi_close(&ofi->fid->fid);
    end_registrations(ofi);
    wf_queue_close(&ofi->queue);
    if (ofi->peers)
        fi_close(&ofi->peers->fid);
    wf_domain_close(&ofi->domain);
    each_block(ofi, wf_block_close);
}

static void close_endpoint(struct wf_endpoint *endpoint)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);

    ofi->closing = true;
    /*
     * No handshake can make sure that nothing is arriving, since ofi_rxm sends credits of its own.
     * Such an endpoint is left to the process's exit, with the buffers that it may still fill.
     */
    if (ofi->domain.provider.quirks->unsafe_close && ofi->has_peers) {
        wf_posts_cancel(ofi);
        wf_domain_abandon(&ofi->domain);
    } else {
        close_objects(ofi);
    }
    while (ofi->buffers) {
        struct wf_owned_buffer *next = ofi->buffers->next;

        free(ofi->buffers);
        ofi->buffers = next;
    }
    free(ofi->posts.all);
    free(ofi);
}

static int get_name(struct wf_ofi *ofi, char name[WF_ADDRESS_MAX], size_t *length)
{
    int result;

    *length = WF_ADDRESS_MAX;
    memset(name, 0, WF_ADDRESS_MAX);
    wf_domain_enter(&ofi->domain);
    result = fi_getname(&ofi->fid->fid, name, length);
    wf_domain_leave(&ofi->domain);
    return wf_domain_check(&ofi->domain, "fi_getname", result);
}

static int name(struct wf_endpoint *endpoint, char name[WF_ADDRESS_MAX])
{
    size_t length;

    return get_name(wf_ofi_of(endpoint), name, &length);
}

static int insert_packed(struct wf_ofi *ofi, const char *names, size_t count, uint64_t *peers)
{
    int inserted;

    wf_domain_enter(&ofi->domain);
    inserted = fi_av_insert(ofi->peers, names, count, peers, 0, NULL);
    wf_domain_leave(&ofi->domain);
    ofi->has_peers = true;
    return wf_domain_check(&ofi->domain, "fi_av_insert",
                           inserted < 0 || (size_t)inserted == count ? inserted
                                                                     : -FI_EADDRNOTAVAIL);
}

/* In one call, since each costs opx a pass over the whole table. Strings have no fixed length. */
static int insert(struct wf_endpoint *endpoint, const char (*names)[WF_ADDRESS_MAX], size_t count,
                  uint64_t *peers)
{
    struct wf_ofi *ofi = wf_ofi_of(endpoint);
    char own[WF_ADDRESS_MAX], *packed;
    size_t length;
    int error = WEFT_OK;

    if (count < 2 || ofi->domain.provider.info->addr_format == FI_ADDR_STR) {
        for (size_t i = 0; !error && i < count; i++)
            error = insert_packed(ofi, names[i], 1, &peers[i]);
        return error;
    }
    if ((error = get_name(ofi, own, &length)))
        return error;
    packed = malloc(count * length);
    if (!packed)
        return wf_fail_memory("the peers' addresses");
    for (size_t i = 0; i < count; i++)
        memcpy(packed + i * length, names[i], length);
    error = insert_packed(ofi, packed, count, peers);
    free(packed);
    return error;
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

static const struct wf_transport transport = {
    .close = close_endpoint,
    .name = name,
    .insert = insert,
    .new_buffer = new_buffer,
    .send = wf_message_send,
    .send_short = wf_message_send_short,
    .poll = wf_queue_poll,
    .in_flight = in_flight,
    .prepare_sleep = wf_queue_prepare_sleep,
    .pin = pin,
    .unpin = unpin,
    .transfer = wf_rma_post,
    .atomic_count = wf_atomic_count,
    .atomic = wf_atomic_post,
};

static int open_objects(struct wf_ofi *ofi)
{
    struct wf_domain *domain = &ofi->domain;
    struct fi_info *info = domain->provider.info;
    struct fi_av_attr table = {.type = FI_AV_TABLE};
    int error =
        wf_domain_check(domain, "fi_av_open", fi_av_open(domain->fid, &table, &ofi->peers, NULL));

    if (!error)
        error = wf_queue_open(ofi);
    if (!error)
        error =
            wf_domain_check(domain, "fi_endpoint", fi_endpoint(domain->fid, info, &ofi->fid, NULL));
    if (!error)
        error = wf_domain_check(domain, "fi_ep_bind", fi_ep_bind(ofi->fid, &ofi->peers->fid, 0));
    if (!error)
        error = wf_domain_check(domain, "fi_ep_bind",
                                fi_ep_bind(ofi->fid, &ofi->queue.fid->fid, FI_TRANSMIT | FI_RECV));
    if (!error)
        error = wf_domain_check(domain, "fi_enable", fi_enable(ofi->fid));
    if (info->domain_attr->mr_mode & FI_MR_ENDPOINT)
        domain->bind_to = ofi->fid;
    return error;
}

int wf_ofi_open(const struct wf_ofi_request *request, struct wf_receiver *receiver,
                struct wf_endpoint **endpoint)
{
    struct wf_ofi *ofi = calloc(1, sizeof *ofi);
    struct wf_provider provider;
    int error = ofi ? wf_provider_choose(request->host_rank, &provider)
                    : wf_fail_memory("the fabric's endpoint");

    if (error) {
        free(ofi);
        return error;
    }
    ofi->base.ops = &transport;
    ofi->base.receiver = receiver;
    ofi->inject_size = provider.info->tx_attr->inject_size;
    wf_fabric_describe(&provider, &ofi->base.traits);

    /* FI_MR_ENDPOINT lets memory be registered only once the endpoint is enabled. */
    if ((error = wf_domain_open(&ofi->domain, &provider)) || (error = open_objects(ofi)) ||
        (error = wf_posts_open(ofi)) || (error = wf_receives_open(ofi))) {
        close_endpoint(&ofi->base);
        return error;
    }
    wf_info("provider %s, NIC %s: %s", ofi->base.traits.provider, ofi->base.traits.nic,
            provider.reason);
    *endpoint = &ofi->base;
    return WEFT_OK;
}
