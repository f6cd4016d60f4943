# shellcheck shell=bash
# As guest-calls, in real time.
compare_calls Nanoseconds "$ROUNDS" workload 1000000
