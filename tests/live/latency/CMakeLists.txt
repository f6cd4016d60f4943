readlat_live_tests(latency readlat_model)
readlat_runs_beside_others(latency 20)
add_dependencies(live_latency workload_calls)
if(NOT TARGET workload_load_fixture)
  return()
endif()
add_dependencies(live_latency workload_load_fixture)

# Tests that are slow, and do not depend on the kernel, run on 6.1 only. 5.10 has no BTF for
# modules, and cannot be made preemptible.
set(own_boot "OddMachineGuest.*")
set(once "OnceGuest.*" "BuildsGuest.*")
readlat_guest_tests(latency SERIES 6.1 EXCEPT ${own_boot} "NoModuleBtfGuest.*")
readlat_guest_tests(latency SERIES 6.12 latest EXCEPT ${own_boot} ${once} "NoModuleBtfGuest.*")
readlat_guest_tests(latency SERIES 5.10 EXCEPT ${own_boot} ${once} "PreemptibleGuest.*")

# Later kernels cannot take CPU 0 offline.
readlat_guest_boot(odd-machine 6.1 "'$<TARGET_FILE:live_latency>' --gtest_filter='${own_boot}'"
                   -c 5,maxcpus=128 -a cpu0_hotplug)
