#include "browser.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"

namespace readlat::test {
namespace {

/// More than any page of the tests has before the element that a test wants.
constexpr int kMostTabStops = 80;

class Browsers : public testing::Environment {
 public:
  Driver& get(const std::string& name) {
    auto& driver = drivers_[name];
    if (!driver) driver = name == "chromium" ? start_chromium() : start_firefox();
    return *driver;
  }

  void TearDown() override { drivers_.clear(); }

 private:
  std::map<std::string, std::unique_ptr<Driver>> drivers_;
};

Browsers& browsers() {
  static auto* const all = new Browsers;  // GoogleTest deletes it.
  return *all;
}

const auto* const kRegistered = testing::AddGlobalTestEnvironment(&browsers());

Json button(const char* action) {
  return {{"type", action}, {"button", 0}};
}

Json key_strokes(const Texts& keys, const std::string& held) {
  Json actions = Json::array();
  const auto add = [&](const char* type, const std::string& value) {
    if (!value.empty()) actions.push_back({{"type", type}, {"value", value}});
  };
  add("keyDown", held);
  for (const auto& each : keys) {
    add("keyDown", each);
    add("keyUp", each);
  }
  add("keyUp", held);
  return actions;
}

}  // namespace

void BrowserTest::SetUp() {
  driver_ = &browsers().get(GetParam());
  driver_->set_viewport(kDesktopWidth, kScreenHeight);
  driver_->set_dark(false);
}

void BrowserTest::TearDown() {
  if (opened_ > 0) screenshot("end");
  leave_page();
}

void BrowserTest::leave_page() {
  if (!std::exchange(unchecked_, false)) return;
  EXPECT_THAT(take_faults(), testing::IsEmpty()) << "on page " << opened_ << " of the test";
}

Texts BrowserTest::take_faults() {
  return ask("faults").get<Texts>() + driver_->take_errors();
}

void BrowserTest::open(const std::string& page, const std::string& extension) {
  leave_page();
  const auto path = pages_.write(std::to_string(++opened_) + extension, page);
  driver_->send(kNavigate, {{"url", "file://" + path}});
  unchecked_ = true;
  ask("drawn");
}

void BrowserTest::go_back() {
  driver_->send(kGoBack, Json::object());
  ask("drawn");
}

void BrowserTest::resize(int width) {
  driver_->set_viewport(width, kScreenHeight);
  ASSERT_TRUE(
      comes_true([&] { return ask("(() => innerWidth)") == width; }, kBrowserPatienceSeconds));
  ask("drawn");
}

void BrowserTest::set_dark(bool dark) {
  driver_->set_dark(dark);
  const auto applied = [&] {
    return ask("(() => matchMedia('(prefers-color-scheme: dark)').matches)") == dark;
  };
  ASSERT_TRUE(comes_true(applied, kBrowserPatienceSeconds));
}

Json BrowserTest::ask(const std::string& function, const std::vector<Json>& arguments) {
  static const std::string reader = read_file(source_path("tests/live/html/reader.js"));
  return driver_->send(kRunScript, {{"script", reader + "return " + function + "(...arguments);"},
                                    {"args", arguments}});
}

std::string BrowserTest::text(const std::string& selector) {
  const auto all = texts(selector);
  if (all.empty()) throw Error("the page shows no " + selector);
  return all.front();
}

Texts BrowserTest::column(const std::string& table, const std::string& heading) {
  Texts cells;
  for (const auto& row : rows(table)) cells.push_back(row.at(heading));
  return cells;
}

Box BrowserTest::locate(const Spot& spot, bool reveal) {
  const Json found = ask("boxOf", {spot.selector, spot.text, reveal});
  return {found.at("left"), found.at("top"), found.at("width"), found.at("height")};
}

Json BrowserTest::move_to(const Spot& spot) {
  const Box area = locate(spot, true);
  return {{"type", "pointerMove"},
          {"duration", 0},
          {"x", std::lround(area.left + spot.x * area.width)},
          {"y", std::lround(area.top + spot.y * area.height)}};
}

void BrowserTest::use_pointer(const std::string& kind, const Json& actions) {
  const Json pointer{{"type", "pointer"},
                     {"id", kind},
                     {"parameters", {{"pointerType", kind}}},
                     {"actions", actions}};
  driver_->send(kPerformActions, {{"actions", Json::array({pointer})}});
  ask("drawn");
}

void BrowserTest::use_keyboard(const Json& actions) {
  const Json keyboard{{"type", "key"}, {"id", "keyboard"}, {"actions", actions}};
  driver_->send(kPerformActions, {{"actions", Json::array({keyboard})}});
}

void BrowserTest::point_at(const Spot& spot) {
  use_pointer("mouse", Json::array({move_to(spot)}));
}

void BrowserTest::click(const Spot& spot) {
  use_pointer("mouse", {move_to(spot), button("pointerDown"), button("pointerUp")});
}

void BrowserTest::tap(const Spot& spot) {
  use_pointer("touch", {move_to(spot), button("pointerDown"), button("pointerUp")});
}

void BrowserTest::drag(const Spot& from, const Spot& to) {
  use_pointer("mouse", {move_to(from), button("pointerDown"), move_to(to), button("pointerUp")});
}

void BrowserTest::press(const Texts& keys, const std::string& held) {
  use_keyboard(key_strokes(keys, held));
  ask("drawn");
}

void BrowserTest::fill(const std::string& selector, const std::string& text) {
  click({selector, "", 0.2});
  use_keyboard(key_strokes({"a"}, key::kControl));
  Texts keys{key::kBackspace};
  for (const char letter : text) keys.emplace_back(1, letter);
  press(keys);
}

void BrowserTest::tab_to(const std::string& selector) {
  // Past the end of the page, the focus may stay in the browser's own controls.
  const std::string held = ask("isBeforeFocus", {selector}) == true ? key::kShift : "";
  for (int stop = 0; stop < kMostTabStops; ++stop) {
    use_keyboard(key_strokes({key::kTab}, held));
    if (ask("hasFocus", {selector}) == true) {
      ask("drawn");
      return;
    }
  }
  throw Error("Tab does not reach " + selector);
}

void BrowserTest::screenshot(const std::string& label) {
  const char* folder = std::getenv("READLAT_SCREENSHOTS");
  if (folder == nullptr) return;
  std::filesystem::create_directories(folder);
  const auto* test = testing::UnitTest::GetInstance()->current_test_info();
  std::string name = std::string(test->test_suite_name()) + "." + test->name() + "." + label;
  std::ranges::replace(name, '/', '.');
  const auto result =
      run({"sh", "-c", R"(base64 -d "$0" >"$1")", pages_.write("screenshot", driver_->screenshot()),
           std::string(folder) + "/" + name + ".png"});
  EXPECT_EQ(result.status, 0) << result;
}

}  // namespace readlat::test
