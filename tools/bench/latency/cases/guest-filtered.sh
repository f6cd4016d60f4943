# shellcheck shell=bash
# What a process pays while vfs_read is timed for another one.
compare "Instructions added to a read that is filtered out, $(uname -r)" 1 another 20000 1 \
  floor_fentry floor_kprobe readlat_fentry readlat_kprobe funclatency bpftrace_fentry
ratio readlat_fentry bpftrace_fentry 1
budget readlat_fentry '' floor_fentry funclatency
budget readlat_kprobe "$(for_series '' 430 510)" floor_kprobe funclatency bpftrace_fentry
