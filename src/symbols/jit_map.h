#pragma once

#include <sys/types.h>

#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "symbols/symbol_table.h"

namespace readlat::symbols {

/// The names that a JIT compiler appends to /tmp/perf-PID.map: "START SIZE NAME", in hexadecimal.
/// The file has to belong to the process's user or to root. A report has the names that were
/// written by the end of the run, but a filter or --format script only those before each sample.
class JitMap {
 public:
  /// Make it while the process lives: that tells whose file to trust, and under which pid.
  explicit JitMap(pid_t pid);

  /// As the process sees it.
  const std::string& path() const { return path_; }

  /// Reads the lines added since the last time.
  void refresh();

  /// Takes more of the file's text. A later line replaces those that it overlaps.
  void append(std::string_view text);

  const Symbol* at(uint64_t address) const;

 private:
  void open();
  void add_line(std::string_view line);

  pid_t pid_;
  std::string path_;
  std::optional<uid_t> owner_;
  bool shares_our_files_ = true;
  Fd file_;
  uint64_t bytes_read_ = 0;
  std::string unfinished_line_;
  std::deque<std::string> names_;
  std::deque<Symbol> symbols_;
  std::map<uint64_t, const Symbol*> by_start_;
};

}  // namespace readlat::symbols
