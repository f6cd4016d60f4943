# It runs alone, since it compares the latencies of two runs.
readlat_live_tests(diff)
add_dependencies(live_diff workload_calls workload_shop-1.2 workload_shop-1.3)
readlat_guest_tests(diff SERIES NONE)
