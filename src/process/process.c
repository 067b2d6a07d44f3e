/* Gives the process's instance the real clock, threads, transports and launcher. */
#include "process/process.h"

#include "base/site_costs.h"
#include "boot/boot.h"
#include "ofi/ofi.h"
#include "shm/mailbox.h"
#include "shm/segment.h"
#include "win/create/runtime.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

struct wf_instance wf_process;

static pthread_mutex_t users_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned users;
static void (*_Atomic wait_observer)(int world_rank, int begins);
static pid_t owner;

static int check_settings(bool warns)
{
    const int error = wf_settings_check();

    if (warns)
        wf_settings_warn_unknown();
    return error ? error : wf_site_costs_check(warns);
}

static int start(void)
{
    static const struct wf_transports transports = {wf_mailbox_open, wf_ofi_open, wf_mailbox_costs,
                                                    &wf_segments};
    static struct wf_platform platform;

    platform = wf_system_platform;
    platform.observe_wait = wait_observer;
    wf_process.platform = &platform;
    wf_process.transports = &transports;
    wf_process.settings = *wf_settings();
    wf_process.host_id = wf_boot_host_id();
    wf_process.host = (struct weft_host){.world_rank = -1};
    wf_process.small_team = WF_SMALL_TEAM;
    wf_process.check_settings = check_settings;
    owner = getpid();
    return wf_instance_start(&wf_process);
}

int weft_init(const struct weft_host *host)
{
    int error;

    if (host && host->struct_size < offsetof(struct weft_host, progress))
        return wf_fail(WEFT_ERR_ARG, "weft_host's struct_size is %zu", host->struct_size);
    pthread_mutex_lock(&users_lock);
    error = users ? WEFT_OK : start();
    if (!error) {
        users++;
        if (host && !wf_process.host.struct_size)
            memcpy(&wf_process.host, host,
                   host->struct_size < sizeof *host ? host->struct_size : sizeof *host);
    }
    pthread_mutex_unlock(&users_lock);
    return error;
}

int weft_finalize(void)
{
    int error;

    pthread_mutex_lock(&users_lock);
    error = wf_check_running(&wf_process);
    if (!error && !--users) {
        wf_instance_stop(&wf_process);
        wf_boot_close();
    }
    pthread_mutex_unlock(&users_lock);
    return error;
}

/* The helpers must be out of libfabric before that is torn down. A forked child has none. */
static __attribute__((destructor)) void exit_without_finalize(void)
{
    if (!atomic_load(&wf_process.running) || getpid() != owner)
        return;
    wf_instance_stop_helpers(&wf_process);
    wf_stats_report(&wf_process);
}

int weft_progress(void)
{
    return wf_instance_progress(&wf_process);
}

int weft_team_create(const struct weft_team_ops *ops, weft_team **team)
{
    return wf_team_create(&wf_process, ops, team);
}

static void serve_others(void)
{
    weft_progress();
}

int weft_team_world(weft_team **team)
{
    struct weft_team_ops launched = {0};
    int error = wf_check_running(&wf_process);

    if (error || (error = wf_boot_world(serve_others, &launched)))
        return error;
    return wf_team_create_native(&wf_process, &launched, team);
}

void weft_observe_waits(void (*observer)(int world_rank, int begins))
{
    wait_observer = observer;
}

void weft_counters_start(void)
{
    if (!wf_process.stats.counting)
        wf_process.stats.counting = true;
}

const char *weft_counter(int index, int64_t *value)
{
    return wf_statistic(&wf_process, index, value);
}
