/* The report command: runs the steps, and keeps what they found in one file. */
#include "base/text.h"
#include "base/util.h"
#include "commands/commands.h"
#include "common/world.h"
#include "json_text.h"
#include "report/planner.h"
#include "report/scrub.h"
#include "report/steps.h"
#include "results/writer.h"

#include <errno.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { REPORT_VERSION = 1, TEXT_KEPT = 32 << 10 };

/* Only rank 0 has the document. */
struct report {
    struct crew crew;
    const struct options *options;
    const char *file;
    json_t *document, *predictions;
    int taken, failed, cut;
};

static json_t *part(const struct report *report, const char *key)
{
    return json_object_get(json_object_get(report->document, "report"), key);
}

static void set_part(const struct report *report, const char *key, json_t *value)
{
    json_object_set_new(json_object_get(report->document, "report"), key, value);
}

static json_t *limit_of(int resource)
{
    struct rlimit limit = {0};

    getrlimit(resource, &limit);
    return limit.rlim_cur == RLIM_INFINITY ? json_null() : json_integer((json_int_t)limit.rlim_cur);
}

/* x86 has this line. Elsewhere the machine's name has to do. */
static json_t *processor(void)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256], name[128] = "";

    while (file && !*name && fgets(line, sizeof line, file))
        sscanf(line, "model name : %127[^\n]", name);
    if (file)
        fclose(file);
    return *name ? json_text(name) : json_null();
}

/* The outer members are those of a result file, so that plot and diff can read a report. */
static json_t *new_document(const struct crew *crew)
{
    struct utsname system = {0};

    uname(&system);
    return json_pack("{si s{si ss si si s{s{so so so sI sI so so}} s[] s[]} s{} s[]}",
                     "format_version", ROW_FORMAT_VERSION, "report", "version", REPORT_VERSION,
                     "verdict", "UNFINISHED", "ranks", crew->launcher.size, "hosts", crew->hosts,
                     "system", "host", "kernel", scrub(crew, json_text(system.release)), "machine",
                     json_text(system.machine), "processor", processor(), "cpus",
                     (json_int_t)sysconf(_SC_NPROCESSORS_ONLN), "page_size",
                     (json_int_t)sysconf(_SC_PAGESIZE), "locked_memory", limit_of(RLIMIT_MEMLOCK),
                     "open_files", limit_of(RLIMIT_NOFILE), "steps", "planner", "run", "results");
}

static bool save(const struct report *report)
{
    FILE *file = fopen(report->file, "we");
    const bool written =
        file && json_dumpf(report->document, file, JSON_INDENT(1) | JSON_REAL_PRECISION(6)) == 0 &&
        fputc('\n', file) != EOF;

    return (file && fclose(file) == 0 && written) ||
           refuse("--output: cannot write %s: %s", report->file, strerror(errno));
}

static json_t *lines_of(const char *text)
{
    char *copy = format_text("%s", text), *rest = NULL;
    json_t *lines = json_array();

    for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        json_array_append_new(lines, json_text(line));
    free(copy);
    return lines;
}

static json_t *lines_in(FILE *file)
{
    char *text = file_tail(file, TEXT_KEPT);
    json_t *lines = lines_of(text);

    free(text);
    return lines;
}

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "none";
}

static json_t *read_info(FILE *output)
{
    rewind(output);
    return json_loadf(output, 0, NULL);
}

/* What names a folder or a network is left out whole, and the rest is scrubbed. */
static char *take_system(struct report *report, FILE *output)
{
    static const char *const versions[] = {"weft", "compiler", "libfabric", "hwloc", "pmix"};
    json_t *info = read_info(output), *system = part(report, "system"), *build = json_object();
    json_t *choice = json_object_get(info, "choice"), *nic = json_object_get(choice, "nic");
    char *summary;

    for (size_t i = 0; i < WF_COUNT(versions); i++)
        json_object_set(build, versions[i],
                        json_object_get(json_object_get(info, "build"), versions[i]));
    json_object_del(choice, "file_of_costs");
    json_object_del(nic, "network");
    json_object_set_new(system, "build", build);
    json_object_set(system, "providers", scrub(&report->crew, json_object_get(info, "providers")));
    json_object_set(system, "choice", scrub(&report->crew, choice));
    summary = format_text("libfabric %s, provider %s, NIC %s", text_in(build, "libfabric"),
                          text_in(choice, "provider"), text_in(nic, "name"));
    json_decref(info);
    return summary;
}

static char *take_predictions(struct report *report, FILE *output)
{
    json_t *info = read_info(output);

    report->predictions = json_incref(json_object_get(info, "layouts"));
    json_decref(info);
    return format_text("%zu layouts", json_array_size(report->predictions));
}

/* The steps differ in their ranks, so each result says where it ran. */
static void add_row(struct report *report, const struct row *row)
{
    static const enum column own[] = {COLUMN_RANKS, COLUMN_HOSTS, COLUMN_PROVIDER};
    json_t *result = row_json(row, false), *run = row_json(row, true);

    for (size_t i = 0; i < WF_COUNT(own); i++)
        json_object_set(result, columns[own[i]].name, json_object_get(run, columns[own[i]].name));
    json_array_append_new(json_object_get(report->document, "results"), result);
    if (!json_object_size(json_object_get(report->document, "run"))) {
        json_object_del(run, columns[COLUMN_HOST_NAMES].name);
        scrub(&report->crew, json_object_get(run, columns[COLUMN_NIC].name));
        scrub(&report->crew, json_object_get(run, columns[COLUMN_SETTINGS].name));
        if (report->options->label)
            json_object_set_new(run, columns[COLUMN_LABEL].name, json_text(report->options->label));
        json_object_set(report->document, "run", run);
    }
    json_decref(run);
}

/* CSV comes a line at a time, so a step that was cut short still gives the rows that it had. */
static char *take_rows(struct report *report, const struct step *step, FILE *output)
{
    char *text = file_tail(output, 16 << 20), *summary;
    struct results results = {0};
    size_t wrong = 0;

    results_parse(step->name, text, &results);
    refusal_forget();
    for (size_t i = 0; i < results.count; i++) {
        if (step->yield == YIELD_PLANNED_ROWS)
            results.rows[i].text[COLUMN_TITLE] = step->title;
        wrong += row_is_wrong(&results.rows[i]);
        add_row(report, &results.rows[i]);
    }
    if (step->yield == YIELD_PLANNED_ROWS && !wrong)
        summary = planner_compare(report->predictions, &results, part(report, "planner"));
    else
        summary = format_text("%zu results, %zu with wrong data", results.count, wrong);
    results_free(&results);
    free(text);
    return summary;
}

static char *take_text(json_t *entry, FILE *output)
{
    json_t *lines = lines_in(output);
    const char *last = json_string_value(json_array_get(lines, json_array_size(lines) - 1));

    json_object_set_new(entry, "output", lines);
    return format_text("%s", last ? last + strspn(last, "# ") : "no output");
}

static void print_lines(const json_t *lines, size_t most)
{
    for (size_t i = 0; i < json_array_size(lines) && i < most; i++)
        printf("      %s\n", json_string_value(json_array_get(lines, i)));
}

static void record(struct report *report, const struct step *step, const struct outcome *outcome,
                   json_t *entry)
{
    static const char *const results[] = {"ok", "failed", "hung", "cut"};
    static const char *const free_text[] = {"summary", "output", "errors", "cause"};
    static const char *const marks[] = {"ok", "FAIL", "HUNG", "cut"};
    char *summary = step->yield == YIELD_SYSTEM        ? take_system(report, outcome->output)
                    : step->yield == YIELD_PREDICTIONS ? take_predictions(report, outcome->output)
                    : step->yield == YIELD_TEXT        ? take_text(entry, outcome->output)
                                                       : take_rows(report, step, outcome->output);

    json_object_set_new(entry, "summary", json_text(summary));
    json_object_set_new(entry, "errors", lines_in(outcome->errors));
    printf("%-5s %s: %s\n", marks[outcome->ending], step->title, summary);
    if (outcome->cause) {
        json_object_set_new(entry, "cause", lines_of(outcome->cause));
        print_lines(json_object_get(entry, "cause"), 5);
        print_lines(json_object_get(entry, "errors"), 3);
    }
    for (size_t i = 0; i < WF_COUNT(free_text); i++)
        scrub(&report->crew, json_object_get(entry, free_text[i]));
    json_object_set_new(entry, "result", json_string(results[outcome->ending]));
    free(summary);
}

/* Returns the last error, to be freed, if it says that the fabric cannot take this step. */
static char *reason_to_decline(const struct step *step, const struct outcome *outcome)
{
    char *errors = file_tail(outcome->errors, TEXT_KEPT);
    const char *found = step->declined ? strstr(errors, step->declined) : NULL;
    char *reason = NULL;

    if (found && outcome->ending == ENDED_BADLY) {
        while (found > errors && found[-1] != '\n')
            found--;
        reason = format_text("%.*s", (int)strcspn(found, "\n"), found);
    }
    free(errors);
    return reason;
}

static void record_skip(struct report *report, const struct step *step, const char *reason,
                        json_t *entry)
{
    if (!report->document)
        return;
    json_object_set_new(entry, "summary", scrub(&report->crew, json_text(reason)));
    json_object_set_new(entry, "result", json_string("skipped"));
    printf("%-5s %s: %s\n", "skip", step->title, reason);
}

static void attempt(struct report *report, const struct step *step, int64_t limit, json_t *entry)
{
    struct outcome outcome = step_run(step, &report->crew, report->options->brief, limit);
    char *reason = reason_to_decline(step, &outcome);

    if (crew_any(&report->crew, reason)) {
        record_skip(report, step, reason ? reason : "another rank's fabric cannot do it", entry);
    } else {
        report->taken++;
        report->failed += outcome.ending == ENDED_BADLY || outcome.ending == ENDED_HUNG;
        report->cut += outcome.ending == ENDED_CUT;
        if (report->document)
            record(report, step, &outcome, entry);
    }
    free(reason);
    outcome_free(&outcome);
}

static void take_step(struct report *report, const struct step *step, int64_t limit)
{
    const char *obstacle = step_obstacle(step, &report->crew);
    const int64_t start = wf_now();
    json_t *entry = json_pack("{ssss}", "name", step->name, "title", step->title);

    if (obstacle)
        record_skip(report, step, obstacle, entry);
    else
        attempt(report, step, limit, entry);
    json_object_set_new(entry, "seconds", json_real(round((double)(wf_now() - start) / 1e8) / 10));
    json_array_append_new(part(report, "steps"), entry);
    /* A job that is ended from outside leaves the steps that it had finished. */
    if (report->document)
        save(report);
    fflush(stdout);
}

/* Time that a step leaves over goes to those after it. */
static void take_steps(struct report *report, int64_t wanted)
{
    int64_t deadline = wf_now(), index = 0;

    for (const struct step *step = steps; step->name; step++) {
        const int64_t share = step->seconds * WF_SECOND, given = report->options->timeout;

        deadline += share;
        if (wf_parse_choice(step->name, STEP_CHOICES, &index) && wanted & BIT(index))
            take_step(report, step, given ? given : wf_max(deadline - wf_now(), share / 2));
    }
}

static bool conclude(struct report *report)
{
    const struct crew *crew = &report->crew;

    set_part(report, "verdict",
             json_string(report->failed ? "FAILED"
                         : report->cut  ? "UNFINISHED"
                                        : "PASSED"));
    set_part(report, "short", json_boolean(report->options->brief));
    if (!save(report))
        return false;
    printf("\n");
    if (crew->hosts == 1)
        printf("# All ranks were on one host, so this says nothing about the network.\n");
    printf("# Please send %s to Weft's maintainers. It names no host, address or user.\n",
           report->file);
    if (report->cut)
        printf("# A step that was cut was slow, not stuck. --timeout gives each step longer.\n");
    if (report->failed)
        printf("FAILED: %d of %d steps", report->failed, report->taken);
    else if (report->cut)
        printf("UNFINISHED: %d of %d steps ran out of time", report->cut, report->taken);
    else
        printf("PASSED: %d step%s", report->taken, report->taken == 1 ? "" : "s");
    printf(" on %d ranks and %d host%s\n", crew->launcher.size, crew->hosts,
           crew->hosts == 1 ? "" : "s");
    return true;
}

static int64_t wanted_steps(const struct options *options)
{
    int64_t wanted = options->word_count > 1 ? 0 : -1, index = 0;

    for (int i = 1; i < options->word_count; i++) {
        if (!wf_parse_choice(options->words[i], STEP_CHOICES, &index))
            refuse_choice("step", options->words[i], STEP_CHOICES);
        wanted |= BIT(index);
    }
    if (options->shapes_job)
        refuse("report chooses its own cases and times; --short makes it quick");
    return wanted;
}

int run_report(const struct options *options)
{
    struct report report = {.options = options,
                            .file = options->output ? options->output : "weft-report.json"};
    const int64_t wanted = wanted_steps(options);
    int status = EXIT_USAGE;

    crew_open(&report.crew);
    if (report.crew.launcher.size < 2)
        refuse("a report needs two ranks, and is best with two on each of two hosts: "
               "mpirun -n 4 --map-by node weft-bench report");
    if (report.crew.launcher.rank == 0 && !refusal()) {
        if (!(report.document = new_document(&report.crew)))
            die("out of memory");
        save(&report);
    }
    if (!crew_any(&report.crew, refusal())) {
        take_steps(&report, wanted);
        status = (report.document && !conclude(&report)) || report.failed || report.cut
                     ? EXIT_FAILURE
                     : EXIT_SUCCESS;
    }
    if (report.crew.launcher.rank == 0)
        print_refusal();
    crew_close(&report.crew);
    json_decref(report.document);
    json_decref(report.predictions);
    return status;
}
