/* The calls of <weft/mpi.h>. No MPI stands between them and the program, to check or to raise. */
#include "notify.h"

#include "entries.h"

/* Finds nothing once `*raised` is set, so that a call raises one error. */
WF_INLINE const weft_type *type_of(struct wf_mpi_win *win, int64_t count, MPI_Datatype handle,
                                   int *raised)
{
    if (*raised)
        return NULL;

    struct wf_found found = wf_host_may_know(handle) ? wf_mpi_type(win, count, handle)
                                                     : wf_mpi_first_use(win, count, handle);
    *raised = found.raised;
    return found.type;
}

int wf_mpi_put_notify(struct wf_mpi_win *win, struct wf_local from, struct wf_remote to, int index,
                      weft_request **request)
{
    int rank = wf_mpi_rank(to.rank), raised = MPI_SUCCESS;
    const weft_type *from_type = type_of(win, from.count, from.type, &raised);
    const weft_type *to_type = type_of(win, to.count, to.type, &raised);

    if (raised)
        return raised;
    return wf_mpi_return(
        win, request ? weft_rput_notify(win->weft, from.address, from.count, from_type, rank,
                                        to.disp, to.count, to_type, index, request)
                     : weft_put_notify(win->weft, from.address, from.count, from_type, rank,
                                       to.disp, to.count, to_type, index));
}

int wf_mpi_get_notify(struct wf_mpi_win *win, struct wf_local to, struct wf_remote from, int index,
                      weft_request **request)
{
    int rank = wf_mpi_rank(from.rank), raised = MPI_SUCCESS;
    const weft_type *to_type = type_of(win, to.count, to.type, &raised);
    const weft_type *from_type = type_of(win, from.count, from.type, &raised);
    void *address = (void *)to.address;

    if (raised)
        return raised;
    return wf_mpi_return(win, request ? weft_rget_notify(win->weft, address, to.count, to_type,
                                                         rank, from.disp, from.count, from_type,
                                                         index, request)
                                      : weft_get_notify(win->weft, address, to.count, to_type, rank,
                                                        from.disp, from.count, from_type, index));
}

static int accumulate(struct wf_mpi_win *win, struct wf_local from, struct wf_remote to,
                      MPI_Op handle, int index, weft_request **request)
{
    int rank = wf_mpi_rank(to.rank), raised = MPI_SUCCESS;
    const weft_type *from_type = type_of(win, from.count, from.type, &raised);
    const weft_type *to_type = type_of(win, to.count, to.type, &raised);
    enum weft_op op = wf_mpi_op(handle);

    if (raised)
        return raised;
    return wf_mpi_return(
        win, request ? weft_raccumulate_notify(win->weft, from.address, from.count, from_type, rank,
                                               to.disp, to.count, to_type, op, index, request)
                     : weft_accumulate_notify(win->weft, from.address, from.count, from_type, rank,
                                              to.disp, to.count, to_type, op, index));
}

static int get_accumulate(struct wf_mpi_win *win, struct wf_local from, struct wf_local old,
                          struct wf_remote to, MPI_Op handle, int index, weft_request **request)
{
    int rank = wf_mpi_rank(to.rank), raised = MPI_SUCCESS;
    enum weft_op op = wf_mpi_op(handle);
    const weft_type *old_type = type_of(win, old.count, old.type, &raised);
    const weft_type *to_type = type_of(win, to.count, to.type, &raised);
    const weft_type *from_type =
        op == WEFT_OP_NO_OP ? NULL : type_of(win, from.count, from.type, &raised);
    void *address = (void *)old.address;

    if (raised)
        return raised;
    return wf_mpi_return(
        win, request ? weft_rget_accumulate_notify(win->weft, from.address, from.count, from_type,
                                                   address, old.count, old_type, rank, to.disp,
                                                   to.count, to_type, op, index, request)
                     : weft_get_accumulate_notify(win->weft, from.address, from.count, from_type,
                                                  address, old.count, old_type, rank, to.disp,
                                                  to.count, to_type, op, index));
}

/* MPI_Count is as wide as int64_t, but need not be the same type. */
WF_INLINE int give(struct wf_mpi_win *win, int result, const int64_t *found, MPI_Count *value)
{
    if (result == WEFT_OK && value)
        *value = *found;
    return wf_mpi_return(win, result);
}

int wf_mpi_notify_value(struct wf_mpi_win *win, int index, MPI_Count *value)
{
    int64_t found = 0;

    return give(win, weft_win_get_notify_value(win->weft, index, value ? &found : NULL), &found,
                value);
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

static WF_COLD int refuse_window(MPI_Win handle)
{
    MPI_Errhandler handler = 0;

    /* If it is no window the host raises that, though it may not return the error. */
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

/* Defines a call that has a window `handle`. It returns `carried`, in which `win` is the window. */
#define ENTRY(name, parameters, carried)                                                           \
    int Weft_##name parameters                                                                     \
    {                                                                                              \
        struct wf_mpi_win *win = wf_host_window(handle);                                           \
                                                                                                   \
        return WF_LIKELY(win) ? wf_host_conclude(win, carried) : refuse_window(handle);            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Defines a call and its request form. `parameters` stop before the index. */
#define TRANSFER(plain, with_request, parameters, carry, ...)                                      \
    ENTRY(plain, (WF_LIST parameters, int index, MPI_Win handle),                                  \
          carry(win, __VA_ARGS__, index, NULL))                                                    \
    int Weft_##with_request(WF_LIST parameters, int index, MPI_Win handle, MPI_Request *request)   \
    {                                                                                              \
        struct wf_mpi_win *win = wf_host_window(handle);                                           \
        weft_request *pending = NULL;                                                              \
                                                                                                   \
        if (!win)                                                                                  \
            return refuse_window(handle);                                                          \
        int raised = request                                                                       \
                         ? carry(win, __VA_ARGS__, index, &pending)                                \
                         : wf_host_raise(win, wf_mpi_fail(MPI_ERR_ARG, "the request is null"));    \
        return wf_host_conclude(win, raised ? raised : wf_host_request(win, pending, request));    \
    }

#define ORIGIN ((struct wf_local){WF_ORIGIN})
#define RESULT ((struct wf_local){WF_RESULT})
#define TARGET ((struct wf_remote){WF_TARGET})

#define TRANSFERS(c, N)                                                                            \
    TRANSFER(Put_notify##c, Rput_notify##c, (WF_ORIGIN_IS(const, N), WF_TARGET_IS(N)),             \
             wf_mpi_put_notify, ORIGIN, TARGET)                                                    \
    TRANSFER(Get_notify##c, Rget_notify##c, (WF_ORIGIN_IS(, N), WF_TARGET_IS(N)),                  \
             wf_mpi_get_notify, ORIGIN, TARGET)                                                    \
    TRANSFER(Accumulate_notify##c, Raccumulate_notify##c,                                          \
             (WF_ORIGIN_IS(const, N), WF_TARGET_IS(N), MPI_Op op), accumulate, ORIGIN, TARGET, op) \
    TRANSFER(Get_accumulate_notify##c, Rget_accumulate_notify##c,                                  \
             (WF_ORIGIN_IS(const, N), WF_RESULT_IS(N), WF_TARGET_IS(N), MPI_Op op),                \
             get_accumulate, ORIGIN, RESULT, TARGET, op)

TRANSFERS(, int)
TRANSFERS(_c, MPI_Count)

/* No hint is of use to it. */
ENTRY(Win_set_num_notify, (MPI_Win handle, MPI_Info info __attribute__((unused)), int count),
      wf_mpi_return(win, weft_win_set_num_notify(win->weft, count)))
ENTRY(Win_get_num_notify, (MPI_Win handle, int rank, int *count),
      wf_mpi_return(win, weft_win_get_num_notify(win->weft, wf_mpi_rank(rank), count)))
ENTRY(Win_get_notify_value, (MPI_Win handle, int index, MPI_Count *value),
      wf_mpi_notify_value(win, index, value))
ENTRY(Win_reset_notify_value, (MPI_Win handle, int index, MPI_Count *value),
      reset_value(win, index, value))
ENTRY(Win_wait_notify_value, (MPI_Win handle, int index, MPI_Count least, MPI_Count *value),
      await_value(win, index, least, value))
