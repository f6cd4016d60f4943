# shellcheck shell=bash
# A thread on each CPU, all with one name, so that a tracer which shares cache lines between CPUs pays for it.
compare "Nanoseconds added to a read, with a thread on each of $(nproc) CPUs" "$ROUNDS" workload 1000000 "$(nproc)" \
  floor_syscall readlat_syscall bpftrace_syscall
ratio readlat_syscall bpftrace_syscall
