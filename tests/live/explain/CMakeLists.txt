# It runs alone: its workload has real-time priority, and the probes of other tests add to its calls.
readlat_live_tests(explain)
add_dependencies(live_explain workload_planted workload_calls workload_files)

# The backends differ only at entry and return, which the causes that share one run cover.
set(own_boot "SteadyGuest/*")
readlat_guest_tests(explain SERIES 6.1 EXCEPT ${own_boot})
readlat_guest_tests(explain SERIES 5.10 6.12 latest EXCEPT ${own_boot} "*ContendedMutex/kprobe")

# Its clock counts instructions, so the load of this machine cannot change a verdict.
readlat_guest_boot(steady 6.1 "'$<TARGET_FILE:live_explain>' --gtest_filter='${own_boot}'" -i)
