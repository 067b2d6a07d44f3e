/* What the files of this folder share. */
#ifndef WF_CONNECT_TABLE_H
#define WF_CONNECT_TABLE_H

#include "connect/connect.h"

#include <errno.h>

static inline struct wf_connection *wf_connection_of(const struct wf_list *link)
{
    return WF_CONTAINER(link, struct wf_connection, link);
}

/* table.c */
void wf_connection_move(struct wf_connections *all, struct wf_connection *connection,
                        enum wf_connection_state state);
void wf_connection_break(struct wf_connections *all, struct wf_connection *connection, int code);

/* Hangs up. If posts wait, it is dialled again after `pause`. */
void wf_connection_start_over(struct wf_connections *all, struct wf_connection *connection,
                              int64_t pause);
void wf_connection_set_due(struct wf_connections *all, struct wf_connection *connection,
                           int64_t due);

/* opening.c. Dials or accepts, now that there is room. */
void wf_connection_admit(struct wf_connections *all, struct wf_connection *connection);
void wf_connection_dial_failed(struct wf_connections *all, struct wf_connection *connection,
                               int code);

/* Goes on with the pauses and dials whose time has come. Returns how many. */
int wf_connections_retry(struct wf_connections *all, int64_t now);

/* closing.c. The first returns how many farewells it has said. */
int wf_connections_drain(struct wf_connections *all);
void wf_connection_closed(struct wf_connections *all, struct wf_connection *connection);

/* budget.c */
void wf_budget_init(struct wf_connections *all, const struct wf_fabric_request *request,
                    struct wf_connection_limits limits);

/* Admits those that wait, and has others close for them. Returns how many steps it took. */
int wf_budget_balance(struct wf_connections *all, int64_t now);

#endif
