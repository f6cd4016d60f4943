add_custom_target(span_workloads)

function(span_workload name source)
  readlat_workload(${name} ${CMAKE_CURRENT_LIST_DIR}/${source})
  set_target_properties(workload_${name} PROPERTIES LINK_OPTIONS -pthread
                        COMPILE_OPTIONS "-Wall;-Wextra;${ARGN}")
  add_dependencies(span_workloads workload_${name})
endfunction()

span_workload(probes probes.c -O2 -g0)
span_workload(probes_plain probes.c -O0 -g0)
span_workload(jobs jobs.c -O2 -g)
