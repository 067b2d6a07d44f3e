/* Transfers, in their plain, request and large-count forms. */
#include "parts.h"
#include "transfer.h"

/* Each buffer as parameters, with counts of type `N`, and as arguments. */
#define ORIGIN_IS(qualifier, N) qualifier void *origin, N origin_count, MPI_Datatype origin_type
#define RESULT_IS(N) void *result, N result_count, MPI_Datatype result_type
#define TARGET_IS(N) int rank, MPI_Aint disp, N target_count, MPI_Datatype target_type
#define ORIGIN origin, origin_count, origin_type
#define RESULT result, result_count, result_type
#define TARGET rank, disp, target_count, target_type
#define LOCAL(buffer) ((struct wf_local){buffer})
#define REMOTE ((struct wf_remote){TARGET})
#define LIST(...) __VA_ARGS__

/* As MPICH does itself, and as Open MPI does before Weft is called. */
#define CHECKING_DISP(carried)                                                                     \
    (WF_LIKELY(disp >= 0) || win->flavor == MPI_WIN_FLAVOR_DYNAMIC                                 \
         ? (carried)                                                                               \
         : wf_host_raise(win, wf_mpi_fail(MPI_ERR_DISP, "the target displacement is negative")))

/* Defines a call and its request form. `parameters` and `arguments` stop before the window. */
#define TRANSFER(plain, with_request, parameters, arguments, carry, ...)                           \
    WF_WINDOW_ENTRY(plain, (LIST parameters, MPI_Win handle), (LIST arguments, handle),            \
                    CHECKING_DISP(carry(win, __VA_ARGS__, NULL)))                                  \
    WF_ENTRY(with_request, (LIST parameters, MPI_Win handle, MPI_Request * request))               \
    {                                                                                              \
        struct wf_mpi_win *win = wf_table_get(&wf_windows, handle);                                \
        weft_request *pending = NULL;                                                              \
                                                                                                   \
        if (!win || !request)                                                                      \
            return WF_PMPI(with_request)(LIST arguments, handle, request);                         \
        int raised = CHECKING_DISP(carry(win, __VA_ARGS__, &pending));                             \
        return raised ? raised : wf_mpich_request(win, pending, request);                          \
    }

#define TRANSFERS(suffix, N)                                                                       \
    TRANSFER(Put##suffix, Rput##suffix, (ORIGIN_IS(const, N), TARGET_IS(N)), (ORIGIN, TARGET),     \
             wf_mpi_put, LOCAL(ORIGIN), REMOTE)                                                    \
    TRANSFER(Get##suffix, Rget##suffix, (ORIGIN_IS(, N), TARGET_IS(N)), (ORIGIN, TARGET),          \
             wf_mpi_get, LOCAL(ORIGIN), REMOTE)                                                    \
    TRANSFER(Accumulate##suffix, Raccumulate##suffix,                                              \
             (ORIGIN_IS(const, N), TARGET_IS(N), MPI_Op op), (ORIGIN, TARGET, op),                 \
             wf_mpi_accumulate, LOCAL(ORIGIN), REMOTE, op)                                         \
    TRANSFER(Get_accumulate##suffix, Rget_accumulate##suffix,                                      \
             (ORIGIN_IS(const, N), RESULT_IS(N), TARGET_IS(N), MPI_Op op),                         \
             (ORIGIN, RESULT, TARGET, op), wf_mpi_get_accumulate, LOCAL(ORIGIN), LOCAL(RESULT),    \
             REMOTE, op)

TRANSFERS(, int)
TRANSFERS(_c, MPI_Count)

WF_WINDOW_ENTRY(Fetch_and_op,
                (const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint disp,
                 MPI_Op op, MPI_Win handle),
                (origin, result, type, rank, disp, op, handle),
                CHECKING_DISP(wf_mpi_fetch_and_op(win, origin, result, type, rank, disp, op)))
WF_WINDOW_ENTRY(Compare_and_swap,
                (const void *origin, const void *compare, void *result, MPI_Datatype type, int rank,
                 MPI_Aint disp, MPI_Win handle),
                (origin, compare, result, type, rank, disp, handle),
                CHECKING_DISP(wf_mpi_compare_and_swap(win, origin, compare, result, type, rank,
                                                      disp)))
