/* This file starts and stops Weft beside the host, and lets whichever waits drive the other. */
#include "communicators.h"
#include "creation.h"
#include "interfaces.h"
#include "parts.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

/* The mpi.h of 4.0 lacks these: MPIX_ASYNC_NOPROGRESS, MPIX_ASYNC_DONE and MPIX_STREAM_NULL. */
enum { ASYNC_AGAIN = 0, ASYNC_DONE = 1, DEFAULT_STREAM = 0x3c000000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool started, finalizing;
static size_t windows;
static struct wf_mpi_win *live;
static _Atomic size_t sessions;

/* Testing this request runs the host's progress engine. A probe would need a communicator. */
static _Atomic MPI_Request idle_request = MPI_REQUEST_NULL;

/* MPICH cannot cancel a progress hook, so a hook ends itself when this number has changed. */
static _Atomic uintptr_t generation;

static void drive_host(void *context)
{
    MPI_Request request = idle_request;
    int done;

    (void)context;
    if (request != MPI_REQUEST_NULL)
        WF_PMPI(Request_get_status)(request, &done, MPI_STATUS_IGNORE);
}

static int drive_weft(void *thing)
{
    /* MPICH never yields, so where ranks share cores each of its barriers costs time slices. */
    enum { IDLE_POLLS_PER_YIELD = 64 };
    static _Thread_local unsigned idle_polls;

    if ((uintptr_t)WF_PMPI(async_get_state)(thing) != generation)
        return ASYNC_DONE;
    if (weft_progress() > 0)
        idle_polls = 0;
    else if (++idle_polls % IDLE_POLLS_PER_YIELD == 0)
        sched_yield();
    return ASYNC_AGAIN;
}

static bool has_world(void)
{
    int initialized, finalized;

    WF_PMPI(Initialized)(&initialized);
    WF_PMPI(Finalized)(&finalized);
    return initialized && !finalized;
}

static int start(MPI_Comm comm)
{
    struct weft_host host = {.struct_size = sizeof host, .progress = drive_host, .is_mpi = true};

    WF_PMPI(Comm_rank)(has_world() ? MPI_COMM_WORLD : comm, &host.world_rank);
    wf_mpi_name_interfaces(&host);

    int result = weft_init(&host);
    started = result == WEFT_OK;
    return wf_mpi_class(result);
}

static int link_engines(void)
{
    MPI_Request request;

    if (wf_pmpi_idle_request(&request))
        return wf_mpi_fail(MPI_ERR_NO_MEM, "the MPI is out of requests");
    idle_request = request;
    if (WF_PMPI(progress_register))
        WF_PMPI(progress_register)(weft_progress);
    if (WF_PMPI(async_start) && !finalizing)
        WF_PMPI(async_start)(drive_weft, (void *)generation, DEFAULT_STREAM);
    return MPI_SUCCESS;
}

int wf_pmpi_enter(MPI_Comm comm)
{
    pthread_mutex_lock(&mutex);
    int error = started ? MPI_SUCCESS : start(comm);
    if (!error && windows == 0)
        error = link_engines();
    if (!error)
        windows++;
    pthread_mutex_unlock(&mutex);
    return error;
}

void wf_pmpi_enlist(struct wf_mpi_win *win)
{
    struct wf_mpi_win **link = &live;

    pthread_mutex_lock(&mutex);
    while (*link && (*link)->order > win->order)
        link = &(*link)->next;
    win->next = *link;
    *link = win;
    pthread_mutex_unlock(&mutex);
}

void wf_pmpi_leave(struct wf_mpi_win *enlisted)
{
    const bool may_stop = wf_mpi_finish_window();

    pthread_mutex_lock(&mutex);
    if (enlisted) {
        struct wf_mpi_win **link = &live;

        while (*link != enlisted)
            link = &(*link)->next;
        *link = enlisted->next;
    }
    if (--windows == 0) {
        MPI_Request request = atomic_exchange(&idle_request, MPI_REQUEST_NULL);

        generation++;
        if (may_stop && WF_PMPI(progress_unregister))
            WF_PMPI(progress_unregister)(weft_progress);
        WF_PMPI(Grequest_complete)(request);
        WF_PMPI(Request_free)(&request);
    }
    pthread_mutex_unlock(&mutex);
}

/* MPICH does not shut down while a hook is active. */
static void before_shutdown(void)
{
    pthread_mutex_lock(&mutex);
    finalizing = true;
    generation++;
    pthread_mutex_unlock(&mutex);
}

int wf_pmpi_free_carrier(struct wf_mpi_win *win)
{
    const int result = weft_win_free(win->weft);

    /* With an epoch open the window lives on in Weft, but the name that it points to does not. */
    if (result == WEFT_ERR_SYNC)
        weft_win_set_name(win->weft, NULL);
    return wf_mpi_class_on(win->flavor, result);
}

/* This tries to close every kind of epoch. Weft harmlessly refuses those that are not open. */
static void close_epochs(weft_win *win, int ranks)
{
    weft_win_unlock_all(win);
    weft_win_complete(win);
    for (int rank = 0; rank < ranks && weft_win_check_free(win) != WEFT_OK; rank++)
        weft_win_unlock(win, rank);
}

/*
 * A host's shutdown need not wait for the other ranks, which may still use the windows that the
 * program has not freed. Freeing those does wait. No lock may stay, or its waiters would not come.
 */
static void free_leaked_windows(void)
{
    for (struct wf_mpi_win *win = live; win; win = win->next)
        close_epochs(win->weft, win->ranks);
    while (live) {
        struct wf_mpi_win *win = live;

        live = win->next;
        wf_table_set(&wf_windows, win->handle, NULL);
        wf_pmpi_free_carrier(win);
        free(win);
    }
}

/* Weft stops last: attribute callbacks in MPI_Finalize() use windows, and so may slower ranks. */
static void after_shutdown(void)
{
    pthread_mutex_lock(&mutex);
    idle_request = MPI_REQUEST_NULL;
    if (started) {
        free_leaked_windows();
        weft_finalize();
        wf_mpi_forget_communicators();
        wf_pmpi_forget_types();
        wf_pmpi_forget_stand_ins();
    }
    wf_mpi_forget_classes();
    started = finalizing = false;
    windows = 0;
    pthread_mutex_unlock(&mutex);
}

static int finalize_with(int (*finalize)(void))
{
    bool last = sessions == 0;
    int rank;

    if (last && !started && !WF_PMPI(is_dummy) && has_world() &&
        WF_PMPI(Comm_rank)(MPI_COMM_WORLD, &rank) == MPI_SUCCESS)
        wf_mpi_report_unused(rank);
    if (last)
        before_shutdown();
    int error = finalize();
    if (last && !error)
        after_shutdown();
    return error;
}

WF_EXPORTED int PMPI_Finalize(void), MPI_Finalize(void);

int PMPI_Finalize(void)
{
    return finalize_with(WF_PMPI(Finalize));
}

/* If this library is preloaded, a profiler that the program links writes its report here. */
int MPI_Finalize(void)
{
    int (*next)(void) = dlsym(RTLD_NEXT, "MPI_Finalize");

    return finalize_with(next ? next : WF_PMPI(Finalize));
}

WF_ENTRY(Session_init, (MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session))
{
    int error = WF_PMPI(Session_init)(info, errhandler, session);

    if (!error)
        sessions++;
    return error;
}

WF_ENTRY(Session_finalize, (MPI_Session * session))
{
    bool last = --sessions == 0 && !has_world();

    if (last)
        before_shutdown();
    int error = WF_PMPI(Session_finalize)(session);
    if (error)
        sessions++;
    else if (last)
        after_shutdown();
    return error;
}
