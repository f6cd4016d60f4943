# shellcheck shell=bash
# The tracers that are compared, in the form of ../latency/tracers.sh, and the workloads.
# shellcheck disable=SC2034,SC2154  # The harness sets and reads the variables.

tracer_top() { tracer=("$readlat" top -d 1h --format json ${1:+-p "$1"}); }
tracer_readlat_runq() { tracer=("$readlat" --runq ${1:+-p "$1"}); }
tracer_readlat_runq_by_comm() { tracer=("$readlat" --runq --by comm ${1:+-p "$1"}); }
tracer_syscount() { tracer=(stdbuf -oL "$peers/syscount" -L ${1:+-p "$1"}); }
tracer_runqlat() { tracer=(stdbuf -oL "$peers/runqlat" ${1:+-p "$1"}); }

# The target whose calls top and syscount have to count. Each workload has one.
counted_target='read'
calls_of_top() {
  grep '^{' "$scratch/log" | jq --arg target "$counted_target" '[.rows[] | select(.target == $target).count] | add // 0'
}
# Without ausyscall, syscount may lack the names. The workload's calls are the most frequent.
calls_of_syscount() {
  awk 'NF > 2 && $NF ~ /^[0-9]+\.[0-9]+$/ && $(NF - 1) > most { most = $(NF - 1) } END { print most + 0 }' "$scratch/log"
}

# compare_calls UNIT ROUNDS WHOM CALLS
compare_calls() {
  compare "$1 added to a system call, $(uname -r)" "$2" "$3" "$4" 1 top syscount
  ratio top syscount 1
}

# switch_with PROGRAM SWITCHES makes that the workload, on one CPU. Other tasks add switches, and a
# kernel may fail to report a few.
switch_with() {
  timed=(taskset -c 0 "$1")
  counted_target=runq may_miss=$(($2 / 50)) may_add=$(($2 / 10))
}
pipe_workload=build/tools/bench/explain/bench_sleeping_reads
lock_workload=build/tools/bench/top/bench_lock_waits

# compare_runq UNIT ROUNDS WHOM SWITCHES
compare_runq() {
  switch_with $pipe_workload "$4"
  compare "$1 added to a wake-up and its switch, $(uname -r)" "$2" "$3" "$4" 1 \
    readlat_runq readlat_runq_by_comm runqlat
  ratio readlat_runq runqlat 0.5
  ratio readlat_runq_by_comm runqlat
}

# compare_switches UNIT ROUNDS WHOM SWITCHES. In both workloads, a switch comes with one call that
# sleeps and one that wakes.
compare_switches() {
  switch_with $pipe_workload "$4"
  compare "$1 added to an idle wait on a pipe: a switch and two calls, $(uname -r)" "$2" "$3" "$4" 1 top
  switch_with $lock_workload "$4"
  compare "$1 added to a wait for a mutex: a switch and two calls" "$2" "$3" "$4" 1 top
  grep '^{' "$scratch/log" | jq -e 'any(.rows[]; .target == "futex" and .lost_ns > 0)' >/dev/null ||
    fail "top took the waits for a mutex for idle ones"
}
