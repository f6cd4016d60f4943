readlat_live_tests(files)
readlat_runs_beside_others(files 10)
add_dependencies(live_files workload_files)
