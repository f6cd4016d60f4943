#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace readlat {

/// What a terminal can show at once. One that does not tell its size is taken to have this one.
struct Terminal {
  size_t columns = 80;
  size_t lines = 24;
  /// Whether it can draw the block characters of Unicode.
  bool has_blocks = false;

  /// The lines that `text` fills, with those that the terminal breaks. Colours take no room.
  size_t lines_of(std::string_view text) const;
};

/// The terminal that `fd` writes to, at its present size, if it is one.
std::optional<Terminal> terminal_at(int fd);

}  // namespace readlat
