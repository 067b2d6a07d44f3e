/*
 * The way into the host MPI, and the way in from programs. We define many PMPI_ names ourselves,
 * and one ABI has many sonames, so this library links no MPI and looks up all that it calls.
 *
 * MPICH 5 returns MPI_SUCCESS from a failed call once a program's own error handler has run. So
 * where the program's arguments can fail a call, we see by its output whether it worked.
 */
#ifndef WF_MPI_PMPI_H
#define WF_MPI_PMPI_H

#include "entries.h"

#include <stdatomic.h>
#include <stdbool.h>

#define WF_HIDDEN __attribute__((visibility("hidden")))
#define WF_EXPORTED __attribute__((visibility("default")))

#pragma GCC visibility push(default)
#include WF_ABI_HEADER
#pragma GCC visibility pop

/* clang-format off */
/* Weft makes these calls and does not take them over. Each is X(name, (parameters)). */
#define WF_HOST_CALLS(X)                                                                           \
    X(Abort, (MPI_Comm, int))                                                                      \
    X(Add_error_class, (int *))                                                                    \
    X(Add_error_code, (int, int *))                                                                \
    X(Add_error_string, (int, const char *))                                                       \
    X(Comm_call_errhandler, (MPI_Comm, int))                                                       \
    X(Comm_create_group, (MPI_Comm, MPI_Group, int, MPI_Comm *))                                   \
    X(Comm_create_keyval, (int (*)(MPI_Comm, int, void *, void *, void *, int *),                  \
                           int (*)(MPI_Comm, int, void *, void *), int *, void *))                 \
    X(Comm_dup, (MPI_Comm, MPI_Comm *))                                                            \
    X(Comm_free, (MPI_Comm *))                                                                     \
    X(Comm_get_attr, (MPI_Comm, int, void *, int *))                                               \
    X(Comm_get_errhandler, (MPI_Comm, MPI_Errhandler *))                                           \
    X(Comm_group, (MPI_Comm, MPI_Group *))                                                         \
    X(Comm_rank, (MPI_Comm, int *))                                                                \
    X(Comm_set_attr, (MPI_Comm, int, void *))                                                      \
    X(Comm_set_errhandler, (MPI_Comm, MPI_Errhandler))                                             \
    X(Comm_size, (MPI_Comm, int *))                                                                \
    X(Comm_split, (MPI_Comm, int, int, MPI_Comm *))                                                \
    X(Comm_split_type, (MPI_Comm, int, int, MPI_Info, MPI_Comm *))                                 \
    X(Comm_test_inter, (MPI_Comm, int *))                                                          \
    X(Errhandler_free, (MPI_Errhandler *))                                                         \
    X(Finalized, (int *))                                                                          \
    X(Grequest_complete, (MPI_Request))                                                            \
    X(Grequest_start, (int (*)(void *, MPI_Status *), int (*)(void *), int (*)(void *, int),       \
                       void *, MPI_Request *))                                                     \
    X(Group_free, (MPI_Group *))                                                                   \
    X(Group_incl, (MPI_Group, int, const int *, MPI_Group *))                                      \
    X(Group_rank, (MPI_Group, int *))                                                              \
    X(Group_size, (MPI_Group, int *))                                                              \
    X(Group_translate_ranks, (MPI_Group, int, const int *, MPI_Group, int *))                      \
    X(Group_union, (MPI_Group, MPI_Group, MPI_Group *))                                            \
    X(Iallgather, (const void *, int, MPI_Datatype, void *, int, MPI_Datatype, MPI_Comm,           \
                   MPI_Request *))                                                                 \
    X(Iallgatherv, (const void *, int, MPI_Datatype, void *, const int *, const int *,             \
                    MPI_Datatype, MPI_Comm, MPI_Request *))                                        \
    X(Iallreduce, (const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request *))      \
    X(Info_create, (MPI_Info *))                                                                   \
    X(Info_delete, (MPI_Info, const char *))                                                       \
    X(Info_dup, (MPI_Info, MPI_Info *))                                                            \
    X(Info_free, (MPI_Info *))                                                                     \
    X(Info_get, (MPI_Info, const char *, int, char *, int *))                                      \
    X(Info_get_nkeys, (MPI_Info, int *))                                                           \
    X(Info_get_nthkey, (MPI_Info, int, char *))                                                    \
    X(Info_set, (MPI_Info, const char *, const char *))                                            \
    X(Initialized, (int *))                                                                        \
    X(Irecv, (void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *))                       \
    X(Isend, (const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *))                 \
    X(Request_free, (MPI_Request *))                                                               \
    X(Status_set_cancelled, (MPI_Status *, int))                                                   \
    X(Status_set_elements, (MPI_Status *, MPI_Datatype, int))                                      \
    X(Type_create_keyval, (int (*)(MPI_Datatype, int, void *, void *, void *, int *),              \
                           int (*)(MPI_Datatype, int, void *, void *), int *, void *))             \
    X(Type_free, (MPI_Datatype *))                                                                 \
    X(Type_get_contents, (MPI_Datatype, int, int, int, int *, MPI_Aint *, MPI_Datatype *))         \
    X(Type_get_envelope, (MPI_Datatype, int *, int *, int *, int *))                               \
    X(Type_get_extent_x, (MPI_Datatype, MPI_Count *, MPI_Count *))                                 \
    X(Type_get_name, (MPI_Datatype, char *, int *))                                                \
    X(Type_set_attr, (MPI_Datatype, int, void *))                                                  \
    X(Type_size_x, (MPI_Datatype, MPI_Count *))                                                    \
    X(Win_call_errhandler, (MPI_Win, int))                                                         \
    X(Win_create_keyval, (int (*)(MPI_Win, int, void *, void *, void *, int *),                    \
                          int (*)(MPI_Win, int, void *, void *), int *, void *))                   \
    X(Win_get_errhandler, (MPI_Win, MPI_Errhandler *))                                             \
    X(Win_get_name, (MPI_Win, char *, int *))                                                      \
    X(Win_set_attr, (MPI_Win, int, void *))

/* These are null in a host of MPI 3. */
#define WF_LARGE_TYPE_CALLS(X)                                                                     \
    X(Type_get_contents_c, (MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int *,       \
                            MPI_Aint *, MPI_Count *, MPI_Datatype *))                              \
    X(Type_get_envelope_c, (MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *,      \
                            int *))

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` and `arguments` bring their own */
#define WF_MEMBER(name, parameters, ...) int (*name) parameters;

/* An entry that the host lacks gives MPI_ERR_UNSUPPORTED_OPERATION. */
struct wf_pmpi {
    WF_HOST_CALLS(WF_MEMBER)
    WF_LARGE_TYPE_CALLS(WF_MEMBER)
    WF_MPI3_ENTRIES(WF_MEMBER)
    WF_LATER_ENTRIES(WF_MEMBER)
    WF_STATUS_ENTRIES(WF_MEMBER)
    WF_EXTENSION_ENTRIES(WF_MEMBER)
    WF_INTERNAL_ENTRIES(WF_MEMBER)
    /* These hook into the progress engine of MPICH 4.3 or of Open MPI, and are otherwise null. */
    int (*async_start)(int (*poll)(void *thing), void *state, int stream);
    void *(*async_get_state)(void *thing);
    int (*progress_register)(int (*poll)(void));
    int (*progress_unregister)(int (*poll)(void));
    bool is_dummy; /* the process has no MPI, but at most a serial solver's stubs */
};
/* clang-format on */

extern WF_HIDDEN struct wf_pmpi wf_host_calls;
extern WF_HIDDEN atomic_bool wf_host_found;

/* This ends the process if its MPI has another ABI, as there is then no error handler to call. */
void wf_find_host(void);

static inline const struct wf_pmpi *wf_pmpi(void)
{
    if (__builtin_expect(!atomic_load_explicit(&wf_host_found, memory_order_acquire), 0))
        wf_find_host();
    return &wf_host_calls;
}

#define WF_PMPI(name) (wf_pmpi()->name)

/*
 * This starts the definition of a call under its MPI_ and PMPI_ names, since Fortran and the hosts
 * use the second. Its name in C is different, so it does not matter what mpi.h declares.
 */
#define WF_NAMED_ENTRY(prefix, name, parameters)                                                   \
    WF_EXPORTED int wf_entry_##name parameters __asm__("P" prefix #name);                          \
    WF_EXPORTED __typeof__(*wf_host_calls.name) wf_alias_##name __asm__(prefix #name)              \
        __attribute__((alias("P" prefix #name)));                                                  \
    extern __typeof__(*wf_host_calls.name) wf_entry_##name;                                        \
    int wf_entry_##name parameters

#define WF_ENTRY(name, parameters) WF_NAMED_ENTRY("MPI_", name, parameters)

/*
 * This defines a call with a window `handle`. It returns `carried`, in which `win` is the window.
 * Any other handle is one of the host's own windows or is not valid, and so goes to the host.
 */
#define WF_NAMED_WINDOW_ENTRY(prefix, name, parameters, arguments, carried)                        \
    static __attribute__((cold, noinline)) int host_##name parameters                              \
    {                                                                                              \
        return WF_PMPI(name) arguments;                                                            \
    }                                                                                              \
    WF_NAMED_ENTRY(prefix, name, parameters)                                                       \
    {                                                                                              \
        struct wf_mpi_win *win = wf_table_get(&wf_windows, handle);                                \
        return WF_LIKELY(win) ? (carried) : host_##name arguments;                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define WF_WINDOW_ENTRY(...) WF_NAMED_WINDOW_ENTRY("MPI_", __VA_ARGS__)
#define WF_EXTENSION_ENTRY(...) WF_NAMED_WINDOW_ENTRY("MPIX_", __VA_ARGS__)

#endif
