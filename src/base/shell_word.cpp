#include "base/shell_word.h"

#include <algorithm>
#include <cctype>

#include "base/escape.h"
#include "base/width.h"

namespace readlat {
namespace {

/// The length of the word that `command` starts with.
size_t first_word_length(std::string_view command) {
  bool quoted = false;
  bool has_escapes = true;
  size_t at = 0;
  for (; at < command.size() && (quoted || command[at] != ' '); ++at) {
    if (command[at] == '\\' && has_escapes) {
      ++at;
    } else if (command[at] == '\'') {
      quoted = !quoted;
      has_escapes = !quoted || (at > 0 && command[at - 1] == '$');
    }
  }
  return std::min(at, command.size());
}

}  // namespace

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

std::string shell_lines(std::string_view command, size_t width) {
  constexpr std::string_view kContinues = " \\";
  std::string text;
  std::string line = "  ";
  for (bool first = true; !command.empty(); first = false) {
    const auto word = command.substr(0, first_word_length(command));
    command.remove_prefix(std::min(command.size(), word.size() + 1));
    const size_t after = command.empty() ? 0 : kContinues.size();
    if (!first && display_width(line) + 1 + display_width(word) + after > width) {
      text.append(line).append(kContinues) += '\n';
      line = "   ";
    }
    line.append(first ? "" : " ").append(word);
  }
  return text + line + '\n';
}

}  // namespace readlat
