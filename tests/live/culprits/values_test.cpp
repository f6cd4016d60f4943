// Calls that are slow for one value of an argument, of the result or of the caller.

#include <csignal>

#include "blamed.h"

namespace readlat::test {
namespace {

/// The slow value is in 2% of the calls. The common values and the unique ids must not be listed.
void expect_only_value(const Blamed& run, const std::string& name, const std::string& value) {
  ASSERT_EQ(run.it.at("values").size(), 1) << run;
  const Json& best = run.it.at("values").at(0);
  EXPECT_EQ(best.at("name"), name) << run;
  EXPECT_THAT(best.at("value").get<std::string>(), HasSubstr(value)) << run;
  EXPECT_THAT(run.verdict, HasSubstr(value));
  EXPECT_NEAR(best.at("share"), 0.02, 0.002) << run;
  // The machine can hold up other calls, and so put them in the tail.
  double planted = 0;
  for (size_t i = 0; i < static_cast<size_t>(run.tail("count")); ++i) {
    if (run.own.at("slowest").at(i).at(1) > 0) ++planted;
  }
  EXPECT_NEAR(best.at("tail_share"), planted / run.tail("count"), 0.1) << run;
}

/// The parameter is the case.
using SlowValue = testing::TestWithParam<std::string>;

TEST_P(SlowValue, IsTheOnlyOneNamed) {
  const std::map<std::string, std::pair<std::string, std::string>> slow{
      {"kind", {"args.kind", "KIND_SCAN"}},
      {"tenant", {"args.tenant", "42"}},
      {"caller", {"caller", "nightly_job"}},
      {"result", {"ret", "-5"}}};
  const auto& [name, value] = slow.at(GetParam());
  expect_only_value(blame_handle(GetParam()), name, value);
}

INSTANTIATE_TEST_SUITE_P(Here, SlowValue, testing::Values("kind", "tenant", "caller", "result"),
                         kCaseName);
INSTANTIATE_TEST_SUITE_P(Guest, SlowValue, testing::Values("kind", "caller", "result"), kCaseName);

TEST(RareValue, IsNotBlamedIfItIsFast) {
  blame_handle("no-kind").expect_nothing_blamed();
}

TEST(RareValueGuest, IsNotBlamedIfItIsFast) {
  blame_handle("no-kind").expect_nothing_blamed();
}

TEST(Strings, AreInNoOutputUnlessAskedFor) {
  for (const char* format : {"text", "json", "html", "folded"}) {
    const auto result =
        run_readlat(explain_handle() + Argv{"--format", format, "--"} + culprits({"token"}, 300));
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_NE(result.out.find("answer"), std::string::npos) << format;
    EXPECT_EQ((result.out + result.err).find("s3cret"), std::string::npos) << format;
  }
}

TEST(Strings, AreRankedIfShowNamesThem) {
  const auto run = blame(explain_handle() + words("--show str(args.token)"), "token");
  expect_only_value(run, "str(args.token)", "s3cret-slow");
}

// Each of these calls has another id, and most are not looked at.
TEST(ManyValues, DoNotHideTheSlowOne) {
  const auto run = blame(explain_handle(), "ids", 100'000);
  // Some kernels leave a context switch unreported now and then.
  EXPECT_LT(run.it.at("unexplained"), 10);
  ASSERT_EQ(run.it.at("values").size(), 1) << run;
  EXPECT_EQ(run.it.at("values").at(0).at("value"), "KIND_SCAN") << run;
  EXPECT_NEAR(run.it.at("values").at(0).at("share"), 0.02, 0.005) << run;
  EXPECT_EQ(run.it.at("values").at(0).at("estimated"), true) << run;
}

// The first calls of every row are sent to readlat, which is stopped and so lets its buffer fill.
TEST(ManyValues, AreCountedWhenThereIsNoRoom) {
  Process gated(Argv{"sh", "-c", R"(read -r line; "$@"; read -r line)", "sh"} +
                culprits({"ids"}, 200'000));
  Tracer tracer(explain_handle() + words("--by args.id --children -p") +
                Argv{std::to_string(gated.pid())});
  tracer.signal(SIGSTOP);
  gated.send("\n");
  gated.await_out("]}\n");
  tracer.signal(SIGCONT);
  const auto traced = tracer.stop();
  EXPECT_EQ(traced.total.ledger.recorded, 200'000);
  EXPECT_GT(json_lines(traced.out).back().value("dropped_values", 0), 0);
}

}  // namespace
}  // namespace readlat::test
