# The workloads of the arm64 guest, which has no GoogleTest and so none of tests/ otherwise.
add_executable(known_work ${PROJECT_SOURCE_DIR}/tests/workloads/counters/known_work.cpp)
target_link_libraries(known_work PRIVATE readlat::counters)
foreach(name arguments requests)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/tests/workloads/values/${name}.c)
  target_compile_options(${name} PRIVATE -O2 -g)
endforeach()
