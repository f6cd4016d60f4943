function(manual_workload name slow_microseconds)
  readlat_workload(${name} app.cpp)
  target_compile_definitions(workload_${name} PRIVATE SLOW_MICROSECONDS=${slow_microseconds})
  set_target_properties(workload_${name} PROPERTIES LINK_OPTIONS -pthread
                        COMPILE_OPTIONS "-Wall;-Wextra;-O1;-g;-fno-omit-frame-pointer")
endfunction()

manual_workload(manual_app 4000)
manual_workload(manual_slower_app 12000)
