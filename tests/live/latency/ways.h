#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <string>
#include <vector>

#include "support/environment.h"
#include "support/trace.h"

namespace readlat::test {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// A way to time reads. Each of its targets sees every read once.
struct Way {
  std::string name;
  Argv options;
  std::vector<std::string> targets;
};

inline std::ostream& operator<<(std::ostream& stream, const Way& way) {
  return stream << way.name;
}

/// What any machine can do.
inline Way by_syscall() {
  return {"syscall", {"--syscall", "read"}, {"read"}};
}

/// Starting readlat is slow in a guest, so the system call is timed in the same run.
inline Way by_backend(const std::string& backend) {
  return {backend,
          {"--func", "vfs_read", "--backend", backend, "--syscall", "read"},
          {"vfs_read", "read"}};
}

inline std::vector<Way> guest_ways() {
  std::vector<Way> ways;
  for (const auto& backend : distinct_backends()) ways.push_back(by_backend(backend));
  return ways;
}

class EveryWay : public testing::TestWithParam<Way> {
 protected:
  static Argv reads(const Argv& more = {}) { return GetParam().options + more; }
  static const std::vector<std::string>& targets() { return GetParam().targets; }

  /// The ledger of a run in which `calls` reads began and ended, and nothing else happened.
  static void expect_all_recorded(const Trace& trace, uint64_t calls) {
    for (const auto& target : targets()) EXPECT_EQ(trace.total.count(target), calls) << trace;
    EXPECT_EQ(trace.total.ledger.entered, calls * targets().size()) << trace;
  }

  static void expect_counts(const Trace& trace, const std::string& key, const Counts& expected) {
    for (const auto& target : targets()) {
      EXPECT_EQ(trace.total.counts_by(target, key), expected) << target << " by " << key;
    }
  }
};

#define RUN_EVERY_WAY(suite)                                              \
  INSTANTIATE_TEST_SUITE_P(Here, suite, testing::Values(by_syscall()),    \
                           testing::PrintToStringParamName());            \
  INSTANTIATE_TEST_SUITE_P(Guest, suite, testing::ValuesIn(guest_ways()), \
                           testing::PrintToStringParamName())

class BothBackends : public testing::TestWithParam<std::string> {
 protected:
  /// As reports name it. Only the latest guest is preemptible unless a test makes it so.
  static std::string backend() {
    if (GetParam() != "auto") return GetParam();
    return guest_series() == "latest" ? "kprobe" : "fentry";
  }

  static Argv functions(const std::vector<std::string>& names) {
    Argv options{"--backend", GetParam()};
    for (const auto& name : names) options = options + Argv{"--func", name};
    return options;
  }
};

#define RUN_BOTH_BACKENDS(suite)                                              \
  INSTANTIATE_TEST_SUITE_P(Guest, suite, testing::Values("fentry", "kprobe"), \
                           [](const auto& backend) { return backend.param; })

/// For the tests that fentry cannot pass on every guest, so that readlat does not choose it there.
#define RUN_DEFAULT_AND_KPROBES(suite)                                           \
  INSTANTIATE_TEST_SUITE_P(Guest, suite, testing::ValuesIn(distinct_backends()), \
                           [](const auto& backend) { return backend.param; })

inline bool has_kprobe_sessions() {
  return guest_series() == "6.12" || guest_series() == "latest";
}

/// Changes a file of /proc or /sys. It throws outside a guest.
void change_setting(const std::string& path, const std::string& value);

/// Loads the guests' kernel module, unless it is there.
void load_fixture();

/// Returns when the process sleeps in read().
void await_read(pid_t pid);

}  // namespace readlat::test
