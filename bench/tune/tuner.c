#include "tune/tuner.h"

#include "base/util.h"
#include "common/progress.h"
#include "common/world.h"
#include "measure/check.h"
#include "measure/timing.h"

#include <inttypes.h>
#include <stdlib.h>

struct layout tuner_layout(enum strided strided, int64_t block, int64_t bytes)
{
    struct layout layout;

    if (!(block ? layout_strided(strided, bytes / block, block, 2 * block, &layout)
                : layout_flat(bytes, &layout)) ||
        !layout_lower(&layout))
        die("%s", refusal());
    return layout;
}

static void set_cost(const struct window *window, const char *cost, int64_t value)
{
    char text[64];

    snprintf(text, sizeof text, "%s=%" PRId64, cost, value);
    must(weft_win_set_hint(window->win, "weft_costs", text));
}

char *tuner_hint(const struct tuner *tuner, const char *hint, const char *cost, int64_t value)
{
    struct window window;
    const char *text;
    char *copy;

    window_open(&window, tuner->pair, tuner->flavor, 64, NULL);
    if (cost)
        set_cost(&window, cost, value);
    if (!(text = window_hint(&window, hint)))
        die("this library has no hint %s", hint);
    copy = format_text("%s", text);
    window_close(&window);
    return copy;
}

struct wf_costs tuner_costs(const struct tuner *tuner, const char *cost, int64_t value)
{
    char *text = tuner_hint(tuner, "weft_costs", cost, value), fault[200];
    struct wf_costs costs;

    wf_costs_clear(&costs);
    if (!wf_costs_parse(text, &costs, fault, sizeof fault))
        die("the library's hint weft_costs: %s", fault);
    free(text);
    return costs;
}

void tuner_open(struct tuner *tuner, const struct probe *probe, struct variant *variant,
                struct trial *trial)
{
    *variant = (struct variant){.job = &tuner->job,
                                .op = probe->op,
                                .flavor = tuner->flavor,
                                .layout = probe->layout,
                                .depth = wf_max(probe->depth, 1),
                                .methods = BIT(probe->method)};
    trial_open(trial, tuner->pair, variant);
    if (probe->cost)
        set_cost(&trial->window, probe->cost, probe->value);
    trial_use(trial, probe->method);
    tuner->wrong |= !check_step(trial, "tune");
}

double tuner_time(struct tuner *tuner, const struct probe *probe)
{
    struct variant variant;
    struct trial trial;
    double time;

    tuner_open(tuner, probe, &variant, &trial);
    tuner->job.busy = probe->busy;
    time = measure_trial(&trial).median;
    tuner->job.busy = false;
    trial_close(&trial);
    return time;
}

/*
 * Checks whether another process shares the core. That would distort every round alike, so
 * comparing rounds would not show it.
 */
void tuner_round(struct tuner *tuner, const char *what)
{
    const int64_t duration = 30 * WF_MILLISECOND;
    int64_t start, used;

    progress_note(what);
    progress_show((size_t)tuner->rounds++, (size_t)tuner->job.rounds, what);
    must(weft_team_barrier(tuner->pair));
    used = cpu_time();
    for (start = wf_now(); wf_now() - start < duration;)
        continue;
    used = cpu_time() - used;
    tuner->disturbed += (int)team_max(tuner->pair, used < (wf_now() - start) * 4 / 5);
}

const char *tuner_settle(struct tuner *tuner, enum verdict verdict)
{
    const char *reason = tuner->rounds < LEAST_ROUNDS ? "too few rounds to tell"
                         : tuner->disturbed > tuner->job.rounds / 5
                             ? "too noisy, as a rank had to share its core"
                         : verdict == VERDICT_NOISY ? "too noisy, as the rounds disagree"
                                                    : NULL;

    progress_clear();
    tuner->noisy += reason != NULL;
    return reason || verdict == VERDICT_CHANGE ? reason : "no other value was clearly better";
}
