# build/readlat-static is a second link of the program's objects. Its own objects come first, so
# the linker never takes their namesakes from the archives.
if(READLAT_SANITIZE)
  return()
endif()

pkg_check_modules(archives REQUIRED QUIET libbpf libdw libelf zlib ncursesw)
# Debian 13 has this version, whose archives call eu_tsearch and others that they do not hold.
if(archives_libelf_VERSION STREQUAL "0.192")
  add_custom_target(readlat-static
    COMMAND echo "elfutils 0.192 cannot be linked statically. Build readlat-static on Debian 12."
    COMMAND false
    VERBATIM)
  return()
endif()

set(READLAT_HAS_STATIC TRUE)
add_library(readlat_linked_in OBJECT EXCLUDE_FROM_ALL src/events/pfm.cpp src/userfunc/capstone.cpp
  src/symbols/compressed.cpp)
target_compile_definitions(readlat_linked_in PRIVATE READLAT_LINK_PFM READLAT_LINK_CAPSTONE
  READLAT_LINK_ZSTD)
set_target_properties(readlat_linked_in PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # Linted once.
target_include_directories(readlat_linked_in PUBLIC src include bpf)
target_include_directories(readlat_linked_in SYSTEM PUBLIC ${PFM_INCLUDE_DIR}
  ${CAPSTONE_INCLUDE_DIR} $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

file(GLOB sources CONFIGURE_DEPENDS tools/static/*.cpp)
add_executable(readlat-static EXCLUDE_FROM_ALL ${sources} $<TARGET_OBJECTS:readlat_cli>)

# By file, as the targets would bring their shared libraries along.
get_property(libraries GLOBAL PROPERTY READLAT_LIBRARIES)
list(REMOVE_ITEM libraries readlat_serve)
add_dependencies(readlat-static ${libraries})
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>")
set_target_properties(readlat-static PROPERTIES LINK_DEPENDS "${libraries}")

target_link_libraries(readlat-static PRIVATE readlat_linked_in
  -Wl,--start-group ${libraries} pfm capstone iberty lzma zstd ${archives_STATIC_LIBRARIES}
  -Wl,--end-group)
target_link_options(readlat-static PRIVATE -static LINKER:--wrap=dlopen,--strip-debug)
