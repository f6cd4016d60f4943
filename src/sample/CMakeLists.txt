readlat_library(sample ${CMAKE_DL_LIBS} PUBLIC readlat_events readlat_kernel readlat_trace readlat_userfunc)
readlat_replaceable(plugin_file.cpp)
readlat_skeleton(readlat_sample sample ${PROJECT_SOURCE_DIR}/bpf/sample.bpf.c)
