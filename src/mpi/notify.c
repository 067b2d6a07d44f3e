/* The program calls those of <weft/mpi.h> directly, so no MPI checks arguments or raises errors. */
#include "notify.h"

#include "bounds.h"

#include <stdlib.h>

/* MPI_Count is as wide as int64_t, but need not be the same type. */
WF_INLINE int give(struct wf_mpi_win *win, int result, const int64_t *found, MPI_Count *value)
{
    if (result == WEFT_OK && value)
        *value = *found;
    return wf_mpi_return_notified(win, result);
}

static WF_COLD int refuse_output(struct wf_mpi_win *win)
{
    return wf_host_raise(win, wf_mpi_fail(MPI_ERR_ARG, "an output argument is null"));
}

int wf_mpi_notify_value(struct wf_mpi_win *win, int index, MPI_Count *value)
{
    int64_t found = 0;

    if (!value)
        return refuse_output(win);
    return give(win, weft_win_get_notify_value(win->weft, index, &found), &found, value);
}

static int reset_value(struct wf_mpi_win *win, int index, MPI_Count *value)
{
    int64_t found = 0;

    return give(win, weft_win_set_notify_value(win->weft, index, 0, &found), &found, value);
}

static int await_value(struct wf_mpi_win *win, int index, MPI_Count least, MPI_Count *value)
{
    int64_t found = 0;

    return give(win, weft_win_wait_notify_value(win->weft, index, least, &found), &found, value);
}

int wf_mpi_notify_threshold(struct wf_mpi_win *win, int index, MPI_Count least,
                            MPI_Request *request)
{
    weft_request *pending;

    if (!request)
        return refuse_output(win);

    const int raised =
        wf_mpi_return_notified(win, weft_win_notify_threshold(win->weft, index, least, &pending));
    return raised ? raised : wf_host_request(win, pending, request);
}

/*
 * The info may promise mpi_assert_same_num_notifications. Weft has no use for that: the step that
 * makes the counters finds it out, and then keeps one number for all ranks.
 */
static int set_number(struct wf_mpi_win *win, int count)
{
    const int result = weft_win_set_num_notify(win->weft, count);

    return wf_mpi_return(win, result == WEFT_ERR_LIMIT ? WEFT_ERR_ARG : result);
}

static const int *most_counters(struct wf_mpi_win *win)
{
    const char *text = wf_mpi_hint(win, "mpi_assert_max_num_notify");
    const long long asserted = text ? strtoll(text, NULL, 10) : 0;
    int unknown = 0;

    atomic_compare_exchange_strong(&win->most_counters, &unknown,
                                   asserted && asserted < WEFT_NOTIFY_MAX ? (int)asserted
                                                                          : WEFT_NOTIFY_MAX);
    return (const int *)&win->most_counters;
}

static WF_COLD int refuse_window(MPI_Win handle)
{
    MPI_Errhandler handler = 0;

    /* The host raises the error for a handle that is no window, though it may not return it. */
    if (WF_PMPI(Win_get_errhandler)(handle, &handler) || !handler || handle == MPI_WIN_NULL)
        return MPI_ERR_WIN;
    wf_mpi_set_cause("a notified call needs a window that Weft carries, and the MPI has this one");
    wf_mpi_explain(handler);
    WF_PMPI(Errhandler_free)(&handler);
    WF_PMPI(Win_call_errhandler)(handle, MPI_ERR_UNSUPPORTED_OPERATION);
    return MPI_ERR_UNSUPPORTED_OPERATION;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` brings its own */
#define DECLARE(name, parameters, arguments) WEFT_API int Weft_##name parameters;
WF_NOTIFY_ENTRIES(DECLARE)

/*
 * This defines a call with a window `handle`. It returns `carried`, in which `win` is the window.
 */
#define ENTRY(name, parameters, carried)                                                           \
    int Weft_##name parameters                                                                     \
    {                                                                                              \
        struct wf_mpi_win *win = wf_host_window(handle);                                           \
                                                                                                   \
        return WF_LIKELY(win) ? wf_host_conclude(win, carried) : refuse_window(handle);            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* This defines a notified transfer and its request form. */
#define TRANSFER(Name, name, parameters, arguments, suffix)                                        \
    ENTRY(Name##suffix, (WF_LIST parameters, int index, MPI_Win handle),                           \
          WF_TRANSFER(win, WF_AS_##name, .notifies = true, .index = index))                        \
    ENTRY(R##name##suffix, (WF_LIST parameters, int index, MPI_Win handle, MPI_Request *request),  \
          request ? WF_REQUEST(win, request, WF_AS_##name, .notifies = true, .index = index)       \
                  : refuse_output(win))

WF_VERBS(TRANSFER, int, _notify)
WF_VERBS(TRANSFER, MPI_Count, _notify_c)

ENTRY(Win_set_num_notify, (MPI_Win handle, MPI_Info info __attribute__((unused)), int count),
      set_number(win, count))
ENTRY(Win_get_num_notify, (MPI_Win handle, int rank, int *count),
      wf_mpi_return(win, weft_win_get_num_notify(win->weft, wf_mpi_rank(rank), count)))
ENTRY(Win_get_notify_value, (MPI_Win handle, int index, MPI_Count *value),
      wf_mpi_notify_value(win, index, value))
ENTRY(Win_reset_notify_value, (MPI_Win handle, int index, MPI_Count *value),
      reset_value(win, index, value))
ENTRY(Win_wait_notify_value, (MPI_Win handle, int index, MPI_Count least, MPI_Count *value),
      await_value(win, index, least, value))
ENTRY(Win_notify_threshold, (MPI_Win handle, int index, MPI_Count least, MPI_Request *request),
      wf_mpi_notify_threshold(win, index, least, request))

int Weft_Win_get_attr(MPI_Win handle, int keyval, void *value, int *flag)
{
    struct wf_mpi_win *win = wf_host_window(handle);

    if (handle != MPI_WIN_NULL &&
        wf_bound_attribute(win ? most_counters(win) : NULL, keyval, value, flag))
        return MPI_SUCCESS;
    return wf_host_get_attr(handle, keyval, value, flag);
}

int Weft_Notification_error_class(void)
{
    return wf_mpi_notification_class();
}
