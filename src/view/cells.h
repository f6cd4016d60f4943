#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Text by the cells that it takes. Unlike base/width.h, these go by the thread's locale, since
/// they have to agree with ncurses on every character.
namespace readlat::view {

/// Each byte of a character that the locale cannot show becomes \xNN. The functions below take only
/// text that has been through this.
std::string printable(std::string_view text);

size_t cells_of(std::string_view text);

/// `text`, or as much of its start as fits, and "..." if there is room for that.
std::string cut(std::string_view text, size_t width);

/// `text`, or "..." and as much of its end as fits.
std::string cut_start(std::string_view text, size_t width);

/// Lines of at most `width` cells, broken between words where possible. The later ones are
/// indented. Nothing is left out, unless a single character is too wide.
std::vector<std::string> folded(std::string_view text, size_t width);

}  // namespace readlat::view
