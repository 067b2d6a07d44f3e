/*
 * This file turns MPI's transfers into Weft's. An entry point describes its call with constants, so
 * the compiler keeps only the branches for that call.
 *
 * A call with types that Weft knows and a real target is inline in its entry point. Any other goes
 * to a separate function, so that the usual call saves no arguments across an import.
 */
#ifndef WF_MPI_TRANSFER_H
#define WF_MPI_TRANSFER_H

#include "entries.h"
#include "import.h"
#include "window.h"

#define WF_INLINE static inline __attribute__((always_inline))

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

/* The call's own parameter tells whether the buffer is const. */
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

struct wf_transfer {
    enum { WF_PUT, WF_GET, WF_ACCUMULATE, WF_GET_ACCUMULATE, WF_FETCH_AND_OP, WF_SWAP } verb;
    struct wf_local origin, result;
    struct wf_remote target;
    MPI_Op op;
    const void *compare;
    bool notifies;
    int index;              /* of the counter that it notifies */
    weft_request **request; /* null for the plain forms */
};

/* Each of these describes a verb, from parameters that are named as in entries.h. */
#define WF_BUFFERS .origin = {WF_ORIGIN}, .target = {WF_TARGET}
#define WF_ELEMENT                                                                                 \
    .origin = {origin, 1, type}, .result = {result, 1, type}, .target = {rank, disp, 1, type}
#define WF_AS_put .verb = WF_PUT, WF_BUFFERS
#define WF_AS_get .verb = WF_GET, WF_BUFFERS
#define WF_AS_accumulate .verb = WF_ACCUMULATE, WF_BUFFERS, .op = op
#define WF_AS_get_accumulate .verb = WF_GET_ACCUMULATE, WF_BUFFERS, .result = {WF_RESULT}, .op = op
#define WF_AS_fetch_and_op .verb = WF_FETCH_AND_OP, WF_ELEMENT, .op = op
#define WF_AS_compare_and_swap .verb = WF_SWAP, WF_ELEMENT, .compare = compare

struct wf_types {
    const weft_type *origin, *result, *target;
};

WF_INLINE int wf_mpi_issue(struct wf_mpi_win *win, struct wf_transfer t, struct wf_types types)
{
#define ORIGIN (void *)t.origin.address, t.origin.count, types.origin
#define RESULT (void *)t.result.address, t.result.count, types.result
#define TARGET t.target.rank, t.target.disp, t.target.count, types.target
#define ELEMENT (void *)t.result.address, types.target, t.target.rank, t.target.disp
#define IN_ITS_FORM(verb, ...)                                                                     \
    (t.notifies  ? t.request ? weft_r##verb##_notify(win->weft, __VA_ARGS__, t.index, t.request)   \
                             : weft_##verb##_notify(win->weft, __VA_ARGS__, t.index)               \
      : t.request ? weft_r##verb(win->weft, __VA_ARGS__, t.request)                                \
                 : weft_##verb(win->weft, __VA_ARGS__))
    switch (t.verb) {
    case WF_PUT:
        return IN_ITS_FORM(put, ORIGIN, TARGET);
    case WF_GET:
        return IN_ITS_FORM(get, ORIGIN, TARGET);
    case WF_ACCUMULATE:
        return IN_ITS_FORM(accumulate, ORIGIN, TARGET, wf_mpi_op(t.op));
    case WF_GET_ACCUMULATE:
        return IN_ITS_FORM(get_accumulate, ORIGIN, RESULT, TARGET, wf_mpi_op(t.op));
    case WF_FETCH_AND_OP:
        return weft_fetch_and_op(win->weft, t.origin.address, ELEMENT, wf_mpi_op(t.op));
    default:
        return weft_compare_and_swap(win->weft, t.origin.address, t.compare, ELEMENT);
    }
#undef ORIGIN
#undef RESULT
#undef TARGET
#undef ELEMENT
#undef IN_ITS_FORM
}

WF_INLINE int wf_mpi_carry_out(struct wf_mpi_win *win, struct wf_transfer t, struct wf_types types)
{
    const int result = wf_mpi_issue(win, t, types);

    return t.notifies ? wf_mpi_return_notified(win, result) : wf_mpi_return(win, result);
}

/* With MPI_NO_OP, the origin's datatype may be anything. */
WF_INLINE bool wf_mpi_ignores_origin(struct wf_transfer t)
{
    return t.verb == WF_GET_ACCUMULATE && t.op == MPI_NO_OP;
}

/* The MPI has not checked the datatypes of a notified call. */
WF_INLINE const weft_type *wf_mpi_known(struct wf_transfer t, MPI_Datatype handle)
{
    return !t.notifies || wf_host_may_know(handle) ? wf_mpi_committed(handle) : NULL;
}

WF_INLINE int wf_mpi_find(struct wf_mpi_win *win, struct wf_transfer t, int64_t count,
                          MPI_Datatype handle, struct wf_held *held, const weft_type **type)
{
    if ((*type = wf_mpi_known(t, handle)))
        return MPI_SUCCESS;

    const struct wf_found found = wf_mpi_first_use(win, count, handle, held);
    *type = found.type;
    return found.raised;
}

static __attribute__((noinline)) int wf_mpi_import_and_issue(struct wf_mpi_win *win,
                                                             struct wf_transfer *t)
{
    struct wf_types types = {0};
    struct wf_held held;

    held.count = 0;
    int raised = wf_mpi_find(win, *t, t->target.count, t->target.type, &held, &types.target);

    /* The target's type will do, unless it is a null handle that a count of 0 let pass. */
    if (t->origin.type == t->target.type && t->target.count)
        types.origin = types.target;
    else if (!raised && !wf_mpi_ignores_origin(*t))
        raised = wf_mpi_find(win, *t, t->origin.count, t->origin.type, &held, &types.origin);
    if (!raised && t->verb == WF_GET_ACCUMULATE)
        raised = wf_mpi_find(win, *t, t->result.count, t->result.type, &held, &types.result);
    t->target.rank = wf_mpi_rank(t->target.rank);
    if (!raised)
        raised = wf_mpi_carry_out(win, *t, types);
    wf_mpi_release_held(&held);
    return raised;
}

WF_INLINE bool wf_mpi_knows_types(struct wf_transfer t, struct wf_types *types)
{
    types->origin = types->result = types->target = wf_mpi_known(t, t.target.type);
    if (!WF_LIKELY(types->target))
        return false;
    if (!WF_LIKELY(t.origin.type == t.target.type) && !wf_mpi_ignores_origin(t) &&
        !(types->origin = wf_mpi_known(t, t.origin.type)))
        return false;
    return t.verb != WF_GET_ACCUMULATE || t.result.type == t.target.type ||
           (types->result = wf_mpi_known(t, t.result.type));
}

WF_INLINE int wf_mpi_transfer(struct wf_mpi_win *win, struct wf_transfer t)
{
    struct wf_types types;

    if (WF_LIKELY(t.target.rank >= 0) && wf_mpi_knows_types(t, &types))
        return wf_mpi_carry_out(win, t, types);

    /* Only this copy has its address taken, so the usual call keeps its arguments in registers. */
    struct wf_transfer copy = t;
    return wf_mpi_import_and_issue(win, &copy);
}

WF_INLINE int wf_mpi_request(struct wf_mpi_win *win, struct wf_transfer t, MPI_Request *request)
{
    weft_request *pending = NULL;

    t.request = &pending;

    const int raised = wf_mpi_transfer(win, t);
    return raised ? raised : wf_host_request(win, pending, request);
}

/* These carry out the transfer that one of WF_AS_* describes, and raise its errors. */
#define WF_TRANSFER(win, ...) wf_mpi_transfer(win, (struct wf_transfer){__VA_ARGS__})
#define WF_REQUEST(win, request, ...)                                                              \
    wf_mpi_request(win, (struct wf_transfer){__VA_ARGS__}, request)

#endif
