readlat_live_tests(stat readlat::counters)
readlat_runs_beside_others(stat 5)
add_dependencies(live_stat workload_known_work)
