/* Runs tests, and hands their results to the table and the result files. */
#include "base/text.h"
#include "base/util.h"
#include "commands/commands.h"
#include "common/world.h"
#include "idioms/idioms.h"
#include "measure/check.h"
#include "measure/regions.h"
#include "measure/variants.h"
#include "results/table.h"
#include "results/writer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_TEXT = 32 };

struct run {
    weft_team *team;
    struct variants variants;
    struct row shared;
    struct table table;
    struct writer screen, file;
    bool prints_table, wrong;
};

/* This is the result of one variant under one method. */
struct outcome {
    struct timing timing; /* of the best round */
    double worst_median;
    char path[PATH_TEXT];
    bool wrong;
};

static struct row describe_run(const struct machine *machine, const char *label)
{
    return (struct row){.text = {[COLUMN_LABEL] = label ? label : machine->library,
                                 [COLUMN_LIBRARY] = machine->library,
                                 [COLUMN_LIBFABRIC] = machine->libfabric,
                                 [COLUMN_PROVIDER] = machine->provider,
                                 [COLUMN_NIC] = machine->nic,
                                 [COLUMN_HOST_NAMES] = machine->host,
                                 [COLUMN_BINDING] = machine->binding,
                                 [COLUMN_SETTINGS] = machine->settings,
                                 [COLUMN_DATE] = machine->date},
                        .number = {[COLUMN_FORMAT_VERSION] = ROW_FORMAT_VERSION,
                                   [COLUMN_RANKS] = machine->ranks,
                                   [COLUMN_HOSTS] = machine->hosts}};
}

static struct row describe_variant(const struct run *run, const struct variant *variant)
{
    const struct job *job = variant->job;
    struct row row = run->shared;

    row.text[COLUMN_TITLE] = job->title;
    row.text[COLUMN_TEST] = choice_name(TEST_CHOICES, job->test);
    row.text[COLUMN_WINDOW] = choice_name(FLAVOR_CHOICES, variant->flavor);
    if (job->test == TEST_IDIOM) {
        row.text[COLUMN_OP] = choice_name(IDIOM_CHOICES, variant->idiom);
        row.number[COLUMN_BYTES] = (double)idiom_at(variant->idiom)->bytes;
        return row;
    }
    row.number[COLUMN_BYTES] =
        job->test == TEST_SYNC ? 0 : (double)variant->layout.origin[0]->bytes;
    if (job->test == TEST_CREATE)
        return row;
    row.text[COLUMN_SYNC] = choice_name(SYNC_CHOICES, variant->sync);
    row.text[COLUMN_PATTERN] = choice_name(PATTERN_CHOICES, variant->pattern);
    row.text[COLUMN_TARGET] = job->busy ? "computing" : "waiting";
    if (job->test == TEST_SYNC)
        return row;
    row.text[COLUMN_OP] = job->test == TEST_REGIONS ? choice_name(PHASE_CHOICES, variant->phase)
                                                    : choice_name(OP_CHOICES, variant->op);
    row.text[COLUMN_LAYOUT] = variant->layout.name;
    row.text[COLUMN_SWEEP] = variant->layout.sweep;
    row.number[COLUMN_BLOCK] = (double)variant->layout.block;
    row.number[COLUMN_STRIDE] = (double)variant->layout.stride;
    row.number[COLUMN_DEPTH] = (double)variant->depth;
    return row;
}

static void add_outcome(struct row *row, enum method method, const struct outcome *outcome)
{
    const struct timing *timing = &outcome->timing;
    double rate = (double)timing->transfers / timing->median * 1e6;

    row->text[COLUMN_METHOD] = choice_name(METHOD_CHOICES, method);
    row->text[COLUMN_PATH] = outcome->path;
    row->text[COLUMN_DATA] = outcome->wrong ? "wrong" : timing->transfers ? "correct" : "none";
    row->number[COLUMN_STEPS] = (double)timing->steps;
    row->number[COLUMN_MEDIAN] = timing->median;
    row->number[COLUMN_WORST_MEDIAN] = outcome->worst_median;
    row->number[COLUMN_CPU_SHARE] = timing->cpu_share;
    row->number[COLUMN_MIN] = timing->least;
    row->number[COLUMN_P99] = timing->tail;
    row->number[COLUMN_MEAN] = timing->mean;
    row->number[COLUMN_RATE] = rate;
    row->number[COLUMN_BANDWIDTH] = rate * row->number[COLUMN_BYTES] / 1e6;
}

/* Takes the path from a rank that makes transfers, which rank 0 does not in every pattern. */
static void find_path(const struct trial *trial, char path[PATH_TEXT])
{
    char(*all)[PATH_TEXT];

    snprintf(path, PATH_TEXT, "%s", trial_path(trial));
    all = team_gather(trial->team, path, PATH_TEXT);
    for (int rank = 0; rank < weft_team_size(trial->team) && !*path; rank++)
        memcpy(path, all[rank], PATH_TEXT);
    free(all);
}

static void keep_best(struct outcome *outcome, struct timing timing)
{
    if (!outcome->timing.steps || timing.median < outcome->timing.median)
        outcome->timing = timing;
    outcome->worst_median = fmax(outcome->worst_median, timing.median);
}

static void check_method(struct trial *trial, enum method method, struct outcome *outcome)
{
    char what[256];

    variant_describe(trial->variant, method, what, sizeof what);
    trial_use(trial, method);
    outcome->wrong = outcome->wrong || !check_step(trial, what);
}

/* Further rounds sharpen a close race, and are wasted on a method that is far behind. */
static int64_t contenders(int64_t methods, const struct outcome *outcomes)
{
    enum { FAR_BEHIND = 10 };
    int64_t kept = methods;
    int method, rival;

    EACH (method, methods)
        EACH (rival, methods)
            if (outcomes[method].timing.median > FAR_BEHIND * outcomes[rival].timing.median)
                kept &= ~BIT(method);
    return kept;
}

/* Data is checked on a cold window, and again after the last timed step. */
static void try_transfers(weft_team *team, const struct variant *variant, struct outcome *outcomes)
{
    int64_t methods = variant->methods;
    struct trial trial;
    int method;

    trial_open(&trial, team, variant);
    EACH (method, variant->methods) {
        check_method(&trial, (enum method)method, &outcomes[method]);
        find_path(&trial, outcomes[method].path);
    }
    for (int64_t round = 0; round < variant->job->rounds; round++) {
        EACH (method, methods) {
            trial_use(&trial, (enum method)method);
            keep_best(&outcomes[method], measure_trial(&trial));
        }
        methods = contenders(methods, outcomes);
    }
    EACH (method, variant->methods)
        check_method(&trial, (enum method)method, &outcomes[method]);
    trial_close(&trial);
}

static void try_creation(weft_team *team, const struct variant *variant, struct outcome *outcomes)
{
    int method;

    for (int64_t round = 0; round < variant->job->rounds; round++)
        EACH (method, variant->methods)
            keep_best(&outcomes[method], measure_creation(team, variant));
}

/* For the tests that have one method, and check their own data. */
static void try_self_checking(weft_team *team, const struct variant *variant,
                              struct outcome *outcome)
{
    for (int64_t round = 0; round < variant->job->rounds; round++)
        keep_best(outcome, variant->job->test == TEST_IDIOM
                               ? measure_idiom(team, variant, &outcome->wrong)
                               : measure_regions(team, variant, &outcome->wrong));
}

static void begin_table(struct run *run, size_t first)
{
    const struct variant *list = run->variants.list + first;
    size_t count = 0;
    int64_t methods = 0;
    struct row *rows = NULL;

    for (; first + count < run->variants.count && list[count].job == list->job; count++) {
        rows = grow(rows, count, sizeof *rows);
        rows[count] = describe_variant(run, &list[count]);
        methods |= list[count].methods;
    }
    progress_clear();
    table_begin(&run->table, list->job, methods, rows, count);
    free(rows);
}

static void note_case(const struct run *run, const struct variant *variant)
{
    const struct row row = describe_variant(run, variant);
    static const enum column shown[] = {COLUMN_OP, COLUMN_LAYOUT, COLUMN_WINDOW, COLUMN_SYNC};
    char what[256];

    snprintf(what, sizeof what, "%.60s, %.0f bytes", variant->job->title, row.number[COLUMN_BYTES]);
    for (size_t i = 0; i < WF_COUNT(shown); i++)
        if (*row_text(&row, shown[i]))
            snprintf(what + strlen(what), sizeof what - strlen(what), ", %.40s",
                     row_text(&row, shown[i]));
    progress_note(what);
}

static void run_variant(struct run *run, size_t index)
{
    const struct variant *variant = &run->variants.list[index];
    struct outcome outcomes[METHOD_COUNT] = {0};
    struct row rows[METHOD_COUNT];

    if (run->prints_table && run->table.job != variant->job)
        begin_table(run, index);
    note_case(run, variant);
    progress_show(index, run->variants.count, variant->job->title);
    if (variant->job->test == TEST_CREATE)
        try_creation(run->team, variant, outcomes);
    else if (variant->job->test == TEST_REGIONS || variant->job->test == TEST_IDIOM)
        try_self_checking(run->team, variant, &outcomes[METHOD_AUTO]);
    else
        try_transfers(run->team, variant, outcomes);
    progress_clear();
    for (int method = 0; method < METHOD_COUNT; method++) {
        rows[method] = describe_variant(run, variant);
        if (!(variant->methods & BIT(method)))
            continue;
        add_outcome(&rows[method], (enum method)method, &outcomes[method]);
        run->wrong |= outcomes[method].wrong;
        writer_add(&run->screen, &rows[method]);
        writer_add(&run->file, &rows[method]);
    }
    if (run->prints_table)
        table_add(&run->table, rows, variant->methods);
}

/* Collective, so that a wrong name stops the run before it has cost anything. */
static bool open_file(struct run *run, const char *name)
{
    const char *dot = strrchr(name, '.');
    int64_t format, error = 0;

    if (!dot || !wf_parse_choice(dot + 1, FORMAT_CHOICES, &format) || format == FORMAT_TABLE)
        return refuse("--output: the name \"%s\" must end in .csv or .json", name);
    run->file.format = (enum format)format;
    if (weft_team_rank(run->team) == 0 && !(run->file.stream = fopen(name, "we")))
        error = errno;
    error = team_max(run->team, error);
    return !error || refuse("--output: cannot write %s: %s", name, strerror((int)error));
}

static int run_variants(struct run *run, const struct machine *machine,
                        const struct options *options)
{
    if (weft_team_rank(run->team) == 0) {
        run->prints_table = options->format == FORMAT_TABLE;
        if (run->prints_table)
            table_describe_machine(machine);
        else
            run->screen = (struct writer){.stream = stdout, .format = options->format};
        variants_note_skips(&run->variants, run->prints_table ? stdout : stderr);
    }
    writer_begin(&run->screen, &run->shared);
    writer_begin(&run->file, &run->shared);
    for (size_t i = 0; i < run->variants.count; i++)
        run_variant(run, i);
    writer_end(&run->screen);
    writer_end(&run->file);
    if (run->file.stream && (ferror(run->file.stream) | fclose(run->file.stream)))
        die("cannot write %s: %s", options->output, strerror(errno));
    return run->wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_tests(weft_team *team, const struct machine *machine, const struct options *options)
{
    struct run run = {.team = team, .shared = describe_run(machine, options->label)};
    struct jobs jobs = {0};
    bool ready = true;
    int status = EXIT_USAGE;

    for (int i = 0; i < options->word_count && ready; i++)
        ready = presets_expand(options->words[i], &options->job, &jobs);
    if (ready && variants_list(&jobs, machine, &run.variants) &&
        (!options->output || open_file(&run, options->output)))
        status = run_variants(&run, machine, options);
    free(run.variants.list);
    free(jobs.list);
    return status;
}
