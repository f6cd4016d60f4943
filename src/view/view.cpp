#include "view/view.h"

#include <algorithm>
#include <climits>

#include "base/escape.h"
#include "render/words/substitutes.h"

namespace readlat::view {
namespace {

constexpr size_t kMaxNotices = 100;
constexpr size_t kMaxFilterBytes = 200;
/// Further than any table or page is long.
constexpr ptrdiff_t kAllTheWay = INT_MAX;

/// How many lines a key moves down.
std::optional<ptrdiff_t> steps_of(Key key, size_t stride) {
  switch (key) {
    case kUp:
    case 'k':
      return -1;
    case kDown:
    case 'j':
      return 1;
    case kPageUp:
      return -static_cast<ptrdiff_t>(stride);
    case kPageDown:
      return static_cast<ptrdiff_t>(stride);
    case kHome:
      return -kAllTheWay;
    case kEnd:
      return kAllTheWay;
    default:
      return std::nullopt;
  }
}

}  // namespace

void View::update(const model::LatencyReport& window, std::vector<std::string> warnings) {
  joined_ = render::with_substitutes_joined(window);
  live_ = joined_ ? &*joined_ : &window;
  warnings_ = std::move(warnings);
  if (!paused_) rank();
}

void View::add_notice(std::string text) {
  if (notices_.size() == kMaxNotices) notices_.erase(notices_.begin());
  notices_.push_back(std::move(text));
}

void View::rank() {
  listing_.show(model::rank_delays(*report(), grouping_), report()->info.seconds);
  if (mode_ != Mode::kLine) return;
  if (const auto* line = listing_.chosen())
    line_page_ = line_page(*line, listing_.ranking(), *report());
}

void View::toggle_page(Mode mode) {
  mode_ = mode_ == mode ? Mode::kTable : mode;
  page_top_ = mode == Mode::kOutput ? kAllTheWay : 0;
}

void View::toggle_pause() {
  if (live_ == nullptr) return;
  paused_ = paused_ ? std::nullopt : std::optional(*live_);
  rank();
}

void View::group_by_next() {
  using enum model::Grouping;
  if (report() == nullptr) return;
  if (report()->top->has_targets) {
    tell("With targets, --by chooses the lines. Only a run without targets can be regrouped.");
    return;
  }
  const bool has_containers = std::ranges::count(report()->by, "container") > 0;
  if (grouping_ == kProcess && !has_containers)
    tell("Containers cannot be told apart here, since cgroup v2 is not mounted.");
  grouping_ = grouping_ == kProgram
                  ? kProcess
                  : (grouping_ == kProcess && has_containers ? kContainer : kProgram);
  rank();
}

void View::edit_filter(Key key) {
  std::string text = listing_.filter();
  if (key == kEnter || key == kEscape) mode_ = Mode::kTable;
  if (key == kEscape || key == control('U')) {
    text.clear();
  } else if (key == kBackspace) {
    while (!text.empty() && is_continuation(text.back())) text.pop_back();
    if (!text.empty()) text.pop_back();
  } else if (key >= kUp) {
    press_in_table(key);
  } else if (key >= ' ' && text.size() < kMaxFilterBytes) {
    text += static_cast<char>(key);
  }
  if (text != listing_.filter()) listing_.set_filter(std::move(text));
}

void View::press_in_table(Key key) {
  if (key == kHome) {
    listing_.release_selection();
  } else if (const auto steps = steps_of(key, stride_)) {
    listing_.move_selection(*steps);
  } else if (key == kLeft || key == '<') {
    listing_.sort_by_next(-1);
  } else if (key == kRight || key == '>') {
    listing_.sort_by_next(1);
  } else if (key == 'r') {
    listing_.reverse();
  } else if (key == 'g') {
    group_by_next();
  } else if (key == '/') {
    mode_ = Mode::kTyping;
  } else if (key == kEscape) {
    listing_.set_filter("");
  } else if (key == kEnter && listing_.selected() != nullptr) {
    listing_.move_selection(0);
    toggle_page(Mode::kLine);
    line_page_ = line_page(*listing_.selected(), listing_.ranking(), *report());
  }
}

void View::press_in_page(Key key) {
  if (const auto steps = steps_of(key, stride_)) {
    page_top_ =
        static_cast<size_t>(std::max<ptrdiff_t>(0, static_cast<ptrdiff_t>(page_top_) + *steps));
  } else if (key == kEscape || key == kEnter || key == kLeft || key == kBackspace) {
    mode_ = Mode::kTable;
  }
}

View::Action View::press(Key key) {
  message_.reset();
  if (mode_ == Mode::kTyping) {
    edit_filter(key);
  } else if (key == 'q') {
    return Action::kQuit;
  } else if (key == 's') {
    return Action::kSave;
  } else if (key == 'p' || key == ' ') {
    toggle_pause();
  } else if (key == '?' || key == 'h') {
    toggle_page(Mode::kHelp);
  } else if (key == 'n') {
    toggle_page(Mode::kNotices);
  } else if (key == 'o' && subject_.command_output) {
    toggle_page(Mode::kOutput);
  } else if (key == 'o') {
    tell("This run has no command.");
  } else if (shows_page()) {
    press_in_page(key);
  } else {
    press_in_table(key);
  }
  return Action::kNone;
}

}  // namespace readlat::view
