# shellcheck shell=bash disable=SC2154  # The harness sets the variables.
# Starting, tracing `true`, and stopping.

time_run() {
  local name=$1 start=$EPOCHREALTIME
  /usr/bin/time -f %M -o "$scratch/memory" "${@:2}" >"$scratch/log" 2>&1 || fail "$name failed"
  keep_best "${name}_ms" "$(awk "BEGIN { print ($EPOCHREALTIME - $start) * 1000 }")"
  keep_best "${name}_KiB" "$(<"$scratch/memory")"
  check_count "$name" 1 20  # The dynamic loader's reads.
}

for ((round = 0; round < ROUNDS; round++)); do
  time_run readlat_syscall "$readlat" --syscall read --by comm -- /bin/true
  time_run readlat_func "$readlat" --func vfs_read --by comm -- /bin/true
  time_run bpftrace "${bpftrace[@]}" "$(bpftrace_by_comm "${read_tracepoints[@]}" cpid)" -c /bin/true
done

printf '\nTime and peak memory to start, trace true and stop\n'
for name in {readlat_syscall,readlat_func,bpftrace}_{ms,KiB}; do
  printf '  %-40s %8.0f\n' "$name" "${best[$name]}"
done
for name in readlat_syscall readlat_func; do
  ratio "${name}_ms" bpftrace_ms 0.25
  ratio "${name}_KiB" bpftrace_KiB 0.2
done
