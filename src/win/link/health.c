/* Tells a dead peer from a slow one. Only those that someone is waiting for are looked at. */
#include "win/link/link.h"

#include "base/settings.h"

#include <stdio.h>

int64_t wf_health_period(void)
{
    int64_t timeout = wf_settings()->timeout, usual = WF_SECOND / 4;

    return timeout ? wf_max(wf_min(usual, timeout / 8), WF_MILLISECOND) : usual;
}

void wf_health_reassure(struct wf_peer *peer)
{
    int64_t now = wf_now();

    if (now - peer->reassured < wf_health_period())
        return;
    peer->reassured = now;
    peer->pong_due = true;
    wf_link_attend(peer);
}

/* Whether either side is behind the other's messages and has stood still since the last check. */
static bool has_gap(const struct wf_peer *peer)
{
    const uint64_t sent = peer->opened - (peer->open != NULL);

    return (peer->applied < sent && peer->applied == peer->applied_at_check) ||
           (peer->received < peer->announced && peer->received == peer->received_at_check);
}

void wf_health_check(struct wf_peer *peer)
{
    const struct wf_contact *contact = peer->contact;
    int64_t now = wf_now(), period = wf_health_period(), timeout = wf_settings()->timeout;
    char cause[96];

    if (peer->error || contact->id == wf_engine.id || now - peer->checked < period / 2)
        return;
    wf_mailbox_recover();
    if (contact->mailbox && !wf_process_alive(contact->id)) {
        /* Its last words may still be in our mailbox, so only the next check gives up on it. */
        peer->checked = now;
        if (peer->ended) {
            wf_mailbox_abandon(contact->mailbox);
            wf_peer_fail(peer, WEFT_ERR_PEER, "its process has ended");
        }
        peer->ended = true;
        return;
    }
    if (!wf_contact_has_route(contact))
        return;
    /* A connection that breaks takes injected messages with it, and is then dialled for ever. */
    peer->refused_checks = peer->ping_due && peer->connected && !peer->by_mailbox &&
                                   wf_fabric->queues_freely && !wf_ofi_busy()
                               ? peer->refused_checks + 1
                               : 0;
    if (peer->refused_checks > 4) {
        wf_peer_fail(peer, WEFT_ERR_PEER, "the connection to it has broken");
        return;
    }
    /* A peer that answers but has lost a message, or whose message is lost, never catches up. */
    if (peer->heard && (peer->posts || peer->posts_here || !has_gap(peer))) {
        peer->silence = 0;
        peer->silent_checks = 0;
        peer->answered = false;
    } else if (peer->silent_checks) {
        /* Time in which this process was stopped, or not listening, does not count. */
        peer->silence += wf_min(now - peer->checked, 2 * period);
        peer->answered |= peer->heard && peer->silence > timeout / 2;
    }
    peer->heard = false;
    peer->applied_at_check = peer->applied;
    peer->received_at_check = peer->received;
    peer->checked = now;
    if (contact->has_helper && timeout && peer->silence > timeout) {
        snprintf(cause, sizeof cause, "%s for %.1f s, longer than WEFT_TIMEOUT",
                 peer->answered ? "a message to or from it went missing" : "it was silent",
                 (double)peer->silence / WF_SECOND);
        wf_peer_fail(peer, WEFT_ERR_PEER, cause);
        return;
    }
    /* Ever more seldom, since pings pile up at a rank that computes with no helper. */
    if (!(peer->silent_checks & (peer->silent_checks - 1))) {
        peer->ping_due = true;
        wf_link_attend(peer);
    }
    peer->silent_checks++;
}
