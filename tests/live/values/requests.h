#pragma once

#include "support/environment.h"
#include "support/keyed.h"

namespace readlat::test {

/// The workload `requests`, in a folder of its own.
class Requests : public testing::Test {
 protected:
  Argv scenes(const Argv& names) const {
    return Argv{workload("requests"), folder_.path()} + names;
  }

  /// A path in that folder, as keyed() gives it.
  std::string quoted(const std::string& name) const { return '"' + folder_ / name + '"'; }

  TempDir folder_;
};

}  // namespace readlat::test
