# The folders of src/ behind readlat::counters, and those that readlat::latency adds.
set(READLAT_COUNTERS_PARTS base model events)
set(READLAT_LATENCY_PARTS containers kernel symbols userfunc trace api)

# readlat_unity(TARGET) compiles the sources of each of its folders as one unit. Most of a
# compiler's time goes to library headers, which a unit reads once. So a private name has to be
# distinct within its folder.
function(readlat_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes a source that a unit includes for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# readlat_replaceable(SOURCES...) gives each of these an object of its own, so that the static
# program can link another in its place.
function(readlat_replaceable)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# readlat_library(NAME [LINK_ARGUMENTS...]) builds the sources in and below the current folder as
# readlat_NAME.
function(readlat_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(readlat_${name} STATIC ${sources})
  readlat_unity(readlat_${name})
  target_include_directories(readlat_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(readlat_${name} PRIVATE fmt::fmt ${ARGN})
  set_property(GLOBAL APPEND PROPERTY READLAT_LIBRARIES readlat_${name})
endfunction()

# readlat_add_subdirectories(DIR) adds each folder of DIR that has a CMakeLists.txt.
function(readlat_add_subdirectories dir)
  file(GLOB lists CONFIGURE_DEPENDS ${dir}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# For a project that fetches this one: it compiles only what it links.
function(readlat_add_libraries_only)
  set(parts ${READLAT_COUNTERS_PARTS})
  if(READLAT_LATENCY)
    list(APPEND parts ${READLAT_LATENCY_PARTS})
  endif()
  foreach(part IN LISTS parts)
    add_subdirectory(src/${part} EXCLUDE_FROM_ALL)
  endforeach()
endfunction()
