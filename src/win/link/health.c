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

void wf_health_check(struct wf_peer *peer)
{
    const struct wf_contact *contact = peer->contact;
    int64_t now = wf_now(), period = wf_health_period(), timeout = wf_settings()->timeout;
    char cause[80];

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
    /* A peer that answers but applies nothing has lost a message, and will never catch up. */
    if (peer->heard &&
        (peer->applied >= peer->asked || peer->applied > peer->applied_at_check || peer->posts)) {
        peer->silence = 0;
        peer->silent_checks = 0;
    } else if (peer->silent_checks) {
        /* Time in which this process was stopped, or not listening, does not count. */
        peer->silence += wf_min(now - peer->checked, 2 * period);
    }
    peer->heard = false;
    peer->applied_at_check = peer->applied;
    peer->checked = now;
    if (contact->has_helper && timeout && peer->silence > timeout) {
        snprintf(cause, sizeof cause, "it was silent for %.1f s, longer than WEFT_TIMEOUT",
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
