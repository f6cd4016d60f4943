#include "base/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "base/strings.h"
#include "base/width.h"

namespace readlat {
namespace {

std::string environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// This goes by the locale's name. The terminal does the decoding, so it does not matter whether
/// the locale is installed on this machine.
bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const auto locale = to_lower(environment_text(name));
    if (!locale.empty()) return glob_matches("*utf-8*", locale) || glob_matches("*utf8*", locale);
  }
  return false;
}

std::string without_colours(std::string_view text) {
  std::string plain;
  bool in_code = false;
  for (const char byte : text) {
    in_code = in_code || byte == '\x1b';
    if (!in_code) plain += byte;
    in_code = in_code && byte != 'm';
  }
  return plain;
}

}  // namespace

size_t Terminal::lines_of(std::string_view text) const {
  if (text.empty()) return 0;
  if (text.ends_with('\n')) text.remove_suffix(1);
  size_t count = 0;
  for (const auto line : split(text, '\n'))
    count += (std::max<size_t>(display_width(without_colours(line)), 1) + columns - 1) / columns;
  return count;
}

std::optional<Terminal> terminal_at(int fd) {
  if (isatty(fd) == 0) return std::nullopt;
  // The fonts of Linux's own console lack most of the blocks.
  Terminal terminal{.has_blocks = locale_is_utf8() && environment_text("TERM") != "linux"};
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0) return terminal;
  if (size.ws_col > 0) terminal.columns = size.ws_col;
  if (size.ws_row > 0) terminal.lines = size.ws_row;
  return terminal;
}

}  // namespace readlat
