#include "win/path/post.h"

static int post(struct wf_pending *pending, struct wf_transfer *transfer,
                const struct wf_atomic *atomic)
{
    struct wf_peer *peer = pending->peer;
    struct wf_wait wait = {0};
    int result = WF_AGAIN;

    while (result == WF_AGAIN) {
        if (wf_pending_may_post(peer))
            result = transfer ? wf_ofi_transfer(transfer) : wf_ofi_atomic(atomic);
        if (result < 0)
            wf_peer_fail(peer, WEFT_ERR_PEER, weft_last_error());
        if ((result < 0 || result == WF_AGAIN) && wf_wait_for(&wait, peer))
            return peer->error;
    }
    if (!result)
        wf_pending_posted(pending);
    wf_engine.stirred = true;
    return result;
}

int wf_post_transfer(struct wf_pending *pending, struct wf_transfer *transfer)
{
    struct wf_peer *peer = pending->peer;
    int result;

    transfer->peer = peer->contact->address;
    result = post(pending, transfer, NULL);
    if (!result && !transfer->read && wf_fabric->delivery == WF_DELIVERY_READ_BEHIND) {
        peer->read_behind.due = true;
        peer->read_behind.writes++;
        peer->read_behind.address = (uintptr_t)transfer->remote->iov_base;
        peer->read_behind.key = transfer->key;
    }
    return result;
}

int wf_post_atomic(struct wf_pending *pending, const struct wf_atomic *atomic)
{
    return post(pending, NULL, atomic);
}

int wf_post_read_behind(struct wf_peer *peer)
{
    static char ignored;
    const uint64_t writes = peer->read_behind.writes;
    const struct iovec local = {&ignored, 1}, remote = {(void *)peer->read_behind.address, 1};
    struct wf_transfer read = {.key = peer->read_behind.key,
                               .local = &local,
                               .remote = &remote,
                               .local_count = 1,
                               .remote_count = 1,
                               .read = true};
    struct wf_pending *pending;
    int error = wf_fabric->reads_follow_writes ? WEFT_OK : wf_pending_drain(peer, false);

    if (error || (error = wf_pending_begin(peer, false, &pending)))
        return error;
    /* Another thread's flush may have got there first, and the memory may be gone since. */
    read.completion = &pending->completion;
    if (peer->read_behind.due)
        error = wf_post_transfer(pending, &read);
    if (!error && peer->read_behind.writes == writes)
        peer->read_behind.due = false;
    wf_pending_release(pending);
    return error;
}
