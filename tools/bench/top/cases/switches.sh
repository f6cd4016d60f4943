# shellcheck shell=bash
# As guest-switches, in real time.
compare_switches Nanoseconds "$ROUNDS" workload 200000
