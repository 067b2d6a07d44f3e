/* An instance owns all that one rank has. A process has one, and the simulator thousands. */
#ifndef WF_WIN_STATE_INSTANCE_H
#define WF_WIN_STATE_INSTANCE_H

#include "link/worker.h"
#include "win/state/stats.h"

#include <weft/team.h>

enum { WF_CONTEXTS_MAX = 8, WF_SMALL_TEAM = 64 };

struct wf_instance {
    /* Its owner fills these in before wf_instance_start(). */
    const struct wf_platform *platform;
    const struct wf_transports *transports;
    struct wf_settings settings;
    uint64_t host_id; /* Two ranks have the same exactly if they can share memory. */
    struct weft_host host;
    int small_team; /* Up to this size, at most WF_SMALL_TEAM, each rank learns of all others. */
    /* Null, or returns the error that wrong settings give each creation. One call ever `warns`. */
    int (*check_settings)(bool warns);

    atomic_bool running;
    struct wf_mutex setup; /* guards the opening of workers and endpoints, which is slow */
    bool has_warned;
    atomic_bool warned_of_pinning;
    atomic_uint warned_of_hints, warned_of_costs; /* that have been removed */
    struct wf_stats stats;
    struct wf_context *_Atomic contexts[WF_CONTEXTS_MAX];
};

#define WF_EACH_CONTEXT(context, instance)                                                         \
    for (size_t index = 0; index < WF_CONTEXTS_MAX && ((context) = (instance)->contexts[index]);   \
         index++)

/* All of these are without a worker's lock. */
int wf_check_running(const struct wf_instance *instance);

/* Polls every worker, and runs the callbacks that are due. Returns how much happened. */
int wf_instance_progress(struct wf_instance *instance);

/* Drives the host and every worker but `except`, which is null unless a wait for it goes on. */
void wf_drive_others(struct wf_instance *instance, const struct wf_worker *except);

#endif
