readlat_live_tests(targets)
readlat_runs_beside_others(targets 5)
add_dependencies(live_targets workload_files)

set(too_new "NewRingOperationsGuest.*")
readlat_guest_tests(targets SERIES 6.1 EXCEPT ${too_new})
readlat_guest_tests(targets SERIES 6.12 EXCEPT "FamilyLimitGuest.*" ${too_new} "NamesGuest.*" "DisksGuest.*")
readlat_guest_tests(targets SERIES latest EXCEPT "FamilyLimitGuest.*")
# Like 6.1, it attaches a large family one function at a time, which is slow.
readlat_guest_tests(targets SERIES 5.10 EXCEPT "FamilyLimitGuest.*" "*.ALargeOne*" ${too_new})
