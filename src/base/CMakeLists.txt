readlat_library(base)
