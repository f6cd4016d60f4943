#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "render/html/parts.h"

namespace readlat::render::html {

/// One page that needs no other file and makes no request. It holds all of style/ and script/.
std::string document(std::string_view title, std::string_view header_markup,
                     std::string_view body_markup);

/// The top of a page: its heading, and a line of facts such as the host.
std::string header(std::string_view heading, const std::vector<Tile>& facts);

/// An element that shows nothing, and that a script reads with readData(). No text in `json` can
/// end it.
std::string data_block(std::string_view kind, std::string_view json);

}  // namespace readlat::render::html
