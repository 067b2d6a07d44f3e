#include "shm/cma.h"

#include <errno.h>

enum wf_cma_result wf_cma_copy(pid_t pid, bool read, const struct iovec *local, size_t local_count,
                               const struct iovec *remote, size_t remote_count, int64_t *moved)
{
    ssize_t result = read ? process_vm_readv(pid, local, local_count, remote, remote_count, 0)
                          : process_vm_writev(pid, local, local_count, remote, remote_count, 0);

    *moved = result > 0 ? result : 0;
    if (result > 0)
        return WF_CMA_MOVED;
    if (result == 0 || errno == EFAULT)
        return WF_CMA_BAD_ADDRESS;
    return errno == ESRCH ? WF_CMA_GONE : WF_CMA_FORBIDDEN;
}
