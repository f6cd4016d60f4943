readlat_live_tests(advice)
add_dependencies(live_advice workload_calls)
# Only 5.10 counts BPF's memory as locked memory.
readlat_guest_tests(advice SERIES 5.10 6.12)
