readlat_library(api readlat_trace)
add_library(readlat::latency ALIAS readlat_api)
set_target_properties(readlat_api PROPERTIES EXPORT_NAME latency)
target_compile_features(readlat_api PUBLIC cxx_std_20)
