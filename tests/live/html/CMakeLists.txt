find_package(CURL)
if(NOT CURL_FOUND)
  message(STATUS "No browser tests: libcurl is missing (tools/test installs it)")
  return()
endif()

readlat_live_tests(html CURL::libcurl)
target_include_directories(live_html PRIVATE ${PROJECT_SOURCE_DIR}/bpf)
readlat_runs_beside_others(html 60)
add_dependencies(live_html workload_calls workload_culprits workload_data workload_faults_fp
                 workload_libfaulty)
readlat_guest_tests(html SERIES NONE)
