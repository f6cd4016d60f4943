// Flame graphs, of one profile and of a change.
#include "base/units.h"
#include "browser.h"
#include "recorded.h"

namespace readlat::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSearch = ".flame input";
constexpr const char* kMatched = ".flame output";
constexpr const char* kFrameReadout = ".flame-readout";
/// As much of kLongMarkup as its frame has room for.
constexpr const char* kMarkupCaption = "]]></script>";

/// The samples whose stacks have a function. They are the workload's counts, less any lost ones.
uint64_t samples_under(const std::string& function, const std::string& run = recorded::profile()) {
  uint64_t count = 0;
  const Json profile = json_lines(run).back();
  for (const auto& row : profile.at("rows")) {
    const Texts frames = row.at("frames");
    if (function.empty() || std::ranges::count(frames, function) > 0) {
      count += row.at("count").get<uint64_t>();
    }
  }
  return count;
}

double share_under(const std::string& function) {
  return static_cast<double>(samples_under(function)) / static_cast<double>(samples_under(""));
}

class Flames : public BrowserTest {
 protected:
  void open_profile() { open(page_of({recorded::profile()})); }

  /// A frame's width, as a share of the graph's.
  double width_of(const std::string& function) {
    return box({".frame:has(text)", function}).width / box({".flame-view > svg"}).width;
  }
};

READLAT_BROWSER_SUITE(Flames);

TEST_P(Flames, TheFirstScreenHasTheWideFramesAndTheControls) {
  open_profile();
  for (const Spot& spot :
       {Spot{kSearch}, Spot{".frame", "enter_library"}, Spot{".frame", "heavy"}}) {
    const Box place = box(spot);
    EXPECT_GE(place.top, 0) << spot.text;
    EXPECT_LE(place.top + place.height, kScreenHeight) << spot.text;
  }
  EXPECT_NEAR(width_of("enter_library"), share_under("enter_library"), 0.01);
  point_at({".frame", "enter_library"});
  const Box readout = box({kFrameReadout});
  EXPECT_LE(readout.top + readout.height, kScreenHeight);
  EXPECT_THAT(text(kFrameReadout),
              AllOf(HasSubstr(format_count(samples_under("enter_library"), "sample")),
                    HasSubstr("libfaulty.so")));
}

TEST_P(Flames, ASearchForALibraryFindsWhatPassesThroughIt) {
  open_profile();
  const auto matched = format_share(share_under("enter_library")) + " matched";
  fill(kSearch, "no_such_name");
  EXPECT_EQ(text(kMatched), "no matches");
  fill(kSearch, "libfaulty ");
  EXPECT_EQ(text(kMatched), matched);
  EXPECT_THAT(texts(".frame.found"), AllOf(Contains("enter_library"), Not(Contains("heavy"))));
  screenshot("found");

  open("<!DOCTYPE html><meta charset='utf-8'><p>Another page");
  go_back();
  // A browser may empty the field, or fill it in again some time after the page has loaded.
  const auto agrees = [&] {
    return (ask("valueIn", {kSearch}) == "libfaulty ") == (texts(kMatched) == Texts{matched});
  };
  EXPECT_TRUE(comes_true(agrees, kBrowserPatienceSeconds));
}

TEST_P(Flames, AClickZoomsAndMarkupStaysText) {
  open_profile();
  click({".frame", kMarkupCaption});
  EXPECT_THAT(text(kFrameReadout), HasSubstr(kLongMarkup));
  EXPECT_NEAR(width_of(kLongMarkup), 1, 0.01);
  click({"button", "Reset zoom"});
  EXPECT_NEAR(width_of("enter_library"), share_under("enter_library"), 0.01);
}

TEST_P(Flames, TheKeyboardReachesEveryFrame) {
  open_profile();
  tab_to(".flame-view");
  // Down follows the widest callee.
  press(Texts(12, key::kDown));
  EXPECT_THAT(text(kFrameReadout), testing::StartsWith("heavy"));
  press({key::kLeft});
  EXPECT_THAT(text(kFrameReadout), HasSubstr(kLongMarkup));
  press({key::kEnter});
  EXPECT_NEAR(width_of(kLongMarkup), 1, 0.01);
  press({key::kEscape, "/", "d", "e", "s", "c", key::kEnter});
  EXPECT_THAT(text(kFrameReadout), AllOf(HasSubstr("descend"), HasSubstr("1 sample")));
  EXPECT_NEAR(width_of("descend"), 1, 0.01);
}

TEST_P(Flames, TheSvgFileSearchesAndZoomsToo) {
  open(rendered("report", {recorded::profile()}, {"--format", "flamegraph"}), ".svg");
  fill(kSearch, "libfaulty");
  EXPECT_EQ(text(kMatched), format_share(share_under("enter_library")) + " matched");
  click({".frame", kMarkupCaption});
  EXPECT_NEAR(width_of(kLongMarkup), 1, 0.01);
}

TEST_P(Flames, ADifferentialGraphTellsBeforeAndAfter) {
  const auto& after = recorded::profile(1000);
  open(diff_page_of(recorded::profile(), after));
  point_at({".frame", "enter_library"});
  EXPECT_THAT(text(kFrameReadout),
              AllOf(HasSubstr(format_count(samples_under("enter_library"), "sample") + " before"),
                    HasSubstr(format_count(samples_under("enter_library", after)) + " after")));
}

}  // namespace
}  // namespace readlat::test
