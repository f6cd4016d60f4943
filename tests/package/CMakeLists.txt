# These use readlat as others get it, outside the checkout. `tools/test --packages` has the slow rest.
if(NOT COMMAND readlat_guest_boot OR READLAT_SANITIZE)
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(debs ${CMAKE_CURRENT_BINARY_DIR}/debs)
add_test(NAME package.deb COMMAND ${here}/deb ${PROJECT_BINARY_DIR} ${debs})
add_test(NAME package.install COMMAND ${here}/install ${PROJECT_BINARY_DIR})
add_test(NAME package.manuals COMMAND ${here}/manuals ${PROJECT_BINARY_DIR})
add_test(NAME package.fetch COMMAND ${here}/fetch counters)
set_tests_properties(package.deb package.install package.manuals package.fetch PROPERTIES LABELS package)
set_tests_properties(package.fetch PROPERTIES COST 25)  # It compiles a library, so it starts early.
# Both write the build folder's install manifest.
set_tests_properties(package.deb package.install PROPERTIES RESOURCE_LOCK install)
set_tests_properties(package.deb PROPERTIES FIXTURES_SETUP debs)

if(READLAT_HAS_STATIC)
  set_target_properties(readlat-static PROPERTIES EXCLUDE_FROM_ALL FALSE)
  readlat_guest_boot(package 6.1 "'${here}/in-guest' '${debs}' '$<TARGET_FILE:readlat-static>'")
endif()
if(TEST guest.package)
  set_tests_properties(guest.package PROPERTIES FIXTURES_REQUIRED debs LABELS "guest;package")
endif()

# tools/lint finds the consumer's flags here.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/count.cpp consumer/trace.cpp)
target_link_libraries(consumer_sources PRIVATE readlat::latency)
