# shellcheck shell=bash disable=SC2034,SC2154  # The harness and the cases share the variables.
# The live view, in a tmux server of its own.

in_tmux() { LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$scratch/tmux" "$@"; }
# shellcheck disable=SC2046  # A word for each job.
trap 'in_tmux kill-server 2>/dev/null || true; kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT

crowd=build/tools/bench/top/bench_crowd

# Fails unless the screen shows the rows of bench_crowd within 20 seconds.
await_crowd() {
  local try
  for ((try = 0; try < 100; try++)); do
    in_tmux capture-pane -p >"$scratch/log" || break
    if grep -q 'job-[0-9]' "$scratch/log"; then return; fi
    sleep 0.2
  done
  fail "the view does not show the workload"
}

# start_view ARGUMENTS... sets $view to the pid of `readlat top`.
start_view() {
  in_tmux set-option -g remain-on-exit on \; new-session -d -x 160 -y 50 "$readlat" top "$@"
  view=$(in_tmux display-message -p '#{pane_pid}')
  await_crowd
}
