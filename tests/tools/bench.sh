#!/bin/bash
# weft-bench's tests, its output and its refusals.
# shellcheck source=tests/tools/common.sh
. "$(dirname "$0")/common.sh"
bench=$BUILD/bench/weft-bench
quick=(--time 1ms)

# OSU's flags, and its table: comments, then size and figure.
exits 0 launch -n 2 "$bench" latency -w create -s pscw -m 2:16 -i 20 -x 2 --output 'a b.json'
has out '^[^#]' 4
has out '^16 +[0-9]+\.[0-9]+ '
has out '^# Ranks: +2 on 1 host'
has out $'\033' 0
has err . 0
has 'a b.json' '"steps": 2[0-9]?,.*"data": "correct"' 4
has 'a b.json' '"format_version": 1' 1

exits 0 env WEFT_SHM=0 "$top/tests/support/launch" -n 2 "$bench" sweep "${quick[@]}" \
    --blocks 64:64k --factor 1024 -m 4k:4k --format csv --label '=1+1,"x"'
has out '' 11
for path in iovec bounce assisted; do
    has out ",$path,$path," 2
done
has out ",correct,\"'=1\\+1,\"\"x\"\"\",Weft " 10

# Odd ranks, every pattern, and the user's own layouts, also by hand.
exits 0 launch -n 3 "$bench" bandwidth -W 2 -i 2 "${quick[@]}" -p all -o put,get --path auto,hand \
    --edge 3:3 -l 'hvector(3, 1, -20, 2*Int) -> 3 * struct(int @ 8, int @ 0)' --format csv
has out ',correct,' 24

exits 0 "$bench" sync create fresh-types rate halo -i 2 "${quick[@]}" --edge 4:4 -m 8:8
has out 'its own target' 1
has out '^[0-9]' 16

# Notified transfers: every pattern with odd ranks, and the halo beside packing by hand.
for shm in 1 0; do
    exits 0 env WEFT_SHM=$shm "$top/tests/support/launch" -n 3 "$bench" latency -s notify -o all \
        -p all -l patch --edge 12:12 -i 3 "${quick[@]}" --format csv
    has out ',notify,.*,correct,' 23
done
exits 0 launch -n 2 "$bench" halo --edge 16:16 "${quick[@]}" --format csv
has out '^1,.*,(pscw|notify),halo,.*,(auto|hand),.*,correct,' 4

exits 0 env WEFT_SHM=0 "$top/tests/support/launch" -n 2 "$bench" threads regions "${quick[@]}" \
    --threads 4 --regions 3:30 --format csv
has out ',threads,put,.*,(1 thread|[24] threads),.*,correct,' 3
has out ',regions,(attach|first_get|get|detach),dynamic,.*,30? regions,.*,correct,' 8

exits 0 "$bench" latency -m 8:8 "${quick[@]}" --progress always
has out '\[\.+\] +0% Latency' 1

refuses() {
    local message=$1
    shift
    exits 2 "$bench" "$@"
    has err "^weft-bench: .*$message" 1
    has out . 0
}
refuses 'did you mean latency' latncy
refuses 'did you mean --layout' --layuot flat
refuses '--sync-option: "fense".*did you mean fence' -s flush,fense
refuses 'minimum, 8k, is above' -m 8k:4k
refuses '--iterations: "-5"' -i -5
refuses 'needs a value' latency -o
refuses 'did you mean particles' latency -l partcles
refuses 'origin has 8 bytes, but the target 4' latency -l 'double -> int'
refuses 'names some bytes twice' latency -l 'vector(2, 2, 1, int)'
refuses 'holds no data' latency -l '0 * int'
refuses 'mem-limit' latency -l 'vector(1G, 1, 1k, double)'
refuses 'sums need' latency -o acc -l particles
refuses 'must end in .csv or .json' latency --output results.txt
refuses 'cannot write' latency --output missing/results.csv
refuses 'threads complete by flush' threads -s fence
refuses 'notify goes with' latency -s notify -o fop
refuses 'two ranks' tune

# Once, not from every rank, and with a mark under the place.
exits 2 launch -n 3 "$bench" latency -l 'vector(4, 1, doubel)'
has err 'weft-bench: layout, column 14' 1
has err '^ {15}\^$' 1

exits 1 env WEFT_PATH=fast "$top/tests/support/launch" -n 3 "$bench" latency
has err 'WEFT_PATH is "fast"' 1

# Copies from a launcher without PMIx must not each run alone.
exits 1 env PMI_RANK=1 PMI_SIZE=2 "$bench" latency
has err PMIx 1
has out . 0
