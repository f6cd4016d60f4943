# shellcheck shell=bash
# The default backend where any task can be preempted in the kernel.
echo full >/sys/kernel/debug/sched/preempt
compare "Instructions added to a read under preempt=full, $(uname -r)" 1 everyone 20000 1 \
  floor_kprobe readlat_default funclatency bpftrace_fentry
budget readlat_default '' floor_kprobe funclatency bpftrace_fentry
