/* Preloaded, this makes Open MPI claim to be a release that Weft was not built for. */
#include <mpi.h>
#include <stdio.h>

int PMPI_Get_library_version(char *version, int *length)
{
    *length = sprintf(version, "Open MPI v99.1.2, package: none");
    return MPI_SUCCESS;
}
