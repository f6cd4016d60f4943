// The -e events of rows and calls: their arithmetic, and their way through every format.
#include "unit/saved/files.h"

namespace readlat::test {
namespace {

using model::EventCounts;
using model::RowEvents;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr auto kUncounted = std::nullopt;

/// A run of 10 calls in one row.
model::LatencyReport run_with(const std::optional<RowEvents>& events, const char* host = "db1") {
  auto run = latency_run(info_at(host));
  record(run, {}, 1000, 10).events = events;
  return run;
}

const model::Row& only_row(const model::LatencyReport& run) {
  return run.rows.begin()->second;
}

RowEvents merged_events(const std::optional<RowEvents>& a, const std::optional<RowEvents>& b) {
  const auto runs = load({written("json", run_with(a)), written("json", run_with(b, "db2"))});
  return only_row(*runs.latency).events.value();
}

model::Call call_with(const EventCounts& events) {
  return {.target = vfs_read(), .latency_ns = 5000, .comm = "app", .file = "/a", .events = events};
}

TEST(RowEvents, AnEventThatOneRunLacksHasNoSum) {
  const auto sum = merged_events(RowEvents{10, {{"a", 1}, {"b", 2}, {"c", 3}}},
                                 RowEvents{8, {{"a", 10}, {"b", kUncounted}, {"d", 4}}});
  EXPECT_EQ(sum.calls, 18U);
  EXPECT_EQ(sum.sums,
            (EventCounts{{"a", 11}, {"b", kUncounted}, {"c", kUncounted}, {"d", kUncounted}}));
}

TEST(RowEvents, ARunThatCoveredNoCallAddsNothing) {
  const RowEvents counted{10, {{"a", 5}}};
  for (const auto& none : {std::optional<RowEvents>(), std::optional(RowEvents{0, {{"a", 0}}})}) {
    for (const auto& sum : {merged_events(counted, none), merged_events(none, counted)}) {
      EXPECT_EQ(sum.calls, 10U);
      EXPECT_EQ(sum.sums, counted.sums);
    }
  }
}

TEST(RowEvents, IntervalsHoldWhatTheTotalHasGained) {
  model::Intervals intervals;
  auto total = run_with(RowEvents{10, {{"a", 100}, {"b", 7}, {"c", kUncounted}}});
  EXPECT_EQ(only_row(intervals.next(total, {})).events.value().sums.at("a"), 100U);
  record(total, {}, 1000, 5).events = {14, {{"a", 130}, {"b", kUncounted}, {"c", 9}}};
  const auto second = only_row(intervals.next(total, {})).events.value();
  EXPECT_EQ(second.calls, 4U);
  EXPECT_EQ(second.sums, (EventCounts{{"a", 30}, {"b", kUncounted}, {"c", kUncounted}}));
  EXPECT_THAT(written("json", intervals.next(total, {})),
              HasSubstr(R"("events":{"calls":0,"sums":{"a":null,"b":null,"c":null}})"));
}

TEST(Row, AFigureThatOnlyOneSideMeasuredIsDropped) {
  auto measured = only_row(run_with({}));
  measured.bytes = 5;
  model::Row sum;
  sum.merge(measured);
  sum.merge({});
  sum.merge(measured);
  EXPECT_EQ(sum.bytes, 10U);
  sum.merge(only_row(run_with({})));
  sum.merge(measured);
  EXPECT_FALSE(sum.bytes);
}

TEST(RowEvents, AreSavedOnlyIfPresentAndReadBack) {
  auto run = run_with(RowEvents{9, {{"cycles", 45}, {"misses", kUncounted}}});
  run.slowest = {call_with({{"cycles", 0}, {"misses", kUncounted}})};
  const auto line = written("json", run);
  EXPECT_THAT(line, HasSubstr(R"("events":{"calls":9,"sums":{"cycles":45,"misses":null}})"));
  EXPECT_THAT(line, HasSubstr(R"("events":{"cycles":0,"misses":null})"));
  EXPECT_EQ(rendered(load({line})), line);

  run = run_with({});
  run.slowest = {call_with({})};
  EXPECT_THAT(written("json", run), Not(HasSubstr("events")));
}

TEST(RowEvents, ShowAsMeansEvenForASingleRow) {
  const auto run = run_with(RowEvents{10, {{"<a>", 45}, {"b", kUncounted}, {"c", 0}}});
  EXPECT_THAT(written("text", run), ContainsRegex("<a>/call  b/call  c/call\n.* 4.5 +- +0\n"));
  const auto page = written("html", run);
  EXPECT_THAT(page, HasSubstr("<button>&#60;a&#62;/call</button>"));
  EXPECT_THAT(page, HasSubstr(R"(>4.5</td><td class="missing">–</td><td data-value="0">0</td>)"));
  EXPECT_THAT(page, Not(HasSubstr("counted in")));
  EXPECT_THAT(written("text", run_with({})), Not(HasSubstr("of tail")));
}

TEST(RowEvents, SayHowManyOfTheCallsTheyCover) {
  const auto some = run_with(RowEvents{4, {{"a", 8}}});
  EXPECT_THAT(written("text", some),
              ContainsRegex("a/call  events counted in\n.* 2 +40% of calls\n"));
  EXPECT_THAT(written("html", some), HasSubstr(">40% of calls<"));
  EXPECT_THAT(written("text", run_with(RowEvents{0, {{"a", 0}}})),
              ContainsRegex(" - +0% of calls\n"));
}

TEST(CallEvents, HaveAColumnEachAmongTheSlowest) {
  auto run = run_with({});
  run.slowest = {call_with({{"a", 1234}, {"b", kUncounted}})};
  EXPECT_THAT(written("text", run), ContainsRegex("result +a  b  file\n.* 1,234  -  /a\n"));
  EXPECT_THAT(written("html", run), HasSubstr(R"(>1,234</td><td class="missing">–</td></tr>)"));
}

TEST(CallEvents, GetANewHeadingWhenTheyFirstAppearInSlowCalls) {
  std::string text;
  const auto writer = render::kTextWriter({}, [&](std::string_view piece) { text += piece; });
  for (const auto& events : {EventCounts{}, {{"a", 7}}, {}}) writer->write(call_with(events), {});
  EXPECT_THAT(text, testing::MatchesRegex("time.*result  file\n.*/a\n"
                                          "time.*result +a  file\n.* 7  /a\n.* -  /a\n"));
}

}  // namespace
}  // namespace readlat::test
