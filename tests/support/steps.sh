# shellcheck shell=bash
# Sourced by test scripts: runs named steps, shows the output of those that fail, and sums up.
: "${BUILD:?must name the build folder}"
support=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck disable=SC2034 # for the scripts
launch=$support/launch
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
passed=0 failed=0

# step NAME COMMAND...: passes if COMMAND succeeds. Lines that start with "figure" are shown.
step() {
    local name=$1 began=$SECONDS status=0
    shift
    "$@" >"$work/step" 2>&1 || status=$?
    case $status in
    0)
        passed=$((passed + 1))
        echo "pass $name ($((SECONDS - began)) s)"
        sed -n 's/^figure /     /p' "$work/step"
        ;;
    77) echo "skip $name: $(grep -m1 '^skipped' "$work/step")" ;;
    *)
        failed=$((failed + 1))
        echo "FAIL $name: $*"
        tail -n 60 "$work/step" | sed 's/^/     /'
        ;;
    esac
}

# A script's last command. If every step was skipped, so was the script.
finish() {
    ((failed == 0)) || exit 1
    ((passed > 0)) || exit 77
}
