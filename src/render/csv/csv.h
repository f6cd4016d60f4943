#pragma once

#include <string>
#include <string_view>

namespace readlat::render {

/// A cell that holds text, quoted if it must be. Text that a spreadsheet would run as a formula
/// gets an apostrophe in front, and so does text that starts with one.
std::string csv_text(std::string_view text);

}  // namespace readlat::render
