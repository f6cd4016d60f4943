add_executable(bench_page page.cpp)
set_target_properties(bench_page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_include_directories(bench_page PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench_page PRIVATE readlat_render)
