# The workloads of the arm64 guest, which has no GoogleTest and so none of tests/ otherwise.
add_executable(known_work ${PROJECT_SOURCE_DIR}/tests/workloads/counters/known_work.cpp)
target_link_libraries(known_work PRIVATE readlat::counters)
foreach(name arguments requests)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/tests/workloads/values/${name}.c)
  target_compile_options(${name} PRIVATE -O2 -g)
endforeach()
include(${PROJECT_SOURCE_DIR}/tests/Workloads.cmake)
include(${PROJECT_SOURCE_DIR}/tests/workloads/spans/CMakeLists.txt)
# sys/sdt.h is the same for every processor, but only the host's copy is installed.
# With an anchor, a note names a global by a label that no symbol table has.
foreach(name probes probes_plain jobs)
  target_compile_options(workload_${name} PRIVATE -fno-section-anchors
                         -idirafter/usr/include/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)
endforeach()
include(${PROJECT_SOURCE_DIR}/tests/workloads/go/CMakeLists.txt)
