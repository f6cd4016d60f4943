readlat_library(run PUBLIC readlat_model)
