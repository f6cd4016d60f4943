find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
readlat_library(render nlohmann_json::nlohmann_json ZLIB::ZLIB PUBLIC readlat_model)

# embed(NAME PATTERN) joins the files that match, in the order of their names, into a string literal
# to #include as NAME.inc. So the program needs no data files.
function(embed name pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(joined "")
  foreach(file IN LISTS files)
    file(READ ${file} content)
    string(APPEND joined "${content}")
  endforeach()
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "R\"asset(@joined@)asset\"\n" @ONLY)
endfunction()

embed(page.css html/style/*.css)
embed(page.js html/script/*.js)
embed(flame_graph.css stacks/*.css)
embed(flame_graph.js "html/script/format.js;stacks/script/*.js")
# A change to a script or a style then compiles only this small file.
set_source_files_properties(html/document.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(readlat_render SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated
                           ${PROTOZERO_INCLUDE_DIR})
