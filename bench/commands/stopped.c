/* Finds which operations finish while their target is stopped, and so need none of its CPU. */
#include "base/util.h"
#include "commands/commands.h"
#include "common/progress.h"
#include "common/world.h"
#include "measure/check.h"
#include "measure/step.h"
#include "measure/variants.h"
#include "results/table.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum finding { ALONE, NEEDS_TARGET, UNCLEAR, WRONG, FINDING_COUNT };
static const char *const finding_names[] = {"alone", "needs target", "unclear", "WRONG"};

static void serve_until(int64_t end)
{
    while (wf_now() < end)
        weft_progress();
}

static void ignore(int signal_number)
{
    (void)signal_number;
}

/*
 * Stops all threads of this process, and returns for how long. The origin may be on another host,
 * so a timer of the kernel's continues them. It repeats, in case it first fires before the stop.
 */
static int64_t stop_for(int64_t duration)
{
    const struct timespec period = {duration / WF_SECOND, duration % WF_SECOND};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    timer_t timer;
    int64_t start;

    sigaction(SIGCONT, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) != 0)
        die("cannot set a timer: %s", strerror(errno));
    start = wf_now();
    raise(SIGSTOP);
    timer_delete(timer);
    return wf_now() - start;
}

/*
 * The hosts' clocks differ, so the origin judges by its own. The target cannot wake within
 * `duration` of the barrier's start, and it stopped no later than its answer less its time away.
 */
static enum finding try_step(struct trial *trial, int64_t duration)
{
    const bool origin = trial->out.count > 0;
    const int64_t before = wf_now();
    int64_t start = 0, end = 0, away = 0;
    enum finding finding;

    must(weft_team_barrier(trial->team));
    /* The target's last messages leave meanwhile. */
    serve_until(wf_now() + (origin ? duration / 2 : duration / 8));
    if (origin) {
        start = wf_now();
        steps_take(trial, 1);
        end = wf_now();
    } else {
        away = stop_for(duration);
    }
    away = team_max(trial->team, away);
    if (end < before + duration)
        finding = start > wf_now() - away ? ALONE : UNCLEAR;
    else
        finding = start < before + duration * 3 / 4 ? NEEDS_TARGET : UNCLEAR;
    return (enum finding)team_max(trial->team, origin ? finding : 0);
}

/* The first check also connects the ranks, and sends the target what it keeps about the types. */
static enum finding try_variant(weft_team *pair, const struct variant *variant)
{
    enum { TRIES = 3 };
    enum finding finding = UNCLEAR;
    struct trial trial;
    char what[256];
    bool correct;

    variant_describe(variant, METHOD_AUTO, what, sizeof what);
    progress_note(what);
    trial_open(&trial, pair, variant);
    trial_use(&trial, METHOD_AUTO);
    correct = check_step(&trial, what);
    steps_begin(&trial);
    if (trial.out.count)
        steps_take(&trial, 1);
    for (int try = 0; finding == UNCLEAR && try < TRIES; try++)
        finding = try_step(&trial, variant->job->time << try);
    steps_end(&trial);
    if (!check_step(&trial, what) || !correct)
        finding = WRONG;
    if (weft_team_rank(pair) == 0)
        printf("%-13s %s: %s\n", finding_names[finding], what,
               *trial_path(&trial) ? trial_path(&trial) : "-");
    trial_close(&trial);
    return finding;
}

static bool try_all(weft_team *team, int target, const struct variants *variants)
{
    const int rank = weft_team_rank(team);
    const bool member = rank == 0 || rank == target;
    size_t tally[FINDING_COUNT] = {0};
    weft_team *pair = NULL;

    must_all(team, weft_team_split(team, !member, rank, &pair));
    for (size_t i = 0; member && i < variants->count; i++)
        tally[try_variant(pair, &variants->list[i])]++;
    must(weft_team_free(pair));
    if (rank == 0)
        printf("\n%zu of %zu finish with the target stopped; %zu need it, %zu unclear, %zu wrong\n",
               tally[ALONE], variants->count, tally[NEEDS_TARGET], tally[UNCLEAR], tally[WRONG]);
    return !team_max(team, tally[WRONG] > 0);
}

int run_stopped(weft_team *team, const struct machine *machine, const struct options *options)
{
    struct variants variants = {0};
    struct jobs jobs = {0};
    int status = EXIT_USAGE;

    if (machine->ranks < 2) {
        refuse("stopping a target needs two ranks: start them with mpirun or srun");
    } else if (presets_expand("stopped", &options->job, &jobs) &&
               variants_list(&jobs, machine, &variants)) {
        const int far = team_partner(team, false), target = far ? far : 1;

        if (weft_team_rank(team) == 0) {
            table_describe_machine(machine);
            variants_note_skips(&variants, stdout);
            printf("\n# From rank 0 to rank %d, on %s host\n", target,
                   far ? "another" : "the same");
        }
        status = try_all(team, target, &variants) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    free(variants.list);
    free(jobs.list);
    return status;
}
