#include "base/console.h"

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "base/escape.h"
#include "base/stream.h"
#include "base/strings.h"
#include "base/terminal.h"
#include "base/width.h"

namespace readlat {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

thread_local Stream messages(STDERR_FILENO);

void put(std::string_view text) {
  messages.write(text);
}

bool is_capable_terminal(int fd) {
  const char* term = std::getenv("TERM");
  return isatty(fd) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

constexpr std::string_view kWarningLabel = "readlat: warning: ";

std::string labelled(std::string_view label, std::string_view text) {
  const auto terminal = terminal_at(STDERR_FILENO);
  const auto message = std::string(label).append(text);
  std::string lines;
  for (const auto piece : split(message, '\n')) {
    const auto line = escape_controls(piece);
    lines += terminal ? wrapped(line, 0, terminal->columns) : line + '\n';
  }
  return lines;
}

}  // namespace

void say(std::string_view line) {
  std::string text;
  for (const auto piece : split(line, '\n')) text += escape_controls(piece) + '\n';
  put(text);
}

void notice(std::string_view text) {
  put(labelled("readlat: note: ", text));
}

void warn(std::string_view text) {
  put(labelled(kWarningLabel, text));
}

size_t lines_of_warning(std::string_view text) {
  const auto terminal = terminal_at(STDERR_FILENO);
  return terminal ? terminal->lines_of(labelled(kWarningLabel, text)) : 0;
}

void flush_messages() {
  messages.flush();
}

bool wants_colour(int fd) {
  const char* no_colour = std::getenv("NO_COLOR");
  return is_capable_terminal(fd) && (no_colour == nullptr || *no_colour == '\0');
}

ProgressLine::ProgressLine() : terminal_(is_capable_terminal(STDERR_FILENO)) {}

void ProgressLine::show(std::string_view text) {
  if (!terminal_) return;
  put(std::string(kEraseLine) + escape_controls(text));
  drawn_ = true;
}

void ProgressLine::clear() {
  if (drawn_) put(kEraseLine);
  drawn_ = false;
}

}  // namespace readlat
