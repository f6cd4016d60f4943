readlat_library(model PUBLIC readlat_base)
target_include_directories(readlat_model PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/bpf>)
