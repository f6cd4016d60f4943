readlat_live_tests(manual)
readlat_runs_beside_others(manual 40)
add_dependencies(live_manual workload_manual_app workload_manual_slower_app go_workloads keep_symbol)

# The commands that trace the whole machine need one kernel, and nothing else running on it.
readlat_guest_tests(manual SERIES NONE)
readlat_guest_boot(manual 6.12
  "'${PROJECT_SOURCE_DIR}/tests/guest/suites' '$<TARGET_FILE:live_manual>' '${READLAT_GUEST_FILTER}'" -d)
