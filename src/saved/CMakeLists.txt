readlat_library(saved nlohmann_json::nlohmann_json PUBLIC readlat_model)

find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
target_include_directories(readlat_saved SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
