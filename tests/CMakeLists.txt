find_package(GTest)
find_package(rapidcheck QUIET)
if(NOT GTest_FOUND OR NOT rapidcheck_FOUND)
  message(STATUS "No tests: GoogleTest or RapidCheck is missing (tools/test installs them)")
  return()
endif()

include(guest/Guests.cmake)
include(Workloads.cmake)

# readlat_test_program(NAME [LIBRARIES...]) builds the current folder's sources with GoogleTest.
function(readlat_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  readlat_unity(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name} PRIVATE -O0)  # Tests take longer to compile than to run.
  target_link_libraries(${name} PRIVATE test_support GTest::gmock GTest::gtest_main ${ARGN})
endfunction()

add_custom_target(unit_tests)

# readlat_unit_tests(NAME [LIBRARIES...]): tests that need no privileges, and run under sanitizers.
function(readlat_unit_tests name)
  readlat_test_program(unit_${name} rapidcheck ${ARGN})
  add_dependencies(unit_tests unit_${name})
  add_test(NAME unit.${name} COMMAND unit_${name} --gtest_brief=1)
  set_tests_properties(unit.${name} PROPERTIES LABELS unit ENVIRONMENT RC_PARAMS=seed=20261225)
endfunction()

# readlat_live_tests(NAME [LIBRARIES...]): tests that run the real binary on the real kernel.
# Its suites with "Guest" in their names run in guests instead; see guest/Guests.cmake.
function(readlat_live_tests name)
  readlat_test_program(live_${name} ${ARGN})
  add_dependencies(live_${name} readlat)
  add_test(NAME live.${name}
           COMMAND live_${name} --gtest_brief=1 --gtest_filter=-${READLAT_GUEST_FILTER})
  set_property(GLOBAL APPEND PROPERTY READLAT_LIVE_PROGRAMS ${name})
  set_tests_properties(live.${name} PROPERTIES LABELS live RUN_SERIAL ON TIMEOUT 600)
endfunction()

add_subdirectory(support)
readlat_add_subdirectories(workloads)
readlat_add_subdirectories(unit)
readlat_add_subdirectories(live)
readlat_add_guests()
