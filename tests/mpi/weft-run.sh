#!/bin/bash
# What weft-run chooses, keeps and passes on. No MPI is started.
# shellcheck source=tests/mpi/common.sh
# shellcheck disable=SC2016 # the inner shells expand these
. "$(dirname "$0")/common.sh"
unset OMPI_COMM_WORLD_SIZE PMI_FD PMI_PORT OMPI_MCA_mca_base_component_path
openmpi=$build/tests/mpi/rma-openmpi mpich=$build/tests/mpi/rma-mpich

# ends STATUS PATTERN ARG...
ends() {
    local status=0
    "$weft_run" "${@:3}" >"$log" 2>&1 || status=$?
    ((status == $1)) || fail "weft-run ${*:3}: status $status, not $1"
    says "$2"
}

ends 0 '^Usage' --help
ends 0 '^weft-run [0-9]' --version
ends 125 '^Usage'
ends 125 'unrecognized option' --fast true
ends 125 "not 'lam'" --mpi lam true
ends 127 'cannot run no-such-program' no-such-program
ends 126 'Permission denied' "$here/common.sh"

# check_passing MPI
check_passing() {
    ends 0 '^\[a b\]\[\]\[--mpi\]\[\$x\*\]$' --mpi "$1" printf '[%s]' 'a b' '' --mpi '$x*'
    ends 42 '^input$' --mpi "$1" -- sh -c 'cat; exit 42' <<<input
    ends 0 '^PSM2_MULTI_EP=1$' --mpi "$1" env
    PSM2_MULTI_EP=0 ends 0 '^PSM2_MULTI_EP=0$' --mpi "$1" env

    # The program takes weft-run's place, so signals reach it directly.
    local status=0
    "$weft_run" --mpi "$1" sh -c 'echo $$; kill -TERM $$' >"$log" &
    wait $! || status=$?
    ((status == 128 + 15)) || fail "status $status after SIGTERM"
    says "^$!\$"

    # Launchers find a program in the working folder. Its name is no shell text.
    printf '#!/bin/sh\necho "ran $0"\n' >"$work/-a \$(b)"
    chmod +x "$work/-a \$(b)"
    (cd "$work" && ends 0 '^ran ./-a \$\(b\)$' --mpi "$1" -- '-a $(b)')
}

if [ -x "$openmpi" ]; then
    check_passing OpenMPI
    OMPI_COMM_WORLD_SIZE=2 ends 0 'Open MPI, whose launcher' -v env
    says '^OMPI_MCA_osc=weft$'
    says '^OMPI_MCA_mca_base_component_path=/.*:SYSTEM_DEFAULT:USER_DEFAULT$'
    ! grep -q libweft-mpich "$log" || fail "MPICH's library is preloaded for Open MPI"
    OMPI_MCA_btl=self OMPI_MCA_mca_base_component_path=/mine ends 0 '^OMPI_MCA_btl=self$' \
        --mpi=openmpi env
    says '^OMPI_MCA_mca_base_component_path=/.*:/mine$'
    ends 0 'cannot tell which MPI' true
    ends 125 'is linked with Open MPI' --mpi=mpich "$openmpi"
else
    ends 125 'no front end for Open MPI' --mpi=openmpi true
fi

if [ -x "$mpich" ]; then
    check_passing mpich
    PMI_FD=0 ends 0 'MPICH, whose launcher' -v env
    says '^LD_PRELOAD=(.*:)?/.*/libweft-mpich.so$'
    LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}libm.so.6 \
        ends 0 '^LD_PRELOAD=(.*:)?libm.so.6:/.*/libweft-mpich.so$' --mpi=mpich env
    ! grep -q 'not reach Weft' "$log" || fail "a dynamic program is taken for a static one"
    echo 'int main(void) { return 3; }' | cc -static -xc - -o "$work/static"
    ends 3 'is static or set-ID' --mpi=mpich "$work/static"
    # What the program is linked with counts for more than the launcher.
    OMPI_COMM_WORLD_SIZE=1 ends 2 'MPICH, which the program is linked with' -v "$mpich" --usage
else
    ends 125 'no front end for MPICH' --mpi=mpich true
fi
