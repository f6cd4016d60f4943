#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/duration.h"

namespace readlat {

/// Says whether a write should go on waiting for a reader that has taken nothing for so long.
using Patience = std::function<bool(Duration stalled)>;

/// From here on, this thread's writes that block ask `patience` ten times a second. Without one,
/// they wait for as long as it takes.
void set_patience(Patience patience);

/// A descriptor whose reader may stall: a pipe to a pager, or a terminal after Ctrl-S.
class Stream {
 public:
  explicit Stream(int fd) : fd_(fd) {}

  /// 0, or the errno. If patience runs out, the rest joins the backlog, and so do later writes.
  int write(std::string_view text);

  /// Tries the backlog again. 0, or the errno.
  int flush();

  bool has_backlog() const { return !backlog_.empty(); }

 private:
  int write_while_patient(std::string_view text);

  int fd_;
  std::string backlog_;
};

}  // namespace readlat
