# Built as distributions build programs: optimised, dynamically linked and without frame pointers.
readlat_workload(culprits culprits.c common.c code.c backends.c locks.c cgroups.c)
set_property(TARGET workload_culprits PROPERTY COMPILE_OPTIONS -O2 -g -fomit-frame-pointer
             -D_GNU_SOURCE -Wall -Wextra)
set_property(TARGET workload_culprits PROPERTY LINK_OPTIONS -pthread -Wl,--build-id -Wl,-z,now)
