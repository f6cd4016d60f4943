readlat_unit_tests(go readlat_trace)
add_dependencies(unit_go go_workloads)
