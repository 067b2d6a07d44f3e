/* Starts libfabric in the background. Whoever needs it meanwhile waits at its own locks. */
#include "ofi/library.h"
#include "ofi/provider.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/team.h>

static pthread_t thread;
static pid_t owner;

static void *run(void *only_load)
{
    struct fi_param *parameters;
    int count;

    /* This makes every provider start, and touches no device that a query would. */
    if (!wf_libfabric_load() && !only_load && !wf_fi.getparams(&parameters, &count))
        wf_fi.freeparams(parameters);
    return NULL;
}

/* The process must not tear libfabric down while it starts. A forked child has no such thread. */
static void finish(void)
{
    if (getpid() == owner)
        pthread_join(thread, NULL);
}

/* Without a thread, the first window does the work. */
static void start(void)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (!pthread_create(&thread, NULL, run, wf_provider_tunes_library() ? &owner : NULL)) {
        owner = getpid();
        atexit(finish);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void weft_prepare_fabric(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start);
}
