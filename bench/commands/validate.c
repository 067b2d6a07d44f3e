/* The acceptance test for a cluster: checked data, no timing, and one verdict. */
#include "base/util.h"
#include "commands/commands.h"
#include "measure/check.h"
#include "measure/races.h"
#include "measure/variants.h"
#include "results/table.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct validation {
    weft_team *team;
    bool speaks;
    unsigned seconds;
    size_t checks, failures;           /* so far */
    size_t line_checks, line_failures; /* of those, the ones that have been printed */
    char paths[256];                   /* that rank 0 has used, each between spaces */
};

static char overdue[400];

static void give_up(int signal_number)
{
    (void)signal_number;
    _exit(write(STDOUT_FILENO, overdue, strlen(overdue)) < 0 ? EXIT_USAGE : EXIT_FAILURE);
}

/* Only rank 0 enforces the time limit. When it exits, the launcher ends the others. */
static void begin_check(struct validation *validation, const char *what)
{
    validation->checks++;
    progress_note(what);
    if (!validation->speaks)
        return;
    fflush(stdout);
    alarm(0);
    snprintf(overdue, sizeof overdue, "\nFAILED: not finished after %u s: %s\n",
             validation->seconds, what);
    alarm(validation->seconds);
}

static void print_line(struct validation *validation, const char *title)
{
    size_t checks = validation->checks - validation->line_checks;
    size_t failures = validation->failures - validation->line_failures;

    progress_clear();
    if (validation->speaks && failures)
        printf("FAIL  %s: %zu of %zu checks\n", title, failures, checks);
    else if (validation->speaks)
        printf("ok    %s: %zu checks\n", title, checks);
    validation->line_checks = validation->checks;
    validation->line_failures = validation->failures;
}

static void note_path(struct validation *validation, const char *path)
{
    size_t used = strlen(validation->paths);
    char word[40];

    snprintf(word, sizeof word, " %s ", path);
    if (*path && !strstr(validation->paths, word))
        snprintf(validation->paths + used, sizeof validation->paths - used, "%s ", path);
}

static void check_variant(struct validation *validation, const struct variant *variant)
{
    struct trial trial;
    bool open = false;
    char what[256];

    for (int method = 0; method < METHOD_COUNT; method++) {
        if (!(variant->methods & BIT(method)))
            continue;
        variant_describe(variant, (enum method)method, what, sizeof what);
        begin_check(validation, what);
        if (!open)
            trial_open(&trial, validation->team, variant);
        open = true;
        trial_use(&trial, (enum method)method);
        note_path(validation, trial_path(&trial));
        validation->failures += !check_step(&trial, what);
    }
    if (open)
        trial_close(&trial);
}

static void check_race(struct validation *validation, const struct race *race, int64_t flavors)
{
    for (int flavor = 0; flavors >> flavor; flavor++) {
        char what[128], fault[FAULT_TEXT] = "";

        if (!(flavors & BIT(flavor)))
            continue;
        snprintf(what, sizeof what, "%s, window %s", race->title,
                 choice_name(FLAVOR_CHOICES, flavor));
        begin_check(validation, what);
        race->check(validation->team, (enum flavor)flavor, fault);
        validation->failures += !team_agrees(validation->team, what, fault);
    }
    print_line(validation, race->title);
}

static void print_verdict(const struct validation *validation, const struct machine *machine)
{
    printf("\n");
    if (validation->paths[1])
        printf("# Paths from rank 0:%.*s\n", (int)strlen(validation->paths) - 1, validation->paths);
    if (machine->hosts == 1)
        printf("# All ranks were on one host, so this says nothing about the network.\n");
    if (validation->failures)
        printf("FAILED: %zu of %zu checks", validation->failures, validation->checks);
    else
        printf("PASSED: %zu checks", validation->checks);
    printf(" on %d rank%s and %d host%s\n", machine->ranks, machine->ranks == 1 ? "" : "s",
           machine->hosts, machine->hosts == 1 ? "" : "s");
}

static void check_all(struct validation *validation, const struct variants *variants)
{
    int64_t flavors = 0;
    size_t total = variants->count;

    for (const struct race *race = races; race->title; race++)
        total++;
    for (size_t i = 0; i < variants->count; i++) {
        const struct variant *variant = &variants->list[i];

        progress_show(i, total, variant->job->title);
        check_variant(validation, variant);
        flavors |= BIT(variant->flavor);
        if (i + 1 == variants->count || variant[1].job != variant->job)
            print_line(validation, variant->job->title);
    }
    for (size_t i = 0; races[i].title; i++) {
        progress_show(variants->count + i, total, races[i].title);
        check_race(validation, &races[i], flavors);
    }
}

int run_validation(weft_team *team, const struct machine *machine, const struct options *options)
{
    int64_t timeout = options->timeout ? options->timeout : 120 * WF_SECOND;
    struct validation validation = {.team = team,
                                    .speaks = weft_team_rank(team) == 0,
                                    .seconds = (unsigned)((timeout + WF_SECOND - 1) / WF_SECOND),
                                    .paths = " "};
    struct variants variants = {0};
    struct jobs jobs = {0};
    int status = EXIT_USAGE;

    if (presets_expand("validate", &options->job, &jobs) &&
        variants_list(&jobs, machine, &variants)) {
        if (validation.speaks) {
            table_describe_machine(machine);
            variants_note_skips(&variants, stdout);
            printf("\n");
            signal(SIGALRM, give_up);
        }
        check_all(&validation, &variants);
        alarm(0);
        if (validation.speaks)
            print_verdict(&validation, machine);
        status = validation.failures ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    free(variants.list);
    free(jobs.list);
    return status;
}
