file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB serve_sources CONFIGURE_DEPENDS serve*.cpp)
list(FILTER sources EXCLUDE REGEX "/serve[^/]*$")
if(NOT TARGET readlat_serve)
  set(serve_sources ${PROJECT_SOURCE_DIR}/tools/static/no_serve.cpp)
endif()

# What the program and the static one share.
add_library(readlat_cli OBJECT ${sources})
readlat_unity(readlat_cli)
target_compile_definitions(readlat_cli PUBLIC READLAT_VERSION="${PROJECT_VERSION}")
get_property(libraries GLOBAL PROPERTY READLAT_LIBRARIES)
target_link_libraries(readlat_cli PUBLIC CLI11::CLI11 fmt::fmt ${libraries})
# Parsing runs once, and CLI11 takes three times as long to compile with optimisation.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(readlat ${serve_sources})
set_target_properties(readlat PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(readlat PRIVATE readlat_cli)
# --explain and doctor --test look for these functions by name, in a stripped program too.
foreach(name empty_call test_chase test_loop test_touch test_sleep)
  target_link_options(readlat PRIVATE LINKER:--export-dynamic-symbol=readlat_${name})
endforeach()
