#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fd.h"

namespace readlat::trace {

/// The -e events of --explain, open on every CPU for the programs to read.
class CallCounters {
 public:
  /// Resolves the names, and opens nothing. Throws usage errors.
  static void check(const std::vector<std::string>& names);

  /// An event that does not open is left out of `names()`, with a notice; under `strict` it throws.
  CallCounters(const std::vector<std::string>& wanted, bool strict);

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& left_out() const { return left_out_; }
  const std::vector<std::string>& notices() const { return notices_; }

  void install(int counters_map) const;

 private:
  struct Counter {
    uint32_t index;
    Fd fd;
  };

  std::vector<std::string> names_;
  std::vector<std::string> left_out_;
  std::vector<std::string> notices_;
  std::vector<Counter> counters_;
};

}  // namespace readlat::trace
