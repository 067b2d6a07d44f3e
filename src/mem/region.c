#include "mem/region.h"

#include "base/error.h"
#include "base/transport.h"

int wf_region_register(struct wf_region *region, struct wf_endpoint *endpoint, unsigned access)
{
    for (struct wf_key *key = region->keys; key < region->keys + WF_NICS_MAX; key++) {
        int error;

        if (key->endpoint)
            continue;
        error = endpoint->ops->pin(endpoint, region, access, key);
        key->endpoint = error ? NULL : endpoint;
        return error;
    }
    return wf_fail(WEFT_ERR_LIMIT, "memory can be registered with at most %d NICs", WF_NICS_MAX);
}

void wf_region_deregister(struct wf_region *region)
{
    for (struct wf_key *key = region->keys; key < region->keys + WF_NICS_MAX; key++) {
        if (key->endpoint)
            key->endpoint->ops->unpin(key->endpoint, key);
        *key = (struct wf_key){0};
    }
}

const struct wf_key *wf_region_key(const struct wf_region *region,
                                   const struct wf_endpoint *endpoint)
{
    for (const struct wf_key *key = region->keys; endpoint && key < region->keys + WF_NICS_MAX;
         key++)
        if (key->endpoint == endpoint)
            return key;
    return NULL;
}
