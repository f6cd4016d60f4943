# shellcheck shell=bash
# The tracers that are compared. `tracer_NAME PID` sets $tracer to a command that traces that
# process, or with no PID (in guests only) everyone. The command says "Tracing" or "Attached" once
# it is live, and prints charts on SIGINT.
# shellcheck disable=SC2034  # harness.sh reads $tracer.

readlat=build/readlat
programs=build/tools/bench/latency
# tools/bench/run has downloaded them. A guest is told where they are.
peers=${READLAT_PEERS:-$(tools/bench/peers)}

# bpftrace_script ENTRY RETURN KEY [PID] prints the usual script.
bpftrace_script() {
  echo "$1 ${4:+/pid == $4/} { @start[tid] = nsecs; }
        $2 /${4:+pid == $4 && }@start[tid]/ { @ns$3 = hist(nsecs - @start[tid]); _ = delete(@start, tid); }"
}
bpftrace_by_comm() { bpftrace_script "$1" "$2" '[comm]' "$3"; }
bpftrace=("$peers/bpftrace" -e)
read_tracepoints=(tracepoint:syscalls:sys_enter_read tracepoint:syscalls:sys_exit_read)

tracer_floor_fentry() { tracer=("$programs/bench_floor" fentry ${1:+"$1"}); }
tracer_floor_kprobe() { tracer=("$programs/bench_floor" kprobe ${1:+"$1"}); }
tracer_floor_syscall() { tracer=("$programs/bench_floor" syscall ${1:+"$1"}); }

# trace_vfs_read PID OPTIONS...
trace_vfs_read() { tracer=("$readlat" --func vfs_read ${1:+-p "$1"} "${@:2}"); }
tracer_readlat_default() { trace_vfs_read "$1" --by comm; }
tracer_readlat_fentry() { trace_vfs_read "$1" --by comm --backend fentry; }
tracer_readlat_kprobe() { trace_vfs_read "$1" --by comm --backend kprobe; }
tracer_readlat_syscall() { tracer=("$readlat" --syscall read --by comm ${1:+-p "$1"}); }

tracer_funclatency() { tracer=(stdbuf -oL "$peers/funclatency" ${1:+-p "$1"} vfs_read); }

tracer_bpftrace_fentry() { tracer=("${bpftrace[@]}" "$(bpftrace_by_comm fentry:vfs_read fexit:vfs_read "$1")"); }
tracer_bpftrace_syscall() { tracer=("${bpftrace[@]}" "$(bpftrace_by_comm "${read_tracepoints[@]}" "$1")"); }
