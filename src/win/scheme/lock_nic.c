/* Locks on the NIC's atomics. gate.h says how the parts fit together. */
#include "win/scheme/gate.h"

#include <stdlib.h>

/* One thread's wait for an exclusive lock. */
struct writer {
    struct wf_pass pass;
    bool is_inside; /* its mode */
    struct wf_tenure tenure;
};

static struct wf_pass pass_for(weft_win *win, const struct wf_target *target)
{
    return (struct wf_pass){.win = win,
                            .rank = target->rank,
                            .gate = WF_GATE_LOCK,
                            .exclusive = wf_state(target) & WF_EXCLUSIVE};
}

static int leave_if_in_the_way(struct wf_pass *pass)
{
    struct writer *writer = WF_CONTAINER(pass, struct writer, pass);

    if (!writer->is_inside || !wf_gate_mode_is_closing(pass->win) ||
        !wf_tenure_is_over(pass->win, &writer->tenure))
        return WEFT_OK;
    writer->is_inside = false;
    return wf_gate_mode_leave(pass->win);
}

/* Returns WF_AGAIN if the writer has left its mode, and has had to give the gate up for that. */
static int try_exclusively(struct writer *writer)
{
    weft_win *win = writer->pass.win;
    int result, error = wf_gate_mode_enter(win, WF_MODE_EXCLUSIVE, &writer->pass.wait);

    if (error)
        return error;
    writer->is_inside = true;
    wf_tenure_renew(&writer->tenure);
    if ((error = wf_gate_enter(&writer->pass)) && writer->is_inside)
        wf_gate_mode_leave(win);
    if (error || writer->is_inside || !(result = wf_gate_mode_enter(win, WF_MODE_EXCLUSIVE, NULL)))
        return error;
    error = wf_gate_leave(&writer->pass);
    return error ? error : result;
}

static int acquire(weft_win *win, struct wf_target *target)
{
    struct writer writer = {.pass = pass_for(win, target)};
    int result;

    if (!writer.pass.exclusive)
        return wf_gate_enter(&writer.pass);
    writer.pass.meanwhile = leave_if_in_the_way;
    while ((result = try_exclusively(&writer)) == WF_AGAIN)
        continue;
    return result;
}

static int release(weft_win *win, struct wf_target *target, bool unconfirmed)
{
    const struct wf_pass pass = pass_for(win, target);
    const int error = wf_gate_leave(&pass);
    const int result = pass.exclusive ? wf_gate_mode_leave(win) : WEFT_OK;

    (void)unconfirmed;
    return result ? result : error;
}

static int acquire_all(weft_win *win)
{
    return wf_gate_mode_enter(win, WF_MODE_ALL, &(struct wf_wait){0});
}

struct wf_locks *wf_lock_nic_new(void)
{
    static const struct wf_lock_ops ops = {.name = "nic",
                                           .acquire = acquire,
                                           .release = release,
                                           .acquire_all = acquire_all,
                                           .release_all = wf_gate_mode_leave};
    struct wf_nic_locks *locks = calloc(1, sizeof *locks);

    if (!locks)
        return NULL;
    locks->locks.ops = &ops;
    return &locks->locks;
}
