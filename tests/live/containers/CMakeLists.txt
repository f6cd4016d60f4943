readlat_live_tests(containers)
readlat_runs_beside_others(containers 1)
add_dependencies(live_containers workload_calls workload_files)

# The oldest kernels have the least room on the BPF stack. Podman is slow to emulate, so it runs once.
readlat_guest_tests(containers SERIES 5.10 ONLY "PodsGuest.*")
readlat_guest_tests(containers SERIES 6.1 ONLY "PodsGuest.*GeneralBuild")
readlat_guest_tests(containers SERIES 6.12 ONLY "PodmanGuest.*")
