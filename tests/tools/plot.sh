#!/bin/bash
# Result files read back the same in each form, and their text stays text.
# shellcheck source=tests/tools/common.sh
. "$(dirname "$0")/common.sh"
bench=$BUILD/bench/weft-bench
# shellcheck disable=SC2016
label='-`touch ran` '\''; system("touch ran") \ é'

exits 0 "$bench" latency -l flat,patch -m 8:32 --time 1ms --label "$label" --format csv --output a.json
cp out a.csv
exits 0 "$bench" plot a.csv --output csv.gp
has csv.gp "^plot '-' with linespoints" 1
has csv.gp "^plot '-' with points" 1
has csv.gp "^32 $(sed -n 4p a.csv | cut -d, -f18)$" 1
exits 0 "$bench" plot a.json --output json.gp
cmp csv.gp json.gp

# As a spreadsheet on Windows saves it.
exits 0 "$bench" latency -m 8:32 --time 1ms --label plain --output plain.csv
exits 0 "$bench" plot plain.csv --output plain.gp
{ printf '\357\273\277Results;;\n\n' && tr , ';' <plain.csv && echo ';;;'; } | sed 's/$/\r/' >saved.csv
exits 0 "$bench" plot saved.csv --output saved.gp
cmp plain.gp saved.gp

# Files of release 0.1.0, and one of them with decimal commas and grouped thousands.
old=$top/tests/tools/results/0.1.0
exits 0 "$bench" plot "$old.csv" --output old.gp
has old.gp "^1048576 $(sed -n 5p "$old.csv" | cut -d, -f18)$" 1
for other in "$old.json" "$old-german.csv"; do
    exits 0 "$bench" plot "$other" --output other.gp
    cmp old.gp other.gp
done
printf 'format_version;test;bytes;median_us\n1;latency;8;1,234\n' >either.csv
exits 2 "$bench" plot either.csv
has err 'either.csv:2: median_us is "1,234".*decimal mark' 1
echo '1;latency;1.024;0,5' >>either.csv
exits 0 "$bench" plot either.csv --output either.gp
has either.gp '^(8 1.234|1024 0.5)$' 2
head -c -100 "$old.csv" >cut.csv
exits 2 "$bench" plot cut.csv
has err 'cut.csv:[0-9]+: [0-9]+ cells, but the header has 35' 1

# Runs that look alike go by their files' names.
exits 0 "$bench" plot plain.csv saved.csv --output both.gp
has both.gp "title 'plain.csv'.*title 'saved.csv'" 1

sed '2s/^1,/2,/' plain.csv >future.csv
exits 2 "$bench" plot future.csv
has err 'future.csv:2: the format version is 2' 1
sed -E '3s/,1,([0-9]+),[^,]+,/,1,\1,"0,5",/' "$old.csv" >comma.csv
exits 2 "$bench" plot comma.csv
has err 'comma.csv:3: median_us is "0,5"' 1
head -n 5 a.json >cut.json
exits 2 "$bench" plot cut.json
has err 'cut short' 1
exits 2 "$bench" plot csv.gp
has err 'not a result file' 1

needs gnuplot
export LC_ALL=C.UTF-8 # in the C locale gnuplot warns that it has no degree sign
exits 0 "$bench" plot a.csv plain.csv --output '|touch ran.svg'
has '|touch ran.svg' '>-.touch ran. .*system' 1
has err . 0
exits 0 "$bench" plot a.json
has weft-bench.png PNG
if [ -e ran ] || [ -e ran.svg ]; then fail "a label or a file's name was run"; fi
