readlat_live_tests(html)
readlat_runs_beside_others(html 10)
add_dependencies(live_html workload_calls)
readlat_guest_tests(html SERIES NONE)
