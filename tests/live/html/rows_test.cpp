// The tables of a latency page: selecting, totals, sorting and filtering.
#include "latency_page.h"
#include "recorded.h"

namespace readlat::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kFilter = ".rows input";
constexpr const char* kMatches = ".rows output";

Bursts of_file(const Bursts& bursts, const std::string& file) {
  return only(bursts, [&](auto& it) { return it.file == file; });
}

using Rows = LatencyPageTest;
READLAT_BROWSER_SUITE(Rows);

TEST_P(Rows, AClickOnAFilteredRowChartsItWithAnAxis) {
  open_shop();
  fill(kFilter, "table8");
  click({".rows td", "postgres"});
  const auto row = of_file(shop(), "/db/table8");
  expect_summary_of(row);
  EXPECT_THAT(text(kSelection), HasSubstr("comm postgres, file /db/table8"));
  // The reader is far below the large chart, so there has to be one in the window.
  const Box near = box({".selection .chart"});
  EXPECT_GE(near.top, 0);
  EXPECT_LE(near.top + near.height, kScreenHeight);
  EXPECT_THAT(texts(".selection .tick"), testing::Contains("1ms"));
  screenshot("selected");

  tab_to(kHistogram);
  press({key::kEnd});
  EXPECT_THAT(text(kReadout), AllOf(HasSubstr("80 calls"), HasSubstr("0 slower")));
  drag(column_of(7), column_of(9));
  expect_summary_of(during(row, 7, 9));
}

TEST_P(Rows, TheKeyboardSelectsARow) {
  open_shop();
  const auto third = rows(kRows).at(2);
  tab_to(".rows td button");
  press({key::kDown, key::kDown, key::kEnter});
  expect_summary_of(of_file(of_program(shop(), third.at("comm")), third.at("file")));
  press({key::kEnter});
  EXPECT_THAT(texts(kSelection), IsEmpty());
}

TEST_P(Rows, TotalsByEitherKeySayWhoTookMostTime) {
  open_shop();
  EXPECT_EQ(column(kRows, "comm").at(0), "backup");
  EXPECT_EQ(column(kTotals, "comm").at(0), "postgres");
  expect_table_of(shop(), kTotals, {"comm"});
  click({"button", "by file"});
  expect_table_of(shop(), kTotals, {"file"});

  click({".totals td", "/db/orders"});
  const auto orders = of_file(shop(), "/db/orders");
  expect_summary_of(orders);
  expect_table_of(orders, kRows, {"comm", "file"});
  click({"button", "by comm"});
  expect_table_of(orders, kTotals, {"comm"});
}

TEST_P(Rows, AFilterTakesWordsInAnyOrderAndCountsItsMatches) {
  open_shop();
  fill(kFilter, "orders Postgres");
  EXPECT_THAT(column(kRows, "file"), ElementsAre("/db/orders"));
  EXPECT_EQ(text(kMatches), "1 of 13 rows");
  fill(kFilter, "nginx ");
  EXPECT_THAT(column(kRows, "comm"), ElementsAre("nginx", "nginx"));
  EXPECT_EQ(text(kMatches), "2 of 13 rows");
  fill(kFilter, "nginx orders");
  EXPECT_THAT(rows(kRows), IsEmpty());
  EXPECT_THAT(text(kMatches), HasSubstr("No matches"));
  fill(kFilter, "");
  EXPECT_THAT(rows(kRows), SizeIs(13));
}

TEST_P(Rows, TheFilterAndTheSelectionStillApplyAfterGoingBack) {
  open_shop();
  drag(column_of(4), column_of(6));
  fill(kFilter, "orders");
  open("<!DOCTYPE html><meta charset='utf-8'><p>Another page");
  go_back();
  EXPECT_EQ(ask("valueIn", {kFilter}), "orders");
  expect_table_of(of_file(during(shop(), 4, 6), "/db/orders"), kRows, {"comm", "file"});
  EXPECT_THAT(text(kMatches), HasSubstr("2 of 12 rows"));
}

TEST_P(Rows, ALiveRunSortsByValueAndKeepsMarkupAsText) {
  open(page_of({recorded::named_threads()}));
  click({"button", "by target"});
  click({".totals td", "getppid"});
  click({".rows th button", "calls"});
  const auto most = rows(kRows);
  ASSERT_THAT(most, SizeIs(14));
  EXPECT_EQ(most[0].at("comm"), "n14");  // As text, "900" would come before "1,400".
  EXPECT_EQ(most[0].at("calls"), "1,400");
  click({".rows th button", "calls"});
  EXPECT_EQ(column(kRows, "comm").at(0), kMarkup);
  fill(kFilter, "<U>");
  EXPECT_THAT(column(kRows, "comm"), ElementsAre(kMarkup));
  click({".rows td", kMarkup});
  EXPECT_THAT(text(kSelection), AllOf(HasSubstr(kMarkup), HasSubstr("1 call of getppid")));
}

TEST_P(Rows, SelectingOtherSaysWhatItIs) {
  open(page_of({recorded::too_many_keys()}));
  const auto reported = reported_rows(recorded::too_many_keys(), "comm");
  const auto other = std::ranges::find_if(reported, [](auto& it) { return it.contains("other"); });
  ASSERT_NE(other, reported.end());
  click({".rows td", "(other)"});
  EXPECT_THAT(text(kSelection), HasSubstr("--max-keys"));
  EXPECT_THAT(text("h2 small"), testing::StartsWith(other->at("count").dump() + " calls"));
}

TEST_P(Rows, AThousandRowsOverSixHundredIntervalsWork) {
  static const auto page = page_of({saved_run(crowd(), kCrowdIntervals)});
  EXPECT_LT(page.size(), 5'000'000U);
  open(page);
  fill(kFilter, "file987");
  EXPECT_EQ(text(kMatches), "1 of 1,000 rows");
  click({".rows td", "/data/file987"});
  expect_summary_of(of_file(crowd(), "/data/file987"));
  press({key::kEscape});

  tab_to(kHeatMap);
  press({key::kHome});
  press({key::kEnd}, key::kShift);
  expect_summary_of(crowd());
  press({key::kEnd, key::kEnter});
  EXPECT_THAT(text(kSelection), HasSubstr("03:13:59"));
  expect_summary_of(during(crowd(), kCrowdIntervals - 1, kCrowdIntervals));
}

}  // namespace
}  // namespace readlat::test
