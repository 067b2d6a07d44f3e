/* Measures the crossovers between paths, and prints them as a shell script of settings. */
#include "base/text.h"
#include "base/util.h"
#include "commands/commands.h"
#include "common/world.h"
#include "measure/check.h"
#include "measure/timing.h"
#include "results/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS = 24, STRIDED_BYTES = 512 << 10, HUGE_SIZE = 1 << 30 };

/* A smaller gain over the value in force could be noise. */
#define WORTH_A_CHANGE 1.05

/* One way to move the data: a forced path, or a value for the setting's own hint. */
struct way {
    const char *name;
    enum method method;
    int64_t value;
};

struct crossover {
    const char *setting, *hint, *unit;
    bool on_host;
    bool by_block;        /* a size is a block's, not a flat transfer's */
    enum strided strided; /* with by_block */
    int64_t least, most, depth;
    struct way small, large; /* which should win below the crossover, and above it */
};

static const struct crossover crossovers[] = {
    {"WEFT_BATCH_MAX", "weft_batch_max", "bytes", .least = 8, .most = 32 << 10, .depth = 32,
     .small = {.name = "batched", .value = HUGE_SIZE}, .large = {.name = "alone"}},
    {"WEFT_COPY_MAX", "weft_copy_max", "bytes", .least = 512, .most = 256 << 10, .depth = 1,
     .small = {.name = "copied", .value = HUGE_SIZE}, .large = {.name = "in place"}},
    {"WEFT_IOVEC_BLOCK", "weft_iovec_block", "block", .by_block = true, .strided = STRIDED_ORIGIN,
     .least = 128, .most = 1 << 20, .depth = 1, .small = {"bounce", .method = METHOD_BOUNCE},
     .large = {"iovec", .method = METHOD_IOVEC}},
    {"WEFT_REMOTE_BLOCK", "weft_remote_block", "block", .by_block = true, .strided = STRIDED_TARGET,
     .least = 128, .most = 1 << 20, .depth = 1, .small = {"assisted", .method = METHOD_ASSISTED},
     .large = {"iovec", .method = METHOD_IOVEC}},
    {"WEFT_CMA_BLOCK", "weft_cma_block", "block", .on_host = true, .by_block = true,
     .strided = STRIDED_BOTH, .least = 128, .most = 1 << 20, .depth = 1,
     .small = {"rings", .method = METHOD_ASSISTED}, .large = {"cma", .method = METHOD_IOVEC}},
};

struct tuner {
    weft_team *pair;
    struct job job;
    enum flavor flavor;
    bool speaks, wrong;
};

static void set_size(const struct window *window, const char *hint, int64_t value)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, value);
    must(weft_win_set_hint(window->win, hint, text));
}

/* What a window makes of `value`, or with -1 what it starts with. Gives -1 for an unknown hint. */
static int64_t size_in_force(const struct tuner *tuner, const char *hint, int64_t value)
{
    struct window window;
    const char *text;

    window_open(&window, tuner->pair, tuner->flavor, 64, NULL);
    if (value >= 0)
        set_size(&window, hint, value);
    text = window_hint(&window, hint);
    if (!text || !wf_parse_bytes(text, &value))
        value = -1;
    window_close(&window);
    return team_max(tuner->pair, value);
}

/* The geometric mean of the times for put and for get, in microseconds. */
static double time_way(struct tuner *tuner, const struct layout *layout, int64_t depth,
                       const char *hint, const struct way *way)
{
    struct variant variant = {.job = &tuner->job,
                              .flavor = tuner->flavor,
                              .layout = *layout,
                              .depth = depth,
                              .methods = BIT(way->method)};
    double product = 1;

    for (variant.op = OP_PUT; variant.op <= OP_GET; variant.op++) {
        double best = INFINITY;
        struct trial trial;

        trial_open(&trial, tuner->pair, &variant);
        if (way->method == METHOD_AUTO)
            set_size(&trial.window, hint, way->value);
        trial_use(&trial, way->method);
        tuner->wrong |= !check_step(&trial, hint);
        for (int64_t round = 0; round < tuner->job.rounds; round++)
            best = fmin(best, measure_trial(&trial).median);
        trial_close(&trial);
        product *= best;
    }
    return sqrt(product);
}

static struct layout layout_for(bool by_block, enum strided strided, int64_t size, int64_t bytes)
{
    struct layout layout;

    if (!(by_block ? layout_strided(strided, wf_max(bytes / size, 4), size, 2 * size, &layout)
                   : layout_flat(size, &layout)) ||
        !layout_lower(&layout))
        die("%s", refusal());
    return layout;
}

static void print_setting(const char *name, int64_t best, int64_t current, double gain)
{
    progress_clear();
    if (gain >= WORTH_A_CHANGE)
        printf("export %s=%" PRId64 " # was %" PRId64 "; up to %.2f times as fast\n", name, best,
               current, gain);
    else
        printf("export %s=%" PRId64 " # unchanged: no other value was clearly faster\n", name,
               current);
    fflush(stdout);
}

/* The split of the sizes that gives the least product of times, so one noisy row cannot set it. */
static int best_split(const double *small, const double *large, int count)
{
    double gain = 0, most = 0;
    int best = 0;

    for (int i = 0; i < count; i++) {
        gain += log(large[i] / small[i]);
        if (gain > most) {
            most = gain;
            best = i + 1;
        }
    }
    return best;
}

static void print_crossover(const struct crossover *crossover, int64_t current, const double *small,
                            const double *large, int count)
{
    int split = best_split(small, large, count), changed = 0;
    int64_t first_large = crossover->least << split;
    double sum = 0, most = 1;

    for (int i = 0; i < count; i++) {
        int64_t size = crossover->least << i;
        bool was_small = crossover->by_block ? size < current : size <= current;
        double gain = was_small ? small[i] / large[i] : large[i] / small[i];

        if (was_small != (i < split)) {
            changed++;
            sum += log(gain);
            most = fmax(most, gain);
        }
    }
    /* A block setting names the first size above the crossover, and a maximum the last below. */
    print_setting(crossover->setting,
                  crossover->by_block ? first_large
                  : split             ? first_large / 2
                                      : 0,
                  current, changed && exp(sum / changed) >= WORTH_A_CHANGE ? most : 1);
}

static void tune_crossover(struct tuner *tuner, const struct crossover *crossover)
{
    int64_t current = size_in_force(tuner, crossover->hint, -1);
    int points = __builtin_ctzll((uint64_t)(crossover->most / crossover->least)) + 1;
    double small[POINTS], large[POINTS];

    if (current < 0)
        die("this library has no hint %s", crossover->hint);
    if (tuner->speaks)
        printf("\n# %10s %12s %12s  (us)\n", crossover->unit, crossover->small.name,
               crossover->large.name);
    for (int i = 0; i < points; i++) {
        int64_t size = crossover->least << i;
        struct layout layout =
            layout_for(crossover->by_block, crossover->strided, size, STRIDED_BYTES);

        progress_show((size_t)i, (size_t)points, crossover->setting);
        small[i] = time_way(tuner, &layout, crossover->depth, crossover->hint, &crossover->small);
        large[i] = time_way(tuner, &layout, crossover->depth, crossover->hint, &crossover->large);
        progress_clear();
        if (tuner->speaks)
            printf("# %10" PRId64 " %12.2f %12.2f\n", size, small[i], large[i]);
    }
    if (tuner->speaks)
        print_crossover(crossover, current, small, large, points);
}

/* A chunk must suit a transfer of a few stages as well as one of many. */
static double time_chunk(struct tuner *tuner, int64_t chunk)
{
    struct way way = {.value = chunk};
    struct layout medium = layout_for(true, STRIDED_BOTH, 32, 192 << 10);
    struct layout large = layout_for(true, STRIDED_BOTH, 32, 2 << 20);
    double first = time_way(tuner, &medium, 1, "weft_chunk", &way);
    double second = time_way(tuner, &large, 1, "weft_chunk", &way);

    progress_clear();
    if (tuner->speaks)
        printf("# %10" PRId64 " %12.2f %12.2f\n", chunk, first, second);
    return sqrt(first * second);
}

static void tune_chunk(struct tuner *tuner)
{
    enum { LEAST = 4 << 10, STEPS = 7 };
    int64_t current = size_in_force(tuner, "weft_chunk", -1), best = current;
    bool capped = false;
    double before, least;

    if (tuner->speaks)
        printf("\n# %10s %12s %12s  (us)\n", "chunk", "192 KiB", "2 MiB");
    least = before = time_chunk(tuner, current);
    for (int i = 0; i < STEPS; i++) {
        int64_t chunk = LEAST << i;
        double time;

        capped = size_in_force(tuner, "weft_chunk", chunk) < chunk;
        if (chunk == current || capped)
            continue;
        progress_show((size_t)i, STEPS, "WEFT_CHUNK");
        time = time_chunk(tuner, chunk);
        if (time < least) {
            least = time;
            best = chunk;
        }
    }
    if (tuner->speaks && capped)
        printf("# To try larger chunks, start with WEFT_CHUNK=256k.\n");
    if (tuner->speaks)
        print_setting("WEFT_CHUNK", best, current, before / least);
}

/* Whether two ranks of one host map each other's windows, as they do unless WEFT_SHM is 0. */
static bool shares_memory(weft_team *pair)
{
    struct window window;
    int64_t size, unit;
    void *base;

    window_open(&window, pair, FLAVOR_ALLOCATE, 64, NULL);
    must(weft_win_shared_query(window.win, 1 - weft_team_rank(pair), &size, &unit, &base));
    window_close(&window);
    return team_max(pair, size) > 0;
}

/* The first rank after 0 that is on its host, or on another; 0 if there is none. */
static int find_partner(weft_team *team, bool on_host)
{
    int rank = weft_team_rank(team), ranks = weft_team_size(team);
    weft_team *host = NULL;
    bool with_first;

    must_all(team, weft_team_split(team, WEFT_COLOR_HOST, rank, &host));
    with_first = team_max(host, rank == 0);
    must(weft_team_free(host));
    return (ranks - (int)team_max(team, rank && with_first == on_host ? ranks - rank : 0)) % ranks;
}

/* Only rank 0 and `partner` work. Returns, on rank 0, whether it tuned what `on_host` asks for. */
static bool tune_pair(weft_team *team, int partner, bool on_host, struct tuner *tuner)
{
    int rank = weft_team_rank(team);
    bool member = partner && (rank == 0 || rank == partner), fits;

    must_all(team, weft_team_split(team, !member, rank, &tuner->pair));
    fits = member && shares_memory(tuner->pair) == on_host;
    tuner->flavor = on_host ? FLAVOR_CREATE : FLAVOR_ALLOCATE;
    if (fits && !on_host)
        tune_chunk(tuner);
    for (size_t i = 0; fits && i < WF_COUNT(crossovers); i++)
        if (crossovers[i].on_host == on_host)
            tune_crossover(tuner, &crossovers[i]);
    must(weft_team_free(tuner->pair));
    must(weft_team_barrier(team));
    return fits;
}

int run_tuning(weft_team *team, const struct machine *machine, const struct options *options)
{
    struct tuner tuner = {
        .job = {.time = options->job.time ? options->job.time : 20 * WF_MILLISECOND,
                .rounds = options->job.rounds ? options->job.rounds : 3,
                .iterations = options->job.iterations},
        .speaks = weft_team_rank(team) == 0};
    int far, near;

    if (!machine->forces_paths || machine->ranks < 2) {
        refuse(machine->ranks < 2 ? "tuning needs two ranks: start it with mpirun or srun"
                                  : "tuning needs Weft: start this program with weft-run");
        return EXIT_USAGE;
    }
    far = find_partner(team, false);
    near = find_partner(team, true);
    if (tuner.speaks)
        table_describe_machine(machine);
    if (!tune_pair(team, far ? far : near, false, &tuner) && tuner.speaks)
        printf("\n# The fabric's settings need ranks on two hosts, or WEFT_SHM=0.\n");
    if (!tune_pair(team, near, true, &tuner) && tuner.speaks)
        printf("\n# WEFT_CMA_BLOCK needs a second rank on the first host, and WEFT_SHM=1.\n");
    return team_max(team, tuner.wrong) ? EXIT_FAILURE : EXIT_SUCCESS;
}
