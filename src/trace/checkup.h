#pragma once

#include <string>
#include <vector>

#include "kernel/object.h"

namespace readlat::trace {

struct Finding {
  std::string subject;
  bool works = false;
  /// What it gives, or why it does not work.
  std::string detail;
  std::string remedy;
};

/// Tries each feature with programs that do nothing.
std::vector<Finding> check_machine(const kernel::LoadOptions& options);

}  // namespace readlat::trace
