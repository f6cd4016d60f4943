option(READLAT_LINK_CAPSTONE "Link Capstone instead of loading it on demand, as a static build must" OFF)

pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
readlat_library(userfunc PkgConfig::libdw ${CMAKE_DL_LIBS} pthread PUBLIC readlat_symbols)
readlat_replaceable(capstone.cpp)

find_path(CAPSTONE_INCLUDE_DIR capstone/capstone.h REQUIRED)
target_include_directories(readlat_userfunc SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIR})
if(READLAT_LINK_CAPSTONE)
  target_link_libraries(readlat_userfunc PRIVATE capstone)
  set_source_files_properties(capstone.cpp PROPERTIES COMPILE_DEFINITIONS READLAT_LINK_CAPSTONE)
endif()
