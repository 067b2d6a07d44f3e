/* The direct and iovec paths: both layouts are lowered a post at a time, and nothing is copied. */
#include "win/path/paths.h"

#include "win/path/post.h"

/* Bounds what a ping or a flush of something else has to queue behind. */
enum { POST_BYTES_MAX = 2 << 20 };

/* Cuts a list down to its first `bytes`. */
static size_t trim(struct iovec *list, int64_t bytes)
{
    size_t last = 0;

    while ((int64_t)list[last].iov_len < bytes)
        bytes -= (int64_t)list[last++].iov_len;
    list[last].iov_len = (size_t)bytes;
    return last + 1;
}

/*
 * The target does not see RMA, and its pings or their answers queue behind it. So a header goes
 * out between long writes, and now and then as long reads complete.
 */
static void show_life(struct wf_access *access)
{
    struct wf_peer *peer = access->peer;

    if (!peer->posts)
        peer->unseen_bytes = 0;
    if (peer->unseen_bytes < POST_BYTES_MAX)
        return;
    peer->unseen_bytes = 0;
    if (access->verb == WF_GET) {
        access->pending->long_read = true;
    } else {
        peer->pong_due = true;
        wf_link_attend(peer);
        wf_link_service();
    }
}

int wf_path_rma(struct wf_access *access)
{
    const struct wf_view target = wf_reached_view(access);
    const int64_t total = access->span.bytes;
    struct iovec local[WF_IOV_MAX], remote[WF_IOV_MAX];
    struct wf_transfer transfer = {
        .key = access->reach.key, .local = local, .remote = remote, .read = access->verb == WF_GET};
    int result = wf_pending_begin(access->peer, false, &access->pending);

    for (int64_t position = 0, bytes; !result && position < total; position += bytes) {
        show_life(access);
        bytes = wf_min(total - position, wf_min(wf_fabric->transfer_max, POST_BYTES_MAX));
        wf_lower(&target, position, bytes, remote, wf_fabric->remote_entries, &bytes);
        transfer.local_count = wf_lower(wf_local_view(access), position, bytes, local,
                                        wf_fabric->local_entries, &bytes);
        transfer.remote_count = trim(remote, bytes);
        transfer.last = position + bytes == total;
        transfer.completion = &access->pending->completion;
        result = wf_post_transfer(access->pending, &transfer);
        if (result == WF_UNREGISTERED)
            return wf_path_bounce(access, position, false);
        access->pending->borrows |= !transfer.copied;
        access->peer->unseen_bytes += bytes;
    }
    return result;
}
