#!/bin/bash
# Ranks that cannot talk to each other all hear why, and none hangs.
set -eu
launch=$(dirname "$0")/../support/launch
export WEFT_SHM=0 FI_PROVIDER=tcp

# last_rank_has VARIABLE=VALUE TEXT...
last_rank_has() {
    # shellcheck disable=SC2016 # each rank's shell expands these
    "$launch" --seconds 20 -n 3 sh -c '[ "$PMIX_RANK" != 2 ] || export "$0"; exec "$@"' "$1" \
        "${BUILD:-.}/tests/ofi/refused" "${@:2}"
}

last_rank_has FI_PROVIDER=sockets sockets tcp
last_rank_has FI_PROVIDER=absent FI_PROVIDER=absent
last_rank_has WEFT_NIC=absent 'WEFT_NIC names "absent"'
