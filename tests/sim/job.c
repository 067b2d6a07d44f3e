#include "job.h"

#include "fabric.h"
#include "mailbox.h"
#include "platform.h"

#include <stdarg.h>
#include <unistd.h>

struct setup setup;
struct job job;

static void (*job_program)(void);

static __attribute__((format(printf, 3, 0))) void say(FILE *file, const char *kind,
                                                      const char *format, va_list arguments)
{
    fprintf(file, "%s%.9f s", kind, (double)(now - WF_SECOND) / WF_SECOND);
    if (self)
        fprintf(file, ", rank %d%s", self->rank->number, self->is_helper ? "'s helper" : "");
    fputs(": ", file);
    vfprintf(file, format, arguments);
    fputc('\n', file);
}

void job_fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(stdout, "FAILED at ", format, arguments);
    va_end(arguments);
    if (self && *self->doing)
        printf("  in %s\n", self->doing);
    fflush(stdout);
    _exit(1);
}

void job_trace(const char *format, ...)
{
    va_list arguments;

    if (!setup.is_verbose)
        return;
    va_start(arguments, format);
    say(stdout, "", format, arguments);
    va_end(arguments);
}

void rank_enter(struct rank *rank)
{
    me = rank->number;
    world = rank->world;
    flavor = rank->flavor;
    payer = &rank->account;
}

void rank_leave(struct rank *rank)
{
    rank->world = world;
    rank->flavor = flavor;
    payer = NULL;
}

void rank_stir(struct rank *rank)
{
    WF_LIST_EACH (link, &rank->actors)
        actor_stir(WF_CONTAINER(link, struct actor, link));
}

void rank_stop(struct rank *rank, int64_t until)
{
    job_trace("rank %d is stopped", rank->number);
    rank->stopped_until = wf_max(rank->stopped_until, until);
    if (until != NEVER)
        watchdog_excuse(until);
    if (self && self->rank == rank)
        actor_pause(0);
}

void rank_resume(struct rank *rank)
{
    job_trace("rank %d continues", rank->number);
    rank->stopped_until = rank->calls_until_stop = 0;
    WF_LIST_EACH (link, &rank->actors)
        event_at(&WF_CONTAINER(link, struct actor, link)->event, now);
}

void rank_kill(struct rank *rank)
{
    job_trace("rank %d dies", rank->number);
    rank->is_dead = job.has_death = true;
    job.living--;
    fabric_note_death(rank);
    host_note_death();
    watchdog_note_progress();
    if (self && self->rank == rank)
        actor_pause(0);
}

static void run_rank(void *argument)
{
    struct wf_instance *instance = argument;
    const struct weft_team_ops ops = {.struct_size = sizeof ops,
                                      .rank = me,
                                      .size = ranks,
                                      .allgather = host_allgather,
                                      .allreduce_max =
                                          setup.host_reduces ? host_allreduce_max : NULL,
                                      .share = setup.host_shares ? host_share : NULL};
    weft_team *team;

    note("starting");
    OK(wf_instance_start(instance));
    OK((setup.native_team ? wf_team_create_native : wf_team_create)(instance, &ops, &team));
    world = team;
    job_program();
    note("finalising");
    OK(weft_team_free(world));
    wf_instance_stop(instance);
    watchdog_note_progress();
    job.living--;
}

static void start_rank(struct rank *rank, int number)
{
    static const struct wf_transports transports = {.open_local = mailbox_open,
                                                    .open_fabric = fabric_open,
                                                    .local_costs = mailbox_costs,
                                                    .segments = &segment_ops};
    const int host = setup.deals_ranks ? number % job.host_count : number / setup.per_host;

    rank->number = number;
    rank->expects_errors = setup.faults.death_after;
    rank->host = &job.hosts[host];
    rank->slowness = chance(setup.faults.slow_rank) ? 1 + (int)draw_scale(32) : 1;
    wf_list_init(&rank->actors);
    wf_list_init(&rank->account.mappings);
    rank->instance.platform = platform_get();
    rank->instance.transports = &transports;
    rank->instance.settings = setup.settings;
    rank->instance.host_id = (uint64_t)host + 1;
    rank->instance.small_team = setup.small_team;
    rank->instance.host.world_rank = number;
    actor_start(rank, run_rank, &rank->instance);
}

void job_run(void (*program)(void))
{
    job_program = program;
    job.living = ranks = setup.ranks;
    job.host_count = (ranks - 1) / setup.per_host + 1;
    job.hosts = own_allocate((size_t)job.host_count * sizeof *job.hosts);
    job.ranks = own_allocate((size_t)ranks * sizeof *job.ranks);
    for (int host = 0; host < job.host_count; host++)
        wf_list_init(&job.hosts[host].shared.mappings);
    for (int rank = 0; rank < ranks; rank++)
        start_rank(&job.ranks[rank], rank);
    watchdog_start();
    while (job.living)
        if (!engine_step())
            job_fail("nothing is left to happen, but %d ranks have not ended", job.living);
}
