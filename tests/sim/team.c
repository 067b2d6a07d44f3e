/* The host runtime's collectives. They take the time of a tree's, and fail once a rank has died. */
#include "job.h"

struct round {
    char *all;
    int arrived, left;
    int64_t ends;
    struct actor *waiters[];
};

static struct round *open_round;

static bool must_poll(void)
{
    return setup.host_polls || setup.settings.progress == WF_PROGRESS_MANUAL;
}

void host_idle(void)
{
    if (must_poll() && wf_instance_progress(&self->rank->instance))
        actor_stir(self);
    actor_yield();
}

static void wake_all(const struct round *round)
{
    for (int i = 0; i < round->arrived; i++)
        actor_wake(round->waiters[i], wf_max(round->ends - now, 0));
}

void host_note_death(void)
{
    if (open_round)
        wake_all(open_round);
}

/* The first rank to arrive makes room for a result of `bytes`. */
static struct round *current_round(size_t bytes)
{
    if (!open_round) {
        open_round = own_allocate(sizeof *open_round + (size_t)ranks * sizeof *open_round->waiters);
        open_round->all = own_allocate(bytes);
    }
    return open_round;
}

static int await_all(struct round *round)
{
    round->waiters[round->arrived++] = self;
    if (round->arrived == ranks) {
        round->ends = now + (32 - __builtin_clz((unsigned)ranks)) * nic_latency(&setup.nic);
        open_round = NULL;
        wake_all(round);
    }
    while (!round->ends) {
        if (job.has_death)
            return WEFT_ERR_PEER;
        if (must_poll())
            host_idle();
        else
            actor_block(NEVER);
    }
    actor_pause(wf_max(round->ends - now, 0));
    return WEFT_OK;
}

static void leave(struct round *round)
{
    if (++round->left == ranks) {
        free(round->all);
        free(round);
    }
    watchdog_note_progress();
}

static int await_result(struct round *round, void *all, size_t bytes)
{
    if (await_all(round))
        return WEFT_ERR_PEER;
    memcpy(all, round->all, bytes);
    leave(round);
    return WEFT_OK;
}

int host_allgather(const void *mine, void *all, size_t bytes, void *context)
{
    struct round *round = current_round((size_t)ranks * bytes);

    (void)context;
    memcpy(round->all + (size_t)me * bytes, mine, bytes);
    return await_result(round, all, (size_t)ranks * bytes);
}

int host_allreduce_max(int64_t *values, size_t count, void *context)
{
    struct round *round = current_round(count * sizeof *values);
    int64_t *largest = (void *)round->all;

    (void)context;
    for (size_t i = 0; i < count; i++)
        largest[i] = round->arrived ? wf_max(largest[i], values[i]) : values[i];
    return await_result(round, values, count * sizeof *values);
}

int host_share(const void *mine, size_t bytes, int node_only, weft_team_take *take, void *state,
               void *context)
{
    struct round *round = current_round((size_t)ranks * bytes);
    const int host = (int)(self->rank->host - job.hosts);
    const int step = node_only && setup.deals_ranks ? job.host_count : 1;
    const int first = !node_only ? 0 : setup.deals_ranks ? host : host * setup.per_host;
    const int end = node_only && !setup.deals_ranks ? first + setup.per_host : ranks;

    (void)context;
    memcpy(round->all + (size_t)me * bytes, mine, bytes);
    if (await_all(round))
        return WEFT_ERR_PEER;
    for (int rank = first; take && rank < end && rank < ranks; rank += step)
        if (!node_only || !setup.splits_hosts || rank / step % 2 == me / step % 2)
            take(rank, round->all + (size_t)rank * bytes, state);
    leave(round);
    return WEFT_OK;
}

void host_barrier(void)
{
    char nothing = 0;

    OK(host_allgather(&nothing, &nothing, 0, NULL));
}
