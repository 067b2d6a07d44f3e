#include "win/state/hints.h"

#include "base/settings.h"
#include "base/text.h"
#include "mem/device.h"
#include "win/path/plan.h"
#include "win/state/window.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum kind { FLAG, CHOICE, SET, NUMBER, BYTES, POWER_OF_TWO, COSTS, KINDS };

enum fixed {
    NEVER,
    AT_CREATION,
    WITH_NIC_ATOMICS, /* since the ranks chose their scheme by it */
};

#define FIELD(member) offsetof(struct wf_hints, member)

static const struct hint {
    const char *key;
    size_t offset;
    enum kind kind;
    enum fixed fixed;
    const char *choices;
} table[] = {
    {"no_locks", FIELD(no_locks), FLAG, NEVER, NULL},
    {"accumulate_ordering", FIELD(ordering), SET, NEVER, "rar|raw|war|waw"},
    {"accumulate_ops", FIELD(same_op), CHOICE, WITH_NIC_ATOMICS, "same_op_no_op|same_op"},
    {"same_size", FIELD(same_size), FLAG, NEVER, NULL},
    {"same_disp_unit", FIELD(same_unit), FLAG, NEVER, NULL},
    {"alloc_shared_noncontig", FIELD(noncontiguous), FLAG, AT_CREATION, NULL},
    {"mpi_minimum_memory_alignment", FIELD(alignment), POWER_OF_TWO, AT_CREATION, NULL},
    {"mpi_accumulate_granularity", FIELD(granularity), BYTES, NEVER, NULL},
    {"mpi_assert_max_num_notify", FIELD(most_counters), NUMBER, AT_CREATION, NULL},
    {"which_accumulate_ops", FIELD(which_ops), SET, WITH_NIC_ATOMICS,
     "replace|no_op|sum|prod|min|max|land|lor|lxor|band|bor|bxor|minloc|maxloc|cswap"},
    {"acc_single_intrinsic", FIELD(single_elements), FLAG, WITH_NIC_ATOMICS, NULL},
    {"weft_worker", FIELD(worker), CHOICE, AT_CREATION, "0|1|2|3|4|5|6|7"},
    {"weft_target_cpu", FIELD(target_cpu), CHOICE, AT_CREATION, WF_TARGET_CPU_CHOICES},
    {"weft_gpu", FIELD(gpu), FLAG, NEVER, NULL},
    {"weft_path", FIELD(path), CHOICE, NEVER, WF_FORCE_CHOICES},
    {"weft_costs", FIELD(costs), COSTS, NEVER, NULL},
    /* Last, since it is reported only if it is set. */
    {"mpi_assert_memory_alloc_kinds", FIELD(kinds), KINDS, NEVER, WF_KIND_CHOICES},
};

_Static_assert(WF_OP_SWAP == (int)WF_OP_COUNT, "cswap follows the operations");

_Static_assert(WF_CONTEXTS_MAX == 8, "weft_worker has a choice for each");

enum { TEXT_ROOM = WF_COSTS_TEXT };

static int64_t *field(struct wf_hints *hints, const struct hint *hint)
{
    return (int64_t *)(void *)((char *)hints + hint->offset);
}

static const struct hint *find(const char *key)
{
    int64_t ignored;

    for (size_t i = 0; i < WF_COUNT(table); i++)
        if (wf_parse_choice(key, table[i].key, &ignored))
            return &table[i];
    return NULL;
}

/* Returns the key's bit in a set of removed hints, or 0. */
static unsigned removed_bit(const char *key)
{
    const int index = strncasecmp(key, "weft_", 5) == 0 ? wf_removed_find(key + 5) : -1;

    return index < 0 ? 0 : 1U << index;
}

/* Only a window's first rank warns, and only once for each name, however many windows it makes. */
static void warn_of_removed(const weft_win *win, unsigned hints, unsigned costs)
{
    struct wf_instance *instance = win->context->instance;

    if (win->rank != 0)
        return;
    wf_removed_warn_each(hints & ~atomic_fetch_or(&instance->warned_of_hints, hints),
                         "the hint weft_", "the hint weft_costs");
    wf_removed_warn_each(costs & ~atomic_fetch_or(&instance->warned_of_costs, costs),
                         "in weft_costs, the cost ", "the hint weft_costs");
}

/* Each kind may have restrictors after a colon, which only narrow it. */
static bool parse_kinds(const char *text, int64_t *kinds)
{
    char plain[WF_KINDS_TEXT] = "";

    if (strlen(text) >= sizeof plain)
        return false;
    for (char *end = plain; *text; *end++ = *text++)
        if (*text == ':' && !*(text += strcspn(text, ",")))
            break;
    return wf_parse_set(plain, WF_KIND_CHOICES, kinds) && *kinds;
}

/* Returns null, or what the value should have been. */
static const char *convert(const struct hint *hint, const char *text, int64_t *value)
{
    switch (hint->kind) {
    case FLAG:
        return wf_parse_bool(text, value) ? NULL : "true or false";
    case CHOICE:
        return wf_parse_choice(text, hint->choices, value) ? NULL : "one of ";
    case SET:
        return wf_parse_choice(text, "none", value) || wf_parse_set(text, hint->choices, value)
                   ? NULL
                   : "none, or a list with commas from ";
    case POWER_OF_TWO:
        return wf_parse_bytes(text, value) && !(*value & (*value - 1)) && *value <= 1 << 30
                   ? NULL
                   : "a power of two, up to 1 GiB";
    case KINDS:
        return parse_kinds(text, value) ? NULL : "a short list with commas from ";
    case NUMBER:
        return wf_parse_bytes(text, value) ? NULL : "a number, 0 or more";
    case BYTES:
    case COSTS:
        break;
    }
    return wf_parse_bytes(text, value) ? NULL : "a size in bytes";
}

static int parse_costs(const char *text, struct wf_hints *hints)
{
    char fault[200];

    if (wf_parse_choice(text, "auto", &(int64_t){0})) {
        wf_costs_clear(&hints->costs);
        return WEFT_OK;
    }
    if (wf_costs_parse(text, &hints->costs, fault, sizeof fault))
        return WEFT_OK;
    return wf_fail(WEFT_ERR_HINT, "in the hint weft_costs, %s", fault);
}

static int parse(const struct hint *hint, const char *text, struct wf_hints *hints)
{
    const char *wanted;
    int64_t value = 0;

    if (hint->kind == COSTS)
        return parse_costs(text ? text : "", hints);
    if ((wanted = convert(hint, text ? text : "", &value)))
        return wf_fail(WEFT_ERR_HINT, "the hint %s is \"%.80s\", but must be %s%s", hint->key,
                       text ? text : "", wanted, hint->choices ? hint->choices : "");
    *field(hints, hint) = value;
    if (hint->kind == KINDS)
        snprintf(hints->kinds_text, sizeof hints->kinds_text, "%s", text);
    return WEFT_OK;
}

int weft_hint_check(const char *key, const char *value)
{
    const struct hint *hint = key ? find(key) : NULL;

    return hint ? parse(hint, value, &(struct wf_hints){0}) : WEFT_OK;
}

int wf_hints_parse(const struct wf_settings *settings, const char *const *list,
                   struct wf_hints *hints)
{
    int error = WEFT_OK;

    *hints = (struct wf_hints){
        .ordering = 15, .which_ops = WF_ALL_OPS, .target_cpu = settings->target_cpu};
    wf_costs_clear(&hints->costs);
    for (; list && list[0] && !error; list += 2) {
        const struct hint *hint = find(list[0]);

        if (hint)
            error = parse(hint, list[1], hints);
        hints->removed |= removed_bit(list[0]);
    }
    return error;
}

void wf_hints_settle(weft_win *win)
{
    struct wf_hints *hints = &win->hints;
    const struct wf_costs local = win->context->instance->transports->local_costs();
    struct wf_costs costs = local;
    int64_t largest_chunk = local.chunk;
    bool batches = hints->path == WF_FORCE_NONE || hints->path == WF_FORCE_ASSISTED;

    if (win->fabric) {
        costs = win->fabric->traits.costs;
        largest_chunk = win->fabric->traits.chunk_max;
    }
    warn_of_removed(win, hints->removed, hints->costs.removed);
    costs.cma_block = local.cma_block;
    wf_costs_overlay(&costs, &hints->costs);
    hints->costs = costs;
    hints->costs_number = ++win->context->costs_settled;
    hints->costs.chunk = wf_min(wf_max(hints->costs.chunk, WF_CHUNK_MIN), largest_chunk);
    win->batch_max =
        batches && !wf_spares_target_cpu(win) ? wf_min(hints->costs.batch_max, WF_CHUNK_MIN) : 0;
}

int weft_win_set_hint(weft_win *win, const char *key, const char *value)
{
    const struct hint *hint;
    int error = wf_check_window(win);

    if (error)
        return error;
    if (!key)
        return wf_fail(WEFT_ERR_ARG, "the hint's key is null");
    warn_of_removed(win, removed_bit(key), 0);
    hint = find(key);
    if (!hint || hint->fixed == AT_CREATION ||
        (hint->fixed == WITH_NIC_ATOMICS && win->hints.nic_relies))
        return WEFT_OK;
    wf_enter(wf_worker_of(win), (struct wf_call){0});
    error = parse(hint, value, &win->hints);
    wf_hints_settle(win);
    wf_leave(wf_worker_of(win));
    if (hint->kind == KINDS || hint->offset == FIELD(gpu))
        wf_window_expect_gpu(win);
    return error;
}

/* A window that does not use the fabric has only one cost. */
static void format_costs(const weft_win *win, char text[TEXT_ROOM])
{
    struct wf_costs costs = win->hints.costs;

    if (!win->fabric) {
        wf_costs_clear(&costs);
        costs.cma_block = win->hints.costs.cma_block;
    }
    wf_costs_format(&costs, text);
}

static void format(const struct hint *hint, weft_win *win, char text[TEXT_ROOM])
{
    const int64_t value = *field(&win->hints, hint);

    if (hint->kind == COSTS)
        format_costs(win, text);
    else if (hint->kind == KINDS)
        snprintf(text, TEXT_ROOM, "%s", win->hints.kinds_text);
    else if (hint->kind == FLAG)
        snprintf(text, TEXT_ROOM, "%s", value ? "true" : "false");
    else if (hint->kind == SET && !value)
        snprintf(text, TEXT_ROOM, "none");
    else if (hint->choices)
        wf_format_set(hint->kind == SET ? value : 1 << value, hint->choices, text, TEXT_ROOM);
    else
        snprintf(text, TEXT_ROOM, "%" PRId64, value);
}

/* Those that the window's buffers may be in. */
static const char *memory_kinds(const weft_win *win)
{
    const char *runtime = win->target_state & WF_MAY_BE_GPU ? wf_device_kind() : NULL;

    return !runtime                       ? "mpi,system"
           : strcmp(runtime, "cuda") == 0 ? "mpi,system,cuda"
                                          : "mpi,system,rocm";
}

static const char *fact(const weft_win *win, size_t index, const char **value)
{
    const char *const facts[][2] = {
        {"mpi_memory_alloc_kinds", memory_kinds(win)},
        {"weft_provider", win->fabric ? win->fabric->traits.provider : "none"},
        {"weft_nic", win->fabric ? win->fabric->traits.nic : "none"},
        {"weft_libfabric", win->fabric ? win->fabric->traits.version : "none"},
    };

    if (index >= WF_COUNT(facts))
        return NULL;
    *value = facts[index][1];
    return facts[index][0];
}

const char *weft_win_hint(weft_win *win, int index, const char **value)
{
    char text[TEXT_ROOM], *kept = NULL;
    size_t reported;

    if (!win || index < 0 || !value)
        return NULL;
    reported = WF_COUNT(table) - !win->hints.kinds;
    if ((size_t)index >= reported)
        return fact(win, (size_t)index - reported, value);
    wf_enter(wf_worker_of(win), (struct wf_call){0});
    if (!win->hints.texts)
        win->hints.texts = calloc(WF_COUNT(table), sizeof *win->hints.texts);
    if (win->hints.texts) {
        char **slot = &win->hints.texts[index];

        format(&table[index], win, text);
        /* Another thread may be reading a text that has not changed. */
        if (!*slot || strcmp(*slot, text) != 0) {
            free(*slot);
            *slot = strdup(text);
        }
        kept = *slot;
    }
    wf_leave(wf_worker_of(win));
    *value = kept;
    return kept ? table[index].key : NULL;
}

void wf_hints_drop(struct wf_hints *hints)
{
    for (size_t i = 0; hints->texts && i < WF_COUNT(table); i++)
        free(hints->texts[i]);
    free(hints->texts);
}
