#include "win/runtime.h"

#include "base/random.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "win/link/pending.h"
#include "win/stats.h"
#include "win/window.h"

#include <pthread.h>

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static unsigned users;
static pid_t owner;
static bool warned;

int wf_check_running(void)
{
    if (atomic_load(&wf_engine.running))
        return WEFT_OK;
    return wf_fail(WEFT_ERR_STATE, "Weft is not running: call weft_init first");
}

/* Other ranks know that this process lives by its sockets, so a child must not keep them. */
static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, wf_sockets_disown);
}

static int start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int error = wf_random(&wf_engine.id);

    if (error)
        return error;
    pthread_once(&once, watch_forks);
    wf_engine.host_id = wf_boot_host_id();
    wf_engine.host = (struct weft_host){.world_rank = -1};
    owner = getpid();
    atomic_store(&wf_engine.running, true);
    return WEFT_OK;
}

int weft_init(const struct weft_host *host)
{
    int error;

    if (host && host->struct_size < offsetof(struct weft_host, progress))
        return wf_fail(WEFT_ERR_ARG, "weft_host's struct_size is %zu", host->struct_size);
    pthread_mutex_lock(&starting);
    error = users ? WEFT_OK : start();
    if (!error) {
        users++;
        if (host && !wf_engine.host.struct_size)
            memcpy(&wf_engine.host, host,
                   host->struct_size < sizeof *host ? host->struct_size : sizeof *host);
    }
    pthread_mutex_unlock(&starting);
    return error;
}

int wf_runtime_prepare(int team_rank, bool with_others)
{
    int error = wf_settings_check();

    if (wf_engine.host.world_rank < 0)
        wf_engine.host.world_rank = team_rank;
    if (!warned && wf_engine.host.world_rank == 0)
        wf_settings_warn_unknown();
    warned = true;
    if (error || !with_others)
        return error;
    if (wf_bell_descriptor() < 0)
        error = wf_sockets_open(wf_engine.id);
    return error ? error : wf_helper_start();
}

static void stop(void)
{
    wf_helper_stop();
    wf_enter();
    /* A host that is shutting down may no longer be driven. */
    wf_engine.host.progress = NULL;
    wf_link_linger();
    atomic_store(&wf_engine.running, false);
    wf_stats_report();
    wf_windows_close();
    wf_peers_drop();
    wf_ofi_close();
    wf_mailbox_close();
    wf_sockets_close();
    wf_peers_close();
    wf_pending_close();
    wf_requests_close();
    wf_leave();
    wf_boot_close();
}

int weft_finalize(void)
{
    int error;

    pthread_mutex_lock(&starting);
    error = wf_check_running();
    if (!error && !--users)
        stop();
    pthread_mutex_unlock(&starting);
    return error;
}

/* The helper must be out of libfabric before that is torn down. A forked child has none. */
static __attribute__((destructor)) void exit_without_finalize(void)
{
    if (!atomic_load(&wf_engine.running) || getpid() != owner)
        return;
    wf_helper_stop();
    wf_stats_report();
}
