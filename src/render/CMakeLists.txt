find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
readlat_library(render nlohmann_json::nlohmann_json ZLIB::ZLIB PUBLIC readlat_model)

# Each style sheet and script becomes a string literal to #include, so that the program needs no
# data files.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS *.css *.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
foreach(asset IN LISTS assets)
  cmake_path(GET asset FILENAME name)
  file(READ ${asset} content)
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "R\"asset(@content@)asset\"\n" @ONLY)
endforeach()
target_include_directories(readlat_render SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated
                           ${PROTOZERO_INCLUDE_DIR})
