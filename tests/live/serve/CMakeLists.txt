if(TARGET readlat_serve)
  readlat_live_tests(serve)
  readlat_runs_beside_others(serve 25)
  add_dependencies(live_serve workload_calls value_workloads)
  # One kernel that refuses bpf() altogether to the unprivileged, and one that does not.
  readlat_guest_tests(serve SERIES 5.10 6.1)
endif()
