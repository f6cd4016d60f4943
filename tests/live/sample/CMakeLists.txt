readlat_live_tests(sample readlat_counting readlat_sample)
readlat_runs_beside_others(sample 100)
add_dependencies(live_sample keep_symbol workload_faults workload_faults_fp workload_faults_fixed
                 workload_libfaulty workload_slow_calls workload_data workload_data_fixed
                 workload_fake_pmu)
if(TARGET workload_print_everything)
  add_dependencies(live_sample workload_print_everything)
endif()
readlat_guest_tests(sample SERIES 6.1 ALSO "Data.*")
readlat_guest_tests(sample SERIES 5.10 6.12 latest ALSO "Data.TheHeap*" EXCEPT "DuringGuest.*")
