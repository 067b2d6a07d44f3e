#!/bin/bash
# The examples do what their comments say.
set -eu
file=$(mktemp)
trap 'rm -f "$file"' EXIT

printf '\0\1\2\3\4\5\6\7\10\11' >"$file"
[ "$(examples/file_view "$file")" = "1 3 5 7 9" ]
