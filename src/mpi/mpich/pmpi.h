/*
 * The way into MPICH, and the way in from programs. We define many PMPI_ names ourselves, and MPICH
 * has two sonames, so this library links none and looks up all that it calls.
 *
 * MPICH 5 returns MPI_SUCCESS from a failed call once a program's own error handler has run. So
 * where the program's arguments can fail a call, we see by its output whether it worked.
 */
#ifndef WF_MPI_PMPI_H
#define WF_MPI_PMPI_H

#pragma GCC visibility push(default)
#include <mpi.h>

/* How MPICH's Fortran bindings read attributes. */
int MPII_Win_get_attr(MPI_Win handle, int keyval, void *value, int *flag, int language);
#pragma GCC visibility pop

/* clang-format off */
#define WF_PMPI_CALLS(X)                                                                           \
    X(Accumulate) X(Accumulate_c) X(Comm_call_errhandler) X(Comm_create_group) X(Comm_free)        \
    X(Comm_get_errhandler) X(Comm_group) X(Comm_rank) X(Comm_set_errhandler) X(Comm_size)          \
    X(Comm_test_inter) X(Compare_and_swap) X(Errhandler_free) X(Fetch_and_op) X(Finalize)          \
    X(Finalized) X(Get) X(Get_accumulate) X(Get_accumulate_c) X(Get_c) X(Grequest_complete)        \
    X(Grequest_start) X(Group_free) X(Group_incl) X(Group_size) X(Group_translate_ranks)           \
    X(Group_union) X(Iallgather) X(Iallreduce) X(Info_create) X(Info_free) X(Info_get_nkeys)       \
    X(Info_get_nthkey) X(Info_get_string) X(Info_set) X(Initialized) X(Put) X(Put_c)               \
    X(Raccumulate) X(Raccumulate_c) X(Request_free) X(Request_get_status) X(Rget)                  \
    X(Rget_accumulate) X(Rget_accumulate_c) X(Rget_c) X(Rput) X(Rput_c) X(Session_finalize)        \
    X(Session_init) X(Status_set_cancelled) X(Status_set_elements) X(Test) X(Type_create_keyval)   \
    X(Type_free) X(Type_get_contents_c) X(Type_get_envelope_c) X(Type_get_extent_c)                \
    X(Type_get_name) X(Type_set_attr) X(Type_size_c) X(Win_attach) X(Win_call_errhandler)          \
    X(Win_complete) X(Win_create) X(Win_detach) X(Win_fence) X(Win_flush) X(Win_flush_all)         \
    X(Win_flush_local) X(Win_flush_local_all) X(Win_free) X(Win_get_attr) X(Win_get_errhandler)    \
    X(Win_get_group) X(Win_get_info) X(Win_lock) X(Win_lock_all) X(Win_post) X(Win_set_info)       \
    X(Win_shared_query) X(Win_shared_query_c) X(Win_start) X(Win_sync) X(Win_test) X(Win_unlock)   \
    X(Win_unlock_all) X(Win_wait) X(Wait) X(Abort) X(Win_set_name) X(Win_get_name) \
    X(Comm_dup) X(Irecv) X(Isend) X(Comm_create_keyval) X(Comm_get_attr) X(Comm_set_attr)          \
    X(Group_rank) X(Info_get) X(Info_delete) X(Info_dup) X(Comm_spawn) X(Comm_spawn_multiple)
/* clang-format on */

#define WF_PMPI_MEMBER(name) __typeof__(PMPI_##name) *(name);

struct wf_pmpi {
    WF_PMPI_CALLS(WF_PMPI_MEMBER)
    __typeof__(MPII_Win_get_attr) *get_attr_for_language;
    __typeof__(PMPIX_Grequest_start) *polled_request_start;
    /* Null before MPICH 4.3, and so not in every mpi.h. */
    int (*async_start)(int (*poll)(void *thing), void *state, int stream);
    void *(*async_get_state)(void *thing);
};

/* Ends the process if it has no MPICH: there is then no error handler to call. */
const struct wf_pmpi *wf_pmpi(void);

#define WF_PMPI(name) (wf_pmpi()->name)

/* Starts the definition of a call under both its names. mpi_f08 and MPICH itself use the second. */
#define WF_ENTRY(name, parameters)                                                                 \
    extern __typeof__(PMPI_##name) MPI_##name __attribute__((alias("PMPI_" #name)));               \
    int PMPI_##name parameters

/*
 * Defines a call that has a window `handle`. It returns `carried`, in which `win` is the window.
 * Any other handle goes to MPICH, which reports it as not valid.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own */
#define WF_WINDOW_ENTRY(name, parameters, arguments, carried)                                      \
    static __attribute__((cold, noinline)) int host_##name parameters                              \
    {                                                                                              \
        return WF_PMPI(name) arguments;                                                            \
    }                                                                                              \
    WF_ENTRY(name, parameters)                                                                     \
    {                                                                                              \
        struct wf_mpi_win *win = wf_table_get(&wf_windows, handle);                                \
        return WF_LIKELY(win) ? (carried) : host_##name arguments;                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
