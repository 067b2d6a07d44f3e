# shellcheck shell=bash
# Sourced by the MPI tests, which set $mpi (launch's --mpi) and may change $weft_run and $hosts.
set -eu
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=$(realpath "${BUILD:-.}")
weft_run=$build/tests/mpi/weft-run
hosts=0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
log=$work/log
# glibc scribbles on freed memory, except on what its thread caches keep.
export MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0

fail() {
    cat "$log"
    echo "FAILED: $*"
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

need() {
    for program; do
        command -v "$program" >/dev/null || skip "there is no $program"
    done
}

# What configure found.
configured() {
    sed -n "s/^$1 = //p" "$build/Makefile"
}

says() {
    grep -qE -- "$1" "$log" || fail "the output does not match '$1'"
}

# launch RANKS COMMAND...
launch() {
    local ranks=$1 where=()
    shift
    ((hosts == 0)) || where=(--hosts "$hosts")
    echo "${mpi:?}, $ranks ranks${where[*]:+, ${where[*]}}${WEFT_SHM:+, WEFT_SHM=$WEFT_SHM}: ${*##*/}"
    "$here/../support/launch" "${where[@]}" --seconds "${seconds:-60}" --mpi "$mpi" -n "$ranks" \
        "$@" >"$log" 2>&1
}

# Statistics show that Weft did the work, and that it used libfabric where it had to.
was_carried() {
    says '^weft: rank=0 .* ops=[1-9]'
    if ((hosts > 1)) || [ "${WEFT_SHM-}" = 0 ]; then
        says '^weft: .* path=(direct|iovec|bounce|assisted) ops=[1-9]'
    fi
}

# carried RANKS PROGRAM [ARG...]: it must succeed under weft-run.
carried() {
    WEFT_STATS=1 launch "$1" "$weft_run" "${@:2}" || fail "status $?"
    was_carried
}

# refused PATTERN RANKS COMMAND...: it must fail, soon, and say why.
refused() {
    local status=0
    launch "${@:2}" || status=$?
    ((status != 0 && status != 124)) || fail "status $status"
    says "$1"
}

can_make_hosts() {
    "$here/../support/hosts" 1 true
}

# evicting COMMAND...: with caches that keep nothing, so that what is used after its release shows.
evicting() {
    WEFT_TYPE_CACHE=0 FI_MR_CACHE_MAX_COUNT=1 "$@"
}

# check_rma PROGRAM: what the tests in rma/ have to pass under any MPI.
check_rma() {
    carried 3 "$1"
    WEFT_SHM=0 evicting carried 3 "$1" --funneled
    # Without statistics, the tests see by a window's info that it is Weft's.
    evicting launch 3 "$weft_run" "$1" --serialized || fail "status $?"
    WEFT_SHM=0 evicting carried 3 "$1" --threads threads random_layouts reused_handles pairs
    refused '^weft: error: .*window' 3 "$weft_run" "$1" fatal_transfer
    refused '^weft: error: .*(memory|bytes)' 3 "$weft_run" "$1" fatal_creation
    refused '^weft: error: .*WEFT_PATH' 3 "${on_rank_1[@]}" WEFT_PATH=none "$weft_run" "$1" info
}

# check_jobs PROGRAM: what is said, and what is not, of hints and of ranks that are late or lack Weft.
check_jobs() {
    carried 3 "$1" bad_hints
    if [ "$(grep -c '^weft: warning: the hint .* is ignored$' "$log")" != 3 ]; then
        fail "each of three bad hints should draw one warning"
    fi
    WEFT_WARN_AFTER=200ms carried 3 "$1" late_rank
    for call in MPI_Win_create MPI_Win_allocate; do
        [ "$(grep -c "^weft: warning: rank 0 has waited 0.[2-6] s in $call for the other " "$log")" = 1 ] ||
            fail "$call should warn once"
    done
    carried 3 "$1" served_in_finalize
}

# For launch: "${on_rank_1[@]}" VARIABLE=VALUE COMMAND... sets the variable on that rank alone.
# shellcheck disable=SC2016 # for the inner shell
on_rank_1=(sh -c '[ "${OMPI_COMM_WORLD_RANK-$PMI_RANK}" != 1 ] || export "$0"; exec "$@"')

# left WARNING FLAVOURS OWN-FLAVOURS: who carried the windows of all ranks, and of each alone.
left() {
    says "^weft: warning: .*$1"
    [ "$(grep -c '^weft: ' "$log")" = 1 ] || fail "the windows that are left should draw one warning"
    says "^world: $2\$"
    says "^reversed: $2\$"
    says "^self: $3\$"
}

# check_leaving COMPILER [FLAG...]: which windows are left to the MPI, and what is said of them.
check_leaving() {
    local program=$work/carriers broken=("${on_rank_1[@]}" FI_PROVIDER=absent "$weft_run")
    "$@" "$here"/{carriers,check}.c -o "$program" -ldl
    launch 2 "${on_rank_1[@]}" 'WEFT_LEAVE_TO_MPI=Dynamic, shared' "$weft_run" "$program" ||
        fail "status $?"
    left WEFT_LEAVE_TO_MPI 'weft weft mpi mpi' 'weft weft weft weft'
    refused '^weft: error: .*attached no memory.*WEFT_LEAVE_TO_MPI=dynamic' 2 "$weft_run" \
        "$program" detached
    if ldd "$program" | grep -q libfabric; then
        echo "skipped the windows with no fabric: this MPI needs libfabric too"
        return
    fi
    WEFT_SHM=0 launch 2 "${broken[@]}" "$program" || fail "status $?"
    left 'no usable fabric.* rank 1: .*absent' 'mpi mpi weft mpi' 'weft weft weft weft'
    WEFT_SHM=0 refused '^weft: error: .*(never cannot|absent)' 2 "${broken[@]}" "$program" never
}

# check_sanitized COMPILER: the PMPI layer is preloaded ahead of AddressSanitizer's runtime.
check_sanitized() {
    if ! "$1" -fsanitize=address "$here/profiled.c" -o "$work/sanitized"; then
        echo "skipped AddressSanitizer: $1 lacks it"
        return
    fi
    ASAN_OPTIONS=detect_leaks=0 carried 2 "$work/sanitized"
}

# check_partial_job PROGRAM: a slow test, as it has to outlast the time that a creation gives a rank to answer.
check_partial_job() {
    # shellcheck disable=SC2016 # for the inner shell
    WEFT_TIMEOUT=9s refused '^weft: warning: rank 1 .* without Weft.* weft-run' 3 sh -c \
        '[ "${OMPI_COMM_WORLD_RANK-$PMI_RANK}" = 1 ] || exec "$1" "$0" info; exec "$0" info' \
        "$1" "$weft_run"
    LATENESS=10 WEFT_TIMEOUT=9s carried 3 "$1" late_rank
    ! grep -q '^weft: warning' "$log" || fail "a rank that is only late draws a warning"
}

# check_fortran COMPILER [FLAG...]
check_fortran() {
    # An Open MPI that was built without Fortran still has the wrapper.
    printf "include 'mpif.h'\nend\n" >"$work/empty.f90"
    if ! "$@" -fsyntax-only "$work/empty.f90" >/dev/null 2>&1; then
        echo "skipped the Fortran bindings: $1 does not work"
        return
    fi
    for binding in ${bindings:-77 90 2008}; do
        # mpif.h has no interfaces, so buffers of different types look like a mistake.
        "$@" -w -fallow-argument-mismatch -DBINDING="$binding" "$here/bindings.F90" \
            -o "$work/fortran$binding"
        carried 2 "$work/fortran$binding"
    done
}

# Only the compiler that made this MPI's modules can read them.
check_conda_fortran() {
    [ -n "${MPICH5-}" ] || [ -x "$mpi/bin/gfortran" ] ||
        micromamba install -qy -p "$mpi" -c conda-forge gfortran >/dev/null
    PATH=$mpi/bin:$PATH check_fortran "$mpi/bin/mpifort" -Wl,-rpath,"$mpi/lib"
}

# From now on, Open MPI gets the PMPI layer even where the component fits.
prefer_pmpi() {
    printf '#!/bin/bash\nexec %q --pmpi "$@"\n' "$weft_run" >"$work/weft-run-pmpi"
    weft_run=$work/weft-run-pmpi
    chmod +x "$weft_run"
}

# check_profilers COMPILER [FLAG...]: however a tool comes in, it sees the program's calls alone.
check_profilers() {
    local tool=$work/libtool.so program=$work/profiled
    "$@" -shared -fPIC "$here/profiler.c" -o "$tool"
    "$@" "$here/profiled.c" -o "$program-preloaded"
    "$1" "$here/profiled.c" -Wl,--no-as-needed "$tool" "${@:2}" -o "$program-linked"
    "$@" "$here"/profile{d,r}.c -o "$program-inside"
    for way in preloaded linked inside; do
        [ $way = preloaded ] || tool=
        WEFT_STATS=1 launch 2 env LD_PRELOAD="${LD_PRELOAD-} $tool" "$weft_run" "$program-$way" ||
            fail "status $?"
        was_carried
        says '^profile: 1 creations, 1 puts, 0 others$'
    done
}

# check_notified COMPILER [FLAG...]: <weft/mpi.h> of the Weft whose weft-run is in use.
check_notified() {
    local program=$work/notified libraries=$build/src/mpi/.libs flags
    flags=(-I"$here/../../include" -L"$libraries" -lweft-notify)
    if [ "$weft_run" = "${PREFIX-}/bin/weft-run" ]; then
        libraries=$PREFIX/lib
        read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs weft-mpi)
    fi
    "$@" "$here"/{notified,check,rma/support}.c -o "$program" "${flags[@]}" -Wl,-rpath,"$libraries"
    "$@" "$here/../../examples/mpi_pipeline.c" -o "$work/pipeline" "${flags[@]}" -Wl,-rpath,"$libraries"
    carried 3 "$program"
    carried 3 "$work/pipeline"
    says '^rank 2 of 3: 200 blocks, 0 numbers wrong$'
    ((hosts == 0)) || return 0
    WEFT_SHM=0 carried 2 "$program"
    refused '^weft: error: .*counter' 1 "$weft_run" "$program" fatal
    launch 1 "$program" without-weft || fail "status $?"
    says '^weft: error: Weft_Win_set_num_notify needs .* weft-run'
}

exports() {
    nm -Dj --defined-only "$1" | sed 's/@.*//' | sort -u
}

# check_exports FRONT-END PROGRAM: each call on a window that the program's MPI has is Weft's, under
# both names, unless the stand-in behind the handle is meant to answer it.
check_exports() {
    local host library left='errhandler|keyval|get_name|set_attr|delete_attr|c2f|f2c|toint|fromint'
    local calls='Win_|R?[Pp]ut|R?[Gg]et(_c)?$|.*[Aa]ccumulate|Fetch_and|Compare_and|.*notify'
    local fortran='|^MPII_Win_|^ompi_attr_get_aint$'
    [[ $1 != *libweft-abi.so ]] || fortran= # internal there, with other handles
    host=$(ldd "$2" | awk '$1 ~ /^libmpi(ch|_abi|_gnu_[0-9]+)?\.so/ { print $3 }')
    exports "$host" | grep -E "^P?MPIX?_($calls)$fortran" | grep -vE "$left" >"$work/needed"
    grep -qx PMPI_Rput "$work/needed" || fail "found no calls in $host"
    for library in "$1" "${1%/*}/libweft-mpi.so"; do
        exports "$library" | comm -13 - "$work/needed" >"$log"
        [ ! -s "$log" ] || fail "these calls would slip past $library"
    done
    exports "$library" | comm -13 - <(exports "$1" | grep -E '^(P?MPI|ompi)') >"$log"
    [ ! -s "$log" ] || fail "$library does not pass these calls on"
}
