/*
 * This lists the calls that Weft takes over from an MPI, as X(name, (parameters), (arguments)). A
 * new one is added here, so that libweft-mpi.so passes it on, and is defined in pmpi/.
 */
#ifndef WF_MPI_ENTRIES_H
#define WF_MPI_ENTRIES_H

/* These spell a transfer's buffers as parameters, with counts of type `N`, and as arguments. */
#define WF_ORIGIN_IS(qualifier, N) qualifier void *origin, N origin_count, MPI_Datatype origin_type
#define WF_RESULT_IS(N) void *result, N result_count, MPI_Datatype result_type
#define WF_TARGET_IS(N) int rank, MPI_Aint disp, N target_count, MPI_Datatype target_type
#define WF_ORIGIN origin, origin_count, origin_type
#define WF_RESULT result, result_count, result_type
#define WF_TARGET rank, disp, target_count, target_type
#define WF_LIST(...) __VA_ARGS__

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): types and lists of parameters can have none */
/*
 * These are the transfers that have a request form, as EACH(Name, name, (parameters), (arguments),
 * ...). The lists stop before the window. `N` is the type of a count.
 */
#define WF_VERBS(EACH, N, ...)                                                                     \
    EACH(Put, put, (WF_ORIGIN_IS(const, N), WF_TARGET_IS(N)), (WF_ORIGIN, WF_TARGET), __VA_ARGS__) \
    EACH(Get, get, (WF_ORIGIN_IS(, N), WF_TARGET_IS(N)), (WF_ORIGIN, WF_TARGET), __VA_ARGS__)      \
    EACH(Accumulate, accumulate, (WF_ORIGIN_IS(const, N), WF_TARGET_IS(N), MPI_Op op),             \
         (WF_ORIGIN, WF_TARGET, op), __VA_ARGS__)                                                  \
    EACH(Get_accumulate, get_accumulate,                                                           \
         (WF_ORIGIN_IS(const, N), WF_RESULT_IS(N), WF_TARGET_IS(N), MPI_Op op),                    \
         (WF_ORIGIN, WF_RESULT, WF_TARGET, op), __VA_ARGS__)

#define WF_BOTH_FORMS(Name, name, parameters, arguments, X, suffix)                                \
    X(Name##suffix, (WF_LIST parameters, MPI_Win handle), (WF_LIST arguments, handle))             \
    X(R##name##suffix, (WF_LIST parameters, MPI_Win handle, MPI_Request *request),                 \
      (WF_LIST arguments, handle, request))

/* These have a large-count form. `U` is the type of a displacement unit. */
#define WF_SIZED_ENTRIES(X, c, N, U)                                                               \
    WF_VERBS(WF_BOTH_FORMS, N, X, c)                                                               \
    X(Win_create##c,                                                                               \
      (void *base, MPI_Aint size, U unit, MPI_Info info, MPI_Comm comm, MPI_Win *handle),          \
      (base, size, unit, info, comm, handle))                                                      \
    X(Win_allocate##c,                                                                             \
      (MPI_Aint size, U unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *handle),          \
      (size, unit, info, comm, base, handle))                                                      \
    X(Win_allocate_shared##c,                                                                      \
      (MPI_Aint size, U unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *handle),          \
      (size, unit, info, comm, base, handle))                                                      \
    X(Win_shared_query##c, (MPI_Win handle, int rank, MPI_Aint *size, U *unit, void *base),        \
      (handle, rank, size, unit, base))

/* Every host has these, under the prefixes MPI_ and PMPI_. */
#define WF_MPI3_ENTRIES(X)                                                                         \
    WF_SIZED_ENTRIES(X, , int, int)                                                                \
    X(Fetch_and_op, (const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint disp, \
                     MPI_Op op, MPI_Win handle), (origin, result, type, rank, disp, op, handle))   \
    X(Compare_and_swap, (const void *origin, const void *compare, void *result, MPI_Datatype type, \
                         int rank, MPI_Aint disp, MPI_Win handle),                                 \
      (origin, compare, result, type, rank, disp, handle))                                         \
    X(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *handle), (info, comm, handle))   \
    X(Win_free, (MPI_Win *handle), (handle))                                                       \
    X(Win_attach, (MPI_Win handle, void *base, MPI_Aint size), (handle, base, size))               \
    X(Win_detach, (MPI_Win handle, const void *base), (handle, base))                              \
    X(Win_fence, (int asserts, MPI_Win handle), (asserts, handle))                                 \
    X(Win_post, (MPI_Group group, int asserts, MPI_Win handle), (group, asserts, handle))          \
    X(Win_start, (MPI_Group group, int asserts, MPI_Win handle), (group, asserts, handle))         \
    X(Win_complete, (MPI_Win handle), (handle))                                                    \
    X(Win_wait, (MPI_Win handle), (handle))                                                        \
    X(Win_test, (MPI_Win handle, int *done), (handle, done))                                       \
    X(Win_lock, (int kind, int rank, int asserts, MPI_Win handle), (kind, rank, asserts, handle))  \
    X(Win_unlock, (int rank, MPI_Win handle), (rank, handle))                                      \
    X(Win_lock_all, (int asserts, MPI_Win handle), (asserts, handle))                              \
    X(Win_unlock_all, (MPI_Win handle), (handle))                                                  \
    X(Win_flush, (int rank, MPI_Win handle), (rank, handle))                                       \
    X(Win_flush_all, (MPI_Win handle), (handle))                                                   \
    X(Win_flush_local, (int rank, MPI_Win handle), (rank, handle))                                 \
    X(Win_flush_local_all, (MPI_Win handle), (handle))                                             \
    X(Win_sync, (MPI_Win handle), (handle))                                                        \
    X(Win_get_attr, (MPI_Win handle, int keyval, void *value, int *flag),                          \
      (handle, keyval, value, flag))                                                               \
    X(Win_get_group, (MPI_Win handle, MPI_Group *group), (handle, group))                          \
    X(Win_get_info, (MPI_Win handle, MPI_Info *info), (handle, info))                              \
    X(Win_set_info, (MPI_Win handle, MPI_Info info), (handle, info))                               \
    X(Win_set_name, (MPI_Win handle, const char *name), (handle, name))                            \
    X(Test, (MPI_Request *request, int *done, MPI_Status *status), (request, done, status))        \
    X(Testall, (int count, MPI_Request *requests, int *done, MPI_Status *statuses),                \
      (count, requests, done, statuses))                                                           \
    X(Testany, (int count, MPI_Request *requests, int *index, int *done, MPI_Status *status),      \
      (count, requests, index, done, status))                                                      \
    X(Testsome, (int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses), \
      (count, requests, done, indices, statuses))                                                  \
    X(Wait, (MPI_Request *request, MPI_Status *status), (request, status))                         \
    X(Waitall, (int count, MPI_Request *requests, MPI_Status *statuses),                           \
      (count, requests, statuses))                                                                 \
    X(Waitany, (int count, MPI_Request *requests, int *index, MPI_Status *status),                 \
      (count, requests, index, status))                                                            \
    X(Waitsome, (int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses), \
      (count, requests, done, indices, statuses))                                                  \
    X(Request_get_status, (MPI_Request request, int *done, MPI_Status *status),                    \
      (request, done, status))                                                                     \
    X(Finalize, (void), ())

/* These have the same prefixes, but a host may lack them. */
#define WF_LATER_ENTRIES(X)                                                                        \
    WF_SIZED_ENTRIES(X, _c, MPI_Count, MPI_Aint)                                                   \
    X(Comm_spawn, (const char *command, char **argv, int ranks, MPI_Info info, int root,           \
                   MPI_Comm comm, MPI_Comm *bridge, int *errors),                                  \
      (command, argv, ranks, info, root, comm, bridge, errors))                                    \
    X(Comm_spawn_multiple, (int count, char **commands, char ***argvs, const int *ranks,           \
                            const MPI_Info *infos, int root, MPI_Comm comm, MPI_Comm *bridge,      \
                            int *errors),                                                          \
      (count, commands, argvs, ranks, infos, root, comm, bridge, errors))                          \
    X(Session_init, (MPI_Info info, MPI_Errhandler handler, MPI_Session *session),                 \
      (info, handler, session))                                                                    \
    X(Session_finalize, (MPI_Session *session), (session))

/* These came with MPI 4.1. Hosts differ on what is const in them, so the requests are void *. */
#define WF_STATUS_ENTRIES(X)                                                                       \
    X(Request_get_status_all, (int count, void *requests, int *done, MPI_Status *statuses),        \
      (count, requests, done, statuses))                                                           \
    X(Request_get_status_any,                                                                      \
      (int count, void *requests, int *index, int *done, MPI_Status *status),                      \
      (count, requests, index, done, status))                                                      \
    X(Request_get_status_some,                                                                     \
      (int count, void *requests, int *done, int *indices, MPI_Status *statuses),                  \
      (count, requests, done, indices, statuses))

#define WF_INTEL_TRANSFERS(X, c, N)                                                                \
    X(Put_notify##c, (WF_ORIGIN_IS(const, N), WF_TARGET_IS(N), int index, MPI_Win handle),         \
      (WF_ORIGIN, WF_TARGET, index, handle))                                                       \
    X(Get_notify##c, (WF_ORIGIN_IS(, N), WF_TARGET_IS(N), int index, MPI_Win handle),              \
      (WF_ORIGIN, WF_TARGET, index, handle))

/*
 * These have the prefixes MPIX_ and PMPIX_. The last is how Fortran reads attributes after MPICH
 * 5.0, and the others are Intel MPI's notified RMA.
 */
#define WF_EXTENSION_ENTRIES(X)                                                                    \
    WF_INTEL_TRANSFERS(X, , int)                                                                   \
    WF_INTEL_TRANSFERS(X, _c, MPI_Count)                                                           \
    X(Win_create_notify, (MPI_Win handle, int count), (handle, count))                             \
    X(Win_free_notify, (MPI_Win handle), (handle))                                                 \
    X(Win_get_notify, (MPI_Win handle, int index, MPI_Count *value), (handle, index, value))       \
    X(Win_set_notify, (MPI_Win handle, int index, MPI_Count value), (handle, index, value))        \
    X(Win_get_notify_request, (MPI_Win handle, int index, MPI_Count value, MPI_Request *request),  \
      (handle, index, value, request))                                                             \
    X(Win_get_attr_as_fortran, (MPI_Win handle, int keyval, void *value, int *flag),               \
      (handle, keyval, value, flag))

/* Fortran reads attributes through these internal calls of MPICH, MVAPICH2 and Open MPI. */
#define WF_INTERNAL_ENTRIES(X)                                                                     \
    X(MPII_Win_get_attr, (MPI_Win handle, int keyval, void *value, int *flag, int language),       \
      (handle, keyval, value, flag, language))                                                     \
    X(MPIR_WinGetAttr, (MPI_Win handle, int keyval, void *value, int *flag, int language),         \
      (handle, keyval, value, flag, language))                                                     \
    X(ompi_attr_get_aint, (void *attributes, int keyval, MPI_Aint *value, int *flag),              \
      (attributes, keyval, value, flag))

#define WF_NOTIFIED_FORMS(Name, name, parameters, arguments, X, suffix)                            \
    WF_BOTH_FORMS(Name, name, (WF_LIST parameters, int index), (WF_LIST arguments, index), X,      \
                  suffix)

/* These are the calls of <weft/mpi.h> that need a window of Weft's. */
#define WF_COUNTER_ENTRIES(X)                                                                      \
    WF_VERBS(WF_NOTIFIED_FORMS, int, X, _notify)                                                   \
    WF_VERBS(WF_NOTIFIED_FORMS, MPI_Count, X, _notify_c)                                           \
    X(Win_set_num_notify, (MPI_Win handle, MPI_Info info, int count), (handle, info, count))       \
    X(Win_get_num_notify, (MPI_Win handle, int rank, int *count), (handle, rank, count))           \
    X(Win_get_notify_value, (MPI_Win handle, int index, MPI_Count *value), (handle, index, value)) \
    X(Win_reset_notify_value, (MPI_Win handle, int index, MPI_Count *value),                       \
      (handle, index, value))                                                                      \
    X(Win_wait_notify_value, (MPI_Win handle, int index, MPI_Count least, MPI_Count *value),       \
      (handle, index, least, value))                                                               \
    X(Win_notify_threshold, (MPI_Win handle, int index, MPI_Count least, MPI_Request *request),    \
      (handle, index, least, request))

/* These are all its calls, named Weft_. Every front end defines them. */
#define WF_NOTIFY_ENTRIES(X)                                                                       \
    WF_COUNTER_ENTRIES(X)                                                                          \
    X(Win_get_attr, (MPI_Win handle, int keyval, void *value, int *flag),                          \
      (handle, keyval, value, flag))                                                               \
    X(Notification_error_class, (void), ())
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
