// The other tests rely on these checks to fail, so each is shown a page that is wrong.
#include "browser.h"

namespace readlat::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

using Harness = BrowserTest;
READLAT_BROWSER_SUITE(Harness);

TEST_P(Harness, NoticesErrorsRefusedRequestsMarkupAndIllegibleText) {
  resize(kPhoneWidth);
  open(R"html(<!DOCTYPE html><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="img-src 'none'">
      <button onclick="new Image().src = 'data:,'; missing()">break</button><u>name</u>
      <p style="width:500px">12 fits<p style="color:#ccc">pale
      <p style="width:30px;overflow:hidden">1,234,567</p>
      <svg class="chart"><text y="20">left</text><text x="9" y="20">right</text></svg>)html");
  EXPECT_THAT(
      ask("illegible").get<Texts>(),
      ElementsAre("cut: 1,234,567 in P", HasSubstr("faint: pale"), "colliding: left and right"));
  click({"button"});
  Texts faults;
  const auto all =
      testing::AllOf(Contains(HasSubstr("missing is not defined")), Contains(HasSubstr("img-src")),
                     Contains(HasSubstr("<u>name")), Contains(HasSubstr("508 pixels wide")));
  comes_true([&] { return testing::Value(faults = faults + take_faults(), all); },
             kBrowserPatienceSeconds);
  EXPECT_THAT(faults, all);
  forget_page();
}

}  // namespace
}  // namespace readlat::test
