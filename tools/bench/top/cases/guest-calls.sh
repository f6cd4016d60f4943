# shellcheck shell=bash
# top beside syscount -L, on a read that does not sleep.
compare_calls Instructions 1 everyone 20000
