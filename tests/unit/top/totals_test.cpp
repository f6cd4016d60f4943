#include "model/top/totals.h"

#include "unit/top/made_top.h"

namespace readlat::test {
namespace {

using model::TopTotals;

uint64_t lost_in(const model::LatencyReport& report) {
  uint64_t ns = 0;
  for (const auto& [id, row] : report.rows) ns += row.delays.value().lost_ns;
  return ns;
}

size_t causes_in(const model::LatencyReport& report) {
  size_t count = 0;
  for (const auto& [id, row] : report.rows) count += row.delays.value().causes.size();
  return count;
}

TEST(TopTotals, AddsRowsAndLedgersAndKeepsTheLatestOfTheRest) {
  Survey first, second;
  first.delay("app", 12, "flock", file_lock(), 100 * kMs);
  first.stick("app", 12, "flock", file_lock(), 200 * kMs);
  first.report.missed_births = 2;
  second.delay("app", 12, "flock", file_lock(), 300 * kMs).partial = true;
  auto late = second.report.rows.extract(second.report.rows.begin());
  late.key().since_us = 5;
  second.report.rows.insert(std::move(late));
  second.report.ledger.carried_over = 1;
  second.report.ledger.entered = 0;
  second.report.missed_births = 3;

  TopTotals totals;
  totals.add(first.report);
  totals.add(second.report);
  const auto total = totals.total(info_at("db1", 0, 6));
  ASSERT_EQ(total.rows.size(), 1);
  EXPECT_EQ(total.partial_rows(), 0);
  EXPECT_EQ(lost_in(total), 400 * kMs);
  EXPECT_TRUE(total.running.empty());
  EXPECT_TRUE(total.top);
  EXPECT_EQ(total.missed_births, 3);
  EXPECT_EQ(total.ledger.recorded, 2);
  EXPECT_EQ(total.ledger.dropped.calls, 80);
  EXPECT_TRUE(total.ledger.balances());
}

TEST(TopTotals, KeepsTheDelaysOfRowsWithoutCalls) {
  Survey no_calls, with_calls;
  no_calls.delay("app", 12, "flock", file_lock(), 100 * kMs).latency = {};
  with_calls.delay("app", 12, "flock", file_lock(), 100 * kMs);
  TopTotals totals;
  for (const auto* run : {&no_calls, &with_calls, &no_calls}) totals.add(run->report);
  EXPECT_EQ(lost_in(totals.total({})), 300 * kMs);
}

/// Each second brings 1,000 new processes, which `name_of` names.
model::LatencyReport total_of_churn(std::string (*name_of)(int64_t pid)) {
  TopTotals totals;
  Survey start;
  start.delay("app", 1, "flock", file_lock(), 600 * kMs);
  totals.add(start.report);
  for (int64_t second = 1; second <= 14; ++second) {
    Survey interval;
    for (int64_t pid = second * 1000; pid < (second + 1) * 1000; ++pid)
      interval.delay(name_of(pid), pid, "runq", cpu_taken_by({"idle", "idle"}), 1000);
    totals.add(interval.report);
  }
  Survey all;
  all.report = totals.total(info_at("db1", 0, 15));
  EXPECT_LE(all.report.rows.size(), TopTotals::kMaxRows);
  EXPECT_LE(causes_in(all.report), TopTotals::kMaxCauses);
  EXPECT_EQ(all.report.total().count(), 14'001);
  EXPECT_EQ(lost_in(all.report), 614 * kMs);
  EXPECT_THAT(all.sentences(), testing::ElementsAre(testing::HasSubstr("held by backup (pid 7)")));
  return all.report;
}

TEST(TopTotals, StaysFlatAsProcessesComeAndGo) {
  EXPECT_EQ(total_of_churn([](int64_t) { return std::string("sh"); }).overflowed_calls(), 0);
}

TEST(TopTotals, StaysFlatAsNamesComeAndGo) {
  EXPECT_GT(total_of_churn([](int64_t pid) { return std::to_string(pid); }).overflowed_calls(), 0);
}

}  // namespace
}  // namespace readlat::test
