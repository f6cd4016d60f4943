# shellcheck shell=bash disable=SC2154  # The harness sets the variables.
# Starting, attaching to the entry and the return of 300 functions, tracing `true`, and detaching.
#
# With kprobe sessions, one link takes the whole family. On 5.10 and 6.1 readlat attaches one function
# at a time, as bpftrace does on every kernel. On 6.1 it takes fentry, so each function needs two
# programs of its own, and verifying those is about three fifths of the work.

# Both tracers get the same functions: those of ext4 and jbd2 that are one symbol each.
mapfile -t functions < <(
  awk '/^(ext4|jbd2)_/ { split($1, name, "."); n[name[1]] += $1 == name[1] ? 1 : 2 }
       END { for (f in n) if (n[f] == 1) print f }' /sys/kernel/tracing/available_filter_functions |
    sort | sed -n 1,300p
)
[ ${#functions[@]} -eq 300 ] || { echo "this kernel has too few functions of ext4" >&2 && exit 1; }

joined() { printf "$1%s$2" "${functions[@]}" | sed 's/.$//'; }

time_run() {
  local name=$1 announcement=$2 start=$EPOCHREALTIME
  "${@:3}" >"$scratch/log" 2>&1 || fail "$name failed"
  keep_best "$name" "$(awk "BEGIN { print ($EPOCHREALTIME - $start) * 1000 }")"
  grep -q "$announcement" "$scratch/log" || fail "$name did not attach to all of them"
}

script="$(joined kprobe: ,) { @start[tid] = nsecs; }
        $(joined kretprobe: ,) /@start[tid]/ { @ns = hist(nsecs - @start[tid]); _ = delete(@start, tid); }"
ulimit -n "$(ulimit -Hn)"
# The guest reads a program slowly the first time.
"$peers/bpftrace" --version >/dev/null
"$readlat" --version >/dev/null
for ((round = 0; round < ROUNDS; round++)); do
  time_run readlat 'Tracing 300 ' "$readlat" -r --func "^($(joined '' '|'))\$" -- /bin/true
  time_run bpftrace 'Attached 600 probes' "${bpftrace[@]}" "$script" -c /bin/true
done

printf '\nMilliseconds to attach 300 functions and detach them, %s\n' "$(uname -r)"
for name in readlat bpftrace; do printf '  %-40s %8.0f\n' "$name" "${best[$name]}"; done
ratio readlat bpftrace 1
