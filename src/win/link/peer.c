#include "win/link/peer.h"

#include "base/map.h"
#include "win/link/layouts.h"
#include "win/link/link.h"
#include "win/link/pending.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct wf_peer_block *wf_peer_blocks[(1 << WF_PEER_BITS) / WF_PEERS_PER_BLOCK];

static struct wf_map contacts;

struct wf_contact *wf_contact_find(uint64_t id)
{
    return wf_map_find(&contacts, id);
}

int wf_contact_add(uint64_t id, struct wf_contact **contact)
{
    uint32_t index = (uint32_t)contacts.count;
    struct wf_peer_block **block;

    *contact = wf_contact_find(id);
    if (*contact)
        return WEFT_OK;
    if (index == 1U << WF_PEER_BITS)
        return wf_fail(WEFT_ERR_LIMIT, "a process can have at most %u peers", index);
    block = &wf_peer_blocks[index / WF_PEERS_PER_BLOCK];
    if (!*block) {
        void *pages =
            mmap(NULL, sizeof **block, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        if (pages == MAP_FAILED)
            return wf_fail_memory("the table of peers");
        *block = pages;
    }
    *contact = wf_contact_at(index);
    **contact = (struct wf_contact){.id = id, .index = index};
    return wf_map_add(&contacts, id, *contact);
}

static void send_failed(struct wf_completion *completion, const char *failure)
{
    wf_peer_fail(WF_CONTAINER(completion, struct wf_peer, send_failure), WEFT_ERR_PEER, failure);
}

void wf_peer_begin(uint32_t index)
{
    struct wf_peer *peer = wf_peer_slot(index);

    peer->contact = wf_contact_at(index);
    peer->by_mailbox = peer->contact->by_mailbox;
    peer->credits = WF_FIRST_CREDITS;
    peer->send_failure.done = send_failed;
    wf_list_init(&peer->attention);
    wf_list_init(&peer->replies);
    wf_list_init(&peer->early);
    wf_list_init(&peer->claims);
    wf_list_init(&peer->pending);
    wf_list_init(&peer->parked);
}

void wf_peer_fail(struct wf_peer *peer, int error, const char *cause)
{
    if (peer->error)
        return;
    peer->error = error;
    peer->cause = strdup(cause);
    wf_link_drop(peer);
    wf_replies_drop(peer);
    wf_pending_drop(peer);
}

int wf_peer_error(const struct wf_peer *peer)
{
    return wf_fail(peer->error, "lost rank %d of the job: %s", peer->contact->world_rank,
                   peer->cause ? peer->cause : weft_strerror(peer->error));
}

void wf_peers_each(void (*visit)(struct wf_peer *peer))
{
    for (uint32_t index = 0; index < contacts.count; index++)
        if (wf_peer_slot(index)->contact)
            visit(wf_peer_slot(index));
}

static void drop(struct wf_peer *peer)
{
    wf_peer_fail(peer, WEFT_ERR_STATE, "Weft was finalised");
    wf_list_remove(&peer->attention);
    wf_layouts_drop(peer);
    free(peer->cause);
    peer->cause = NULL;
}

void wf_peers_drop(void)
{
    wf_peers_each(drop);
}

void wf_peers_close(void)
{
    wf_map_clear(&contacts);
    for (size_t i = 0; i < WF_COUNT(wf_peer_blocks) && wf_peer_blocks[i]; i++) {
        munmap(wf_peer_blocks[i], sizeof *wf_peer_blocks[i]);
        wf_peer_blocks[i] = NULL;
    }
}
