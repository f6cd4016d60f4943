# The Go programs, as go_TOOLCHAIN_VARIANT. See the script for those. tests/guest/arm64.cmake
# includes this file too.
set(go_sources ${CMAKE_CURRENT_LIST_DIR})
file(GLOB_RECURSE go_files CONFIGURE_DEPENDS ${go_sources}/*.go ${go_sources}/*.c)
set(go_output ${PROJECT_BINARY_DIR}/tests/bin)
if(CMAKE_CROSSCOMPILING)
  set(go_variants arm64 arm64_stripped)
else()
  set(go_variants plain stripped pie cgo cgo_stripped foreign manual)
endif()

# The script leaves no stamp if it could not get the toolchain, so the next build tries again.
foreach(toolchain debian newest)
  set(stamp ${go_output}/go_${toolchain}.built)
  add_custom_command(OUTPUT ${stamp}
                     COMMAND ${go_sources}/build ${toolchain} ${go_output} ${go_variants}
                     DEPENDS ${go_files} ${go_sources}/go.mod ${go_sources}/build
                     COMMENT "Building the Go workloads with the ${toolchain} toolchain")
  list(APPEND go_stamps ${stamp})
endforeach()
add_custom_target(go_workloads DEPENDS ${go_stamps})
