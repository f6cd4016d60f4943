#include <gmock/gmock.h>

#include "support/environment.h"
#include "support/schema.h"
#include "support/trace.h"

namespace readlat::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// A saved run of each version of the workload `shop`.
class TwoBuilds : public testing::Test {
 protected:
  /// With a `function`, that of the version itself is timed.
  void save(const Argv& options, const std::string& function, const std::string& scene) {
    for (const std::string version : {"1.2", "1.3"}) {
      const auto program = workload("shop-" + version);
      const Argv target = function.empty() ? Argv{} : Argv{"--func", program + ':' + function};
      const auto result =
          run_readlat(options + target +
                      Argv{"--format", "json", "-o", folder_ / version, "--", program, scene});
      ASSERT_EQ(result.status, 0) << result;
    }
  }

  Result diff(const Argv& options = {}) const {
    return run_readlat(Argv{"diff", folder_ / "1.2", folder_ / "1.3"} + options);
  }

  /// The JSON, whose sentences are not broken into lines. It has to fit the schema.
  std::string json() const {
    const auto result = diff({"--format", "json"});
    EXPECT_EQ(result.status, 0) << result;
    expect_schema(result.out);
    return result.out;
  }

  std::string explained(const std::string& scene) {
    save({"--explain"}, "handle", scene);
    return json();
  }

  TempDir folder_;
};

TEST_F(TwoBuilds, DifferInAFrame) {
  EXPECT_THAT(explained("frame"), HasSubstr("\"text\":\"on the CPU in validate\""));
  EXPECT_THAT(diff().out, ContainsRegex("Paired [^ ]*shop-1.2:handle with [^ ]*shop-1.3:handle\n"));
  EXPECT_THAT(diff({"--format", "flamegraph"}).out, HasSubstr("validate"));
}

TEST_F(TwoBuilds, DifferInAWait) {
  EXPECT_THAT(explained("wait"),
              ContainsRegex("Time in back_off > usleep, blocked[^.]* grew from 0 to"));
  EXPECT_THAT(run_readlat({"diff", folder_ / "1.3", folder_ / "1.2", "--format", "markdown"}).out,
              ContainsRegex("`back_off`[^.]* went away"));
}

TEST_F(TwoBuilds, DifferInALockWithOrWithoutAName) {
  EXPECT_THAT(
      explained("lock"),
      ContainsRegex("on the lock stock_lock, held by restocker in restock, grew from [1-9]"));
  EXPECT_THAT(explained("heap-lock"),
              ContainsRegex("on a lock[^,]*, held by restocker in restock, grew from [1-9]"));
}

TEST_F(TwoBuilds, DifferInAValue) {
  EXPECT_THAT(explained("value"), HasSubstr("in the calls with args.kind = KIND_SCAN."));
}

TEST_F(TwoBuilds, DifferInACounter) {
  EXPECT_THAT(explained("counter"),
              ContainsRegex("page-faults went from 1[.0-9]* to 25[0-9] per call"));
}

TEST_F(TwoBuilds, PairByTheKeysThatDiffAdvises) {
  save({"--by", "pid,comm,caller"}, "parse", "none");
  const Argv check{"--fail-if", "p50>100000%"};
  const auto unpaired = diff(check);
  EXPECT_EQ(unpaired.status, 1) << unpaired;
  EXPECT_THAT(unpaired.err, HasSubstr("comm,caller"));
  const auto paired = diff(check + Argv{"--by", "comm,caller"});
  EXPECT_EQ(paired.status, 0) << paired;
  EXPECT_THAT(paired.out, HasSubstr("Paired comm shop-1.2 with shop-1.3\n"));
}

TEST_F(TwoBuilds, DifferInTheirProfiles) {
  save({"sample", "-e", "cpu-clock"}, "", "frame");
  EXPECT_THAT(json(),
              AllOf(HasSubstr("validate grew from 0 to"), Not(HasSubstr("parse grew from 0"))));
  EXPECT_THAT(diff({"-o", folder_ / "diff.md"}).err, HasSubstr("give --format markdown"));
}

}  // namespace
}  // namespace readlat::test
