readlat_workload(stuck stuck.c)
# A sanitizer would put its own functions around the locks.
target_compile_options(workload_stuck PRIVATE -fno-sanitize=all)
target_link_options(workload_stuck PRIVATE -pthread -fno-sanitize=all)
