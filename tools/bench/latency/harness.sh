# shellcheck shell=bash
# What the cases share: measuring a tracer, and printing figures.
# shellcheck source=tools/bench/latency/tracers.sh
source tools/bench/latency/tracers.sh

scratch=$(mktemp -d)
# shellcheck disable=SC2046  # A word for each job.
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT
declare -A best
# The program that is timed, and how far a tracer's count may be from its calls. The script and the
# tracer make a few calls too.
timed=("$programs/bench_reads")
may_miss=0 may_add=200

fail() {
  echo "$1. Its output:" >&2
  cat "$scratch/log" >&2
  exit 1
}

# In every tracer's chart, the count is the last word before the bar.
calls_in_charts() {
  awk -F'|' 'NF > 2 { n = split($1, words, " "); sum += words[n] } END { print sum + 0 }' "$scratch/log"
}

# check_count TRACER LEAST MOST. A tracer that prints no charts has a function calls_of_TRACER.
check_count() {
  local name=$1 least=$2 most=$3 counter=calls_of_$1 counted
  declare -F "$counter" >/dev/null || counter=calls_in_charts
  counted=$("$counter") || fail "$name printed no count"
  ((counted >= least && counted <= most)) || fail "$name counted $counted calls, not from $least to $most"
}

# rows_of TRACER prints each key and its calls, from the last charts, which are in bpftrace's form.
rows_of() {
  awk -F'|' '/^@.s\[/ { key = substr($0, 4) } NF > 2 { n = split($1, words, " "); calls[key] += words[n] }
    END { for (key in calls) print key, calls[key] }' "$scratch/$1.log" | sort
}

# same_rows OURS THEIRS
same_rows() {
  diff <(rows_of "$1") <(rows_of "$2") >"$scratch/log" || fail "$1 and $2 have different rows"
  printf '  %-40s %8d rows, each with the calls of %s\n' "$1" "$(rows_of "$1" | wc -l)" "$2"
}

# keep_best NAME VALUE
keep_best() {
  best[$1]=$(awk -v a="${best[$1]:-$2}" -v b="$2" 'BEGIN { print (a < b ? a : b) }')
}

# start_paused NAME SUFFIX COMMAND... starts a workload that waits for a line. Its output goes to
# the scratch file NAME.SUFFIX.
start_paused() {
  rm -f "$scratch/$1.gate"
  mkfifo "$scratch/$1.gate"
  "${@:3}" <>"$scratch/$1.gate" >"$scratch/$1.$2" &
  readers[$1]=$!
}

# start_reader NAME READS THREADS starts the workload, paused. finish_reader NAME lets it run.
start_reader() { start_paused "$1" cost "${timed[@]}" "$2" "$3"; }
finish_reader() {
  echo >"$scratch/$1.gate"
  wait "${readers[$1]}"
}

# start_tracer TRACER PID returns once the tracer is live. The name `untraced` starts none.
start_tracer() {
  local tracer
  [ "$1" != untraced ] || return 0
  "tracer_$1" "$2"
  : >"$scratch/log"
  env --default-signal=INT "${tracer[@]}" >>"$scratch/log" 2>&1 &
  tracing=$!
  until [[ $(<"$scratch/log") =~ Tracing|Attached ]]; do
    kill -0 "$tracing" 2>/dev/null || fail "$1 did not start"
    sleep 0.2
  done
}

# stop_tracer TRACER LEAST MOST fails unless the tracer has counted that many calls.
stop_tracer() {
  [ "$1" != untraced ] || return 0
  kill -INT "$tracing" 2>/dev/null || true
  wait "$tracing" || true
  [[ $1 == floor* ]] || check_count "$@"
  cp "$scratch/log" "$scratch/$1.log"
}

# measure TRACER WHOM READS THREADS keeps the lowest cost of a read so far in best[TRACER].
# WHOM is traced: `everyone`, the `workload`, or `another` process, which reads 1,000 times.
measure() {
  local name=$1 whom=$2 calls=$(($3 * $4)) pid=''
  local -A readers
  start_reader workload "$3" "$4"
  if [ "$whom" = another ]; then start_reader another 1000 1 && calls=1000; fi
  [ "$whom" = everyone ] || pid=${readers[$whom]}
  [ -n "$pid" ] || [ -n "${READLAT_GUEST:-}" ] || { echo "only a guest may trace everyone" >&2 && exit 1; }

  start_tracer "$name" "$pid"
  finish_reader workload
  [ "$whom" != another ] || finish_reader another
  stop_tracer "$name" $((calls - may_miss)) $((calls + may_add))
  keep_best "$name" "$(<"$scratch/workload.cost")"
}

# compare TITLE ROUNDS WHOM READS THREADS TRACERS... measures the tracers in turn, round after
# round, and leaves in best[] what each adds to a read.
compare() {
  local title=$1 rounds=$2 setting=("${@:3:3}") names=("${@:6}") name round
  best=()
  for ((round = 0; round < rounds; round++)); do
    for name in untraced "${names[@]}"; do measure "$name" "${setting[@]}"; done
  done
  printf '\n%s (%.0f untraced)\n' "$title" "${best[untraced]}"
  for name in "${names[@]}"; do
    best[$name]=$(awk "BEGIN { print ${best[$name]} - ${best[untraced]} }")
    printf '  %-40s %8.0f\n' "$name" "${best[$name]}"
  done
}

# ratio OURS THEIRS [TARGET]
ratio() {
  awk -v label="$1 / $2" -v ours="${best[$1]}" -v theirs="${best[$2]}" -v target="${3:-}" 'BEGIN {
    if (theirs <= 0) { printf "  %-40s too noisy to tell\n", label; exit }
    printf "  %-40s %8.3f", label, ours / theirs
    if (target != "") printf "  target %s: %s", target, ours / theirs <= target ? "met" : "MISSED"
    print ""
  }'
}

# for_series ON_6.1 ON_6.12 ON_LATEST prints the one for this guest.
for_series() {
  case $READLAT_GUEST in
    6.1) echo "$1" ;;
    6.12) echo "$2" ;;
    latest) echo "$3" ;;
  esac
}

# budget OURS MOST OTHERS... holds a count of instructions against its target, if MOST is not
# empty, and gives its ratio to each of the others.
budget() {
  local other
  [ -z "$2" ] || awk -v name="$1" -v ours="${best[$1]}" -v most="$2" 'BEGIN {
    printf "  %-40s %8.0f  target %.0f: %s\n", name, ours, most, ours <= most ? "met" : "MISSED"
  }'
  for other in "${@:3}"; do ratio "$1" "$other"; done
}
