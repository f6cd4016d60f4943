readlat_live_tests(processes readlat_api readlat_kernel)
readlat_runs_beside_others(processes 25)
add_dependencies(live_processes workload_calls)

# 6.1 sets a uprobe in one process through perf. The latest kernel preempts programs, and keeps
# their stacks in a per-CPU area.
readlat_guest_tests(processes SERIES 6.1 EXCEPT "PreemptedGuest.*" "SpinlockGuest.*")
readlat_guest_tests(processes SERIES latest EXCEPT "PerfUprobeGuest.*" "SpinlockGuest.*")

# A kernel that knows of a hypervisor takes spinlocks by a path that has no tracepoints.
readlat_guest_boot(spinlocks 6.12 "'$<TARGET_FILE:live_processes>' --gtest_filter='SpinlockGuest.*'"
                   -c 4 -a clearcpuid=hypervisor)
if(TEST guest.spinlocks)
  # Its CPUs spin while the one that holds a lock waits for a core of this machine.
  set_tests_properties(guest.spinlocks PROPERTIES RUN_SERIAL ON)
endif()
