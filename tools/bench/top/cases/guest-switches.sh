# shellcheck shell=bash
# What top adds to a context switch, for a wait that is idle and one that is not.
compare_switches Instructions 1 everyone 10000
