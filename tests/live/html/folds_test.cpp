// The parts of a page that fold: the tail's tree, and the lines of top.
#include "browser.h"
#include "recorded.h"

namespace readlat::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

using Folds = BrowserTest;
READLAT_BROWSER_SUITE(Folds);

TEST_P(Folds, TheTailsTreeUnfoldsOnAPhone) {
  resize(kPhoneWidth);
  open(page_of({recorded::explained()}));
  tab_to(".tree summary");
  press({key::kEnter});
  EXPECT_THAT(text(".tree"), testing::Not(HasSubstr("lookup")));
  click({"button", "Unfold all"});
  EXPECT_THAT(text(".tree"), HasSubstr("lookup"));
  EXPECT_THAT(ask("illegible").get<Texts>(), IsEmpty());
}

TEST_P(Folds, ALineOfTopOpensOnAHistogramThatCanBeRead) {
  open(page_of({recorded::top()}));
  const auto charts = texts(".top-line .histogram").size();
  click({".top-line:not([open]) > summary"});
  EXPECT_EQ(texts(".top-line .histogram").size(), charts + 1);
  tab_to(".top-line .histogram");
  EXPECT_THAT(texts(".readout"), Contains(HasSubstr(" slower")));
}

}  // namespace
}  // namespace readlat::test
