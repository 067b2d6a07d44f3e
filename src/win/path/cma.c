/* Another process's private memory on this host: the kernel copies between two iovec lists. */
#include "win/path/paths.h"

enum { ENTRIES = 256, BYTES_PER_CALL = 1 << 30 };

enum wf_cma_result wf_path_cma(const struct wf_access *access, pid_t pid)
{
    const struct wf_view target = wf_reached_view(access);
    enum wf_cma_result result = WF_CMA_MOVED;
    int64_t moved;

    for (int64_t position = 0; !result && position < access->span.bytes; position += moved) {
        struct iovec local[ENTRIES], remote[ENTRIES];
        int64_t bytes = wf_min(access->span.bytes - position, BYTES_PER_CALL);
        size_t remote_count = wf_lower(&target, position, bytes, remote, ENTRIES, &bytes);
        size_t local_count =
            wf_lower(wf_local_view(access), position, bytes, local, ENTRIES, &bytes);

        result = wf_cma_copy(pid, access->verb == WF_GET, local, local_count, remote, remote_count,
                             &moved);
    }
    return result;
}
