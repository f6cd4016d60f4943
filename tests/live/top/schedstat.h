#pragma once

#include <map>

#include "stage.h"

namespace readlat::test {

/// The kernel's own account of a thread's waits for a CPU.
struct Schedstat {
  double count = 0;
  double ns = 0;

  Schedstat operator-(const Schedstat& earlier) const {
    return {count - earlier.count, ns - earlier.ns};
  }
  bool operator==(const Schedstat&) const = default;
};

/// By tid.
using Schedstats = std::map<std::string, Schedstat>;

/// Those of all the threads of these processes, once they all sleep.
Schedstats settled_schedstats(const std::vector<std::string>& pids);

/// Fails the test unless a row of --runq has the kernel's count and sum.
void expect_schedstat(const Row& row, const Schedstat& kernel);

}  // namespace readlat::test
