# shellcheck shell=bash
# Sourced by this folder's suites. Their jobs mostly wait out the layer's delays, so several run at once.
set -u
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
export BUILD=${BUILD:-$PWD}
# shellcheck disable=SC2034 # for the suites
profiles=(verbs psm2 opx cxi gni efa) under=$here/under
most=${TEST_JOBS:-$((2 * $(nproc)))} running=0
results=$(mktemp)
trap 'rm -f "$results"' EXIT

# start NAME COMMAND...: prints one line if COMMAND succeeds, and all its output if not.
start() {
    if ((++running > most)); then
        wait -n
    fi
    (
        output=$("${@:2}" 2>&1)
        status=$?
        echo $status >>"$results"
        case $status in
        0 | 77) echo "$1: $(tail -n 1 <<<"$output")" ;;
        *) printf 'FAILED: BUILD=%s %s\n%s\n' "$BUILD" "${*:2}" "$output" ;;
        esac
    ) &
}

# A suite's last command. If every job was skipped, so was the suite.
finish() {
    wait
    ! grep -qvxE '0|77' "$results" || exit 1
    grep -qx 0 "$results" || exit 77
}
