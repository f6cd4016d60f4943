readlat_library(containers PUBLIC readlat_base)

# By its header, so that a project that links the installed library needs no such package.
find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
target_include_directories(readlat_containers SYSTEM PRIVATE ${NLOHMANN_JSON_INCLUDE_DIR})
