#pragma once

#include <termios.h>

#include <string_view>
#include <vector>

namespace readlat::view {

/// While this lives, a signal that kills the process first puts the terminal back. There can be
/// only one at a time.
class LastWords {
 public:
  /// `words` are written to `fd`, which then gets `modes`.
  LastWords(int fd, std::string_view words, const termios& modes);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();

 private:
  std::vector<int> caught_;
};

}  // namespace readlat::view
