#!/bin/bash
# weft-bench report takes all its steps whatever becomes of one, and its file identifies nobody.
# shellcheck source=tests/tools/common.sh
. "$(dirname "$0")/common.sh"
bench=$BUILD/bench/weft-bench
launch=$top/tests/support/launch
export PATH=$BUILD/tools:$PATH USER=alice

# A target's mapped memory can be reached while it is stopped, but no socket of its can.
stopped=(stopped -o 'put,fop' -l flat -s flush --time 100ms)
exits 0 launch -n 3 "$bench" "${stopped[@]}"
has out '^alone +(put|fetch_and_op) ' 2
has out '^2 of 2 finish with the target stopped' 1
exits 0 env WEFT_SHM=0 "$launch" -n 2 "$bench" "${stopped[@]}"
has out '^needs target +(put|fetch_and_op) ' 2

exits 1 faulty crash "$launch" -n 2 "$bench" report validate survey planner --short --output a.json
has out '^FAIL  Validation' 1
has out '^ok    Survey: [1-9]' 1
has out '^skip .* planner' 2
has out '^FAILED: 1 of 2 steps on 2 ranks' 1
has a.json 's into this case: .*fence' 1
has a.json 'was ended by a signal: Killed' 1
has a.json '<user>@<host> lost <address>:99, <address>%eth0 and <address>, in <path> by <address>"'
has a.json '"verdict": "FAILED"' 1

exits 1 faulty hang "$launch" -n 2 "$bench" report idioms system --short --timeout 3s
has out '^ok    Versions' 1
has out '^HUNG  Idioms' 1
has weft-report.json '"not finished after 3.0 s"' 1
has weft-report.json 's into this case: .* bytes, [a-z]' 1

exits 1 faulty slow "$launch" -n 2 "$bench" report validate --timeout 4s
has out '^cut   Validation' 1
has out '^UNFINISHED: 1 of 1 steps' 1
has weft-report.json '"verdict": "UNFINISHED"' 1

exits 1 faulty lost "$launch" -n 2 "$bench" report survey idioms --short
has out '^FAIL  Idioms: [0-9]+ results, [1-9][0-9]* with wrong data' 1
has weft-report.json '"result": "failed"' 2

refuses() {
    exits 2 launch -n 2 "$bench" report "${@:2}"
    has err "^weft-bench: .*$1" 1
}
refuses 'cannot write missing/a.json' --output missing/a.json
refuses 'did you mean survey' survy
refuses 'chooses its own cases' -m 8
exits 2 "$bench" report
has err 'needs two ranks' 1
exits 1 "$bench" latency --relay 3</dev/null
has err 'only for the steps' 1

# The ranks alternate between the hosts, and yet the pairs cross.
printf 'version = 1\n[tcp]\nwake = 18us\n' >costs.conf
exits 0 env WEFT_COSTS="$work/costs.conf" OMPI_MCA_rmaps_base_mapping_policy=node \
    PRTE_MCA_rmaps_default_mapping_policy=node "$launch" --hosts 2 --seconds 120 -n 4 \
    "$bench" report --short --output site.json
has out '^ok ' 9
has out '^skip .*never: .* needs the target' 1
has out '^PASSED: 9 steps on 4 ranks and 2 hosts$' 1
has site.json '"verdict": "PASSED"' 1
has site.json '"predicted_us": [0-9]' 4
has site.json '"max_message"'
has site.json 'export WEFT_COSTS=post='
has site.json '"path": "local"' 0
has site.json '"settings": ".*WEFT_COSTS=<path>' 1
has site.json "\\bh[012]\\b|10\\.77\\.|$work|$BUILD|\\b(alice|$(id -un))\\b" 0
exits 0 "$bench" diff site.json site.json
exits 0 "$bench" plot site.json --output site.gp
