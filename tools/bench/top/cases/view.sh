# shellcheck shell=bash disable=SC2154  # The harness sets the variables.
# The CPU time of the live view, while 1,000 rows change every second.
# shellcheck source=tools/bench/top/view.sh
source tools/bench/top/view.sh

rows=1000
$crowd threads $rows $((DURATION + 60)) &
sleep 2
"$readlat" top -p $! -d 2 --format json >"$scratch/rows" 2>"$scratch/log" || fail "top failed"
lines=$(jq '.top.lines | length' "$scratch/rows")
((lines >= rows)) || fail "top has $lines lines, not $rows"

cpu_ns() { awk '{ sum += $1 } END { printf "%.0f\n", sum }' "/proc/$view"/task/*/schedstat; }
start_view -p $!
sleep 3
before=$(cpu_ns)
sleep "$DURATION"
used=$(($(cpu_ns) - before))
await_crowd

printf '\nShare of a CPU that the view takes with %d lines, over %d s\n' "$lines" "$DURATION"
awk -v share="$used" -v seconds="$DURATION" 'BEGIN {
  share /= seconds * 1e7
  printf "  %-40s %7.2f%%  target 2%%: %s\n", "top", share, share < 2 ? "met" : "MISSED"
}'
