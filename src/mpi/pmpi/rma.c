/* Transfers, in their plain, request and large-count forms. */
#include "parts.h"
#include "transfer.h"

#define LOCAL(buffer) ((struct wf_local){buffer})
#define REMOTE ((struct wf_remote){WF_TARGET})

/* As the hosts do themselves. */
#define CHECKING_DISP(carried)                                                                     \
    (WF_LIKELY(disp >= 0) || win->flavor == MPI_WIN_FLAVOR_DYNAMIC                                 \
         ? (carried)                                                                               \
         : wf_host_raise(win, wf_mpi_fail(MPI_ERR_DISP, "the target displacement is negative")))

/* Defines a call and its request form. `parameters` and `arguments` stop before the window. */
#define TRANSFER(plain, with_request, parameters, arguments, carry, ...)                           \
    WF_WINDOW_ENTRY(plain, (WF_LIST parameters, MPI_Win handle), (WF_LIST arguments, handle),      \
                    CHECKING_DISP(carry(win, __VA_ARGS__, NULL)))                                  \
    WF_ENTRY(with_request, (WF_LIST parameters, MPI_Win handle, MPI_Request * request))            \
    {                                                                                              \
        struct wf_mpi_win *win = wf_table_get(&wf_windows, handle);                                \
        weft_request *pending = NULL;                                                              \
                                                                                                   \
        if (!win || !request)                                                                      \
            return WF_PMPI(with_request)(WF_LIST arguments, handle, request);                      \
        int raised = CHECKING_DISP(carry(win, __VA_ARGS__, &pending));                             \
        return raised ? raised : wf_host_request(win, pending, request);                           \
    }

#define TRANSFERS(suffix, N)                                                                       \
    TRANSFER(Put##suffix, Rput##suffix, (WF_ORIGIN_IS(const, N), WF_TARGET_IS(N)),                 \
             (WF_ORIGIN, WF_TARGET), wf_mpi_put, LOCAL(WF_ORIGIN), REMOTE)                         \
    TRANSFER(Get##suffix, Rget##suffix, (WF_ORIGIN_IS(, N), WF_TARGET_IS(N)),                      \
             (WF_ORIGIN, WF_TARGET), wf_mpi_get, LOCAL(WF_ORIGIN), REMOTE)                         \
    TRANSFER(Accumulate##suffix, Raccumulate##suffix,                                              \
             (WF_ORIGIN_IS(const, N), WF_TARGET_IS(N), MPI_Op op), (WF_ORIGIN, WF_TARGET, op),     \
             wf_mpi_accumulate, LOCAL(WF_ORIGIN), REMOTE, op)                                      \
    TRANSFER(Get_accumulate##suffix, Rget_accumulate##suffix,                                      \
             (WF_ORIGIN_IS(const, N), WF_RESULT_IS(N), WF_TARGET_IS(N), MPI_Op op),                \
             (WF_ORIGIN, WF_RESULT, WF_TARGET, op), wf_mpi_get_accumulate, LOCAL(WF_ORIGIN),       \
             LOCAL(WF_RESULT), REMOTE, op)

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
