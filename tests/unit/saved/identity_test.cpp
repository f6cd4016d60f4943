// No run counts twice, no two runs count as one, and one that was cut off balances.
#include "unit/saved/files.h"

namespace readlat::test {
namespace {

using render::latency_json;
using testing::HasSubstr;

/// The lines of a run with four intervals of one call each, and its total. The parameter is whether
/// runs have ids, as those of the first release do not.
class Identity : public testing::TestWithParam<bool> {
 protected:
  struct Lines : std::vector<std::string> {
    std::string part(size_t from, size_t to) const {
      std::string text;
      for (size_t i = from; i < to; ++i) text += at(i);
      return text;
    }
    std::string whole() const { return part(0, size()); }
  };

  static Lines run_of(uint64_t ns, int64_t start = 0, int count = 4) {
    const auto info = [&](int64_t second, double seconds, model::Scope scope) {
      auto made = info_at("db1", start + second, seconds, scope);
      if (GetParam()) made.id = std::to_string(ns);
      return made;
    };
    auto total = latency_run(info(0, count, model::Scope::kTotal), {"comm"});
    model::Intervals intervals;
    Lines lines;
    for (int i = 0; i < count; ++i) {
      record(total, {"dd"}, ns);
      lines.push_back(latency_json(intervals.next(total, info(i, 1, model::Scope::kInterval))));
    }
    lines.push_back(latency_json(total));
    return lines;
  }

  static uint64_t calls_in(const std::vector<std::string>& texts) {
    return load(texts).latency->total().count();
  }

  static void expect_refused(const std::vector<std::string>& texts) {
    EXPECT_THAT(refusal([&] { load(texts); }), HasSubstr("would count twice"));
  }

  Lines a_ = run_of(1000);
  /// It starts in the same millisecond.
  Lines b_ = run_of(2000);
};

INSTANTIATE_TEST_SUITE_P(Ids, Identity, testing::Bool());

TEST_P(Identity, CopiesOfIntervalsCountOnce) {
  for (const auto& piece : {a_.part(0, 2), a_.part(2, 4), a_.part(1, 2), a_.part(0, 4)}) {
    EXPECT_EQ(calls_in({piece, a_.whole()}), 4U);
    EXPECT_EQ(calls_in({a_.whole(), piece}), 4U);
    EXPECT_EQ(calls_in({piece + a_.whole()}), 4U);
    EXPECT_EQ(calls_in({a_.whole() + piece}), 4U);
  }
  EXPECT_EQ(calls_in({a_.part(0, 2), a_.part(0, 3)}), 3U);
  EXPECT_EQ(calls_in({a_.part(0, 3), a_.part(0, 2)}), 3U);
  EXPECT_EQ(calls_in({a_.part(0, 3), a_.back()}), 4U);
}

TEST_P(Identity, AMergeIsRefusedBesideItsPart) {
  const auto merged = rendered(load({a_.whole(), b_.whole()}));
  const auto again = rendered(load({merged, run_of(3000, 60).whole()}, {{"host"}}));
  expect_refused({merged, a_.whole()});
  expect_refused({b_.back(), again});
  expect_refused({merged, again});
  expect_refused({merged, a_.part(0, 2)});
  expect_refused({rendered(load({a_.whole()}, {{"host"}})), a_.whole()});
  expect_refused({rendered(load({a_.part(0, 2)})), a_.whole()});
  expect_refused({rendered(load({a_.part(0, 2), b_.whole()})), a_.whole()});
}

TEST_P(Identity, RunsOfTheSameTimeStayApart) {
  EXPECT_EQ(calls_in({a_.whole(), b_.whole()}), 8U);
  EXPECT_EQ(calls_in({a_.whole(), b_.part(0, 2)}), 6U);
  EXPECT_EQ(calls_in({b_.part(0, 2), a_.whole()}), 6U);
  EXPECT_EQ(calls_in({a_.part(0, 2), b_.part(0, 3)}), 5U);
  EXPECT_EQ(calls_in({a_.whole() + run_of(3000, 1, 2).part(0, 2)}), 6U);
}

TEST(CutOff, TheLedgerBalances) {
  auto interval = latency_run(info_at("db1", 0, 1, model::Scope::kInterval));
  record(interval, {}, 1000, 10);
  interval.ledger.in_flight = 1;
  interval.ledger.entered = 14;
  const auto ended_unseen = load({latency_json(interval)});
  EXPECT_TRUE(ended_unseen.latency->ledger.balances());
  EXPECT_EQ(ended_unseen.latency->ledger.lost.at("cut_off"), 3U);
  EXPECT_THAT(ended_unseen.notes, has_note("3 calls ended while"));

  interval.ledger.entered = 9;
  const auto began_unseen = load({latency_json(interval)});
  EXPECT_EQ(began_unseen.latency->ledger.entered, 11U);
  EXPECT_THAT(began_unseen.notes, has_note("2 calls began in intervals that are missing"));
}

}  // namespace
}  // namespace readlat::test
