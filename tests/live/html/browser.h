#pragma once

#include <gmock/gmock.h>

#include <map>

#include "driver.h"

namespace readlat::test {

/// WebDriver's codes for keys that are not characters.
namespace key {
constexpr const char* kBackspace = "\uE003";
constexpr const char* kTab = "\uE004";
constexpr const char* kEnter = "\uE007";
constexpr const char* kShift = "\uE008";
constexpr const char* kControl = "\uE009";
constexpr const char* kEscape = "\uE00C";
constexpr const char* kEnd = "\uE010";
constexpr const char* kHome = "\uE011";
constexpr const char* kLeft = "\uE012";
constexpr const char* kUp = "\uE013";
constexpr const char* kRight = "\uE014";
constexpr const char* kDown = "\uE015";
}  // namespace key

using Texts = std::vector<std::string>;
/// What a row of a table shows under each heading.
using Cells = std::map<std::string, std::string>;

/// A point in the first visible element that matches a CSS selector and shows a text.
struct Spot {
  std::string selector;
  std::string text{};
  /// As shares of its width and height.
  double x = 0.5;
  double y = 0.5;
};

/// In pixels, from the window's top left corner.
struct Box {
  double left, top, width, height;
};

constexpr int kDesktopWidth = 1280;
constexpr int kPhoneWidth = 390;
constexpr int kScreenHeight = 800;

/// A suite whose tests act as a reader does, once in each browser; instantiate it with
/// READLAT_BROWSER_SUITE. Each browser starts once, for all suites. A test fails if one of its
/// pages has a script error, or one of the faults() in reader.js.
class BrowserTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  void open(const std::string& page, const std::string& extension = ".html");
  void go_back();
  void resize(int width);
  void set_dark(bool dark);

  // Each of these returns once the browser has drawn the result.
  void point_at(const Spot& spot);
  void click(const Spot& spot);
  void tap(const Spot& spot);
  void drag(const Spot& from, const Spot& to);
  /// Presses the keys in turn, with `held` down if there is one.
  void press(const Texts& keys, const std::string& held = "");
  /// Clicks a field, and types ASCII in place of what it holds.
  void fill(const std::string& selector, const std::string& text);
  /// Presses Tab or Shift-Tab until such an element has the focus. Throws if none gets it.
  void tab_to(const std::string& selector);

  /// The text of each visible element that matches.
  Texts texts(const std::string& selector) { return ask("texts", {selector}); }
  /// The text of the first. Throws if there is none.
  std::string text(const std::string& selector);
  std::vector<Cells> rows(const std::string& table) { return ask("rowsOf", {table}); }
  Texts column(const std::string& table, const std::string& heading);
  /// Where the element is now, without scrolling to it.
  Box box(const Spot& spot) { return locate(spot, false); }

  /// Calls a function of reader.js.
  Json ask(const std::string& function, const std::vector<Json>& arguments = {});

  /// The faults of the page, and its errors since the last call.
  Texts take_faults();
  /// Spares the page the check that it would get when the test leaves it.
  void forget_page() { unchecked_ = false; }

  /// If READLAT_SCREENSHOTS names a folder, saves the whole page there. Each test ends with one.
  void screenshot(const std::string& label);

 private:
  Box locate(const Spot& spot, bool reveal);
  Json move_to(const Spot& spot);
  void use_pointer(const std::string& kind, const Json& actions);
  void use_keyboard(const Json& actions);
  void leave_page();

  Driver* driver_ = nullptr;
  TempDir pages_;
  int opened_ = 0;
  bool unchecked_ = false;
};

}  // namespace readlat::test

#define READLAT_BROWSER_SUITE(suite)                                        \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("chromium", "firefox"), \
                           [](const auto& browser) { return browser.param; })
