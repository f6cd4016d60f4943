#pragma once

#include <memory>
#include <vector>

#include "counting/subjects.h"

namespace readlat::counting {

/// Tells whether any task that inherits the subjects' counters is alive, orphans too. It has an
/// event that counts nothing on each subject: the kernel hangs up on it when the last heir has
/// ended.
class DescendantWatch {
 public:
  explicit DescendantWatch(const std::vector<Subject>& subjects);

  bool any_alive() const;

 private:
  std::vector<Fd> events_;
  /// Without a ring, an event always reads as hung up. They share this one, which has no data.
  std::shared_ptr<char> ring_;
};

}  // namespace readlat::counting
