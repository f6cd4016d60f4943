#include "base/width.h"

#include <algorithm>

#include "base/escape.h"

namespace readlat {
namespace {

constexpr std::string_view kDots = "...";

struct CodeRange {
  char32_t first;
  char32_t last;
  size_t width;
};

/// The main blocks of characters that do not take one column. wcwidth() knows them all, but only in
/// a UTF-8 locale, which a server or a container often has not installed.
constexpr CodeRange kOddWidths[] = {
    {0x300, 0x36f, 0},    {0x1100, 0x115f, 2}, {0x200b, 0x200f, 0},   {0x2e80, 0xa4cf, 2},
    {0xac00, 0xd7a3, 2},  {0xf900, 0xfaff, 2}, {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},
    {0xff00, 0xff60, 2},  {0xffe0, 0xffe6, 2}, {0x1f300, 0x1f6ff, 2}, {0x1f900, 0x1faff, 2},
    {0x20000, 0x3fffd, 2}};

/// Takes the first character off `text`, and gives its width.
size_t take_character(std::string_view& text) {
  size_t length = 1;
  while (length < text.size() && is_continuation(text[length])) ++length;
  char32_t code = static_cast<unsigned char>(text.front()) & (0x7fU >> std::min<size_t>(length, 7));
  for (const char byte : text.substr(1, length - 1))
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
  text.remove_prefix(length);
  if (length == 1) return 1;
  const auto* range = std::ranges::lower_bound(kOddWidths, code, {}, &CodeRange::last);
  return range != std::end(kOddWidths) && range->first <= code ? range->width : 1;
}

}  // namespace

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += take_character(text);
  return width;
}

std::string clipped(std::string_view text, size_t width) {
  size_t left = display_width(text);
  if (left <= width) return std::string(text);
  while (!text.empty() && left + kDots.size() > width) left -= take_character(text);
  return std::string(kDots.substr(0, width)).append(text);
}

std::string cut_end(std::string_view text, size_t width, size_t (*width_of)(std::string_view)) {
  if (width_of(text) <= width) return std::string(text);
  const auto dots = width > 2 * kDots.size() ? kDots : "";
  size_t end = 0, used = dots.size();
  for (auto rest = text; !rest.empty(); end = text.size() - rest.size()) {
    take_character(rest);
    used += width_of(text.substr(end, text.size() - rest.size() - end));
    if (used > width) break;
  }
  return std::string(text.substr(0, end)).append(dots);
}

std::string wrapped(const std::string& text, size_t indent, size_t width) {
  std::string lines;
  std::string line;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find(' ', at), text.size());
    const auto word = text.substr(at, end - at);
    if (!line.empty() && indent + display_width(line + ' ' + word) > std::min(width, kProseWidth)) {
      lines += std::string(indent, ' ') + line + '\n';
      line.clear();
    }
    line += (line.empty() ? "" : " ") + word;
    at = end + 1;
  }
  return lines + std::string(indent, ' ') + line + '\n';
}

std::string hanging(const std::string& text, size_t indent, size_t width) {
  if (indent + display_width(text) <= width) return text + '\n';
  return wrapped(text, indent, width).substr(indent);
}

}  // namespace readlat
