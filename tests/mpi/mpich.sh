#!/bin/bash
# The MPICH library.
# shellcheck source=tests/mpi/common.sh
. "$(dirname "$0")/common.sh"
mpicc=$(configured MPICH_MPICC)
mpi=mpich
rma=$build/tests/mpi/rma-mpich
libraries=$build/src/mpi/.libs

launch 1 "$build/tests/mpi/import-mpich" || fail import
check_rma "$rma"
check_jobs "$rma"
check_notified "$mpicc"
check_leaving "$mpicc"
check_sanitized "$mpicc"
check_profilers "$mpicc"
check_fortran "${mpicc/bin\/mpicc/bin/mpifort}"
carried 3 "$rma" sessions

echo "linked instead of preloaded"
read -ra flags <<<"$(configured CFLAGS) $(configured LDFLAGS)"
"$mpicc" "${flags[@]}" -pthread "$build"/tests/mpi/{rma_,rma/}mpich-*.o -o "$work/linked" \
    -L"$libraries" -Wl,-rpath,"$libraries" -lweft-mpich
WEFT_STATS=1 launch 3 "$work/linked" counters attributes || fail "status $?"
was_carried

echo "preloaded, as for a site"
WEFT_STATS=1 launch 3 env LD_PRELOAD="${LD_PRELOAD-} $libraries/libweft-mpich.so" "$rma" counters ||
    fail "status $?"
was_carried

check_exports "$libraries/libweft-mpich.so" "$rma"
