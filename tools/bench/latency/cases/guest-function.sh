# shellcheck shell=bash
# vfs_read by comm. The guest's clock counts instructions, so one round is exact.
#
# Of the 175 instructions above the floor, about 40 find the thread's slot at both ends, 40 compare
# the name and match the frame, 25 find the row, and 35 go to the bucket, the sum and the extremes.
# Getting to 1.35 times the floor would take slots and rows that are addressed without a map lookup,
# which 5.10 cannot give for maps of this size.
compare "Instructions added to a read, $(uname -r)" 1 everyone 20000 1 \
  floor_fentry floor_kprobe readlat_default readlat_fentry readlat_kprobe funclatency bpftrace_fentry
budget readlat_fentry "$(for_series 575 605 550)" funclatency bpftrace_fentry
ratio readlat_fentry floor_fentry 1.45
budget readlat_kprobe "$(for_series 1120 1000 1150)" floor_kprobe funclatency bpftrace_fentry
budget readlat_default '' funclatency bpftrace_fentry
