#include "top_live.h"

#include <array>

#include "model/top/window.h"
#include "top_save.h"
#include "trace/advice.h"
#include "view/screen.h"
#include "view/view.h"

namespace readlat::cli {
namespace {

constexpr double kWindowSeconds = 10;
constexpr size_t kLinesOfOutput = 200;

view::View::Subject subject_of(const trace::Tracer& tracer, const CommandLog* log) {
  view::View::Subject subject{.whom = describe_tasks(tracer.request().tasks)};
  if (log != nullptr) subject.command_output = [log] { return log->last_lines(kLinesOfOutput); };
  return subject;
}

/// Passes intervals and keys to the view, and its frames to the screen.
class LiveTop {
 public:
  LiveTop(Tracing& tracing, TopRecorder& recorder, const CommandLog* log)
      : tracer_(tracing.tracer()),
        run_(tracing.run()),
        recorder_(recorder),
        view_(subject_of(tracer_, log)) {
    for (const auto& text : tracer_.notices()) view_.add_notice(text);
    if (log == nullptr) return;
    view_.add_notice("o shows the command's output, which goes to " + log->path() +
                     ". The command cannot read from the terminal.");
  }

  void follow() {
    for (bool is_new = true; attend_screen(is_new);) {
      const auto [keys, signals] = screen_.fds();
      const auto event = run_.wait(std::array{tracer_.events_fd(), keys, signals});
      if (event == Run::Event::kEnd) break;
      tracer_.take_slow_calls();
      is_new = event == Run::Event::kInterval;
      if (is_new) refresh();
    }
  }

 private:
  void refresh() {
    window_.add(recorder_.take_interval());
    for (auto& text : recorder_.take_news()) view_.add_notice(std::move(text));
    view_.update(window_.sum(), trace::warnings_for(window_.sum(), tracer_.request()));
  }

  void save() {
    refresh();
    try {
      const auto path = save_top_run(recorder_.total());
      view_.tell("Saved the whole run as " + path);
      recorder_.keep_notice("the run was saved as " + path);
    } catch (const Error& error) {
      view_.tell(std::string("Not saved: ") + error.what() + ". " + error.remedy(),
                 view::Look::kAlert);
    }
  }

  /// Takes the keys, and draws if there is a reason to. False once the view is over.
  bool attend_screen(bool is_new) {
    if (!is_new && !screen_.has_news()) return true;
    for (const view::Key key : screen_.take_keys()) {
      const auto action = view_.press(key);
      if (action == view::View::Action::kQuit) return false;
      if (action == view::View::Action::kSave) save();
    }
    if (screen_.gone()) {
      run_.abandon();
      return false;
    }
    screen_.draw(view_.frame(screen_.size()));
    return true;
  }

  trace::Tracer& tracer_;
  Run& run_;
  TopRecorder& recorder_;
  model::TopWindow window_{kWindowSeconds};
  view::View view_;
  view::Screen screen_;
};

}  // namespace

void show_live(Tracing& tracing, TopRecorder& recorder, const CommandLog* log) {
  LiveTop(tracing, recorder, log).follow();
  tracing.run().end();
}

}  // namespace readlat::cli
