# find_package(readlat [COMPONENTS counters latency])
#
# readlat::counters needs only fmt. readlat::latency also needs libbpf, libdw, libiberty, liblzma and
# zlib; it is looked for unless COMPONENTS leaves it out.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
include(${CMAKE_CURRENT_LIST_DIR}/readlat-counters.cmake)
set(readlat_counters_FOUND TRUE)

set(_readlat_components ${readlat_FIND_COMPONENTS})
if(NOT _readlat_components)
  set(_readlat_components latency)
endif()

set(_readlat_packages "pkgconf, libbpf-dev, libdw-dev, libiberty-dev, liblzma-dev and zlib1g-dev")
set(readlat_latency_FOUND FALSE)
if(_readlat_components MATCHES "latency")
  find_package(PkgConfig QUIET)
  find_package(ZLIB QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(libbpf QUIET IMPORTED_TARGET libbpf>=1.1)
    pkg_check_modules(libdw QUIET IMPORTED_TARGET libdw libelf)
  endif()
  find_library(READLAT_IBERTY iberty)
  find_library(READLAT_LZMA lzma)
  if(ZLIB_FOUND AND libbpf_FOUND AND libdw_FOUND AND READLAT_IBERTY AND READLAT_LZMA)
    include(${CMAKE_CURRENT_LIST_DIR}/readlat-latency.cmake)
    set(readlat_latency_FOUND TRUE)
  elseif(NOT readlat_FIND_QUIETLY)
    message(STATUS "No readlat::latency: it needs ${_readlat_packages}")
  endif()
endif()

foreach(_readlat_component IN LISTS readlat_FIND_COMPONENTS)
  if(readlat_FIND_REQUIRED_${_readlat_component} AND NOT readlat_${_readlat_component}_FOUND)
    set(readlat_FOUND FALSE)
    string(CONCAT readlat_NOT_FOUND_MESSAGE
      "The component '${_readlat_component}' is missing. There are counters, and latency, "
      "which needs ${_readlat_packages}.")
  endif()
endforeach()
