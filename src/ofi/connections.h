/* Connected endpoints (FI_EP_MSG): one for each peer in use, and a receive queue for them all. */
#ifndef WF_OFI_CONNECTIONS_H
#define WF_OFI_CONNECTIONS_H

#include "connect/connect.h"
#include "ofi/endpoint.h"

/* Makes ofi->fid the shared receive queue, and starts to listen. */
int wf_connected_open(struct wf_ofi *ofi, const struct wf_fabric_request *request);

/* Closes every connection and the listener, and keeps the peers' records. No post may follow. */
void wf_connected_end(struct wf_ofi *ofi);

/* Frees those records, once no post is left. */
void wf_connected_free(struct wf_ofi *ofi);

int wf_connected_name(struct wf_endpoint *endpoint, char name[WF_ADDRESS_MAX]);
int wf_connected_insert(struct wf_endpoint *endpoint, const char (*names)[WF_ADDRESS_MAX],
                        size_t count, uint64_t *peers);
bool wf_connected_remove(struct wf_endpoint *endpoint, uint64_t peer);
bool wf_connected_has_ended(struct wf_endpoint *endpoint, uint64_t peer);
bool wf_connected_is_open(struct wf_endpoint *endpoint, uint64_t peer);

/* The first gives this endpoint as a peer. The second drops that connection after a failure. */
int wf_connected_self(struct wf_ofi *ofi, uint64_t *peer);
void wf_connected_forget_self(struct wf_ofi *ofi);

/* Gives the post's transmit queue, and connects if need be. WF_AGAIN while the connection closes.
 */
int wf_connected_queue(struct wf_ofi *ofi, struct wf_post *post, struct wf_tx_queue **tx);

/* Returns false if that message, which has a farewell's length, is none. */
bool wf_connected_hear(struct wf_ofi *ofi, const struct wf_farewell *farewell);

/* Returns how many handshakes made a step. */
int wf_connected_poll(struct wf_ofi *ofi);

/* Returns the time until a step that no descriptor will announce; negative if there is none. */
int64_t wf_connected_prepare_sleep(struct wf_ofi *ofi);

#endif
