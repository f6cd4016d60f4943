#include "base/escape.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace readlat {
namespace {

/// C0 and C1 controls, and the characters that break a line or turn its direction.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// The length of the printable character that `bytes` starts with, or 0. It decodes UTF-8 itself,
/// because glibc's decoder depends on the locale, and readlat::counters builds with fmt alone.
size_t printable_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) return is_control(lead) ? 0 : 1;
  if (lead < 0xc0 || lead >= 0xf8) return 0;
  const size_t length = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
  if (bytes.size() < length) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if (!is_continuation(byte)) return 0;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  constexpr std::array<char32_t, 5> kSmallest{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < kSmallest.at(length) || code > 0x10ffff || surrogate || is_control(code) ? 0
                                                                                         : length;
}

std::string escape(std::string_view bytes, bool double_backslashes) {
  std::string text;
  while (!bytes.empty()) {
    const size_t length = printable_length(bytes);
    if (length == 0) text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
    if (double_backslashes && bytes.front() == '\\') text += '\\';
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

}  // namespace

std::string escape_name(std::string_view bytes) {
  return escape(bytes, true);
}

std::string escape_controls(std::string_view bytes) {
  return escape(bytes, false);
}

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80;
}

size_t count_characters(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_continuation));
}

}  // namespace readlat
