#!/bin/bash
# The PMPI layer under the Open MPI that Weft was built with. abis.suite has more.
# shellcheck source=tests/mpi/common.sh
. "$(dirname "$0")/common.sh"
mpicc=$(configured OPENMPI_MPICC)
mpi=openmpi
rma=$build/tests/mpi/rma-openmpi
prefer_pmpi

launch 1 "$build/tests/mpi/import-pmpi" 1 1000 || fail import
WEFT_SHM=0 evicting carried 3 "$rma"
check_notified "$mpicc"
check_leaving "$mpicc"
check_exports "$build/src/mpi/.libs/libweft-openmpi.so" "$rma"
