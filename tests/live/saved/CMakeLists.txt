readlat_live_tests(saved)
readlat_runs_beside_others(saved 25)
add_dependencies(live_saved workload_calls)
readlat_guest_tests(saved SERIES NONE)
