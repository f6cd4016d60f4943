# readlat_workload(NAME SOURCES...): a program whose answer is known; see workload() in support/.
function(readlat_workload name)
  add_executable(workload_${name} ${ARGN})
  set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()
