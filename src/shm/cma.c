#include "shm/cma.h"

#include <errno.h>

enum wf_cma_result wf_cma_copy(pid_t pid, const struct wf_cma_copy *copy, bool mirrored,
                               int64_t *moved)
{
    const struct iovec *lists[] = {copy->local, copy->remote};
    const size_t counts[] = {copy->local_count, copy->remote_count};
    const ssize_t result = (copy->read != mirrored ? process_vm_readv : process_vm_writev)(
        pid, lists[mirrored], counts[mirrored], lists[!mirrored], counts[!mirrored], 0);

    *moved = result > 0 ? result : 0;
    if (result > 0)
        return WF_CMA_MOVED;
    if (result == 0 || errno == EFAULT)
        return WF_CMA_BAD_ADDRESS;
    return errno == ESRCH ? WF_CMA_GONE : WF_CMA_FORBIDDEN;
}
