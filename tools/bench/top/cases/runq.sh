# shellcheck shell=bash
# As guest-runq, in real time.
compare_runq Nanoseconds "$ROUNDS" workload 200000
