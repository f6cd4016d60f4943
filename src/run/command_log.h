#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fd.h"

namespace readlat {

/// A temporary file for the output of a command that must stay off the terminal. With a pipe, the
/// command would wait for readlat, and would be killed if it outlived it.
class CommandLog {
 public:
  CommandLog();
  CommandLog(const CommandLog&) = delete;
  CommandLog& operator=(const CommandLog&) = delete;
  /// Removes the file, unless it holds more than was relayed or can still grow. Then it says so.
  ~CommandLog();

  const std::string& path() const { return path_; }

  /// For Child::Options::instead_of_terminal.
  int writing_fd() const { return writer_.get(); }

  uint64_t size() const;

  /// The last lines, as they were written.
  std::vector<std::string> last_lines(size_t most) const { return tail(0, most).lines; }

  /// Prints the last few of the lines that it has not printed yet, on stderr.
  void relay();

 private:
  struct Tail {
    std::vector<std::string> lines;
    uint64_t end = 0;
    bool whole = true;
  };
  Tail tail(uint64_t from, size_t most) const;

  std::string path_;
  Fd reader_;
  Fd writer_;
  uint64_t relayed_ = 0;
  bool skipped_ = false;
};

}  // namespace readlat
