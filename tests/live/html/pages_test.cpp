// What holds for every kind of page. BrowserTest itself checks for errors, requests and markup.
#include "browser.h"
#include "made_up.h"
#include "recorded.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class EveryPage : public BrowserTest {
 protected:
  /// Looks at a page on a desktop in light colours, and on a phone in dark ones.
  void expect_readable(const std::string& page, const Texts& says) {
    open(page);
    const auto shown = text("main");
    for (const auto& each : says) EXPECT_THAT(shown, HasSubstr(each));
    EXPECT_THAT(take_faults(), IsEmpty());
    EXPECT_THAT(ask("illegible").get<Texts>(), IsEmpty());
    const Json light = ask("styleOf", {"body", "background-color"});
    screenshot("desktop");

    resize(kPhoneWidth);
    set_dark(true);
    EXPECT_NE(ask("styleOf", {"body", "background-color"}), light);
    EXPECT_THAT(ask("illegible").get<Texts>(), IsEmpty()) << "on a phone";
  }
};

READLAT_BROWSER_SUITE(EveryPage);

TEST_P(EveryPage, RowsByTwoKeys) {
  expect_readable(page_of({saved_run(shop(), kShopIntervals)}), {kMarkup, kLongMarkup});
}

TEST_P(EveryPage, SeveralTargets) {
  expect_readable(page_of({recorded::named_threads()}), {"getppid", "read", "10,401", kMarkup});
}

TEST_P(EveryPage, StraightFromTheTracer) {
  const auto result = run_readlat(words("--syscall getppid --by comm -i 0.1 --format html --") +
                                  calls("getppid=1234 sleep=200"));
  ASSERT_EQ(result.status, 0) << result;
  expect_readable(result.out, {"getppid", "1,234 calls"});
}

TEST_P(EveryPage, MergedRunsOfEveryKind) {
  expect_readable(
      page_of({saved_run(shop(), kShopIntervals, "db1"), saved_run(shop(), kShopIntervals, "db2"),
               recorded::counters(), recorded::profile()}),
      {"db1", "db2", "Samples", "Counters"});
}

TEST_P(EveryPage, LostCallsComeWithTheirRemedy) {
  const uint64_t lost = json_lines(recorded::lost_calls()).back()["ledger"]["lost"]["no_room"];
  expect_readable(page_of({recorded::lost_calls()}),
                  {"lost " + std::to_string(lost), "--max-threads"});
}

TEST_P(EveryPage, TheRowOtherComesWithItsRemedy) {
  expect_readable(page_of({recorded::too_many_keys()}), {"(other)", "--max-keys"});
}

TEST_P(EveryPage, NoCalls) {
  expect_readable(page_of({recorded::no_calls()}), {"getppid", "No calls"});
}

TEST_P(EveryPage, NoSamples) {
  expect_readable(page_of({recorded::no_samples()}), {"page-faults", "No samples"});
}

TEST_P(EveryPage, AnExplainedRunHasItsTreeLocksAndValues) {
  // A stall of the machine can take the place of a planted cause, in the text as on the page.
  const auto in_text = rendered("report", {recorded::explained()}, {});
  Texts causes{"table_lock", "compact_table", "args.tenant"};
  std::erase_if(causes, [&](auto& cause) { return in_text.find(cause) == std::string::npos; });
  expect_readable(page_of({recorded::explained()}), causes + Texts{"Where the time went"});
}

TEST_P(EveryPage, Top) {
  expect_readable(page_of({recorded::top()}), {"flock", "compactor", kLongMarkup});
}

TEST_P(EveryPage, ADiffOfLatencies) {
  const auto calm = only(shop(), [](auto& it) { return it.comm != "backup"; });
  auto slower = shop();
  for (auto& burst : slower) burst.ns *= burst.comm == "nginx" ? 1 : 3;
  expect_readable(diff_page_of(saved_run(calm, kShopIntervals), saved_run(slower, kShopIntervals)),
                  {"before p99", "after p99", kMarkup});
  point_at({"section:has(.histogram) .histogram"});
  EXPECT_THAT(text(".readout"), testing::ContainsRegex("before: .* call.* after: .* call"));
  click({".overlays td", "/db/orders"});
  EXPECT_THAT(text(".picked"), testing::ContainsRegex("file /db/orders.*after p99"));
  press({key::kEscape});
  EXPECT_THAT(texts(".picked"), testing::IsEmpty());
}

TEST_P(EveryPage, ADiffOfExplainedRuns) {
  expect_readable(diff_page_of(recorded::explained(false), recorded::explained()),
                  {"after p99", "Time by stack"});
}

TEST_P(EveryPage, ADiffOfCounters) {
  expect_readable(diff_page_of(saved_counters({1'000, 2'000}), saved_counters({4'000, 5'000})),
                  {"page-faults", "3,000", "9,000"});
}

TEST_P(EveryPage, ADiffOfProfiles) {
  expect_readable(diff_page_of(recorded::profile(), recorded::profile(1000)),
                  {"db::store", kLongMarkup});
}

TEST_P(EveryPage, DataAddresses) {
  expect_readable(page_of({recorded::profile_by_data()}), {"large", "medium", "+0x0..0x257000"});
}

}  // namespace
}  // namespace readlat::test
