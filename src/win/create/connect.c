/* Learns the ways to ranks that this process has not met before: addresses and mailboxes. */
#include "win/create/meeting.h"

#include "base/settings.h"

#include <string.h>
#include <unistd.h>

struct address {
    int32_t error, chunk_max;
    char name[WF_ADDRESS_MAX];
    char dialect[sizeof wf_fabric->dialect];
};

_Static_assert(sizeof(struct address) <= WF_ROUND_MAX, "an address is one round's record");

static bool needs_mailbox(const struct wf_meeting *meeting, int rank)
{
    return rank != meeting->rank && (wf_is_near(meeting, rank) || wf_shares_mailbox(meeting, rank));
}

static bool needs_address(const struct wf_meeting *meeting, int rank)
{
    return meeting->apart || (rank != meeting->rank && !needs_mailbox(meeting, rank));
}

int wf_connect_fabric(const struct wf_meeting *meeting)
{
    int host_rank = 0;

    if (wf_fabric)
        return WEFT_OK;
    for (int rank = 0; rank < meeting->rank; rank++)
        host_rank += meeting->intros[rank].host == wf_engine.host_id;
    wf_engine.stirred = true;
    return wf_legacy_open(host_rank, wf_link_receive);
}

int wf_connect_contacts(const struct wf_meeting *meeting, weft_win *win, struct wf_lacks *lacks)
{
    for (int rank = 0; rank < meeting->ranks; rank++) {
        const struct wf_intro *intro = &meeting->intros[rank];
        struct wf_contact *contact;
        int error = wf_contact_add(intro->id, &contact);

        if (error)
            return error;
        contact->world_rank = intro->world_rank;
        contact->has_helper = intro->has_helper;
        wf_state_change(&win->targets[rank], contact->index << WF_STATE_BITS, 0);
        lacks->address |= needs_address(meeting, rank) && !contact->chunk_max;
        lacks->mailbox |= needs_mailbox(meeting, rank) && !contact->mailbox;
        /* Another thread's meeting may have the mailbox, and not be done with it. */
        lacks->mailbox |= wf_shares_mailbox(meeting, rank) && !contact->by_mailbox;
    }
    if (!lacks->mailbox)
        return WEFT_OK;
    wf_engine.stirred = true;
    return wf_mailbox_open(wf_engine.id, wf_link_receive);
}

static int add_addresses(const struct wf_meeting *meeting, const weft_win *win,
                         const struct address *all)
{
    const int width = sizeof all->dialect;

    for (int rank = 1; rank < meeting->ranks; rank++)
        if (strncmp(all->dialect, all[rank].dialect, sizeof all->dialect) != 0)
            return wf_fail(WEFT_ERR_FABRIC,
                           "ranks cannot talk to each other: rank 0 has provider %.*s, but rank %d "
                           "has %.*s; give all the same FI_PROVIDER, libfabric and job key or VNI",
                           width, all->dialect, rank, width, all[rank].dialect);
    for (int rank = 0; rank < meeting->ranks; rank++) {
        struct wf_contact *contact = wf_contact_at(wf_peer_index(&win->targets[rank]));
        int error;

        if (contact->chunk_max || !needs_address(meeting, rank))
            continue;
        if ((error = wf_ofi_add_peer(all[rank].name, &contact->address)))
            return error;
        contact->chunk_max = all[rank].chunk_max;
    }
    return WEFT_OK;
}

int wf_connect_addresses(struct wf_meeting *meeting, const weft_win *win)
{
    struct address mine = {.chunk_max = (int32_t)wf_fabric->chunk_max};
    int error;

    memcpy(mine.dialect, wf_fabric->dialect, sizeof mine.dialect);
    wf_enter();
    mine.error = wf_ofi_address(mine.name);
    wf_leave();
    if ((error = wf_meet(meeting, &mine, meeting->heard, sizeof mine)))
        return error;
    wf_enter();
    error = add_addresses(meeting, win, meeting->heard);
    wf_leave();
    return wf_agree(meeting, error);
}

static int check_senders(const struct wf_meeting *meeting, const struct wf_exchange *exchange)
{
    for (int rank = 0; rank < meeting->ranks; rank++)
        if (exchange->expected(meeting, rank) && !wf_process_alive(meeting->intros[rank].id))
            return wf_fail(WEFT_ERR_PEER, "lost rank %d of the job: its process has ended",
                           meeting->intros[rank].world_rank);
    return WEFT_OK;
}

/* Sending and collecting take turns, since a socket holds only a few parcels. */
int wf_exchange_files(const struct wf_meeting *meeting, const struct wf_exchange *exchange)
{
    struct wf_wait wait = {0};
    int next = 0, missing = 0, error = WEFT_OK;

    for (int rank = 0; rank < meeting->ranks; rank++)
        missing += exchange->expected(meeting, rank);
    wf_enter();
    while (next < meeting->ranks || missing) {
        struct wf_parcel parcel;
        int result = WF_AGAIN;

        if (next < meeting->ranks) {
            result = exchange->wants(meeting, next)
                         ? wf_parcel_send(meeting->intros[next].id, exchange->tag, exchange->file)
                         : WEFT_OK;
            next += result != WF_AGAIN;
        }
        if (result == WF_AGAIN && missing && !wf_parcel_collect(exchange->tag, &parcel)) {
            result = exchange->take(&parcel, exchange->context);
            missing--;
        }
        if (result == WF_AGAIN && wf_wait_turn(&wait) &&
            (result = check_senders(meeting, exchange)))
            missing = 0;
        error = result < 0 ? result : error;
    }
    wf_leave();
    return error;
}

static int take_mailbox(const struct wf_parcel *parcel, void *unused)
{
    struct wf_contact *contact = wf_contact_find(parcel->sender);
    int error = WEFT_OK;

    (void)unused;
    if (!contact || parcel->file < 0)
        error = wf_fail(WEFT_ERR_SYSTEM, "a mailbox did not arrive; too many files may be open");
    else if (!contact->mailbox && !(error = wf_mailbox_attach(parcel, &contact->mailbox)))
        contact->cma_forbidden = !parcel->pid || !wf_settings()->cma;
    if (parcel->file >= 0)
        close(parcel->file);
    return error;
}

static bool wants_mailbox(const struct wf_meeting *meeting, int rank)
{
    return needs_mailbox(meeting, rank) && meeting->intros[rank].lacks_mailbox;
}

static bool sends_mailbox(const struct wf_meeting *meeting, int rank)
{
    return needs_mailbox(meeting, rank) && meeting->intros[meeting->rank].lacks_mailbox;
}

int wf_connect_mailboxes(struct wf_meeting *meeting, const weft_win *win)
{
    const struct wf_exchange exchange = {~win->id,      wf_mailbox_file(), wants_mailbox,
                                         sends_mailbox, take_mailbox,      NULL};
    int error = wf_exchange_files(meeting, &exchange);

    wf_enter();
    for (int rank = 0; rank < meeting->ranks; rank++) {
        struct wf_contact *contact = wf_contact_at(wf_peer_index(&win->targets[rank]));

        if (contact->mailbox && wf_shares_mailbox(meeting, rank))
            contact->by_mailbox = true;
    }
    wf_leave();
    return wf_agree(meeting, error);
}
