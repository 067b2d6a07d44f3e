/* A worker, with what its windows share. Its lock covers all of that, and the windows too. */
#ifndef WF_WIN_STATE_CONTEXT_H
#define WF_WIN_STATE_CONTEXT_H

#include "base/pool.h"
#include "link/link.h"
#include "win/state/instance.h"
#include "win/state/records.h"

#include <weft/window.h>

struct wf_context {
    struct wf_worker worker;
    struct wf_instance *instance;
    struct wf_map windows;
    struct wf_list groups, tasks;
    struct wf_group *latest_group; /* is kept, since programs make the same team again and again */
    struct wf_list watches;   /* tasks for the program's progress alone, so the helper sleeps */
    struct wf_list rosters;   /* create/roster.c */
    struct wf_leases *leases; /* scheme/lease.c */
    _Atomic int64_t staging_bytes; /* that win/stage.c has allocated */

    struct wf_pool pendings, requests;
    struct wf_list watched; /* operations that have a request */
    struct wf_list due;     /* requests whose callbacks are */
    struct wf_wait watch;   /* for the oldest of the former, which the next two name */
    const struct wf_peer *watched_peer;
    int64_t watched_serial;

    struct wf_layout_cache *layouts; /* that origins have sent */
    struct wf_decisions *decisions;  /* of the planner; may be null */
    uint32_t costs_settled;
};

static inline struct wf_context *wf_context_of(const struct wf_worker *worker)
{
    return WF_CONTAINER(worker, struct wf_context, worker);
}

/* Null until it is open. */
static inline struct wf_endpoint *wf_fabric_of(const struct wf_context *context)
{
    return context->worker.ports[WF_FABRIC_PORT].endpoint;
}

/* Null until a window has had more than one rank. */
static inline struct wf_endpoint *wf_local_of(const struct wf_context *context)
{
    return context->worker.ports[WF_HOST_PORT].endpoint;
}

/* Work that each poll goes on with. It may stop itself, but no other, and keeps the lock. */
struct wf_task {
    struct wf_list link;
    int (*run)(struct wf_task *task); /* returns how much happened */
};

static inline void wf_task_init(struct wf_task *task, int (*run)(struct wf_task *task))
{
    wf_list_init(&task->link);
    task->run = run;
}

static inline void wf_task_set(struct wf_context *context, struct wf_task *task, bool wanted)
{
    if (wanted != wf_list_empty(&task->link))
        return;
    if (wanted)
        wf_list_append(&context->tasks, &task->link);
    else
        wf_list_remove(&task->link);
    context->worker.tasks += wanted ? 1 : -1;
    context->worker.has_new_work = true;
}

#endif
