/*
 * Finds the processes that a launcher started, through PMIx. Without one, the world is this
 * process.
 */
#ifndef WF_BOOT_BOOT_H
#define WF_BOOT_BOOT_H

#include <weft/team.h>

/* Fills in the world's rank, size and collectives, which call `idle` while they wait. */
int wf_boot_world(void (*idle)(void), struct weft_team_ops *world);
void wf_boot_close(void);

/* Returns an ID that two processes share exactly if they can share memory and local sockets. */
uint64_t wf_boot_host_id(void);

#endif
