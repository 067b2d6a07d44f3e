# shellcheck shell=bash
# Sourced by this folder's suites. A failure is counted and the suite goes on.
set -u
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
BUILD=$(realpath "${BUILD:-.}")
log=$(mktemp)
trap 'rm -f "$log"' EXIT
failures=0
export BUILD WEFT_SHM=0 WEFT_STATS=1

fail() {
    tail -n 30 "$log"
    echo "FAILED: $*"
    failures=$((failures + 1))
    return 1
}

# try COMMAND...
try() {
    local began=$SECONDS
    "$@" >"$log" 2>&1 || fail "status $?: ${*##*/}" || return
    echo "ok ($((SECONDS - began)) s): ${*##*/}"
}

# over PROVIDER [VARIABLE=VALUE...] -n RANKS PROGRAM [ARG...]: the statistics must name PROVIDER.
over() {
    local provider=$1 settings=()
    shift
    while [[ $1 == *=* ]]; do
        settings+=("$1")
        shift
    done
    try env FI_PROVIDER="$provider" "${settings[@]}" "$here/../support/launch" "$@" || return
    grep -qE "^weft: .* provider=$provider path=(direct|iovec|bounce|assisted) ops=[1-9]" "$log" ||
        fail "nothing went over $provider"
}

# rma_over PROVIDER NAMES [VARIABLE=VALUE...]: the tests of tests/rma whose names match NAMES,
# but for that of shared windows, which use no provider.
rma_over() {
    local name ranks
    while read -r name ranks; do
        [[ $name == shared || ! $name =~ ^($2)$ ]] ||
            over "$1" "${@:3}" -n "$ranks" "$BUILD/tests/rma/$name"
    done <"$here/../rma/list"
}

can_have_libfabric2() {
    [ -n "${LIBFABRIC2-}" ] || command -v micromamba >/dev/null
}

# Prints a folder with conda-forge's libfabric 2. LIBFABRIC2 may name an
# installation; otherwise micromamba makes one in the user's cache.
libfabric2() {
    local prefix=${LIBFABRIC2:-${XDG_CACHE_HOME:-$HOME/.cache}/weft/libfabric2}
    [ -e "$prefix/lib/libfabric.so.1" ] ||
        micromamba create -qy -p "$prefix" -c conda-forge 'libfabric1=2.6' >&2 || return
    echo "$prefix/lib"
}
