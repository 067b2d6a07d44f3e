/* Cross-process copy: the kernel moves data between two processes' private memory. */
#ifndef WF_SHM_CMA_H
#define WF_SHM_CMA_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

enum wf_cma_result {
    WF_CMA_MOVED,
    WF_CMA_FORBIDDEN, /* by ptrace rules, seccomp or the kernel's build */
    WF_CMA_GONE,
    WF_CMA_BAD_ADDRESS,
};

/* Copies until either list ends, or a page cannot be reached; sets *moved. */
enum wf_cma_result wf_cma_copy(pid_t pid, bool read, const struct iovec *local, size_t local_count,
                               const struct iovec *remote, size_t remote_count, int64_t *moved);

#endif
