/* The front ends, and which of them the MPI of this environment would get from weft-run. */
#include "info.h"
#include "mpi/run/hosts.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft.h>

#define COMPONENT COMPONENT_DIR "/mca_osc_weft.so"

static const char *if_there(const char *file)
{
    return access(file, R_OK) == 0 ? file : "not built";
}

void show_front_ends(void)
{
    show_line("for Open MPI", "%s", if_there(LIBRARY_DIR "/libweft-openmpi.so"));
    show_line("osc component", "%s", if_there(COMPONENT));
    show_line("for MPICH", "%s", if_there(LIBRARY_DIR "/libweft-mpich.so"));
    show_line("for MPI 5 ABI", "%s", if_there(LIBRARY_DIR "/libweft-abi.so"));
}

int show_mpi(void)
{
    struct wf_mpi mpi;

    wf_mpi_in_use(&mpi);
    show_section("mpi", "MPI in use");
    show_line("kind", "%s", wf_abis[mpi.abi].name);
    if (mpi.abi == WF_ABI_NONE)
        return WEFT_OK;
    show_line("library", "%s", mpi.path);

    char *refusal = wf_mpi_refusal(&mpi, LIBRARY_DIR);
    if (wf_component_fits(&mpi) && access(COMPONENT, R_OK) == 0) {
        show_line("front end", "%s", COMPONENT);
    } else if (!refusal) {
        show_line("front end", "%s/%s", LIBRARY_DIR, wf_abis[mpi.abi].front_end);
    } else {
        show_line("front end", "none");
        show_line("why", "%s", refusal);
    }
    free(refusal);
    return WEFT_OK;
}
