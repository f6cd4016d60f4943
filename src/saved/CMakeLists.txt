readlat_library(saved nlohmann_json::nlohmann_json PUBLIC readlat_model)
