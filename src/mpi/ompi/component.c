/* This is the osc component's life within Open MPI, and how it creates and frees windows. */
#include "communicators.h"
#include "content.h"
#include "gpu.h"
#include "interfaces.h"
#include "osc.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define QUOTE(number) #number
#define SERIES_OF(major, minor) "Open MPI v" QUOTE(major) "." QUOTE(minor) "."
#define SERIES SERIES_OF(OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION)

extern WEFT_API ompi_osc_base_component_t mca_osc_weft_component;

static int priority = 1000; /* Open MPI's own components go up to about 100 */
static pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static size_t windows; /* with those that are being created */

/* The internal structures that we read change between release series, and in debugging builds. */
static int check_host(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    PMPI_Get_library_version(version, &length);
    bool same_series = strncmp(version, SERIES, strlen(SERIES)) == 0;
    if (same_series && OBJ_CLASS(ompi_datatype_t)->cls_sizeof == sizeof(ompi_datatype_t) &&
        OBJ_CLASS(ompi_win_t)->cls_sizeof == sizeof(ompi_win_t))
        return OMPI_SUCCESS;
    fprintf(stderr,
            "weft: error: mca_osc_weft was built for " SERIES "%d and cannot run in %s%.*s; "
            "build Weft with this Open MPI\n",
            OMPI_RELEASE_VERSION, same_series ? "a differently configured " : "",
            (int)strcspn(version, ","), version);
    return OMPI_ERR_NOT_AVAILABLE;
}

static int register_parameters(void)
{
    mca_base_component_var_register(&mca_osc_weft_component.osc_version, "priority",
                                    "Priority of Weft among the one-sided components",
                                    MCA_BASE_VAR_TYPE_INT, NULL, 0, 0, OPAL_INFO_LVL_3,
                                    MCA_BASE_VAR_SCOPE_ALL_EQ, &priority);
    wf_osc_offer_counters(&mca_osc_weft_component.osc_version);
    wf_osc_offer_fallback(&mca_osc_weft_component.osc_version);
    return OMPI_SUCCESS;
}

static int init(bool progress_threads, bool mpi_threads)
{
    (void)progress_threads;
    (void)mpi_threads;
    return OMPI_SUCCESS;
}

static void drive_host(void *context)
{
    (void)context;
    opal_progress();
}

#if OMPI_MAJOR_VERSION >= 5
/* With sessions, MPI_Finalized() does not tell when the library shuts down. */
static bool shutting_down;

static int note_shutdown(void)
{
    shutting_down = true;
    return OMPI_SUCCESS;
}

static void watch_for_shutdown(void)
{
    shutting_down = false;
    ompi_mpi_instance_append_finalize(note_shutdown); /* the latest runs first */
}

static bool is_shutting_down(void)
{
    return shutting_down;
}
#else
static void watch_for_shutdown(void)
{
}

static bool is_shutting_down(void)
{
    int finalized;

    PMPI_Finalized(&finalized);
    return finalized;
}
#endif

/* Weft starts at the first window, so that a program without any pays nothing. */
static int enter(void)
{
    struct weft_host host = {
        .struct_size = sizeof host,
        .world_rank = (int)OPAL_PROC_MY_NAME.vpid,
        .progress = drive_host,
        .is_mpi = true,
    };
    int result = WEFT_OK;

    pthread_mutex_lock(&start_mutex);
    if (!started)
        wf_mpi_name_interfaces(&host);
    if (!started && (result = weft_init(&host)) == WEFT_OK) {
        started = true;
        watch_for_shutdown();
    }
    if (started && windows++ == 0)
        opal_progress_register(weft_progress);
    pthread_mutex_unlock(&start_mutex);
    return wf_mpi_class(result);
}

static void leave(void)
{
    const bool may_stop = wf_mpi_finish_window();

    pthread_mutex_lock(&start_mutex);
    if (--windows == 0 && may_stop)
        opal_progress_unregister(weft_progress);
    pthread_mutex_unlock(&start_mutex);
}

static int finalize(void)
{
    wf_osc_finalize_fallback();
    wf_mpi_forget_classes();
    if (started) {
        opal_progress_unregister(weft_progress);
        weft_finalize();
        wf_content_purge();
        wf_osc_drop_subscriptions();
        wf_mpi_forget_communicators();
        started = false;
        windows = 0;
    } else {
        wf_mpi_report_unused((int)OPAL_PROC_MY_NAME.vpid);
    }
    return OMPI_SUCCESS;
}

void *wf_host_function(const char *name)
{
    return dlsym(RTLD_DEFAULT, name);
}

/* Open MPI would run the delete callbacks afterwards, but they may use the window's memory. */
static int free_carrier(struct wf_mpi_win *win)
{
    int result = weft_win_check_free(win->weft);

    if (result != WEFT_OK)
        return result;
    ompi_attr_delete_all(WIN_ATTR, win->handle, win->handle->w_keyhash);
    result = weft_win_free(win->weft);
    if (result == WEFT_ERR_SYNC)
        return result;
    win->weft = NULL;
    leave();
    return result;
}

static int free_window(ompi_win_t *handle)
{
    struct wf_mpi_win *win = wf_osc_win(handle);
    int result = WEFT_OK;

    /* At shutdown Open MPI frees leaked windows on each rank alone, and their names with them. */
    if (win->weft && !is_shutting_down())
        result = free_carrier(win);
    else if (win->weft && started)
        weft_win_set_name(win->weft, NULL);
    if (result == WEFT_OK) {
        if (started)
            wf_osc_keep_subscriptions(handle);
        free(win);
        handle->w_osc_module = NULL;
        return OMPI_SUCCESS;
    }
    OBJ_RETAIN(handle->super.s_info); /* Open MPI releases it even when the window lives on */
    return wf_mpi_return(win, result);
}

/* A query is local, so it accepts every window. The ranks decide together in select_window(). */
static int query(ompi_win_t *handle, void **base, size_t size, wf_osc_unit disp_unit, MPI_Comm comm,
                 opal_info_t *info, int flavor)
{
    (void)handle, (void)base, (void)size, (void)disp_unit, (void)comm, (void)info, (void)flavor;
    return priority;
}

static int select_window(ompi_win_t *handle, void **base, size_t size, wf_osc_unit disp_unit,
                         MPI_Comm comm, opal_info_t *info, int flavor, int *model)
{
    struct wf_mpi_win *win = calloc(1, sizeof *win);
    const char **hints = wf_osc_hints(info);
    struct wf_creation creation = {
        .comm = comm,
        .flavor = flavor,
        .base = flavor == MPI_WIN_FLAVOR_CREATE ? *base : NULL,
        .size = (int64_t)size,
        .disp_unit = disp_unit,
        .hints = hints,
    };
    const int own_error =
        win && hints ? enter() : wf_mpi_fail(MPI_ERR_NO_MEM, "out of memory for a window");
    weft_win *carrier = NULL;
    const int created = wf_mpi_create(&creation, own_error, &carrier);
    int error = own_error ? own_error : created;

    if (!error && creation.for_host)
        error = wf_osc_fall_back(handle, base, &creation, info, model);
    free(hints);
    if (error)
        wf_mpi_explain(comm->error_handler);
    if (error || creation.for_host) {
        if (!own_error)
            leave();
        free(win);
        return error;
    }
    win->weft = carrier;
    win->module = wf_osc_module;
    win->module.osc_free = free_window;
    win->group = handle->w_group;
    win->handle = handle;
    win->flavor = flavor;
    handle->w_osc_module = &win->module;
    weft_win_set_name(win->weft, handle->w_name); /* MPI_Win_set_name() writes there */
    wf_osc_subscribe(win);
    if (flavor != MPI_WIN_FLAVOR_DYNAMIC)
        *base = creation.base;
    *model = MPI_WIN_UNIFIED;
    return OMPI_SUCCESS;
}

ompi_osc_base_component_t mca_osc_weft_component = {
    .osc_version =
        {
            WF_OSC_VERSION,
            .mca_component_name = "weft",
            MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                  OMPI_RELEASE_VERSION),
            .mca_open_component = check_host,
            .mca_register_component_params = register_parameters,
        },
    .osc_init = init,
    .osc_query = query,
    .osc_select = select_window,
    .osc_finalize = finalize,
};
