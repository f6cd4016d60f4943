#include "view/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <cwchar>

#include "base/escape.h"
#include "base/width.h"

namespace readlat::view {
namespace {

constexpr std::string_view kDots = "...";

struct Character {
  size_t bytes = 1;
  /// It is negative if the locale cannot show the character.
  int cells = -1;
};

Character first_character(std::string_view text) {
  if (text.front() >= ' ' && text.front() <= '~') return {1, 1};
  wchar_t code = 0;
  std::mbstate_t state{};
  const size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
  // Only UTF-8 has more than one byte here. Any other character set would misread the names.
  if (bytes < 2 || bytes > text.size() || !is_continuation(text[1])) return {};
  return {bytes, wcwidth(code)};
}

/// The length of the longest start of `text` that fits.
size_t bytes_within(std::string_view text, size_t width) {
  size_t at = 0;
  while (at < text.size()) {
    const auto [bytes, cells] = first_character(text.substr(at));
    if (static_cast<size_t>(cells) > width) break;
    width -= static_cast<size_t>(cells);
    at += bytes;
  }
  return at;
}

}  // namespace

std::string printable(std::string_view text) {
  const std::string safe = escape_controls(text);
  std::string shown;
  for (std::string_view rest = safe; !rest.empty();) {
    const auto [bytes, cells] = first_character(rest);
    // An accent with no letter before it would land on a neighbour's cell.
    if (cells > 0 || (cells == 0 && !shown.empty())) {
      shown += rest.substr(0, bytes);
    } else {
      for (const char byte : rest.substr(0, bytes))
        shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    rest.remove_prefix(bytes);
  }
  return shown;
}

size_t cells_of(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const auto [bytes, cells] = first_character(text);
    width += static_cast<size_t>(std::max(cells, 0));
    text.remove_prefix(bytes);
  }
  return width;
}

std::string cut(std::string_view text, size_t width) {
  return cut_end(text, width, cells_of);
}

std::string cut_start(std::string_view text, size_t width) {
  size_t left = cells_of(text);
  if (left <= width) return std::string(text);
  const auto dots = width > 2 * kDots.size() ? kDots : "";
  while (!text.empty() && left + dots.size() > width) {
    const auto [bytes, cells] = first_character(text);
    left -= static_cast<size_t>(std::max(cells, 0));
    text.remove_prefix(bytes);
  }
  return std::string(dots).append(text);
}

std::vector<std::string> folded(std::string_view text, size_t width) {
  const size_t own_indent = std::min(text.find_first_not_of(' '), text.size());
  const size_t later_indent = std::min(own_indent + 2, width / 4);
  std::vector<std::string> lines;
  for (size_t indent = 0; lines.empty() || !text.empty(); indent = later_indent) {
    size_t end = bytes_within(text, width - indent);
    if (end == 0 && !text.empty()) {
      text.remove_prefix(first_character(text).bytes);
      continue;
    }
    const size_t space = text.rfind(' ', end);
    const bool at_space =
        end < text.size() && space != std::string_view::npos && space > text.find_first_not_of(' ');
    if (at_space) end = space;
    lines.push_back(std::string(lines.empty() ? 0 : indent, ' ').append(text.substr(0, end)));
    text.remove_prefix(end + (at_space ? 1 : 0));
  }
  return lines;
}

}  // namespace readlat::view
