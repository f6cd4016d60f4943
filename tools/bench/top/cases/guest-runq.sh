# shellcheck shell=bash
# --runq beside runqlat, on two threads that wake each other.
compare_runq Instructions 1 everyone 10000
