option(READLAT_LINK_PFM "Link libpfm4 instead of loading it on demand, as a static build must" OFF)

readlat_library(events ${CMAKE_DL_LIBS} PUBLIC readlat_model)
readlat_replaceable(pfm.cpp)
add_library(readlat::counters ALIAS readlat_events)
set_target_properties(readlat_events PROPERTIES EXPORT_NAME counters)
target_compile_features(readlat_events PUBLIC cxx_std_20)

find_path(PFM_INCLUDE_DIR perfmon/pfmlib_perf_event.h REQUIRED)
target_include_directories(readlat_events SYSTEM PRIVATE ${PFM_INCLUDE_DIR})
if(READLAT_LINK_PFM)
  target_link_libraries(readlat_events PRIVATE pfm)
  set_source_files_properties(pfm.cpp PROPERTIES COMPILE_DEFINITIONS READLAT_LINK_PFM)
endif()
