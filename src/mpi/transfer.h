/*
 * MPI's transfers as Weft's. `request` is null for the plain forms. All raise their errors.
 *
 * The usual call, with types that Weft knows and a real target, is inline in its entry point. Any
 * other goes to a function apart, so that the usual one saves no arguments across an import.
 */
#ifndef WF_MPI_TRANSFER_H
#define WF_MPI_TRANSFER_H

#include "import.h"
#include "window.h"

#define WF_INLINE static inline __attribute__((always_inline))
#define WF_APART static __attribute__((noinline))

/* Weft refuses this, as it is none of its operations. */
#define WF_USER_OP ((enum weft_op)(-1))

WF_INLINE enum weft_op wf_mpi_op(MPI_Op handle)
{
    static const struct {
        MPI_Op handle;
        enum weft_op op;
    } ops[] = {
        {MPI_SUM, WEFT_OP_SUM},       {MPI_REPLACE, WEFT_OP_REPLACE}, {MPI_NO_OP, WEFT_OP_NO_OP},
        {MPI_MAX, WEFT_OP_MAX},       {MPI_MIN, WEFT_OP_MIN},         {MPI_BOR, WEFT_OP_BOR},
        {MPI_BAND, WEFT_OP_BAND},     {MPI_BXOR, WEFT_OP_BXOR},       {MPI_PROD, WEFT_OP_PROD},
        {MPI_LAND, WEFT_OP_LAND},     {MPI_LOR, WEFT_OP_LOR},         {MPI_LXOR, WEFT_OP_LXOR},
        {MPI_MINLOC, WEFT_OP_MINLOC}, {MPI_MAXLOC, WEFT_OP_MAXLOC},
    };

    for (size_t i = 0; i < WF_COUNT(ops); i++)
        if (ops[i].handle == handle)
            return ops[i].op;
    return WF_USER_OP;
}

/* A buffer of the caller's. It is const or not as the call has it. */
struct wf_local {
    const void *address;
    int64_t count;
    MPI_Datatype type;
};

struct wf_remote {
    int rank;
    int64_t disp, count;
    MPI_Datatype type;
};

WF_INLINE int wf_mpi_types(struct wf_mpi_win *win, struct wf_local local, struct wf_remote remote,
                           const weft_type **local_type, const weft_type **remote_type)
{
    struct wf_found found = wf_mpi_type(win, local.count, local.type);

    *local_type = found.type;
    if (found.type)
        found = wf_mpi_type(win, remote.count, remote.type);
    *remote_type = found.type;
    return found.raised;
}

WF_APART int wf_mpi_any_put(struct wf_mpi_win *win, struct wf_local from, struct wf_remote to,
                            weft_request **request)
{
    const weft_type *from_type, *to_type;
    int rank = wf_mpi_rank(to.rank), raised = wf_mpi_types(win, from, to, &from_type, &to_type);

    if (raised)
        return raised;
    return wf_mpi_return(win, request ? weft_rput(win->weft, from.address, from.count, from_type,
                                                  rank, to.disp, to.count, to_type, request)
                                      : weft_put(win->weft, from.address, from.count, from_type,
                                                 rank, to.disp, to.count, to_type));
}

WF_APART int wf_mpi_any_get(struct wf_mpi_win *win, struct wf_local to, struct wf_remote from,
                            weft_request **request)
{
    const weft_type *to_type, *from_type;
    int rank = wf_mpi_rank(from.rank), raised = wf_mpi_types(win, to, from, &to_type, &from_type);
    void *address = (void *)to.address;

    if (raised)
        return raised;
    return wf_mpi_return(win, request ? weft_rget(win->weft, address, to.count, to_type, rank,
                                                  from.disp, from.count, from_type, request)
                                      : weft_get(win->weft, address, to.count, to_type, rank,
                                                 from.disp, from.count, from_type));
}

WF_APART int wf_mpi_any_accumulate(struct wf_mpi_win *win, struct wf_local from,
                                   struct wf_remote to, MPI_Op handle, weft_request **request)
{
    const weft_type *from_type, *to_type;
    int rank = wf_mpi_rank(to.rank), raised = wf_mpi_types(win, from, to, &from_type, &to_type);
    enum weft_op op = wf_mpi_op(handle);

    if (raised)
        return raised;
    return wf_mpi_return(win, request
                                  ? weft_raccumulate(win->weft, from.address, from.count, from_type,
                                                     rank, to.disp, to.count, to_type, op, request)
                                  : weft_accumulate(win->weft, from.address, from.count, from_type,
                                                    rank, to.disp, to.count, to_type, op));
}

WF_INLINE int wf_mpi_get_accumulate(struct wf_mpi_win *win, struct wf_local from,
                                    struct wf_local old, struct wf_remote to, MPI_Op handle,
                                    weft_request **request)
{
    const weft_type *old_type, *to_type;
    int rank = wf_mpi_rank(to.rank), raised = wf_mpi_types(win, old, to, &old_type, &to_type);
    enum weft_op op = wf_mpi_op(handle);
    void *address = (void *)old.address;
    struct wf_found origin = {NULL, raised};

    if (!raised && op != WEFT_OP_NO_OP) /* with which the origin's datatype may be anything */
        origin = wf_mpi_type(win, from.count, from.type);
    if (origin.raised)
        return origin.raised;
    return wf_mpi_return(
        win, request
                 ? weft_rget_accumulate(win->weft, from.address, from.count, origin.type, address,
                                        old.count, old_type, rank, to.disp, to.count, to_type, op,
                                        request)
                 : weft_get_accumulate(win->weft, from.address, from.count, origin.type, address,
                                       old.count, old_type, rank, to.disp, to.count, to_type, op));
}

WF_APART int wf_mpi_any_fetch_and_op(struct wf_mpi_win *win, const void *origin, void *result,
                                     MPI_Datatype type, int rank, MPI_Aint disp, MPI_Op op)
{
    struct wf_found found = wf_mpi_type(win, 1, type);

    if (found.raised)
        return found.raised;
    return wf_mpi_return(win, weft_fetch_and_op(win->weft, origin, result, found.type,
                                                wf_mpi_rank(rank), disp, wf_mpi_op(op)));
}

WF_APART int wf_mpi_any_compare_and_swap(struct wf_mpi_win *win, const void *origin,
                                         const void *compare, void *result, MPI_Datatype type,
                                         int rank, MPI_Aint disp)
{
    struct wf_found found = wf_mpi_type(win, 1, type);

    if (found.raised)
        return found.raised;
    return wf_mpi_return(win, weft_compare_and_swap(win->weft, origin, compare, result, found.type,
                                                    wf_mpi_rank(rank), disp));
}

WF_INLINE bool wf_mpi_is_usual(struct wf_local local, struct wf_remote remote,
                               const weft_type **local_type, const weft_type **remote_type)
{
    if (!WF_LIKELY(remote.rank >= 0))
        return false;
    *local_type = *remote_type = wf_host_known(local.type);
    if (!WF_LIKELY(*local_type))
        return false;
    if (WF_LIKELY(local.type == remote.type))
        return true;
    *remote_type = wf_host_known(remote.type);
    return *remote_type;
}

WF_INLINE int wf_mpi_put(struct wf_mpi_win *win, struct wf_local from, struct wf_remote to,
                         weft_request **request)
{
    const weft_type *from_type, *to_type;

    if (request || !wf_mpi_is_usual(from, to, &from_type, &to_type))
        return wf_mpi_any_put(win, from, to, request);
    return wf_mpi_return(win, weft_put(win->weft, from.address, from.count, from_type, to.rank,
                                       to.disp, to.count, to_type));
}

WF_INLINE int wf_mpi_get(struct wf_mpi_win *win, struct wf_local to, struct wf_remote from,
                         weft_request **request)
{
    const weft_type *to_type, *from_type;

    if (request || !wf_mpi_is_usual(to, from, &to_type, &from_type))
        return wf_mpi_any_get(win, to, from, request);
    return wf_mpi_return(win, weft_get(win->weft, (void *)to.address, to.count, to_type, from.rank,
                                       from.disp, from.count, from_type));
}

WF_INLINE int wf_mpi_accumulate(struct wf_mpi_win *win, struct wf_local from, struct wf_remote to,
                                MPI_Op op, weft_request **request)
{
    const weft_type *from_type, *to_type;

    if (request || !wf_mpi_is_usual(from, to, &from_type, &to_type))
        return wf_mpi_any_accumulate(win, from, to, op, request);
    return wf_mpi_return(win, weft_accumulate(win->weft, from.address, from.count, from_type,
                                              to.rank, to.disp, to.count, to_type, wf_mpi_op(op)));
}

WF_INLINE int wf_mpi_fetch_and_op(struct wf_mpi_win *win, const void *origin, void *result,
                                  MPI_Datatype handle, int rank, MPI_Aint disp, MPI_Op op)
{
    const weft_type *type = wf_host_known(handle);

    if (!WF_LIKELY(type && rank >= 0))
        return wf_mpi_any_fetch_and_op(win, origin, result, handle, rank, disp, op);
    return wf_mpi_return(
        win, weft_fetch_and_op(win->weft, origin, result, type, rank, disp, wf_mpi_op(op)));
}

WF_INLINE int wf_mpi_compare_and_swap(struct wf_mpi_win *win, const void *origin,
                                      const void *compare, void *result, MPI_Datatype handle,
                                      int rank, MPI_Aint disp)
{
    const weft_type *type = wf_host_known(handle);

    if (!WF_LIKELY(type && rank >= 0))
        return wf_mpi_any_compare_and_swap(win, origin, compare, result, handle, rank, disp);
    return wf_mpi_return(
        win, weft_compare_and_swap(win->weft, origin, compare, result, type, rank, disp));
}

#endif
