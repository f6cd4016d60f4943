# shellcheck shell=bash disable=SC2034,SC2154  # The harness and the cases share the variables.
# The memory of top while 200 processes start each second, each with a new name. The live view and a
# run that prints one report watch a workload each. Memory grows until the totals have all their rows.
# shellcheck source=tools/bench/top/view.sh
source tools/bench/top/view.sh

rate=200 steps=6
churn=("$crowd" processes "$rate" $((DURATION + 60)))

# mib PID prints the anonymous memory of a process and that of its maps, together. Its resident size
# would count a mapped map twice.
mib() {
  { cat "/proc/$1/status" "/proc/$1"/fdinfo/* 2>/dev/null || true; } |
    awk '/^RssAnon/ { sum += $2 * 1024 } /^map_type/ { is_map = 1 } /^pos:/ { is_map = 0 }
         is_map && /^memlock/ { sum += $2 } END { if (sum == 0) exit 1; printf "%.1f\n", sum / 1024 / 1024 }'
}

start_view -- "${churn[@]}"
tracer_top() { tracer=("$readlat" top --format json -- "${churn[@]}"); }
start_tracer top ''

printf '\nMiB of memory, in user space and in the kernel\n  %8s %8s %8s\n' seconds view report
for ((step = 1; step <= steps; step++)); do
  sleep $((DURATION / steps))
  best[view]=$(mib "$view") best[report]=$(mib "$tracing")
  printf '  %8d %8s %8s\n' $((step * DURATION / steps)) "${best[view]}" "${best[report]}"
  ((step != steps * 2 / 3)) || best[view_earlier]=${best[view]} best[report_earlier]=${best[report]}
done
await_crowd
counted_target=dup
kill "$tracing" # A command gets this signal too, which an interrupt leaves to the terminal.
stop_tracer top $((rate * DURATION * 8 / 10)) $((rate * DURATION * 2))
ratio view view_earlier 1.05
ratio report report_earlier 1.05
