#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "support/environment.h"

namespace readlat::test {

/// A suite that runs for each Go toolchain; instantiate it with READLAT_GO_SUITE. Its program has
/// to depend on the target go_workloads.
class GoTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(workload("go_" + GetParam() + ".built")))
      GTEST_SKIP() << "the " << GetParam() << " Go toolchain is missing";
  }

  /// tests/workloads/go/build lists the variants.
  static std::string program(const std::string& variant = "plain") {
    return workload("go_" + GetParam() + "_" + variant);
  }
};

}  // namespace readlat::test

#define READLAT_GO_SUITE(suite)                                            \
  INSTANTIATE_TEST_SUITE_P(Go, suite, testing::Values("debian", "newest"), \
                           [](const auto& toolchain) { return toolchain.param; })
