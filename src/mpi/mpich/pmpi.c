#include "error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static struct wf_pmpi calls;

/* By name, since Python loads it with RTLD_LOCAL, out of reach of RTLD_NEXT. */
static void *find_mpich(void)
{
    static const char *const sonames[] = {"libmpich.so.12", "libmpi.so.12"};

    for (size_t i = 0; i < WF_COUNT(sonames); i++) {
        void *library = dlopen(sonames[i], RTLD_LAZY | RTLD_NOLOAD);

        if (library)
            return library;
    }
    fputs("weft: error: libweft-mpich.so is loaded, but the program's MPI is neither "
          "libmpich.so.12 nor libmpi.so.12; for Open MPI, say weft-run --mpi=openmpi\n",
          stderr);
    exit(EXIT_FAILURE);
}

static void *require(void *library, const char *name)
{
    void *function = dlsym(library, name);

    if (!function) {
        fprintf(stderr, "weft: error: the program's MPI has no %s; Weft needs MPICH 4.0 or later\n",
                name);
        exit(EXIT_FAILURE);
    }
    return function;
}

static void look_up(void)
{
    void *library = find_mpich();

#define LOOK_UP(name) calls.name = require(library, "PMPI_" #name);
    WF_PMPI_CALLS(LOOK_UP)
    calls.get_attr_for_language = require(library, "MPII_Win_get_attr");
    calls.polled_request_start = require(library, "PMPIX_Grequest_start");
    calls.async_start = dlsym(library, "PMPIX_Async_start");
    calls.async_get_state = dlsym(library, "PMPIX_Async_get_state");
}

const struct wf_pmpi *wf_pmpi(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, look_up);
    return &calls;
}
