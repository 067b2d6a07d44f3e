/* Registration, for every mr_mode. Nothing is cached here: only libfabric's cache sees munmap. */
#include "ofi/endpoint.h"

#include "base/error.h"
#include "base/random.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

struct wf_explanation wf_ofi_explain(ssize_t result)
{
    struct wf_explanation explanation;
    struct rlimit locked;

    /* Queues are pinned too, so any call can meet the limit. A limit of 0 gives EPERM. */
    if ((result == -FI_ENOMEM || result == -FI_EPERM) && !getrlimit(RLIMIT_MEMLOCK, &locked) &&
        locked.rlim_cur != RLIM_INFINITY)
        snprintf(explanation.text, sizeof explanation.text,
                 "%s; RLIMIT_MEMLOCK (ulimit -l) is %llu KiB", fi_strerror((int)-result),
                 (unsigned long long)locked.rlim_cur >> 10);
    else
        snprintf(explanation.text, sizeof explanation.text, "%s", fi_strerror((int)-result));
    return explanation;
}

static int fail(size_t size, int result)
{
    return wf_fail(WEFT_ERR_NOMEM, "provider %s cannot register %zu bytes: %s", wf_fabric->provider,
                   size, wf_ofi_explain(result).text);
}

static int choose_key(const struct fi_domain_attr *domain, uint64_t *key)
{
    int error;

    *key = 0;
    if (domain->mr_mode & FI_MR_PROV_KEY)
        return WEFT_OK;
    error = wf_random(key);
    if (domain->mr_key_size && domain->mr_key_size < sizeof *key)
        *key &= (UINT64_C(1) << 8 * domain->mr_key_size) - 1;
    return error;
}

int wf_register(const void *base, size_t size, uint64_t access, struct fid_mr **registration)
{
    const struct fi_domain_attr *domain = wf_endpoint.provider.info->domain_attr;
    struct fid_mr *mr = NULL;
    int result = -FI_ENOKEY;

    for (int tries = 0; tries < 16 && result == -FI_ENOKEY; tries++) {
        uint64_t key;
        int error = choose_key(domain, &key);

        if (error)
            return error;
        result = fi_mr_reg(wf_endpoint.domain, base, size, access, 0, key, 0, &mr, NULL);
    }
    if (!result && (domain->mr_mode & FI_MR_ENDPOINT)) {
        result = fi_mr_bind(mr, &wf_endpoint.endpoint->fid, 0);
        if (!result)
            result = fi_mr_enable(mr);
        if (result)
            fi_close(&mr->fid);
    }
    if (result)
        return fail(size, result);
    *registration = mr;
    return WEFT_OK;
}

int wf_ofi_expose(void *base, size_t size, struct wf_exposure *exposure)
{
    bool by_address = wf_endpoint.provider.info->domain_attr->mr_mode & FI_MR_VIRT_ADDR;
    struct fid_mr *mr;
    int error = wf_register(base, size, FI_REMOTE_READ | FI_REMOTE_WRITE, &mr);

    if (error)
        return error;
    if (fi_mr_key(mr) == FI_KEY_NOTAVAIL) {
        fi_close(&mr->fid);
        return fail(size, -FI_ENOKEY);
    }
    *exposure = (struct wf_exposure){mr, by_address ? (uintptr_t)base : 0, fi_mr_key(mr)};
    return WEFT_OK;
}

void wf_ofi_withdraw(struct wf_exposure *exposure)
{
    struct fid_mr *mr = exposure->registration;

    if (mr)
        fi_close(&mr->fid);
    exposure->registration = NULL;
}

int wf_block_open(size_t size, struct wf_block *block)
{
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int error;

    if (data == MAP_FAILED)
        return wf_fail_memory("bounce buffers");
    /* After a fork the NIC would keep using the pages that copy-on-write gave to the child. */
    madvise(data, size, MADV_DONTFORK);
    *block = (struct wf_block){.data = data, .size = size};
    if (!wf_fabric->registers_local)
        return WEFT_OK;
    error = wf_register(data, size, FI_SEND | FI_RECV | FI_READ | FI_WRITE, &block->registration);
    if (error)
        wf_block_close(block);
    else
        block->descriptor = fi_mr_desc(block->registration);
    return error;
}

void wf_block_unregister(struct wf_block *block)
{
    if (block->registration)
        fi_close(&block->registration->fid);
    block->registration = NULL;
}

void wf_block_close(struct wf_block *block)
{
    if (block->data && !wf_endpoint.abandoned) {
        wf_block_unregister(block);
        munmap(block->data, block->size);
    }
    *block = (struct wf_block){0};
}
