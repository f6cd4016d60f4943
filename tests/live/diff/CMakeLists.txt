# It runs alone, since it compares the latencies of two runs.
readlat_live_tests(diff)
add_dependencies(live_diff workload_calls)
readlat_guest_tests(diff SERIES NONE)
