file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test_support STATIC ${sources})
readlat_unity(test_support)
target_compile_options(test_support PRIVATE -O0)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC readlat_base fmt::fmt nlohmann_json::nlohmann_json
                      GTest::gtest)
target_compile_definitions(test_support PRIVATE
  "READLAT_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"" "READLAT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

# readlat_runs_beside_others(NAME SECONDS), after readlat_live_tests(NAME), lets ctest run other tests
# at the same time. SECONDS is roughly how long the program takes: the longest starts first.
function(readlat_runs_beside_others name seconds)
  set_tests_properties(live.${name} PROPERTIES RUN_SERIAL OFF COST ${seconds})
endfunction()
