// The heat map, and selecting a time on it.
#include <cmath>

#include "base/units.h"
#include "latency_page.h"
#include "recorded.h"

namespace readlat::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Time : public LatencyPageTest {
 protected:
  /// The place of a latency in an interval, as a reader finds it from the labels of the axis.
  Spot cell(int interval, double milliseconds) {
    const auto height_of = [&](const char* label) {
      const Box tick = box({".heat-map .tick", label});
      return tick.top + tick.height / 2;
    };
    const double y = std::lerp(height_of("1ms"), height_of("100ms"), std::log10(milliseconds) / 2);
    const Box chart = box({kHeatMap});
    Spot spot = column_of(interval);
    spot.y = (y - chart.top) / chart.height;
    return spot;
  }
};

READLAT_BROWSER_SUITE(Time);

TEST_P(Time, ACellTellsItsTimeLatenciesAndCount) {
  open_shop();
  point_at(cell(5, 300));
  EXPECT_THAT(text(kReadout), AllOf(HasSubstr("262ms"), HasSubstr("393ms"), HasSubstr(": 3 calls"),
                                    HasSubstr("03:04:05"), HasSubstr("03:04:06")));
  screenshot("readout");
  point_at(cell(4, 20));
  EXPECT_THAT(text(kReadout), AllOf(HasSubstr(": 20 calls"), HasSubstr("03:04:04")));
  point_at(cell(3, 20));
  EXPECT_THAT(text(kReadout), HasSubstr(": 0 calls"));
  point_at({"h1"});
  EXPECT_THAT(texts(kReadout), Each(IsEmpty()));
}

TEST_P(Time, TheSlowestCellsStandOut) {
  constexpr double kLeastContrastOfShapes = 3;  // As in WCAG.
  open_shop();
  for (const bool dark : {false, true}) {
    set_dark(dark);
    EXPECT_GE(ask("contrastOfHighest", {"path.heat"}), kLeastContrastOfShapes) << "dark: " << dark;
  }
}

TEST_P(Time, ADragNarrowsThePercentilesTheHistogramAndTheTablesTogether) {
  open_shop();
  expect_summary_of(shop());
  const auto whole = text("main");
  drag(column_of(6), column_of(4));
  EXPECT_THAT(text(kSelection), AllOf(HasSubstr("03:04:04"), HasSubstr("03:04:07")));
  expect_summary_of(during(shop(), 4, 6));
  expect_table_of(during(shop(), 4, 6), kRows, {"comm", "file"});
  expect_table_of(during(shop(), 4, 6), kTotals, {"comm"});
  EXPECT_THAT(ask("illegible").get<Texts>(), IsEmpty());
  screenshot("selected");

  drag(column_of(0), column_of(1));
  expect_summary_of(during(shop(), 0, 1));
  expect_table_of(during(shop(), 0, 1), kRows, {"comm", "file"});

  click({"button", "Show the whole run"});
  EXPECT_EQ(text("main"), whole + " Showing the whole run");  // The end is for screen readers.
}

TEST_P(Time, TheKeyboardReadsCellsAndSelects) {
  open_shop();
  tab_to(kHeatMap);
  press(Texts(5, key::kRight) + Texts(30, key::kUp));
  EXPECT_THAT(text(kReadout), AllOf(HasSubstr("262ms"), HasSubstr(": 3 calls")));
  press({key::kRight, key::kRight, key::kRight}, key::kShift);
  expect_summary_of(during(shop(), 5, 8));
  press({key::kHome, key::kEnter});
  expect_summary_of(during(shop(), 0, 0));
  press({key::kEscape});
  expect_summary_of(shop());
}

TEST_P(Time, OnAPhoneATapReadsACellAndASelectionFits) {
  resize(kPhoneWidth);
  open_shop();
  tap(cell(5, 300));
  EXPECT_THAT(text(kReadout), HasSubstr(": 3 calls"));
  EXPECT_THAT(ask("illegible").get<Texts>(), IsEmpty());
  drag(column_of(4), column_of(6));
  click({".rows td", "backup"});
  expect_summary_of(of_program(shop(), "backup"));
  EXPECT_THAT(ask("illegible").get<Texts>(), IsEmpty());
}

TEST_P(Time, LostCallsAreMarkedAtTheirTime) {
  open(page_of({recorded::lost_calls()}));
  point_at({".heat-map .lost", "", 0.05});
  EXPECT_THAT(text(kReadout), AllOf(HasSubstr("lost at this time"), HasSubstr("--max-threads")));
}

TEST_P(Time, WhatCannotFollowSaysThatItCoversTheWholeRun) {
  open(page_of({recorded::explained()}));
  const std::string others = "main > section:not(:has(.summary, .rows, .totals))";
  const auto labelled = HasSubstr("Covers the whole run");
  EXPECT_THAT(texts("section"), Each(Not(labelled)));
  click({kHeatMap, "", 0.01});
  EXPECT_THAT(texts(others), AllOf(testing::SizeIs(testing::Ge(3)), Each(labelled)));
  EXPECT_THAT(text("section:has(.summary)"), Not(labelled));
  EXPECT_THAT(text(".rows th:has(small)"), HasSubstr("whole run"));
  screenshot("selected");
  press({key::kEscape});
  EXPECT_THAT(texts("section"), Each(Not(labelled)));
}

TEST_P(Time, ATimeOfMergedRunsHasTheCallsOfBoth) {
  const auto web = of_program(shop(), "nginx");
  open(page_of({saved_run(shop(), kShopIntervals), saved_run(web, kShopIntervals, "web1")}));
  drag(column_of(2), column_of(5));
  auto both = shop();
  both.insert(both.end(), web.begin(), web.end());
  expect_summary_of(during(both, 2, 5));
}

TEST_P(Time, RunsThatOverlapCountTheirTimeOnce) {
  auto later = saved_run(of_program(shop(), "nginx"), kShopIntervals, "web1");
  for (size_t at = 0; (at = later.find(".000Z", at)) != std::string::npos;) later[at + 1] = '4';
  open(page_of({saved_run(shop(), kShopIntervals), later}));
  drag(column_of(2), column_of(5));
  EXPECT_THAT(text(kSelection), testing::ContainsRegex("03:04:02.000 to 03:04:06.400 UTC .4\\.4"));
  // Each run gives 4 seconds of its calls.
  uint64_t calls = 0;
  for (const auto& burst : during(shop(), 2, 5))
    calls += burst.count * (burst.comm == "nginx" ? 2 : 1);
  EXPECT_THAT(text("section:has(.summary) h2 small"),
              HasSubstr(", " + format_count((calls + 2) / 4) + " a second"));
}

/// A steady load with a slow hump of 2%, in intervals of these lengths.
std::string steady_run(const std::vector<double>& seconds) {
  Bursts bursts;
  for (size_t i = 0; i < seconds.size(); ++i) {
    const auto fiftieth = static_cast<uint64_t>(100 * seconds[i]);
    bursts.push_back({static_cast<int>(i), "app", "/data", 10'000, 49 * fiftieth});
    bursts.push_back({static_cast<int>(i), "app", "/data", 8'000'000, fiftieth});
  }
  return saved_run(bursts, seconds);
}

TEST_P(Time, ASteadyLoadLooksSteadyInLongAndShortIntervals) {
  open(page_of({steady_run({1, 1, 6, 1, 0.25})}));
  EXPECT_THAT(text("figure:has(.heat-map)"),
              AllOf(testing::ContainsRegex("calls per cell: 1,225 +4,900"),
                    testing::ContainsRegex("ms up: 25 +100"), HasSubstr("drawn wider")));
  // One shade has all the quick calls, and one has the hump. Each ends with the run.
  for (const char* shade : {"path.heat.h7", "path.heat.t3"})
    EXPECT_NEAR(box({shade}).width / box({"path.p99"}).width, 1, 0.01) << shade;
  screenshot("steady");
}

TEST_P(Time, ATimeNarrowsEveryTargetOfALiveRun) {
  open(page_of({recorded::named_threads()}));
  const std::string counts = "section:has(.summary) h2 small";
  drag({kHeatMap, "", 0.01}, {kHeatMap, "", 0.99});
  EXPECT_THAT(texts(kSelection), testing::SizeIs(1));
  EXPECT_THAT(text(counts), testing::StartsWith("10,401 calls"));
  click({"button", "by target"});
  click({".totals td", "read"});
  click({".rows td", "n3"});
  EXPECT_THAT(texts(counts),
              testing::ElementsAre("no calls in the selection", testing::StartsWith("55 calls")));
}

}  // namespace
}  // namespace readlat::test
