add_custom_target(value_workloads)

# The tests rely on how each is optimised and described. None keeps frame pointers.
function(value_workload name source)
  readlat_workload(${name} ${source})
  set_target_properties(workload_${name} PROPERTIES LINK_OPTIONS -pthread
                        COMPILE_OPTIONS "-Wall;-Wextra;-fomit-frame-pointer;${ARGN}")
  add_dependencies(value_workloads workload_${name})
endfunction()

value_workload(arguments arguments.c -O2 -g)
value_workload(arguments_plain arguments.c -O0 -gdwarf-4)
value_workload(arguments_bare arguments.c -O2 -g0)
value_workload(methods methods.cpp -O0 -g)
value_workload(requests requests.c -O2 -g)

# clang changes how a static function is called without renaming it.
set(program ${PROJECT_BINARY_DIR}/tests/bin/arguments_clang)
add_custom_command(OUTPUT ${program} DEPENDS arguments.c
  COMMAND ${READLAT_CLANG} -O2 -g -pthread -o ${program} ${CMAKE_CURRENT_SOURCE_DIR}/arguments.c)
add_custom_target(workload_arguments_clang DEPENDS ${program})
add_dependencies(value_workloads workload_arguments_clang)
