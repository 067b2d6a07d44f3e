# shellcheck shell=bash
# Sourced by the profile's tests.
# shellcheck source=tests/tools/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tools/common.sh"
weft_run=$BUILD/tests/mpi/weft-run
info=$BUILD/tools/weft-info
mpi=openmpi

# profile RANKS [OPTION...] PROGRAM [ARG...]: writes p.json, and the same on one line to p.flat.
profile() {
    rm -f p.json
    exits 0 launch --mpi "$mpi" -n "$1" "$weft_run" --profile p.json "${@:2}"
    tr -d '\n' <p.json | sed -E 's/ +/ /g; s/([{[]) /\1/g; s/ ([]}])/\1/g' >p.flat
}

# shows_again: weft-info prints the job's own summary.
shows_again() {
    sed -n 's/^weft: profile: //p' err | grep -v '^The whole profile' >summary
    exits 0 "$info" --profile p.json
    # A figure that was rounded twice may differ in its last digit.
    diff <(tr -d '0-9. ' <summary) <(tr -d '0-9. ' <out) || fail "weft-info shows another summary"
}

# use_mpi NAME: sets $mpi to the launcher, and $habits to the program, for openmpi or mpich.
use_mpi() {
    mpi=$1
    # shellcheck disable=SC2034 # for the tests
    habits=$BUILD/tests/profile/habits-$1
}
