#pragma once

#include <string>

namespace readlat::render {

std::string gzip(const std::string& data);

}  // namespace readlat::render
