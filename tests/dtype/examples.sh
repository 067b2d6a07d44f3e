#!/bin/bash
# The examples do what their comments say.
set -eu
support=$(dirname "$0")/../support
# shellcheck source=tests/support/loopback.sh
. "$support/loopback.sh"
file=$(mktemp)
trap 'rm -f "$file"' EXIT

printf '\0\1\2\3\4\5\6\7\10\11' >"$file"
[ "$(examples/file_view "$file")" = "1 3 5 7 9" ]

right='particles put and fetched, 0 wrong'
[ "$(timeout 60 examples/structs)" = "rank 0 of 1: 16384 $right" ]
"$support/launch" -n 2 examples/structs >"$file"
[ "$(grep -c "of 2: 16384 $right" "$file")" = 2 ]

right='50 steps, 0 cells wrong'
[ "$(timeout 60 examples/halo)" = "rank 0 of 1: $right" ]
for shm in 1 0; do
    WEFT_SHM=$shm "$support/launch" -n 3 examples/halo >"$file"
    [ "$(grep -c "of 3: $right" "$file")" = 3 ]
done
