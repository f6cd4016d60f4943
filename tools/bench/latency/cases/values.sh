# shellcheck shell=bash disable=SC2154,SC2034  # The harness sets the variables, and reads $tracer.
# The read system call by an integer that takes turns among 8 values, in real time.
export BENCH_FILES=1
tracer_readlat_integer() { tracer=("$readlat" --syscall read -u --by args.count -p "$1"); }
tracer_bpftrace_integer() {
  tracer=("${bpftrace[@]}" "${read_tracepoints[0]} /pid == $1/ { @start[tid] = (nsecs, args.count); }
    ${read_tracepoints[1]} /pid == $1/ { \$start = @start[tid];
      if (\$start.0) { @ns[\$start.1] = hist(nsecs - \$start.0); _ = delete(@start, tid); } }")
}
compare "Nanoseconds added to a read" "$ROUNDS" workload 1000000 1 readlat_integer bpftrace_integer
same_rows readlat_integer bpftrace_integer
ratio readlat_integer bpftrace_integer 0.5
