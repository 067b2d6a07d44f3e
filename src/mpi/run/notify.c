/*
 * libweft-notify.so, which programs that use <weft/mpi.h> link. It passes each call, in one jump,
 * to the front end that carries the process's windows. Like libweft-mpi.so it is compiled with the
 * standard ABI's types, and so serves every MPI.
 */
#include "bounds.h"
#include "entries.h"
#include "hosts.h"
#include "pmpi/abi/standard.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

/* The MPI has been initialised, so its front end is loaded by now if there is one. */
static void *resolve(const char *name)
{
    void *front_end = wf_loaded_library("mca_osc_weft.so");

    for (int abi = WF_ABI_MPICH; !front_end && abi <= WF_ABI_STANDARD; abi++)
        front_end = wf_loaded_library(wf_abis[abi].front_end);
    return front_end ? dlsym(front_end, name) : NULL;
}

static int refuse(const char *name, MPI_Win handle)
{
    static atomic_bool said;
    struct wf_mpi mpi;

    if (!atomic_exchange(&said, true))
        fprintf(stderr,
                "weft: error: %s needs Weft to carry the program's windows; start it as `mpirun "
                "... weft-run PROGRAM`\n",
                name);
    wf_mpi_loaded(&mpi);
    if (mpi.abi == WF_ABI_NONE || mpi.abi == WF_ABI_OTHER)
        return MPI_ERR_OTHER;

    int (*call_handler)(MPI_Win, int) = dlsym(mpi.library, "PMPI_Win_call_errhandler");
    if (call_handler)
        call_handler(handle, WF_UNSUPPORTED_IN(mpi.abi));
    return WF_UNSUPPORTED_IN(mpi.abi);
}

static int get_attr(MPI_Win handle, int keyval, void *value, int *flag)
{
    __typeof__(get_attr) *from_mpi;
    struct wf_mpi mpi;

    if (wf_bound_attribute(NULL, keyval, value, flag))
        return MPI_SUCCESS;
    wf_mpi_loaded(&mpi);
    from_mpi = mpi.abi == WF_ABI_NONE ? NULL : dlsym(mpi.library, "PMPI_Win_get_attr");
    return from_mpi ? from_mpi(handle, keyval, value, flag) : MPI_ERR_OTHER;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` and `arguments` bring their own */
#define JUMP(name, parameters, arguments, without_weft)                                            \
    __attribute__((visibility("default"))) int Weft_##name parameters;                             \
    static __typeof__(Weft_##name) first_##name, *_Atomic next_##name = first_##name;              \
    static int first_##name parameters                                                             \
    {                                                                                              \
        void *function = resolve("Weft_" #name);                                                   \
                                                                                                   \
        if (!function)                                                                             \
            return without_weft;                                                                   \
        next_##name = function;                                                                    \
        return next_##name arguments;                                                              \
    }                                                                                              \
    int Weft_##name parameters                                                                     \
    {                                                                                              \
        return atomic_load_explicit(&next_##name, memory_order_relaxed) arguments;                 \
    }
#define JUMP_OR_REFUSE(name, ...) JUMP(name, __VA_ARGS__, refuse("Weft_" #name, handle))
/* NOLINTEND(bugprone-macro-parentheses) */

WF_COUNTER_ENTRIES(JUMP_OR_REFUSE)
JUMP(Win_get_attr, (MPI_Win handle, int keyval, void *value, int *flag),
     (handle, keyval, value, flag), get_attr(handle, keyval, value, flag))
JUMP(Notification_error_class, (void), (), -1 /* which no error has */)
