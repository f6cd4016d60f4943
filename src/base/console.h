#pragma once

#include <cstddef>
#include <string_view>

namespace readlat {

/// One line on stderr. Control bytes other than the line feed are escaped.
void say(std::string_view line);

/// "readlat: note: ...": something was done in another way than the user may assume.
void notice(std::string_view text);

/// "readlat: warning: ...": the figures are worth less than they seem.
void warn(std::string_view text);

/// The lines that warn() would fill, if stderr is a terminal. There it breaks lines between words,
/// as notice() does.
size_t lines_of_warning(std::string_view text);

/// Writes the messages that a stalled reader of stderr has not taken; see Stream.
void flush_messages();

/// Whether `fd` is a terminal on which the user wants colour.
bool wants_colour(int fd);

/// A line on stderr that is redrawn in place. It shows only on a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  bool visible() const { return terminal_; }
  void show(std::string_view text);
  void clear();

 private:
  bool terminal_;
  bool drawn_ = false;
};

}  // namespace readlat
