readlat_live_tests(go)
readlat_runs_beside_others(go 25)
add_dependencies(live_go go_workloads)

# The oldest verifier has the least stack for the programs, and the newest kernel preempts them.
readlat_guest_tests(go SERIES 5.10 latest)
