/*
 * cache [LIBMPI first|last]: libfabric's registration cache is used, and forgets unmapped memory.
 * The MPI library starts before or after the domain opens, and must keep its own memory hooks.
 * Needs verbs, where each new registration has a new key.
 */
#include "ofi/provider_facts.h"
#include "ofi/provider_host.h"

#include <dlfcn.h>
#include <rdma/fi_domain.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <weft/error.h>

enum { SIZE = 1 << 20, PATCH = 16 };

static struct fid_domain *domain;

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "FAIL: %s (%s)\n", what, weft_last_error());
    exit(1);
}

static uint64_t key_of(void *buffer)
{
    struct fid_mr *region;
    uint64_t key;

    require(fi_mr_reg(domain, buffer, SIZE, FI_WRITE, 0, 0, 0, &region, NULL) == 0, "registering");
    key = fi_mr_key(region);
    fi_close(&region->fid);
    return key;
}

static void *map(void *address, int flags)
{
    void *buffer =
        mmap(address, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

    require(buffer != MAP_FAILED, "mmap");
    return buffer;
}

static void check_cache(bool expect_hits)
{
    void *buffer = map(NULL, 0);
    uint64_t key = key_of(buffer);

    require(!expect_hits || key_of(buffer) == key, "a second registration comes from the cache");
    munmap(buffer, SIZE);
    require(map(buffer, MAP_FIXED) == buffer && key_of(buffer) != key, "munmap is noticed");
    key = key_of(buffer);
    madvise(buffer, SIZE, MADV_DONTNEED);
    require(key_of(buffer) != key, "MADV_DONTNEED is noticed");
    key = key_of(buffer);
    require(key_of(map(buffer, MAP_FIXED)) != key, "mapping over a buffer is noticed");
    munmap(buffer, SIZE);
}

static void start_mpi(void *library)
{
    int (*init)(int *, char ***) = dlsym(library, "MPI_Init");

    require(init && init(NULL, NULL) == 0, "MPI_Init");
}

int main(int argc, char **argv)
{
    const void *unmap = dlsym(dlopen("libc.so.6", RTLD_LAZY), "munmap");
    bool first = argc == 3 && strcmp(argv[2], "first") == 0;
    char original[PATCH], hosts[PATCH];
    struct wf_provider provider;
    struct fid_fabric *fabric;
    void *mpi = NULL;

    require(unmap, "finding munmap");
    memcpy(original, unmap, PATCH);
    if (argc == 3) {
        mpi = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
        require(mpi, "loading the MPI library");
    }
    if (first)
        start_mpi(mpi);
    memcpy(hosts, unmap, PATCH);
    require(wf_provider_choose(0, &provider) == 0, "choosing a provider");
    require(fi_fabric(provider.info->fabric_attr, &fabric, NULL) == 0, "opening the fabric");
    require(wf_provider_open_domain(&provider, fabric, &domain) == 0, "opening the domain");
    if (memcmp(hosts, original, PATCH) != 0)
        require(memcmp(hosts, unmap, PATCH) == 0, "the host's hook on munmap stays");
    if (mpi && !first)
        start_mpi(mpi);
    check_cache(!mpi || first);
    if (mpi) {
        int (*finalize)(void) = dlsym(mpi, "MPI_Finalize");

        require(finalize && finalize() == 0, "MPI_Finalize");
        if (!wf_host_monitor_is_gone())
            check_cache(false);
    }
    wf_provider_close_domain(domain);
    fi_close(&fabric->fid);
    wf_provider_release(&provider);
    return 0;
}
