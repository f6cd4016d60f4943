# shellcheck shell=bash disable=SC2154  # The harness sets the variables.
# vfs_read by each of the other common keys, which may cost 45 instructions more than comm's target.
names=()
for key in pid tid cgroup cpu errno; do
  # Enough charts for check_count to see every call.
  eval "tracer_readlat_by_$key() { trace_vfs_read '' --by $key --backend fentry --top 100; }"
  names+=("readlat_by_$key")
done
compare "Instructions added to a read, $(uname -r)" 1 everyone 20000 1 \
  floor_fentry readlat_fentry "${names[@]}"
for name in "${names[@]}"; do
  budget "$name" "$(for_series 620 650 595)" floor_fentry readlat_fentry
done
