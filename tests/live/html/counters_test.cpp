// Counters over time.
#include "latency_page.h"
#include "recorded.h"

namespace readlat::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kCounterChart = ".counter-charts .readable";

using Counters = BrowserTest;
READLAT_BROWSER_SUITE(Counters);

TEST_P(Counters, ThePointerAndTheKeysReadEachInterval) {
  open(page_of({saved_counters({1'000, 86'420, 0, 2'468})}));
  point_at({kCounterChart, "", 1.5 / 4});
  EXPECT_THAT(text(kReadout), AllOf(HasSubstr("43,210/s"), HasSubstr("86,420 in this interval"),
                                    HasSubstr("03:04:02")));
  point_at({"h1"});
  tab_to(kCounterChart);
  press({key::kEnd});
  EXPECT_THAT(text(kReadout), HasSubstr("2,468 in this interval"));
  press({key::kLeft});
  EXPECT_THAT(text(kReadout), HasSubstr(" 0 in this interval"));
}

TEST_P(Counters, EachEventOfALiveRunHasAChart) {
  open(page_of({recorded::counters()}));
  EXPECT_THAT(texts(".counter-charts figure:has(.chart) h3"),
              AllOf(testing::Contains(HasSubstr("page-faults")),
                    testing::Contains(HasSubstr("task-clock"))));
}

}  // namespace
}  // namespace readlat::test
