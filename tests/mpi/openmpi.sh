#!/bin/bash
# The Open MPI component.
# shellcheck source=tests/mpi/common.sh
. "$(dirname "$0")/common.sh"
mpicc=$(configured OPENMPI_MPICC)
mpi=openmpi
rma=$build/tests/mpi/rma-openmpi

launch 1 "$build/tests/mpi/import-openmpi" || fail import
check_rma "$rma"
check_jobs "$rma"
check_notified "$mpicc"
check_leaving "$mpicc"
# Open MPI's progress engine serves other ranks when there is no helper thread.
WEFT_SHM=0 WEFT_PROGRESS=manual carried 3 "$rma" two_sided_waits progress_after_free \
    mixed_requests counters
check_fortran "${mpicc/bin\/mpicc/bin/mpifort}"
if "$mpicc" --showme:version | grep -q 'Open MPI [56]'; then
    carried 3 "$rma" sessions
fi

refused 'was built for Open MPI v[456].* cannot run in Open MPI v99.1.2' 3 \
    env LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$build/tests/mpi/.libs/other-version.so" \
    "$weft_run" "$rma" info
