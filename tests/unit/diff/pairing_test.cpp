#include "unit/diff/compared.h"

namespace readlat::test {
namespace {

using model::Pairing;
using model::Renames;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

model::LatencyReport run_of(const std::string& target, const std::vector<std::string>& by = {},
                            const std::vector<std::vector<model::KeyValue>>& keys = {{}}) {
  auto run = latency_run(info_at("db1"), by, {target, "uprobe"});
  for (const auto& key : keys) record(run, key, 500, 1000);
  return run;
}

TEST(Pairing, FindsTheSameFunctionInAnotherBuild) {
  for (const auto& [before, after] :
       Renames{{"./v1/app:work", "./v2/app:work"},
               {"app-1.2:work", "app-1.3:work"},
               {":work", "/opt/new:work"},
               {"libfoo.so.1:db::Table::get", "libfoo.so.2:db::Table::get"},
               {"a:work.part.0", "b:work.part.3"},
               {"tcp_ack.isra.0", "tcp_ack.constprop.1"},
               {"a:db::get::h0123456789abcdef", "a:db::get::hfedcba9876543210"},
               {"a:f<int, long>", "b:f<int, long>"},
               {"func:./v1/app:put,return:./v1/app:take", "func:./v2/app:put,return::take"},
               {"usdt:/a/pg:pg:start,usdt:/a/pg:pg:done", "usdt::start,usdt::done"}}) {
    const auto comparison = diff_of(run_of(before), run_of(after));
    EXPECT_THAT(comparison.pairings, ElementsAre(Pairing{"target", before, after}));
    EXPECT_EQ(comparison.rows.size(), 1U) << before;
  }
}

TEST(Pairing, CallsNoRowNewThatAnOverflowRowMayHaveHeld) {
  const std::vector<std::string> by{"comm", "file"};
  auto before = run_of("a:f", by, {{"tar", "/a"}});
  before.rows.begin()->second.partial = true;
  before.rows[{.target = before.targets[0], .other = true, .key = {"tar"}}].latency.record(500, 30);
  const auto comparison =
      diff_of(before, run_of("a:f", by, {{"tar", "/a"}, {"tar", "/b"}, {"cat", "/b"}}));
  std::map<std::string, std::string> calls;
  for (const auto& row : render::overview_table(comparison, SIZE_MAX).rows)
    calls[row.at(1).text + ' ' + row.at(2).text] = row.at(3).text;
  EXPECT_EQ(calls["tar /a"], "1,000+ → 1,000 (0%)");
  EXPECT_EQ(calls["tar /b"], "0+ → 1,000 (?)");
  EXPECT_EQ(calls["cat /b"], "0 → 1,000 (new)");
}

TEST(Pairing, LeavesWhatIsNotTheSameOrIsAmbiguous) {
  for (const auto& [before, after] :
       Renames{{"a:work", "a:rest"},
               {"b:work", "b:work.part.0"},
               {"c:0x1234", "d:0x1234"},
               {"libc:read", "read"},
               {"func:a:put,func:a:take", "func:b:put,return:b:take"}}) {
    EXPECT_THAT(model::pair_targets({{{before}, {after}}}), IsEmpty()) << before;
  }
  EXPECT_THAT(model::pair_targets({{{"a:work", "b:work"}, {"c:work"}}}), IsEmpty());
  EXPECT_EQ(
      model::pair_targets(
          {{{"old/app:init", "old/libx.so.1:init"}, {"new/app:init", "new/libx.so.2:init"}}}),
      (Renames{{"old/app:init", "new/app:init"}, {"old/libx.so.1:init", "new/libx.so.2:init"}}));
}

TEST(Pairing, PairsKeysThatHoldCodeOrTheProgramsName) {
  const std::vector<std::string> by{"comm", "caller", "stack"};
  const auto comparison =
      diff_of(run_of("./old:work", by, {{"old", "load.isra.0", "main;libx.so.1+0x10;load.isra.0"}}),
              run_of("./new:work", by, {{"new", "load", "main;libx.so.2+0x98;load"}}));
  EXPECT_EQ(comparison.rows.size(), 1U);
  EXPECT_EQ(comparison.pairings.size(), 4U);
  EXPECT_TRUE(comparison.stacks);
  EXPECT_EQ(diff_of(run_of("f", {"comm"}, {{"worker-1"}}), run_of("f", {"comm"}, {{"worker-2"}}))
                .rows.size(),
            2U);
}

TEST(Pairing, CutsAProgramsNameAsTheKernelDoes) {
  EXPECT_EQ(model::comm_of("/opt/a-very-long-program-name"), "a-very-long-pro");
}

TEST(Pairing, AdvisesTheKeysUnderWhichAllRowsPair) {
  const auto comparison = diff_of(run_of("f", {"pid", "comm"}, {{int64_t{7}, "cat"}}),
                                  run_of("f", {"pid", "comm"}, {{int64_t{8}, "cat"}}));
  EXPECT_THAT(comparison.advice,
              ElementsAre("2 rows are in one run only, since the runs differ in pid. To compare "
                          "those calls too, give --by comm"));
}

TEST(Pairing, TakesThePairThatItAdvises) {
  const auto before = run_of("a:T::operator=");
  const auto after = run_of("b:assign");
  EXPECT_THAT(diff_of(before, after).advice, ElementsAre(HasSubstr("a:T::operator==b:assign")));
  const auto paired = diff_of(before, after, {}, {.pairs = {"a:T::operator==b:assign"}});
  EXPECT_EQ(paired.rows.size(), 1U);
  EXPECT_THAT(paired.advice, IsEmpty());
  EXPECT_THAT(refusal([&] { diff_of(before, after, {}, {.pairs = {"a:x=b:assign"}}); }),
              HasSubstr("The run before has a:T::operator=, and the run after has b:assign."));
  EXPECT_THAT(refusal([&] {
                diff_of(latency_run(info_at("db1")), after, {}, {.pairs = {"vfs_read=b:assign"}});
              }),
              HasSubstr("timed in different ways"));
}

}  // namespace
}  // namespace readlat::test
