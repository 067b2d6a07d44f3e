/* Notices the GPU runtimes that the process has loaded, or loads later. */
#include "base/log.h"
#include "base/settings.h"
#include "mem/device.h"
#include "mem/gpu.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <weft/observe.h>

enum state { ABSENT, SEEN, BOUND, UNUSABLE };

static const struct wf_gpu_runtime *const runtimes[] = {&wf_cuda, &wf_hip};
static _Atomic enum state states[WF_COUNT(runtimes)];
static bool listening;
static void (**relay)(void);

/* The loader holds its own lock when it calls us, so this one is never held across a dl call. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char paths[WF_COUNT(runtimes)][PATH_MAX];
static struct wf_list watches = WF_LIST_INIT(watches);
static bool any_seen;

static int examine(struct dl_phdr_info *library, size_t size, void *unused)
{
    const char *slash = strrchr(library->dlpi_name, '/');
    const char *name = slash ? slash + 1 : library->dlpi_name;

    (void)size, (void)unused;
    for (size_t i = 0; i < WF_COUNT(runtimes); i++) {
        if (states[i] != ABSENT ||
            strncmp(name, runtimes[i]->library, strlen(runtimes[i]->library)) != 0)
            continue;
        pthread_mutex_lock(&mutex);
        snprintf(paths[i], sizeof paths[i], "%s", library->dlpi_name);
        states[i] = SEEN;
        any_seen = true;
        WF_LIST_EACH (link, &watches) {
            struct wf_device_watch *watch = WF_CONTAINER(link, struct wf_device_watch, link);

            watch->alert(watch);
        }
        pthread_mutex_unlock(&mutex);
    }
    return 0;
}

static void rescan(void)
{
    dl_iterate_phdr(examine, NULL);
}

/*
 * CUDA loads its driver at a program's first use of the GPU, which may be in the middle of an
 * epoch, and the loader has no callback for that. But the C library's start-up code in every shared
 * object calls this function, gprof's hook, if it exists. That can be before a sanitizer is ready.
 * libweft-mpi.so has one too, which comes first and calls whatever is in its wf_load_relay.
 */
WEFT_API void __gmon_start__(void);

__attribute__((no_sanitize("address", "thread"))) void __gmon_start__(void)
{
    if (*(volatile bool *)&listening)
        rescan();
}

static void start_listening(void)
{
    if (!wf_settings()->gpu)
        return;
    __atomic_store_n(&listening, true, __ATOMIC_SEQ_CST);
    if ((relay = dlsym(RTLD_DEFAULT, "wf_load_relay")))
        *relay = rescan;
}

static __attribute__((destructor)) void stop_listening(void)
{
    if (relay)
        *relay = NULL;
}

/* Under gprof, or where libweft is hidden from other libraries, only this notices a runtime. */
void wf_gpu_look(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_listening);
    if (listening)
        rescan();
}

void wf_device_watch(struct wf_device_watch *watch, void (*alert)(struct wf_device_watch *watch))
{
    wf_gpu_look();
    pthread_mutex_lock(&mutex);
    if (!watch->alert)
        wf_list_append(&watches, &watch->link);
    watch->alert = alert;
    if (any_seen)
        alert(watch);
    pthread_mutex_unlock(&mutex);
}

void wf_device_unwatch(struct wf_device_watch *watch)
{
    pthread_mutex_lock(&mutex);
    if (watch->alert)
        wf_list_remove(&watch->link);
    pthread_mutex_unlock(&mutex);
}

/* The handle is never closed, so the functions stay. */
static void bind_symbols(size_t index)
{
    enum { MOST_SYMBOLS = 16 };
    const struct wf_symbol *symbols = runtimes[index]->symbols;
    void *library, *found[MOST_SYMBOLS];
    char path[PATH_MAX];
    size_t count = 0;

    pthread_mutex_lock(&mutex);
    memcpy(path, paths[index], sizeof path);
    pthread_mutex_unlock(&mutex);
    library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    while (library && symbols[count].name && (found[count] = dlsym(library, symbols[count].name)))
        count++;

    pthread_mutex_lock(&mutex);
    if (states[index] == SEEN) {
        for (size_t i = 0; i < count; i++)
            memcpy(symbols[i].place, &found[i], sizeof *found);
        states[index] = !library ? ABSENT : symbols[count].name ? UNUSABLE : BOUND;
        if (states[index] == UNUSABLE)
            wf_warn("%.400s lacks %s, so its memory is taken for the host's", path,
                    symbols[count].name);
    }
    pthread_mutex_unlock(&mutex);
}

const struct wf_gpu_runtime *wf_gpu_next(const struct wf_gpu_runtime *previous)
{
    for (size_t i = 0; i < WF_COUNT(runtimes); i++) {
        if (previous) {
            previous = previous == runtimes[i] ? NULL : previous;
            continue;
        }
        if (states[i] == SEEN)
            bind_symbols(i);
        if (states[i] == BOUND)
            return runtimes[i];
    }
    return NULL;
}

const char *weft_gpu_runtime(void)
{
    const struct wf_gpu_runtime *runtime;

    wf_gpu_look();
    runtime = wf_gpu_next(NULL);
    return runtime ? runtime->kind : NULL;
}
