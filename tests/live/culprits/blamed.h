#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "support/environment.h"
#include "support/json.h"
#include "support/tally.h"

namespace readlat::test {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

using Names = std::vector<std::string>;

/// A finished run, parsed once for all of its cases.
struct Inquiry {
  explicit Inquiry(const Trace& trace) : total(json_lines(trace.out).back()), printed(trace.err) {}

  Json total;
  std::string printed;
};

/// What --explain says about one case of the workload `culprits`, and what that case printed.
struct Blamed {
  /// The total, without its rows.
  Json total;
  /// The explanation of the case's row if the run has a row for each comm, else the target's.
  Json it;
  Json own;
  std::string verdict;

  Blamed(const Inquiry& run, const std::string& name, const std::string& target = "");

  double tail(const std::string& field) const { return it.at("tail").at(field); }
  std::string fact(const std::string& name) const { return own.at(name); }
  const Json& longest_wait() const { return it.at("stacks").at(0); }

  /// The share of the tail's time that the tree gives to the nodes of this name.
  double tree_share(const std::string& name) const;

  /// The share of the tail's time in the waits that have `value` at `pointer`, such as "/lock".
  double wait_share(const std::string& pointer, const Json& value) const;

  /// Fails the test unless `share` is within a tenth of the cause's share by the workload's clocks.
  void expect_share_of_cause(double share) const;

  /// Fails the test if anything is blamed that the workload's clocks do not show.
  void expect_nothing_blamed() const;
};

std::ostream& operator<<(std::ostream& stream, const Blamed& run);

/// The name of each node of a tree.
Names names_in(const Json& tree);

/// `--func culprits:handle --explain`.
Argv explain_handle();

/// The workload with these cases, and a folder that lasts as long as this program.
Argv culprits(const Argv& cases, int calls = 1000);

/// Runs one case with these options.
Blamed blame(const Argv& options, const std::string& name, int calls = 1000);

/// Explains handle() in one case. Starting is slow in a guest, so one run there serves all cases.
Blamed blame_handle(const std::string& name);

inline const auto kCaseName = [](const auto& test) { return test.param; };

}  // namespace readlat::test
