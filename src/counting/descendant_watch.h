#pragma once

#include <memory>
#include <vector>

#include "counting/subjects.h"

namespace readlat::counting {

/// Tells whether any task that inherits the subjects' counters is alive, orphans too. It opens a
/// dummy event on each subject, which polls as POLLHUP once the last such task has ended.
class DescendantWatch {
 public:
  explicit DescendantWatch(const std::vector<Subject>& subjects);

  bool any_alive() const;

 private:
  std::vector<Fd> events_;
  /// An event without a ring buffer always polls as POLLHUP, so the events share this empty one.
  std::shared_ptr<char> ring_;
};

}  // namespace readlat::counting
