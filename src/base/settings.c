#include "base/settings.h"

#include "base/costs.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <weft/observe.h>

#define FIELD(member, type)                                                                        \
    .offset = offsetof(struct wf_settings, member), .kind = WF_SETTING_##type
#define BYTES(member, low, high) FIELD(member, BYTES), .least = (low), .most = (high)

const struct wf_setting wf_setting_table[] = {
    {"WEFT_PATH", "auto", "Forces a path for noncontiguous data on the fabric", FIELD(path, CHOICE),
     .choices = WF_FORCE_CHOICES},
    {"WEFT_SHM", "1", "0 sends traffic between ranks of one host through libfabric too",
     FIELD(shm, BOOL)},
    {"WEFT_PROGRESS", "thread", "Whether a helper thread serves a rank while it computes",
     FIELD(progress, CHOICE), .choices = "thread|manual"},
    {"WEFT_STATS", "0", "Prints each rank's operations and bytes by path at exit",
     FIELD(stats, BOOL)},
    {"WEFT_LOG", "warn", "How much to print on stderr", FIELD(log, CHOICE),
     .choices = "none|warn|info|debug"},
    {"WEFT_NIC", "",
     "The NIC to use, by libfabric domain name; a list is dealt out to a host's ranks",
     FIELD(nic, TEXT)},
    {"WEFT_ENDPOINT", "auto", "libfabric's connected or its connectionless endpoints",
     FIELD(endpoint, CHOICE), .choices = "auto|msg|rdm"},
    {"WEFT_CONNECTIONS", "auto", "The most connections that a rank keeps open; auto is by the NIC",
     FIELD(connections, COUNT), .least = WF_CONNECTIONS_MIN, .most = INT32_MAX},
    {"WEFT_JOB_KEY", "",
     "Any text unique to the job, for psm2, psm3 and opx; default: the launcher's",
     FIELD(job_key, TEXT)},
    {"WEFT_WARN_AFTER", "60s", "A wait this long draws a warning that says for whom; 0 is never",
     FIELD(warn_after, DURATION)},
    {"WEFT_TIMEOUT", "auto", "Silence after which a rank with a helper thread is dead; 0 is never",
     FIELD(timeout, DURATION)},
    {"WEFT_ATOMICS", "auto",
     "Who executes atomics where hints allow both; nic includes a provider's emulation",
     FIELD(atomics, CHOICE), .choices = "auto|cpu|nic"},
    {"WEFT_TARGET_CPU", "auto", "With never, no operation waits for the target's CPU",
     FIELD(target_cpu, CHOICE), .choices = WF_TARGET_CPU_CHOICES},
    {"WEFT_LEAVE_TO_MPI", "none", "The flavours of window that the MPI carries instead, or all",
     FIELD(leave_to_mpi, SET), .choices = WF_LEAVE_CHOICES},
    {"WEFT_SIMD", "auto", "The widest vector instructions that kernels may use",
     FIELD(simd, CHOICE), .choices = "auto|avx512|avx2|none"},
    {"WEFT_CMA", "1", "0 forbids cross-process copy within a host", FIELD(cma, BOOL)},
    {"WEFT_GPU", "1", "0 promises that no buffer or window is on a GPU", FIELD(gpu, BOOL)},
    {"WEFT_HUGE_PAGES", "1", "Asks for transparent huge pages under large allocated windows",
     FIELD(huge_pages, BOOL)},
    {"WEFT_BUFFER_MEMORY", "16MiB", "The most memory in bounce buffers for the fabric",
     BYTES(buffer_memory, 1 << 20, INT64_C(1) << 36)},
    {"WEFT_TYPE_CACHE", "8MiB", "The most memory in each cache of datatypes that are not in use",
     BYTES(type_cache, 0, INT64_C(1) << 40)},
    {"WEFT_COSTS", "",
     "A file or a list of costs from weft-bench tune, or none; default: the site's",
     FIELD(costs, TEXT)},
    {0},
};

static struct wf_settings values;
static const struct wf_setting *first_wrong;

static bool may_be_auto(const struct wf_setting *setting)
{
    return strcmp(setting->fallback, "auto") == 0;
}

static bool parse(const struct wf_setting *setting, const char *text)
{
    void *field = (char *)&values + setting->offset;
    int64_t *number = field;

    if (setting->kind != WF_SETTING_CHOICE && may_be_auto(setting) &&
        wf_parse_choice(text, "auto", number)) {
        *number = WF_AUTO;
        return true;
    }
    switch (setting->kind) {
    case WF_SETTING_BOOL:
        return wf_parse_bool(text, number);
    case WF_SETTING_CHOICE:
        return wf_parse_choice(text, setting->choices, number);
    case WF_SETTING_SET:
        return wf_parse_list(text, setting->choices, number);
    case WF_SETTING_DURATION:
        return wf_parse_duration(text, number);
    case WF_SETTING_COUNT:
    case WF_SETTING_BYTES:
        return wf_parse_bytes(text, number) && *number >= setting->least &&
               *number <= setting->most;
    case WF_SETTING_TEXT:
        *(const char **)field = text;
        break;
    }
    return true;
}

const char *wf_setting_text(const struct wf_setting *setting)
{
    const char *text = getenv(setting->name);

    return text && text[strspn(text, " \t\r\n")] ? text : setting->fallback;
}

static void load(void)
{
    for (const struct wf_setting *setting = wf_setting_table; setting->name; setting++) {
        if (parse(setting, wf_setting_text(setting)))
            continue;
        parse(setting, setting->fallback);
        if (!first_wrong)
            first_wrong = setting;
    }
    if ((values.timeout_is_auto = values.timeout == WF_AUTO))
        values.timeout = WF_SECOND * 30 * 60;
    wf_tracing = values.log == WF_LOG_DEBUG;
}

const struct wf_settings *wf_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return &values;
}

int weft_setting(const char *name, int64_t *value)
{
    for (const struct wf_setting *setting = wf_setting_table; name && value && setting->name;
         setting++) {
        if (setting->kind == WF_SETTING_TEXT || strcasecmp(name, setting->name) != 0)
            continue;
        memcpy(value, (const char *)wf_settings() + setting->offset, sizeof *value);
        return WEFT_OK;
    }
    return wf_fail(WEFT_ERR_ARG, "weft_setting needs the name of a setting that is a number or a "
                                 "choice, and a place for its value");
}

int wf_settings_check(void)
{
    char wanted[96] = "a time, such as 30s or 500ms";

    wf_settings();
    if (!first_wrong)
        return WEFT_OK;
    if (first_wrong->kind == WF_SETTING_BOOL)
        snprintf(wanted, sizeof wanted, "0 or 1");
    else if (first_wrong->kind == WF_SETTING_CHOICE)
        snprintf(wanted, sizeof wanted, "one of %s", first_wrong->choices);
    else if (first_wrong->kind == WF_SETTING_SET)
        snprintf(wanted, sizeof wanted, "all, none or a list from %s", first_wrong->choices);
    else if (first_wrong->kind == WF_SETTING_COUNT)
        snprintf(wanted, sizeof wanted, "auto or a number from %" PRId64 " to %" PRId64,
                 first_wrong->least, first_wrong->most);
    else if (first_wrong->kind == WF_SETTING_BYTES)
        snprintf(wanted, sizeof wanted, "a size from %" PRId64 "KiB to %" PRId64 "KiB",
                 first_wrong->least >> 10, first_wrong->most >> 10);
    return wf_fail(WEFT_ERR_SETTING, "%s is \"%.80s\", but must be %s", first_wrong->name,
                   wf_setting_text(first_wrong), wanted);
}

void wf_removed_warn(int index, const char *subject, const char *list)
{
    if (index < WF_STILL_COSTS)
        wf_warn("%s was removed and is ignored; add %s=SIZE to %s instead", subject,
                wf_removed_sizes[index], list);
    else
        wf_warn("%s was removed and is ignored; drop it, and measure the costs with weft-bench "
                "tune, or force a path with WEFT_PATH",
                subject);
}

void wf_removed_warn_each(unsigned set, const char *prefix, const char *list)
{
    for (int i = 0; set >> i; i++) {
        char subject[64];

        snprintf(subject, sizeof subject, "%s%s", prefix, wf_removed_sizes[i]);
        if (set >> i & 1)
            wf_removed_warn(i, subject, list);
    }
}

void wf_settings_warn_unknown(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const struct wf_setting *nearest = wf_setting_table;
        size_t length = strcspn(*entry, "="), least = SIZE_MAX;
        char name[32];
        int removed;

        if (strncasecmp(*entry, "WEFT_", 5) != 0)
            continue;
        snprintf(name, sizeof name, "%.*s", (int)length, *entry);
        if ((removed = wf_removed_find(name + 5)) >= 0) {
            wf_removed_warn(removed, name, "WEFT_COSTS");
            continue;
        }
        for (const struct wf_setting *setting = wf_setting_table; setting->name; setting++) {
            size_t distance = wf_edit_distance(*entry, length, setting->name);

            if (distance < least) {
                least = distance;
                nearest = setting;
            }
        }
        if (least == 0 && strncmp(*entry, nearest->name, length) == 0)
            continue;
        if (least <= 3)
            wf_warn("%.*s is not a setting; did you mean %s?", (int)length, *entry, nearest->name);
        else
            wf_warn("%.*s is not a setting; weft-info lists them", (int)length, *entry);
    }
}
