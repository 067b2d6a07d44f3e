/* The WEFT_ variables. They are read once, and only through the table in settings.c. */
#ifndef WF_BASE_SETTINGS_H
#define WF_BASE_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A value that is left to Weft. */
#define WF_AUTO (-1)

enum { WF_CHUNK_MIN = 1 << 10, WF_CHUNK_MAX = 256 << 10 };

/* One that this rank dials, and one that it accepts. */
enum { WF_CONNECTIONS_MIN = 2 };

#define WF_FORCE_CHOICES "auto|iovec|bounce|assisted"
enum wf_force { WF_FORCE_NONE, WF_FORCE_IOVEC, WF_FORCE_BOUNCE, WF_FORCE_ASSISTED };
#define WF_TARGET_CPU_CHOICES "auto|never"
enum wf_target_cpu { WF_TARGET_CPU_AUTO, WF_TARGET_CPU_NEVER };
#define WF_LEAVE_CHOICES "create|allocate|shared|dynamic"
enum wf_progress { WF_PROGRESS_THREAD, WF_PROGRESS_MANUAL };
enum wf_atomics { WF_ATOMICS_AUTO, WF_ATOMICS_CPU, WF_ATOMICS_NIC };
enum wf_endpoint_kind { WF_ENDPOINT_AUTO, WF_ENDPOINT_MSG, WF_ENDPOINT_RDM };
enum wf_simd { WF_SIMD_AUTO, WF_SIMD_AVX512, WF_SIMD_AVX2, WF_SIMD_NONE };

struct wf_settings {
    int64_t path, shm, progress, stats, log, atomics, target_cpu, endpoint, simd, cma;
    int64_t huge_pages, gpu, leave_to_mpi;
    int64_t warn_after, timeout; /* nanoseconds */
    bool timeout_is_auto;        /* it then holds only where silence is the one sign of death */
    int64_t buffer_memory, type_cache, connections;
    const char *nic, *job_key, *costs; /* empty when not set */
};

enum wf_setting_kind {
    WF_SETTING_BOOL,
    WF_SETTING_CHOICE,
    WF_SETTING_SET, /* a bit for each choice */
    WF_SETTING_COUNT,
    WF_SETTING_BYTES,
    WF_SETTING_DURATION,
    WF_SETTING_TEXT,
};

struct wf_setting {
    const char *name, *fallback, *help;
    enum wf_setting_kind kind;
    size_t offset;
    const char *choices; /* "a|b|c" */
    int64_t least, most; /* for counts and bytes */
};

/* Ends with a null name. */
extern const struct wf_setting wf_setting_table[];

/* A variable with a wrong value has its default here, and wf_settings_check() reports it. */
const struct wf_settings *wf_settings(void);
int wf_settings_check(void);

/* What the environment says, or else the default. */
const char *wf_setting_text(const struct wf_setting *setting);

/*
 * Says what to do in place of wf_removed_sizes[index]. `subject` is what the user wrote, and `list`
 * is the variable or hint that takes costs.
 */
void wf_removed_warn(int index, const char *subject, const char *list);

/* Warns of each index that has its bit in `set`, with `prefix` before the size's name. */
void wf_removed_warn_each(unsigned set, const char *prefix, const char *list);

/* Warns of each WEFT_ variable that is not in the table. */
void wf_settings_warn_unknown(void);

#endif
