#include "base/shell_word.h"

#include <algorithm>
#include <cctype>

#include "base/escape.h"

namespace readlat {

std::string shell_word(std::string_view bytes) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_:./+-,=").find(c) != std::string_view::npos;
  };
  if (!bytes.empty() && std::ranges::all_of(bytes, is_plain)) return std::string(bytes);
  // Only in $'...' does the shell undo the escapes of control bytes.
  const bool escaped = escape_controls(bytes) != bytes;
  std::string word = escaped ? "$'" : "'";
  for (const char c : escaped ? escape_name(bytes) : std::string(bytes)) {
    if (c == '\'') word += escaped ? "\\" : "'\\'";
    word += c;
  }
  return word + "'";
}

}  // namespace readlat
