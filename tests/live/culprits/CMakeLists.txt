# It runs alone: its workload has real-time priority, and the probes of other tests add to its calls.
readlat_live_tests(culprits)
add_dependencies(live_culprits workload_culprits)

# These guests have a clock that counts instructions, so that a control has no tail at all.
readlat_guest_tests(culprits SERIES NONE)
set(run "'$<TARGET_FILE:live_culprits>' --gtest_brief=1 --gtest_filter")
foreach(series 6.1 latest)
  readlat_guest_boot(culprits.${series} ${series} "${run}='${READLAT_GUEST_FILTER}'" -i -d)
endforeach()
readlat_guest_boot(culprits.5.10 5.10 "${run}='CgroupGuest.*Quota*:Guest/Mutex.*/mutex'" -i -d)
