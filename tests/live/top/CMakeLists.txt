# It runs alone, since other tests would keep its workloads waiting for a CPU.
readlat_live_tests(top)
add_dependencies(live_top workload_scenes workload_calls)

# Starting top takes seconds in a guest, so only one has the cases that depend little on the kernel.
readlat_guest_tests(top SERIES 6.12 ALSO "Lost.*" "Runq.*")
readlat_guest_tests(top SERIES 5.10 6.1 latest ALSO "Lost.Locks*" "Runq.*"
                    EXCEPT "SurveyGuest.ABusyMachine*")
